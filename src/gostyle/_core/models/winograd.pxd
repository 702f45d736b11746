# 3x3 convolutions by Winograd's F(4x4, 3x3) (Lavin and Gray, 2016).
#
# An image has shape (side, side, channels). The board starts at (1, 1), and the rest is zero padding, so that
# 6x6 input tiles at a stride of 4 cover it. Everything is inline, and compiled once for each vector type.

from libc.string cimport memset

from gostyle._core.models.vectors cimport BLOCK_ROWS, count_vectors, multiply_matrices, rectify, round_up, vector


cdef enum:
    TILE_SIZE = 4
    TRANSFORM_SIZE = 6
    COEFFICIENT_COUNT = 36


ctypedef struct ImageLayout:
    Py_ssize_t size, channels
    Py_ssize_t side       # of the padded image
    Py_ssize_t tile_rows  # the number of tiles, rounded up to BLOCK_ROWS


cdef inline ImageLayout compute_layout(Py_ssize_t size, Py_ssize_t channels) noexcept nogil:
    cdef Py_ssize_t tiles = round_up(size, TILE_SIZE) // TILE_SIZE
    return ImageLayout(size, channels, tiles * TILE_SIZE + 2, round_up(tiles * tiles, BLOCK_ROWS))


cdef inline void transform_input(
    const vector* d, Py_ssize_t d_stride, vector* out, Py_ssize_t out_stride
) noexcept nogil:
    """Multiply 6 values by B^T."""
    cdef vector d0 = d[0], d1 = d[d_stride], d2 = d[2 * d_stride]
    cdef vector d3 = d[3 * d_stride], d4 = d[4 * d_stride], d5 = d[5 * d_stride]
    cdef vector even_outer = d4 - 4 * d2, odd_outer = d3 - 4 * d1, even_inner = d4 - d2, odd_inner = d3 - d1
    out[0] = even_inner + 4 * (d0 - d2)
    out[out_stride] = even_outer + odd_outer
    out[2 * out_stride] = even_outer - odd_outer
    out[3 * out_stride] = even_inner + 2 * odd_inner
    out[4 * out_stride] = even_inner - 2 * odd_inner
    out[5 * out_stride] = (d5 - d3) - 4 * odd_inner


cdef inline void transform_output(
    const vector* m, Py_ssize_t m_stride, vector* out, Py_ssize_t out_stride
) noexcept nogil:
    """Multiply 6 values by A^T, which gives 4."""
    cdef vector m0 = m[0], m1 = m[m_stride], m2 = m[2 * m_stride]
    cdef vector m3 = m[3 * m_stride], m4 = m[4 * m_stride], m5 = m[5 * m_stride]
    cdef vector sum12 = m1 + m2, difference12 = m1 - m2, sum34 = m3 + m4, difference34 = m3 - m4
    out[0] = m0 + sum12 + sum34
    out[out_stride] = difference12 + 2 * difference34
    out[2 * out_stride] = sum12 + 4 * sum34
    out[3 * out_stride] = difference12 + 8 * difference34 + m5


cdef inline void transform_input_tile(
    const vector* pixel, Py_ssize_t side, Py_ssize_t width, vector* out, Py_ssize_t out_stride
) noexcept nogil:
    cdef vector half[TRANSFORM_SIZE][TRANSFORM_SIZE]
    cdef Py_ssize_t i
    for i in range(TRANSFORM_SIZE):
        transform_input(pixel + i * side * width, width, &half[i][0], 1)
    for i in range(TRANSFORM_SIZE):
        transform_input(&half[0][i], TRANSFORM_SIZE, out + i * out_stride, TRANSFORM_SIZE * out_stride)


cdef inline void write_output_row(
    const vector* half, const vector* bias, bint is_residual, vector* pixel, Py_ssize_t width
) noexcept nogil:
    cdef vector outputs[TILE_SIZE]
    cdef vector value
    cdef Py_ssize_t col
    transform_output(half, 1, &outputs[0], 1)
    if is_residual:
        for col in range(TILE_SIZE):
            outputs[col] = outputs[col] + pixel[col * width]
    for col in range(TILE_SIZE):
        value = outputs[col] + bias[0]
        rectify(&value)
        pixel[col * width] = value


cdef inline void transform_output_tile(
    const vector* products, Py_ssize_t stride, const vector* bias, bint is_residual,
    vector* pixel, Py_ssize_t side, Py_ssize_t width,
) noexcept nogil:
    cdef vector half[TILE_SIZE][TRANSFORM_SIZE]
    cdef vector offset = bias[0]
    cdef Py_ssize_t i
    for i in range(TRANSFORM_SIZE):
        transform_output(products + i * stride, TRANSFORM_SIZE * stride, &half[0][i], TRANSFORM_SIZE)
    for i in range(TILE_SIZE):
        write_output_row(&half[i][0], &offset, is_residual, pixel + i * side * width, width)


cdef inline void convolve(
    ImageLayout layout, const vector* source, const vector* weights, const vector* bias, bint is_residual,
    vector* target, vector* scratch,
) noexcept nogil:
    """target = relu(conv3x3(source) + bias), with the old `target` added before the ReLU if `is_residual`.

    `weights` holds COEFFICIENT_COUNT transformed (channels, channels) matrices.
    `scratch` holds COEFFICIENT_COUNT + 1 matrices of shape (tile_rows, channels).
    """
    cdef Py_ssize_t width = count_vectors(source, layout.channels), stride = layout.tile_rows * width
    cdef Py_ssize_t row, col, channel, coefficient, side = layout.side, size = layout.size
    cdef vector* tile = scratch + stride
    for row in range(0, size, 4):
        for col in range(0, size, 4):
            for channel in range(width):
                transform_input_tile(source + (row * side + col) * width + channel, side, width, tile + channel, stride)
            tile += width
    # Each product overwrites the input of the previous one, which is still in the L1 cache.
    for coefficient in range(COEFFICIENT_COUNT):
        multiply_matrices(
            <const float*>(scratch + (coefficient + 1) * stride), weights + coefficient * layout.channels * width,
            scratch + coefficient * stride, layout.tile_rows, layout.channels, width, True,
        )
    tile = scratch
    for row in range(0, size, 4):
        for col in range(0, size, 4):
            for channel in range(width):
                transform_output_tile(
                    tile + channel, stride, bias + channel, is_residual,
                    target + ((row + 1) * side + col + 1) * width + channel, side, width,
                )
            tile += width
    for row in range(1, side - 1):  # the last tiles overlap the padding
        col = size + 1 if row <= size else 0
        memset(target + (row * side + col) * width, 0, (side - col) * layout.channels * sizeof(float))
