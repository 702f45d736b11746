"""The sequential training loop of a Kohonen map.

Every step sees the neurons as the step before left them, yet the features are read only by matrix products, once
for a whole block of steps. When a neuron w moves by h (t - w), its squared distance to a later vector u becomes

    (1 - h) |w - u|^2 + h |t - u|^2 - h (1 - h) |w - t|^2,

so a step corrects the distances of the rest of its block, and the moves themselves wait until the block ends.
A map that fits the L1 cache gains nothing from that, and takes its steps one at a time.

Neurons are stored in tiles of shape (features + 1, LANES), so that the inner loops run across neurons. A tile's
last row holds -|w|^2 / 2 and a vector's last entry is 1, which makes -2 times their product |w - t|^2 - |t|^2.
"""

from cpython.exc cimport PyErr_CheckSignals
from cython cimport floating
from libc.float cimport DBL_MAX, FLT_MAX
from libc.limits cimport INT_MAX
from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcpy

from gostyle._core.common.aligned cimport aligned_zeros
from gostyle._core.common.blas cimport gemm
from gostyle._core.common.dispatch cimport dispatched
from gostyle._core.common.prefetch cimport prefetch
from gostyle._core.common.reductions cimport dot
from gostyle._core.common.small_gemm cimport small_gemm

import numpy as np


cdef extern from "neuron_groups.h" nogil:
    void score_neurons_float(const float*, const float*, Py_ssize_t, int, float*)
    void score_neurons_double(const double*, const double*, Py_ssize_t, int, double*)
    void blend_neurons_float(float*, const float*, Py_ssize_t, const float*)
    void blend_neurons_double(double*, const double*, Py_ssize_t, const double*)


cdef enum:
    LANES = 32  # neuron_groups.h assumes this and GROUP
    GROUP = 8  # neurons that a single step moves together
    MAX_BLOCK_SIZE = 256
    MIN_BLAS_FEATURES = 32  # OpenBLAS is slow to multiply by a transpose with fewer features
    WORK_BETWEEN_SIGNALS = 1 << 28


cdef struct Map:
    Py_ssize_t rows, cols, neurons, features, tiles, block_size
    Py_ssize_t padded_neurons  # neurons, rounded up to a whole cache line
    int64_t index_mask  # covers a neuron's index
    const int* columns  # (tiles * LANES,) of each neuron; negative for padding
    Py_ssize_t* move_counts  # (tiles,) how many steps of this block have moved each tile
    Py_ssize_t* move_steps  # (tiles, block_size) the indices of those steps


