"""Runs the move network on encoded positions, in a canonical orientation and on the CPU's best instruction set."""

import numpy as np

cimport cython
from libc.stdint cimport int16_t, int32_t, uint16_t

from gostyle._core.board cimport MAX_SIZE, MIN_SIZE
from gostyle._core.common.aligned cimport aligned_zeros
from gostyle._core.models.forward cimport (
    POLICY_COLUMNS, POLICY_COUNT, Activations, Weights,
    count_features, find_suggested_point, is_legal_code, run_network, write_features,
)
from gostyle._core.models.planes cimport AGE_SHIFT, HISTORY_LENGTH
from gostyle._core.models.vectors cimport (
    AVX2, AVX512, BLOCK_ROWS, LINE_FLOATS, avx2_vector, avx2_void, avx512_vector, avx512_void, portable_vector, vector,
    list_instruction_sets, select_instruction_set,
)
from gostyle._core.models.winograd cimport COEFFICIENT_COUNT, compute_layout


cdef enum:
    SYMMETRY_COUNT = 8
    MAX_POINT_COUNT = MAX_SIZE * MAX_SIZE
    MOVES_PER_STAGE = 8

INSTRUCTION_SETS = list_instruction_sets()
VIEW_COUNT = SYMMETRY_COUNT

# The matrix G of Winograd's F(4x4, 3x3).
cdef object KERNEL_TRANSFORM = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24


ctypedef struct Position:
    # In the canonical orientation. A point is row * size + col, or -1 for none.
    uint16_t codes[MAX_POINT_COUNT]
    Py_ssize_t stage, played, reply, suggested
    float* features  # NULL if `played` is -1

ctypedef void (*Evaluator)(const Weights*, Activations*, Position*) noexcept nogil


cdef inline void evaluate_position(const Weights* w, Activations* a, Position* p, vector* trunk) noexcept nogil:
    run_network(w, a, p.codes, p.stage, p.played, trunk)
    p.suggested = find_suggested_point(a, w.layout.size * w.layout.size)
    if p.played >= 0:
        write_features(w, a, p.played, p.suggested, p.reply, <vector*>p.features)


cdef void evaluate_portable(const Weights* w, Activations* a, Position* p) noexcept nogil:
    evaluate_position[portable_vector](w, a, p, <portable_vector*>a.trunk)


cdef avx2_void evaluate_avx2(const Weights* w, Activations* a, Position* p) noexcept nogil:
    evaluate_position[avx2_vector](w, a, p, <avx2_vector*>a.trunk)


cdef avx512_void evaluate_avx512(const Weights* w, Activations* a, Position* p) noexcept nogil:
    evaluate_position[avx512_vector](w, a, p, <avx512_vector*>a.trunk)


cdef Evaluator get_evaluator(int instruction_set) noexcept:
    if instruction_set == AVX512:
        return <Evaluator>evaluate_avx512
    return <Evaluator>evaluate_avx2 if instruction_set == AVX2 else evaluate_portable


cdef float* allocate_floats(list owners, Py_ssize_t count) except NULL:
    """Return zeroed, aligned memory that lives as long as `owners`."""
    cdef float[::1] memory = aligned_zeros(count + 1, np.float32)
    owners.append(memory)
    return &memory[0]


cdef const float* copy_weights(list owners, str name, array, tuple shape) except NULL:
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got {array.shape}")
    cdef float* memory = allocate_floats(owners, array.size)
    np.asarray(owners[len(owners) - 1])[: array.size] = array.ravel()
    return memory


