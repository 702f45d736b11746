/* Portable population count. */
#ifndef GOSTYLE_BITS_H
#define GOSTYLE_BITS_H

#include <stdint.h>

#if defined(__GNUC__) || defined(__clang__)
#define gostyle_popcount __builtin_popcountll
#else
static inline int gostyle_popcount(uint64_t x) {
    x -= (x >> 1) & 0x5555555555555555u;
    x = (x & 0x3333333333333333u) + ((x >> 2) & 0x3333333333333333u);
    return (int)((((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u) >> 56);
}
#endif

#endif
