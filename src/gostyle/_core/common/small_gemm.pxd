"""Matrix products whose result is a few cache lines wide.

BLAS packs both operands before it multiplies, which for such shapes takes as long as the product. AVX2 and AVX-512
have enough registers to hold a block of the result and read the operands in place.
"""

from cython cimport floating
from libc.string cimport memset

from gostyle._core.common.blas cimport gemm
from gostyle._core.common.prefetch cimport prefetch


cdef extern from "small_gemm.h" nogil:
    # As structs, since Cython would take two typedefs of float for one type.
    ctypedef struct avx512_floats:
        pass
    ctypedef struct avx512_doubles:
        pass
    ctypedef struct avx2_floats:
        pass
    ctypedef struct avx2_doubles:
        pass
    ctypedef void avx512_void "GOSTYLE_AVX512 void"
    ctypedef void avx2_void "GOSTYLE_AVX2 void"
    void add_scaled "gostyle_add_scaled"(...)
    bint has_avx512 "gostyle_has_avx512"()
    bint has_avx2 "gostyle_has_avx2"()


ctypedef fused vector:
    avx512_floats
    avx512_doubles
    avx2_floats
    avx2_doubles

cdef enum:
    MAX_CACHE_LINES = 16  # for a wider result, the packing of BLAS is faster


cdef struct Product:
    Py_ssize_t depth, a_row_stride, a_column_stride, b_row_stride, c_row_stride  # strides in bytes
    double alpha
    bint accumulate
    const char* prefetch_address  # advances by prefetch_stride bytes with each term of a sum
    Py_ssize_t prefetch_stride


cdef inline void small_gemm(
    bint transpose_a, int m, int n, int k,
    floating alpha, const floating* a, int a_stride, const floating* b, int b_stride,
    bint accumulate, floating* c, int c_stride,
) noexcept nogil:
    """`gemm` without transposing b. It adds to c if `accumulate`, and otherwise overwrites c."""
    small_gemm_with_prefetch(transpose_a, m, n, k, alpha, a, a_stride, b, b_stride, accumulate, c, c_stride, a, 0)


cdef inline void small_gemm_with_prefetch(
    bint transpose_a, int m, int n, int k,
    floating alpha, const floating* a, int a_stride, const floating* b, int b_stride,
    bint accumulate, floating* c, int c_stride, const void* prefetch_address, Py_ssize_t prefetch_bytes,
) noexcept nogil:
    """`small_gemm` that also prefetches `prefetch_bytes` bytes from `prefetch_address`."""
    cdef Py_ssize_t size = sizeof(floating), line_count = n * size // 64
    cdef Product p
    if not has_avx2() or n * size % 64 or line_count > MAX_CACHE_LINES:
        gemm(transpose_a, False, m, n, k, alpha, a, a_stride, b, b_stride, <floating>accumulate, c, c_stride)
        return
    p.depth, p.alpha, p.accumulate = k, alpha, accumulate
    p.b_row_stride, p.c_row_stride = b_stride * size, c_stride * size
    p.prefetch_address = <const char*>prefetch_address
    p.prefetch_stride = min(prefetch_bytes // max(<Py_ssize_t>k * ((m + 7) // 8), 1), 64)
    p.a_row_stride = size if transpose_a else a_stride * size
    p.a_column_stride = a_stride * size if transpose_a else size
    if has_avx512():
        multiply_avx512(p, m, line_count, a, b, c)
    else:
        multiply_avx2(p, m, line_count, a, b, c)


cdef inline avx512_void multiply_avx512(
    Product p, Py_ssize_t rows, Py_ssize_t line_count, const floating* a, const floating* b, floating* c
) noexcept nogil:
    if floating is float:
        multiply_matrix(p, 8, rows, line_count, <const char*>a, <const avx512_floats*>b, <avx512_floats*>c)
    else:
        multiply_matrix(p, 8, rows, line_count, <const char*>a, <const avx512_doubles*>b, <avx512_doubles*>c)


cdef inline avx2_void multiply_avx2(
    Product p, Py_ssize_t rows, Py_ssize_t line_count, const floating* a, const floating* b, floating* c
) noexcept nogil:
    if floating is float:
        multiply_matrix(p, 6, rows, 2 * line_count, <const char*>a, <const avx2_floats*>b, <avx2_floats*>c)
    else:
        multiply_matrix(p, 6, rows, 2 * line_count, <const char*>a, <const avx2_doubles*>b, <avx2_doubles*>c)


cdef inline void multiply_matrix(
    Product p, int max_height, Py_ssize_t rows, Py_ssize_t width, const char* a, const vector* b, vector* c
) noexcept nogil:
    """Splits the result into blocks whose sizes are constants, so that their loops unroll."""
    cdef Py_ssize_t height
    while rows > 0:
        height = max_height if rows >= max_height and (rows != 8 or max_height == 8) else 4 if rows >= 4 else 1
        if height == max_height:
            multiply_rows(p, max_height, width, a, b, c)
        elif height == 4:
            multiply_rows(p, 4, width, a, b, c)
        else:
            multiply_rows(p, 1, width, a, b, c)
        rows -= height
        a += height * p.a_row_stride
        p.prefetch_address += p.prefetch_stride * p.depth
        c = <vector*>(<char*>c + height * p.c_row_stride)


cdef inline void multiply_rows(
    Product p, int rows, Py_ssize_t width, const char* a, const vector* b, vector* c
) noexcept nogil:
    cdef Py_ssize_t pair
    for pair in range(width // 2):
        multiply_block(p, rows, 2, a, b + 2 * pair, c + 2 * pair)
    if width % 2:
        multiply_block(p, rows, 1, a, b + width - 1, c + width - 1)


cdef inline void multiply_block(
    Product p, int rows, int width, const char* a, const vector* b, vector* c
) noexcept nogil:
    cdef vector sums[8][2]
    cdef vector zero, total
    cdef Py_ssize_t _
    cdef int row, i
    memset(&zero, 0, sizeof(vector))
    for row in range(rows):
        for i in range(width):
            sums[row][i] = zero
    for _ in range(p.depth):
        if p.prefetch_stride:
            prefetch(p.prefetch_address)
            p.prefetch_address += p.prefetch_stride
        for row in range(rows):
            for i in range(width):
                if vector is avx512_floats or vector is avx2_floats:
                    add_scaled(sums[row][i], b[i], (<const float*>(a + row * p.a_row_stride))[0])
                else:
                    add_scaled(sums[row][i], b[i], (<const double*>(a + row * p.a_row_stride))[0])
        a += p.a_column_stride
        b = <const vector*>(<const char*>b + p.b_row_stride)
    for row in range(rows):
        for i in range(width):
            total = c[i] if p.accumulate else zero
            if vector is avx512_floats or vector is avx2_floats:
                add_scaled(total, sums[row][i], <float>p.alpha)
            else:
                add_scaled(total, sums[row][i], p.alpha)
            c[i] = total
        c = <vector*>(<char*>c + p.c_row_stride)