@cython.final
cdef class TrunkKernel:
    """The weights in the kernel's layout. Immutable, so threads may share it.

    `weights` has the arrays of `gostyle.models.move_network.Trunk` as attributes.
    """

    cdef Weights weights
    cdef list owners
    cdef object policy_weights
    cdef Py_ssize_t point_count, stage_count
    cdef const int16_t[:, ::1] sources  # sources[symmetry, point] is the point that `symmetry` maps to `point`
    cdef const int16_t[:, ::1] targets  # the inverse permutations

    def __cinit__(self, weights):
        cdef Weights* w = &self.weights
        size, _, channels = weights.point_bias.shape
        blocks, head_channels, stages = len(weights.conv_weights), len(weights.head_bias), len(weights.stage_table)
        if not MIN_SIZE <= size <= MAX_SIZE:
            raise ValueError(f"size must be in [{MIN_SIZE}, {MAX_SIZE}], got {size}")
        if any(count == 0 or count % LINE_FLOATS for count in (channels, head_channels)):
            raise ValueError(f"channel counts must be multiples of {LINE_FLOATS}, got {channels} and {head_channels}")
        if stages == 0:
            raise ValueError("stage_table must have at least one row")
        if weights.policy_weights.shape != (head_channels, POLICY_COUNT):
            raise ValueError(f"policy_weights must have shape {(head_channels, POLICY_COUNT)}")
        if weights.conv_weights.shape != (blocks, 2, 3, 3, channels, channels):
            raise ValueError(f"conv_weights must have shape {(blocks, 2, 3, 3, channels, channels)}")
        kernels = weights.conv_weights.reshape(blocks, 2, 9, channels * channels)
        kernels = np.einsum("ck,blkw->blcw", np.kron(KERNEL_TRANSFORM, KERNEL_TRANSFORM), kernels.astype(float))

        self.owners = owners = []
        self.policy_weights, self.point_count, self.stage_count = weights.policy_weights, size * size, stages
        w.layout, w.block_count, w.head_channels = compute_layout(size, channels), blocks, head_channels
        w.state_table = copy_weights(owners, "state_table", weights.state_table, (1 << AGE_SHIFT, channels))
        w.age_table = copy_weights(owners, "age_table", weights.age_table, (HISTORY_LENGTH + 1, channels))
        w.point_bias = copy_weights(owners, "point_bias", weights.point_bias, (size, size, channels))
        w.stage_table = copy_weights(owners, "stage_table", weights.stage_table, (stages, channels))
        w.conv_weights = copy_weights(owners, "conv_weights", kernels, kernels.shape)
        w.conv_biases = copy_weights(owners, "conv_biases", weights.conv_biases, (blocks, 2, channels))
        w.pool_weights = copy_weights(owners, "pool_weights", weights.pool_weights, (blocks, 2 * channels, channels))
        w.head_weights = copy_weights(owners, "head_weights", weights.head_weights, (channels, head_channels))
        w.head_bias = copy_weights(owners, "head_bias", weights.head_bias, (head_channels,))
        w.head_pool_weights = copy_weights(
            owners, "head_pool_weights", weights.head_pool_weights, (2 * channels, head_channels)
        )
        points = np.arange(size * size, dtype=np.int16).reshape(size, size)
        sources = np.array([np.rot90(grid, turns).ravel() for grid in (points, points.T) for turns in range(4)])
        self.sources, self.targets = sources, np.argsort(sources).astype(np.int16)

    def evaluate_moves(
        self, const uint16_t[:, ::1] codes not None, const int32_t[::1] move_indices not None,
        const int16_t[::1] played not None, const int16_t[::1] replies not None,
        policy_mixture=None, instruction_set=None, int view=0,
    ):
        """Return the features (rows, n), the suggested points (rows,) and the policy (rows, points).

        The inputs are those of `planes.encode_moves`. Where `played` is -1 the features are 0, and if no point is
        legal either, the policy is 0 and the suggested point is -1. The policy's logits are the sum of the 9
        policies' logits, weighted by `policy_mixture`. Without it, the policy has no rows.

        `view`, below VIEW_COUNT, selects a symmetry that is applied after the canonical one. The network is only
        approximately equivariant, so each view gives another estimate.
        """
        cdef Evaluator evaluate = get_evaluator(select_instruction_set(instruction_set))
        cdef Py_ssize_t row, row_count = codes.shape[0]
        self.check_inputs(codes, move_indices, played, replies)
        if not 0 <= view < SYMMETRY_COUNT:
            raise ValueError(f"view must be in [0, {VIEW_COUNT}), got {view}")

        cdef list owners = []
        cdef Weights weights = self.weights
        cdef bint has_policy = policy_mixture is not None
        policy_weights = np.zeros((weights.head_channels, POLICY_COLUMNS), np.float32)
        policy_weights[:, :POLICY_COUNT] = self.policy_weights
        if has_policy:
            policy_weights[:, POLICY_COUNT] = np.matvec(self.policy_weights, policy_mixture)
        weights.policy_weights = copy_weights(owners, "policy_weights", policy_weights, policy_weights.shape)
        cdef Activations activations = self.allocate_activations(owners)
        cdef float[:, ::1] features = np.zeros((row_count, count_features(&weights)), np.float32)
        cdef int16_t[::1] suggested = np.full(row_count, -1, np.int16)
        cdef float[:, ::1] policy = np.zeros((row_count if has_policy else 0, self.point_count), np.float32)
        cdef Position position
        cdef int symmetry, canonical_mask
        with nogil:
            for row in range(row_count):
                if played[row] < 0 and not has_legal_point(&codes[row, 0], self.point_count):
                    continue
                canonical_mask = self.compose_symmetries(self.find_canonical_symmetries(&codes[row, 0]), view)
                symmetry = self.orient_position(&codes[row, 0], canonical_mask, played[row], replies[row], &position)
                position.stage = min(move_indices[row] // MOVES_PER_STAGE, self.stage_count - 1)
                position.features = &features[row, 0]
                evaluate(&weights, &activations, &position)
                suggested[row] = self.sources[symmetry, position.suggested]
                if has_policy:
                    self.write_policy(activations.probabilities + <int>POLICY_COUNT, canonical_mask, &policy[row, 0])
        return features.base, suggested.base, policy.base

    cdef int check_inputs(
        self, const uint16_t[:, ::1] codes, const int32_t[::1] move_indices,
        const int16_t[::1] played, const int16_t[::1] replies,
    ) except -1:
        cdef Py_ssize_t row, row_count = codes.shape[0]
        if codes.shape[1] != self.point_count:
            raise ValueError(f"codes must have {self.point_count} columns, got {codes.shape[1]}")
        if not move_indices.shape[0] == played.shape[0] == replies.shape[0] == row_count:
            raise ValueError(f"move_indices, played and replies must have length {row_count}")
        if np.max(codes, initial=0) >> AGE_SHIFT > HISTORY_LENGTH:
            raise ValueError(f"codes must have ages of at most {HISTORY_LENGTH}")
        for row in range(row_count):
            if move_indices[row] < 0:
                raise ValueError(f"move_indices[{row}] must be >= 0, got {move_indices[row]}")
            if not (-1 <= played[row] < self.point_count and -1 <= replies[row] < self.point_count):
                raise ValueError(f"played[{row}] and replies[{row}] must be in [-1, {self.point_count})")
        return 0

    cdef Activations allocate_activations(self, list owners):
        cdef Activations a
        cdef Py_ssize_t channels = self.weights.layout.channels, head_channels = self.weights.head_channels
        cdef Py_ssize_t side = self.weights.layout.side, padded_point_count = self.point_count + BLOCK_ROWS
        a.trunk = allocate_floats(owners, side * side * channels)
        a.branch = allocate_floats(owners, side * side * channels)
        a.tiles = allocate_floats(owners, (COEFFICIENT_COUNT + 1) * self.weights.layout.tile_rows * channels)
        a.pooled = allocate_floats(owners, 2 * channels)
        a.bias = allocate_floats(owners, max(channels, head_channels))
        a.head = allocate_floats(owners, padded_point_count * head_channels)
        a.logits = allocate_floats(owners, padded_point_count * POLICY_COLUMNS)
        a.probabilities = allocate_floats(owners, self.point_count * POLICY_COLUMNS)
        return a

    cdef int find_canonical_symmetries(self, const uint16_t* codes) noexcept nogil:
        """Return a bit for each symmetry that gives the lexicographically smallest codes."""
        cdef int symmetry, difference, best = 0, mask = 1
        cdef Py_ssize_t point
        for symmetry in range(1, SYMMETRY_COUNT):
            difference = 0
            for point in range(self.point_count):
                difference = codes[self.sources[symmetry, point]] - codes[self.sources[best, point]]
                if difference:
                    break
            if difference < 0:
                best, mask = symmetry, 0
            if difference <= 0:
                mask |= 1 << symmetry
        return mask

    cdef int compose_symmetries(self, int mask, int view) noexcept nogil:
        """Return the mask of the symmetries that apply one in `mask` and then `view`."""
        cdef int first, result, result_mask = 0
        for first in range(SYMMETRY_COUNT):
            for result in range(SYMMETRY_COUNT):  # the images of points 0 and 1 identify a symmetry
                if (
                    self.targets[result, 0] == self.targets[view, self.targets[first, 0]]
                    and self.targets[result, 1] == self.targets[view, self.targets[first, 1]]
                ):
                    result_mask |= (mask >> first & 1) << result
        return result_mask

    cdef int orient_position(
        self, const uint16_t* codes, int canonical_mask, int played, int reply, Position* position
    ) noexcept nogil:
        """Apply, and return, the symmetry in `canonical_mask` that minimizes `played` and then `reply`."""
        cdef int symmetry, best = -1
        cdef Py_ssize_t point, new_played, new_reply
        for symmetry in range(SYMMETRY_COUNT):
            if canonical_mask >> symmetry & 1:
                new_played = -1 if played < 0 else self.targets[symmetry, played]
                new_reply = -1 if reply < 0 else self.targets[symmetry, reply]
                if best < 0 or new_played < position.played or (
                    new_played == position.played and new_reply < position.reply
                ):
                    best, position.played, position.reply = symmetry, new_played, new_reply
        for point in range(self.point_count):
            position.codes[point] = codes[self.sources[best, point]]
        return best

    cdef void write_policy(self, const float* probabilities, int canonical_mask, float* policy) noexcept nogil:
        """Map a canonical policy back, averaged over `canonical_mask`: a symmetric position gets a symmetric policy."""
        cdef int symmetry, count = 0
        cdef int symmetries[SYMMETRY_COUNT]
        cdef Py_ssize_t point
        cdef double total  # so that the order of the terms does not affect the float32 result
        for symmetry in range(SYMMETRY_COUNT):
            symmetries[count] = symmetry
            count += canonical_mask >> symmetry & 1
        for point in range(self.point_count):
            total = 0
            for symmetry in range(count):
                total += probabilities[self.targets[symmetries[symmetry], point] * POLICY_COLUMNS]
            policy[point] = total / count


cdef bint has_legal_point(const uint16_t* codes, Py_ssize_t point_count) noexcept nogil:
    cdef Py_ssize_t point
    for point in range(point_count):
        if is_legal_code(codes[point]):
            return True
    return False
