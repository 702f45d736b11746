from cython cimport floating


cdef extern from "reductions.h" nogil:
    float dot_float(const float*, const float*, Py_ssize_t)
    double dot_double(const double*, const double*, Py_ssize_t)
    float distance_float(const float*, const float*, Py_ssize_t)
    double distance_double(const double*, const double*, Py_ssize_t)


cdef inline floating dot(const floating* a, const floating* b, Py_ssize_t size) noexcept nogil:
    if floating is float:
        return dot_float(a, b, size)
    else:
        return dot_double(a, b, size)


cdef inline floating squared_distance(const floating* a, const floating* b, Py_ssize_t size) noexcept nogil:
    if floating is float:
        return distance_float(a, b, size)
    else:
        return distance_double(a, b, size)
