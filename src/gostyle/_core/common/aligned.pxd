cdef inline object aligned_zeros(Py_ssize_t size, object dtype):
    """A flat array that starts on a cache line. Vector code and small BLAS products run faster on it."""
    import numpy

    length = size * numpy.dtype(dtype).itemsize
    memory = numpy.zeros(length + 64, numpy.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + length].view(dtype)
