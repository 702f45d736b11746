cdef extern from "dispatch.h":
    # The return type of a void kernel that is compiled for each vector instruction set.
    ctypedef void dispatched "GOSTYLE_DISPATCHED void"
