/* Lexicographic minimum of 8 pairs of words. In C, because Cython cannot disable the unrolling that prevents
   vectorization. */
#ifndef GOSTYLE_LEAST_H
#define GOSTYLE_LEAST_H

#include <stdint.h>

#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 8
#define GOSTYLE_NO_UNROLL _Pragma("GCC unroll 1")
#else
#define GOSTYLE_NO_UNROLL
#endif

static inline void gostyle_least_pair(const uint64_t *high, const uint64_t *low, uint64_t *min_high,
                                      uint64_t *min_low) {
    uint64_t first = UINT64_MAX, second = UINT64_MAX;
    GOSTYLE_NO_UNROLL
    for (int k = 0; k < 8; k++) first = high[k] < first ? high[k] : first;
    GOSTYLE_NO_UNROLL
    for (int k = 0; k < 8; k++) {
        uint64_t tied = low[k] | -(uint64_t)(high[k] != first);
        second = tied < second ? tied : second;
    }
    *min_high = first;
    *min_low = second;
}

#endif
