from cython cimport floating
from scipy.linalg.cython_blas cimport dgemm, sgemm


cdef inline void gemm(
    bint transpose_a, bint transpose_b, int m, int n, int k,
    floating alpha, const floating* a, int a_stride, const floating* b, int b_stride,
    floating beta, floating* c, int c_stride,
) noexcept nogil:
    """c = alpha * op(a) @ op(b) + beta * c on row-major matrices: op(a) is (m, k) and op(b) is (k, n).

    A stride is the number of elements from one stored row to the next. The caller checks every size.
    """
    # BLAS is column-major, so it is asked for the transposed product.
    cdef char op_a = b"T" if transpose_a else b"N"
    cdef char op_b = b"T" if transpose_b else b"N"
    if floating is float:
        sgemm(&op_b, &op_a, &n, &m, &k, &alpha, <float*>b, &b_stride, <float*>a, &a_stride, &beta, c, &c_stride)
    else:
        dgemm(&op_b, &op_a, &n, &m, &k, &alpha, <double*>b, &b_stride, <double*>a, &a_stride, &beta, c, &c_stride)
