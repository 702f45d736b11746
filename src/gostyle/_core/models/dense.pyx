"""The matrix product of a dense layer. Unlike BLAS it starts no threads, and a row does not depend on the batch."""

import numpy as np

from gostyle._core.models.vectors cimport (
    AVX2, AVX512, BLOCK_ROWS, LINE_FLOATS, avx2_vector, avx2_void, avx512_vector, avx512_void, portable_vector, vector,
    count_vectors, multiply_matrices, round_up, select_instruction_set,
)


ctypedef struct Product:
    const float* inputs
    const float* weights
    float* outputs
    Py_ssize_t rows, depth, columns


cdef inline void compute_product(Product p, vector* outputs) noexcept nogil:
    multiply_matrices(
        p.inputs, <const vector*>p.weights, outputs, p.rows, p.depth, count_vectors(outputs, p.columns), False
    )


cdef avx2_void compute_product_avx2(Product p) noexcept nogil:
    compute_product[avx2_vector](p, <avx2_vector*>p.outputs)


cdef avx512_void compute_product_avx512(Product p) noexcept nogil:
    compute_product[avx512_vector](p, <avx512_vector*>p.outputs)


cdef pad_matrix(matrix, Py_ssize_t rows, Py_ssize_t columns):
    if matrix.shape != (rows, columns):
        padded = np.zeros((rows, columns), np.float32)
        padded[: matrix.shape[0], : matrix.shape[1]] = matrix
        return padded
    return np.ascontiguousarray(matrix, np.float32)


def multiply_rows(inputs, weights, instruction_set=None):
    """Return `inputs @ weights` in float32, for shapes (rows, depth) and (depth, columns)."""
    if inputs.ndim != 2 or weights.ndim != 2 or inputs.shape[1] != weights.shape[0]:
        raise ValueError(f"cannot multiply shapes {inputs.shape} and {weights.shape}")
    cdef int selected_set = select_instruction_set(instruction_set)
    cdef Py_ssize_t rows = round_up(inputs.shape[0], BLOCK_ROWS), columns = round_up(weights.shape[1], LINE_FLOATS)
    cdef Py_ssize_t depth = inputs.shape[1]
    cdef const float[:, ::1] padded_inputs = pad_matrix(inputs, rows, depth)
    cdef const float[:, ::1] padded_weights = pad_matrix(weights, depth, columns)
    cdef float[:, ::1] outputs = np.zeros((rows, columns), np.float32)
    cdef Product p
    if rows and depth and columns:
        p = Product(&padded_inputs[0, 0], &padded_weights[0, 0], &outputs[0, 0], rows, depth, columns)
        with nogil:
            if selected_set == AVX512:
                compute_product_avx512(p)
            elif selected_set == AVX2:
                compute_product_avx2(p)
            else:
                compute_product[portable_vector](p, <portable_vector*>p.outputs)
    return outputs.base[: inputs.shape[0], : weights.shape[1]]