def train_map(
    floating[:, :, ::1] weights,
    const floating[:, ::1] data,
    const floating[::1] origin,
    const Py_ssize_t[::1] sample_indices,
    const floating[:, :, ::1] rates,
    const Py_ssize_t[::1] stage_indices,
    Py_ssize_t block_size,
    const floating[:, ::1] bounds=None,
):
    cdef Py_ssize_t rows = weights.shape[0], cols = weights.shape[1], features = weights.shape[2]
    cdef Py_ssize_t steps = sample_indices.shape[0], neurons = rows * cols, start, stop
    if not (0 < neurons <= INT_MAX - LANES and 0 < features < INT_MAX and 0 < block_size <= MAX_BLOCK_SIZE):
        raise ValueError(f"cannot train {rows}x{cols} neurons on {features} features in blocks of {block_size}")
    if not data.shape[1] == origin.shape[0] == features or rates.shape[1] != rows or rates.shape[2] != cols:
        raise ValueError(f"data and origin must have {features} features, and each stage of rates shape {(rows, cols)}")
    if stage_indices.shape[0] != steps:
        raise ValueError(f"stage_indices must have {steps} entries, not {stage_indices.shape[0]}")
    for start in range(steps):
        if not (0 <= sample_indices[start] < data.shape[0] and 0 <= stage_indices[start] < rates.shape[0]):
            raise ValueError(f"sample_indices[{start}] and stage_indices[{start}] must index data and rates")
    cdef const floating* clip_bounds = NULL
    if bounds is not None:
        if bounds.shape[0] != 2 or bounds.shape[1] != features:
            raise ValueError(f"bounds must have shape {(2, features)}")
        clip_bounds = &bounds[0, 0]

    dtype = np.float32 if floating is float else np.float64
    cdef Py_ssize_t tiles = (neurons + LANES - 1) // LANES, line = 64 // sizeof(floating), n, i
    cdef floating[:, :, ::1] tiled = aligned_zeros(tiles * (features + 1) * LANES, dtype).reshape(tiles, -1, LANES)
    cdef floating[::1] scratch = aligned_zeros(
        (2 * block_size + 4) * tiles * LANES + block_size * (3 * features + 1 + block_size), dtype
    )
    cdef int[::1] columns = np.full(tiles * LANES, -1, np.intc)
    cdef Py_ssize_t[::1] move_log = np.zeros(tiles * (1 + block_size), np.intp)
    cdef Map grid = Map(
        rows, cols, neurons, features, tiles, block_size, (neurons + line - 1) // line * line,
        (1 << int(tiles * LANES).bit_length()) - 1, &columns[0], &move_log[0], &move_log[tiles],
    )
    cdef floating* flat = &weights[0, 0, 0]
    for n in range(neurons):
        columns[n] = n % cols
        for i in range(features):
            tiled[n // LANES, i, n % LANES] = flat[n * features + i]

    cdef Py_ssize_t chunk_steps = block_size * max(
        1, WORK_BETWEEN_SIGNALS // (block_size * (features + block_size) * tiles * LANES)
    )
    start = 0
    while start < steps:
        stop = min(start + chunk_steps, steps)
        with nogil:
            if block_size == 1 and clip_bounds == NULL:
                run_single_steps(grid, &tiled[0, 0, 0], &data[0, 0], &origin[0], &sample_indices[start],
                                 &rates[0, 0, 0], &stage_indices[start], stop - start, &scratch[0])
            else:
                run_steps(grid, &tiled[0, 0, 0], &data[0, 0], &origin[0], &sample_indices[start],
                          &rates[0, 0, 0], &stage_indices[start], stop - start, clip_bounds, &scratch[0])
        PyErr_CheckSignals()
        start = stop

    for n in range(neurons):
        for i in range(features):
            flat[n * features + i] = tiled[n // LANES, i, n % LANES]


cdef dispatched run_steps(
    Map grid, floating* weights, const floating* data, const floating* origin, const Py_ssize_t* sample_indices,
    const floating* rates, const Py_ssize_t* stage_indices, Py_ssize_t steps, const floating* clip_bounds,
    floating* scratch,
) noexcept nogil:
    cdef Py_ssize_t stride = grid.tiles * LANES, features = grid.features, depth = features + 1
    cdef floating* distances = scratch  # (block, stride), minus the squared norm of each row's vector
    cdef floating* moves = distances + grid.block_size * stride  # (tiles, block, LANES): the h of each move
    cdef floating* stencil = moves + grid.block_size * stride + stride  # the middle of the first of (2, 2 stride)
    cdef floating* transposed = stencil + 3 * stride  # (features, block)
    cdef floating* gram = transposed + grid.block_size * features  # (block, block)
    cdef floating* vectors = gram + grid.block_size * grid.block_size  # (block, depth)
    cdef floating* gathered = vectors + grid.block_size * depth  # (block, features)
    cdef floating* tile_weights
    cdef const floating* row
    cdef Py_ssize_t done = 0, stage = -1, max_offset = 0, size, step, tile, i

    for tile in range(grid.tiles):
        update_tile_norms(grid, tile, weights + tile * depth * LANES)
    while done < steps:
        size = min(grid.block_size, steps - done)
        for step in range(size):
            row = data + sample_indices[done + step] * features
            for i in range(features):
                vectors[step * depth + i] = row[i] - origin[i]
            vectors[step * depth + features] = 1
        if features < MIN_BLAS_FEATURES:
            for i in range(features):
                for step in range(size):
                    transposed[i * size + step] = vectors[step * depth + i]
            small_gemm(False, size, size, features, <floating>1, vectors, depth, transposed, size, False, gram, size)
        else:
            gemm(False, True, size, size, features, <floating>1, vectors, depth, vectors, depth,
                 <floating>0, gram, size)
        for tile in range(grid.tiles):
            small_gemm(False, size, min(LANES, grid.padded_neurons - tile * LANES), depth, <floating>-2, vectors, depth,
                      weights + tile * depth * LANES, LANES, False, distances + tile * LANES, stride)

        for step in range(size):
            if stage_indices[done + step] != stage:
                stage = stage_indices[done + step]
                max_offset = load_stencil(grid, rates + stage * grid.neurons, stencil)
            take_step(grid, step, size, max_offset, stencil, gram + step * size, distances, moves)

        for tile in range(grid.tiles):
            if grid.move_counts[tile]:
                tile_weights = weights + tile * depth * LANES
                apply_tile_moves(grid, tile, moves + tile * grid.block_size * LANES, vectors, gathered, tile_weights)
                if clip_bounds != NULL:
                    clip_tile(tile_weights, clip_bounds, clip_bounds + features, features)
                update_tile_norms(grid, tile, tile_weights)
        done += size


cdef dispatched run_single_steps(
    Map grid, floating* weights, const floating* data, const floating* origin, const Py_ssize_t* sample_indices,
    const floating* rates, const Py_ssize_t* stage_indices, Py_ssize_t steps, floating* scratch,
) noexcept nogil:
    cdef Py_ssize_t stride = grid.tiles * LANES, features = grid.features, tile_size = (features + 1) * LANES
    cdef floating* distances = scratch  # (stride,) minus the squared norm of the vector
    cdef floating* stencil = distances + 2 * stride  # the middle of the first of (2, 2 stride)
    cdef floating* vector = stencil + 3 * stride
    cdef const floating* row
    cdef Py_ssize_t stage = -1, max_offset = 0, step, tile, i, winner, col, first_col, last_col, start, stop, group
    cdef floating norm
    for tile in range(grid.tiles):
        update_tile_norms(grid, tile, weights + tile * tile_size)
    for step in range(steps):
        if stage_indices[step] != stage:
            stage = stage_indices[step]
            max_offset = load_stencil(grid, rates + stage * grid.neurons, stencil)
        row = data + sample_indices[min(step + 2, steps - 1)] * features
        for i in range(features * sizeof(floating) // 64 + 1):
            prefetch(<const char*>row + 64 * i)
        row = data + sample_indices[step] * features
        for i in range(features):
            vector[i] = row[i] - origin[i]
        norm = dot(vector, vector, features)
        for tile in range(grid.tiles):
            if grid.padded_neurons - tile * LANES == GROUP:
                compute_distances(weights + tile * tile_size, vector, features, GROUP, distances + tile * LANES)
            else:
                compute_distances(weights + tile * tile_size, vector, features, LANES, distances + tile * LANES)

        winner = find_winner(grid, distances, norm)
        col, group = grid.columns[winner], 0
        first_col, last_col = max(col - max_offset, 0), min(col + max_offset, grid.cols - 1)
        start = max(winner - col - max_offset * grid.cols, 0)
        stop = min(winner - col + (max_offset + 1) * grid.cols, grid.neurons)
        while start < stop:
            group = max(group, (start + first_col) // GROUP * GROUP)
            while group <= start + last_col:
                move_group(grid, group, col, stencil + group - winner, vector, norm, distances + group,
                           weights + group // LANES * tile_size + group % LANES)
                group += GROUP
            start += grid.cols


cdef inline void compute_distances(
    const floating* weights, const floating* vector, Py_ssize_t features, int width, floating* distances
) noexcept nogil:
    """Writes |w - t|^2 - |t|^2 for the first `width` neurons of a tile."""
    if floating is float:
        score_neurons_float(weights, vector, features, width, distances)
    else:
        score_neurons_double(weights, vector, features, width, distances)


cdef inline void move_group(
    Map grid, Py_ssize_t first, int winner_col, const floating* stencil, const floating* vector, floating norm,
    const floating* distances, floating* weights,
) noexcept nogil:
    """Moves GROUP neurons from `first` on. Their norms follow from the module's formula with u = 0."""
    cdef floating h[GROUP]
    cdef floating norms[GROUP]  # -|w|^2 / 2
    cdef floating* norm_row = weights + grid.features * LANES
    cdef Py_ssize_t lane
    for lane in range(GROUP):
        h[lane] = get_rate(grid, grid.columns[first + lane], winner_col, stencil + lane)
    for lane in range(GROUP):
        norms[lane] = (<floating>1 - h[lane]) * (norm_row[lane] + <floating>0.5 * h[lane] * (distances[lane] + norm))
    for lane in range(GROUP):
        norm_row[lane] = norms[lane] - <floating>0.5 * h[lane] * norm
    if floating is float:
        blend_neurons_float(weights, vector, grid.features, h)
    else:
        blend_neurons_double(weights, vector, grid.features, h)


cdef inline floating get_rate(Map grid, int col, int winner_col, const floating* stencil) noexcept nogil:
    """Returns the rate of a neuron in column `col`, from its entry of the stencil. Padding has a rate of 0."""
    cdef floating left = stencil[0], right = stencil[2 * grid.tiles * LANES], zero = 0
    return right if col >= winner_col else left if col >= 0 else zero


cdef inline Py_ssize_t load_stencil(Map grid, const floating* rates, floating* stencil) noexcept nogil:
    """Indexes the rates by `neuron - winner`, and returns the maximum row or column offset with a nonzero rate.

    That difference is ambiguous, so there are two tables: for neurons left of the winner, and for the others.
    """
    cdef floating* left = stencil
    cdef floating* right = stencil + 2 * grid.tiles * LANES
    cdef Py_ssize_t row, col, offset, max_offset = 0
    cdef floating rate
    for row in range(grid.rows):
        offset = row * grid.cols
        for col in range(grid.cols):
            rate = rates[offset + col]
            right[offset + col] = right[col - offset] = left[offset - col] = left[-col - offset] = rate
            if rate != 0:
                max_offset = max(max_offset, row, col)
    return max_offset


cdef inline Py_ssize_t find_winner(Map grid, const floating* distances, floating norm) noexcept nogil:
    """Returns the nearest neuron, with ties to the lowest index.

    Positive doubles sort like their bits, and a minimum of integers vectorises. The last few bits of each
    distance are replaced by its neuron's index.
    """
    cdef int64_t n, bits = 0, best = INT64_MAX
    cdef double distance
    for n in range(grid.padded_neurons):
        distance = distances[n] + norm
        memcpy(&bits, &distance, sizeof(double))
        best = min(best, (bits & ~grid.index_mask) | n)
    return min(best & grid.index_mask, grid.neurons - 1)


cdef inline void take_step(
    Map grid, Py_ssize_t step, Py_ssize_t size, Py_ssize_t max_offset, const floating* stencil,
    const floating* products, floating* distances, floating* moves,
) noexcept nogil:
    """Finds the winner, and records the moves of each tile within max_offset of it."""
    cdef Py_ssize_t winner = find_winner(grid, distances + step * grid.tiles * LANES, products[step])
    cdef int col = grid.columns[winner]
    cdef Py_ssize_t first_col = max(col - max_offset, 0), last_col = min(col + max_offset, grid.cols - 1)
    cdef Py_ssize_t start = max(winner - col - max_offset * grid.cols, 0), tile = 0
    cdef Py_ssize_t stop = min(winner - col + (max_offset + 1) * grid.cols, grid.neurons)
    while start < stop:
        tile = max(tile, (start + first_col) // LANES)
        while tile * LANES <= start + last_col:
            record_tile_moves(grid, tile, step, size, col, stencil + tile * LANES - winner, products, distances, moves)
            tile += 1
        start += grid.cols


cdef inline void record_tile_moves(
    Map grid, Py_ssize_t tile, Py_ssize_t step, Py_ssize_t size, int winner_col, const floating* stencil,
    const floating* products, floating* distances, floating* moves,
) noexcept nogil:
    """Records a step's moves in one tile, and corrects the later distances of the block for them."""
    cdef Py_ssize_t stride = grid.tiles * LANES, slot = tile * grid.block_size + grid.move_counts[tile], lane, later
    cdef floating* target = distances + step * stride + tile * LANES
    cdef floating norm = products[step], gap
    cdef floating h[LANES]
    cdef floating retention[LANES]
    cdef floating correction[LANES]
    for lane in range(LANES):
        h[lane] = get_rate(grid, grid.columns[tile * LANES + lane], winner_col, stencil + lane)
        retention[lane] = <floating>1 - h[lane]
        correction[lane] = h[lane] * retention[lane] * (target[lane] + norm)
    for lane in range(LANES):
        moves[slot * LANES + lane] = h[lane]
    grid.move_steps[slot] = step
    grid.move_counts[tile] += 1
    for later in range(step + 1, size):
        target += stride
        gap = norm - <floating>2 * products[later]
        for lane in range(LANES):
            target[lane] = retention[lane] * target[lane] + (h[lane] * gap - correction[lane])


cdef inline void apply_tile_moves(
    Map grid, Py_ssize_t tile, floating* moves, const floating* vectors, floating* gathered, floating* weights
) noexcept nogil:
    """Applies a block's moves: each neuron becomes a linear combination of its old value and the block's vectors."""
    cdef Py_ssize_t count = grid.move_counts[tile], features = grid.features, move, lane, i
    cdef floating retention[LANES]
    for lane in range(LANES):
        retention[lane] = 1
    for move in range(count - 1, -1, -1):
        memcpy(gathered + move * features, vectors + grid.move_steps[tile * grid.block_size + move] * (features + 1),
               features * sizeof(floating))
        for lane in range(LANES):
            moves[move * LANES + lane] *= retention[lane]
            retention[lane] -= moves[move * LANES + lane]
    for i in range(features):
        for lane in range(LANES):
            weights[i * LANES + lane] *= retention[lane]
    small_gemm(True, features, min(LANES, grid.padded_neurons - tile * LANES), count, <floating>1, gathered, features,
              moves, LANES, True, weights, LANES)
    grid.move_counts[tile] = 0


cdef inline void update_tile_norms(Map grid, Py_ssize_t tile, floating* weights) noexcept nogil:
    """Fills in the last row. Padding gets a norm too large for it ever to win."""
    cdef floating sums[LANES]
    cdef floating padding_norm = FLT_MAX / 2 if floating is float else DBL_MAX / 2
    cdef Py_ssize_t lane, i
    for lane in range(LANES):
        sums[lane] = 0
    for i in range(grid.features):
        for lane in range(LANES):
            sums[lane] += weights[i * LANES + lane] * weights[i * LANES + lane]
    for lane in range(LANES):
        weights[grid.features * LANES + lane] = <floating>-0.5 * (
            sums[lane] if grid.columns[tile * LANES + lane] >= 0 else padding_norm
        )


cdef inline void clip_tile(
    floating* weights, const floating* low, const floating* high, Py_ssize_t features
) noexcept nogil:
    cdef Py_ssize_t lane, i
    for i in range(features):
        for lane in range(LANES):
            weights[i * LANES + lane] = min(max(weights[i * LANES + lane], low[i]), high[i])
