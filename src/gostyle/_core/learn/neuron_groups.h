/* The inner loops of a single Kohonen step. GCC would unroll their few lanes and vectorize across features. */
#ifndef GOSTYLE_NEURON_GROUPS_H
#define GOSTYLE_NEURON_GROUPS_H

#include <stddef.h>

#ifdef __GNUC__
#define GOSTYLE_GROUP_VECTOR __attribute__((vector_size(32), aligned(4), may_alias))
#else
#define GOSTYLE_GROUP_VECTOR
#endif

/* Weights have a row of 32 neurons for each feature. `width` is a constant of 8 or 32, and a group has 8. */
#define GOSTYLE_NEURON_LOOPS(T)                                                                                 \
    typedef T group_##T GOSTYLE_GROUP_VECTOR;                                                                   \
    static inline void score_neurons_##T(const T *weights, const T *x, ptrdiff_t n, int width, T *distances) {  \
        const int count = width * (int)sizeof(T) / (int)sizeof(group_##T);                                      \
        group_##T sums[32 * sizeof(T) / sizeof(group_##T)];                                                     \
        for (int v = 0; v < count; v++) sums[v] = ((const group_##T *)(weights + 32 * n))[v];                   \
        for (ptrdiff_t i = 0; i < n; i++, weights += 32)                                                        \
            for (int v = 0; v < count; v++) sums[v] += ((const group_##T *)weights)[v] * x[i];                  \
        for (int v = 0; v < count; v++) ((group_##T *)distances)[v] = sums[v] * (T)-2;                          \
    }                                                                                                           \
    static inline void blend_neurons_##T(T *weights, const T *x, ptrdiff_t n, const T *rates) {                 \
        enum { COUNT = 8 * sizeof(T) / sizeof(group_##T) };                                                     \
        group_##T h[COUNT];                                                                                     \
        for (int v = 0; v < COUNT; v++) h[v] = ((const group_##T *)rates)[v];                                   \
        for (ptrdiff_t i = 0; i < n; i++, weights += 32) {                                                      \
            const T value = x[i];                                                                               \
            group_##T *row = (group_##T *)weights;                                                              \
            for (int v = 0; v < COUNT; v++) row[v] += h[v] * (value - row[v]);                                  \
        }                                                                                                       \
    }

GOSTYLE_NEURON_LOOPS(float)
GOSTYLE_NEURON_LOOPS(double)

#endif
