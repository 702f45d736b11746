cdef extern from * nogil:
    """
    #if defined(__GNUC__) || defined(__clang__)
    #define gostyle_prefetch __builtin_prefetch
    #else
    #define gostyle_prefetch(address) ((void)(address))
    #endif
    """
    void prefetch "gostyle_prefetch"(const void* address)


cdef enum:
    AHEAD = 96  # prefetch distance in look-ups, enough to hide the latency of main memory
