/* Vector types, and attributes that compile one function for AVX-512 or for AVX2 alone. */
#ifndef GOSTYLE_SMALL_GEMM_H
#define GOSTYLE_SMALL_GEMM_H

#include <stdlib.h> /* defines __GLIBC__, as in dispatch.h */

#if defined(__x86_64__) && defined(__GLIBC__)
#define GOSTYLE_AVX512 __attribute__((target("avx512f"), flatten))
#define gostyle_has_avx512() __builtin_cpu_supports("avx512f")
#define GOSTYLE_AVX2 __attribute__((target("avx2,fma"), flatten))
#define gostyle_has_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define GOSTYLE_VECTOR(bytes) __attribute__((vector_size(bytes), aligned(4), may_alias))
#else /* compiled, but never run */
#define GOSTYLE_AVX512
#define gostyle_has_avx512() 0
#define GOSTYLE_AVX2
#define gostyle_has_avx2() 0
#define GOSTYLE_VECTOR(bytes)
#endif

typedef float avx512_floats GOSTYLE_VECTOR(64);
typedef double avx512_doubles GOSTYLE_VECTOR(64);
typedef float avx2_floats GOSTYLE_VECTOR(32);
typedef double avx2_doubles GOSTYLE_VECTOR(32);

#define gostyle_add_scaled(sum, vector, factor) ((sum) += (vector) * (factor))

#endif
