/* Compiles a function once for each vector instruction set; the loader picks one for the running CPU. */
#ifndef GOSTYLE_DISPATCH_H
#define GOSTYLE_DISPATCH_H

#include <stdlib.h> /* defines __GLIBC__, whose loader does the picking */

#if defined(GOSTYLE_NO_DISPATCH) || !defined(__x86_64__) || !defined(__GLIBC__)
#define GOSTYLE_DISPATCHED
#elif defined(__clang__) /* version 14 leaves the copies empty if a call comes before the definition */
#define GOSTYLE_DISPATCHED
#elif __GNUC__ >= 12
#define GOSTYLE_DISPATCHED __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#elif __GNUC__ >= 6
#define GOSTYLE_DISPATCHED __attribute__((flatten, target_clones("avx512f", "avx2", "default")))
#else
#define GOSTYLE_DISPATCHED
#endif

#endif
