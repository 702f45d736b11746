/* Float vectors for each instruction set, and the attributes that compile a function for one of them. */
#ifndef GOSTYLE_VECTORS_H
#define GOSTYLE_VECTORS_H

#ifdef __GNUC__
#define GOSTYLE_LANES(count) __attribute__((vector_size(4 * (count)), aligned(4), may_alias))
#else
#define GOSTYLE_LANES(count) /* scalars */
#endif

#if defined(__GNUC__) && defined(__x86_64__)
#define GOSTYLE_TARGET(features) __attribute__((target(features), flatten))
#define gostyle_cpu_supports __builtin_cpu_supports
#else /* compiled, but never run */
#define GOSTYLE_TARGET(features)
#define gostyle_cpu_supports(feature) 0
#endif

typedef float portable_vector GOSTYLE_LANES(4);
typedef float avx2_vector GOSTYLE_LANES(8);
typedef float avx512_vector GOSTYLE_LANES(16);

/* target = max(target, bound) in each lane. C has no such operator for vectors. */
#define gostyle_maximize(target, bound)                                               \
    do {                                                                              \
        _Pragma("omp simd") for (size_t i_ = 0; i_ < sizeof(target) / 4; i_++) {      \
            float a_ = ((float *)&(target))[i_], b_ = ((const float *)&(bound))[i_];  \
            ((float *)&(target))[i_] = a_ > b_ ? a_ : b_;                             \
        }                                                                             \
    } while (0)

#endif
