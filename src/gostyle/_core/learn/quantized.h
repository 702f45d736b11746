/* The int16 matrix product of quantized.pxd. AVX2 does twice as many of these products a cycle as of floats. */
#ifndef GOSTYLE_QUANTIZED_H
#define GOSTYLE_QUANTIZED_H

#include <stddef.h>
#include <stdint.h>

#include "small_gemm.h"

#if defined(__x86_64__) && defined(__GLIBC__)
#include <immintrin.h>

/* With sums of type __m256i, GCC keeps two copies of each and runs out of registers. */
typedef int32_t avx2_ints __attribute__((vector_size(32)));

/* scores[j][p] = (centers[j] . points[p] + bias) * center_scales[j] * point_scales[p], for 32 points.
   A word holds two features. `points` is (pair_count, 32), and `centers` is (center_count / 4, pair_count, 4). */
__attribute__((target("avx2,fma"), noinline)) static void multiply_quantized(
    const int32_t *points, const float *point_scales, const int32_t *centers, const float *center_scales,
    ptrdiff_t pair_count, ptrdiff_t center_count, int32_t bias, float *scores
) {
    /* The next batch follows in memory, and arrives while this one is multiplied. */
    const char *next_batch = (const char *)(points + 32 * pair_count);
    const ptrdiff_t prefetch_stride = center_count < 256 ? 256 / center_count : 1;
    for (ptrdiff_t j = 0; j < center_count; j += 4) {
        for (int p = 0; p < 32; p += 16) {
            avx2_ints sums[4][2];
            for (int row = 0; row < 4; row++) sums[row][0] = sums[row][1] = (avx2_ints){0} + bias;
            const int32_t *x = points + p, *c = centers + j * pair_count, *end = c + 4 * pair_count;
            for (; c < end; x += 32, c += 4) {
                __m256i low = _mm256_loadu_si256((const __m256i *)x);
                __m256i high = _mm256_loadu_si256((const __m256i *)(x + 8));
                for (int row = 0; row < 4; row++) {
                    __m256i center = _mm256_set1_epi32(c[row]);
                    sums[row][0] += (avx2_ints)_mm256_madd_epi16(low, center);
                    sums[row][1] += (avx2_ints)_mm256_madd_epi16(high, center);
                }
                __builtin_prefetch(next_batch);
                next_batch += prefetch_stride;
            }
            for (int row = 0; row < 4; row++) {
                for (int half = 0; half < 2; half++) {
                    __m256 scale = _mm256_loadu_ps(point_scales + p + 8 * half) * center_scales[j + row];
                    __m256 score = _mm256_cvtepi32_ps((__m256i)sums[row][half]) * scale;
                    _mm256_storeu_ps(scores + (j + row) * 32 + p + 8 * half, score);
                }
            }
        }
    }
}
#else /* never called, as gostyle_has_avx2() is false */
#define multiply_quantized(...) ((void)0)
#endif

#endif
