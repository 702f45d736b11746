/* Sums in vector code. A compiler may not reorder a sum, and Cython has no way to allow it. */
#ifndef GOSTYLE_REDUCTIONS_H
#define GOSTYLE_REDUCTIONS_H

#include <stddef.h>
#include <string.h>

#define GOSTYLE_PRODUCT(u, v) ((u) * (v))
#define GOSTYLE_SQUARE(u, v) (((u) - (v)) * ((u) - (v)))

#ifdef __GNUC__
#define GOSTYLE_ADD(sum, TERM, at) \
    { vector u, v; memcpy(&u, a + (at), 32); memcpy(&v, b + (at), 32); sum += TERM(u, v); }

/* Four sums of W lanes hide the adder's latency. */
#define GOSTYLE_REDUCTION(name, TERM, T, W)                                      \
    static inline T name(const T *a, const T *b, ptrdiff_t n) {                  \
        typedef T vector __attribute__((vector_size(32)));                       \
        vector p = {0}, q = {0}, r = {0}, s = {0};                               \
        for (; n >= 4 * W; n -= 4 * W, a += 4 * W, b += 4 * W) {                 \
            GOSTYLE_ADD(p, TERM, 0) GOSTYLE_ADD(q, TERM, W)                      \
            GOSTYLE_ADD(r, TERM, 2 * W) GOSTYLE_ADD(s, TERM, 3 * W)              \
        }                                                                        \
        for (; n >= W; n -= W, a += W, b += W) GOSTYLE_ADD(p, TERM, 0)           \
        p = (p + q) + (r + s);                                                   \
        T sum = (p[0] + p[1]) + (p[2] + p[3]);                                   \
        if (W == 8) sum += (p[W - 4] + p[W - 3]) + (p[W - 2] + p[W - 1]);        \
        for (int i = 0; i < W - 1 && i < n; i++) sum += TERM(a[i], b[i]);        \
        return sum;                                                              \
    }
#else
#define GOSTYLE_REDUCTION(name, TERM, T, W)                                      \
    static inline T name(const T *a, const T *b, ptrdiff_t n) {                  \
        T sum = 0;                                                               \
        for (ptrdiff_t i = 0; i < n; i++) sum += TERM(a[i], b[i]);               \
        return sum;                                                              \
    }
#endif

GOSTYLE_REDUCTION(dot_float, GOSTYLE_PRODUCT, float, 8)
GOSTYLE_REDUCTION(dot_double, GOSTYLE_PRODUCT, double, 4)
GOSTYLE_REDUCTION(distance_float, GOSTYLE_SQUARE, float, 8)
GOSTYLE_REDUCTION(distance_double, GOSTYLE_SQUARE, double, 4)

#endif
