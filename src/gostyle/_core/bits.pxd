from libc.stdint cimport uint64_t


cdef extern from "bits.h" nogil:
    int popcount "gostyle_popcount"(uint64_t x)


cdef inline uint64_t mix(uint64_t x) noexcept nogil:
    """Return a bijective hash of `x`: the SplitMix64 finalizer."""
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL
    return x ^ (x >> 31)
