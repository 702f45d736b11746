# The forward pass of the move network on one position, and the features of one move. See docs/move-network.md.

from libc.math cimport logf
from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memcpy, memset

from gostyle._core.models.planes cimport AGE_SHIFT, FIRST_LEGAL_STATE
from gostyle._core.models.vectors cimport count_vectors, maximize, multiply_matrices, rectify, vector
from gostyle._core.models.winograd cimport COEFFICIENT_COUNT, ImageLayout, compute_layout, convolve


cdef enum:
    POLICY_COUNT = 9  # the policies that the features describe
    ENGINE_POLICY = 8
    POLICY_COLUMNS = 16  # the padded width of the policy weights
    ILLEGAL_LOGIT = -1000000
    MIN_LOGIT = -60  # relative to the maximum. Lower logits get probability 0, which avoids subnormal products


ctypedef struct Weights:
    ImageLayout layout
    Py_ssize_t block_count, head_channels
    const float* state_table
    const float* age_table
    const float* point_bias
    const float* stage_table
    const float* conv_weights
    const float* conv_biases
    const float* pool_weights
    const float* head_weights
    const float* head_bias
    const float* head_pool_weights
    const float* policy_weights


ctypedef struct Activations:
    float* trunk          # padded image
    float* branch         # padded image
    float* tiles          # the scratch memory of `convolve`
    float* pooled         # mean, then maximum of each trunk channel
    float* bias
    float* head           # (points, head_channels)
    float* logits         # (points, POLICY_COLUMNS), less each column's maximum
    float* probabilities  # (points, POLICY_COLUMNS)
    float log_sums[POLICY_COLUMNS]
    float entropies[POLICY_COLUMNS]


cdef inline float compute_exp(float x) noexcept nogil:
    """exp(x) for x <= 0, and 0 below MIN_LOGIT. Unlike `expf`, a compiler can vectorize it."""
    cdef int exponent = <int>(x * <float>1.442695041 - <float>0.5)
    cdef float r = x - exponent * <float>0.693359375 + exponent * <float>2.12194440e-4  # ln 2 in two parts
    cdef float series = <float>(1 / 24.0) + r * (<float>(1 / 120.0) + r * <float>(1 / 720.0))
    series = <float>1 + r * (<float>1 + r * (<float>0.5 + r * (<float>(1 / 6.0) + r * series)))
    cdef uint32_t power_bits = (<uint32_t>(exponent + 127) << 23) & -<uint32_t>(x >= <float>MIN_LOGIT)
    cdef float power
    memcpy(&power, &power_bits, sizeof(float))
    return series * power


cdef inline Py_ssize_t get_pixel_offset(ImageLayout layout, Py_ssize_t row, Py_ssize_t col) noexcept nogil:
    return ((row + 1) * layout.side + col + 1) * layout.channels


cdef inline void add_product(
    vector* out, const float* factors, Py_ssize_t factor_stride, const float* matrix, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    """out += factors @ matrix"""
    cdef Py_ssize_t row, col, width = count_vectors(out, columns)
    cdef vector total
    for col in range(width):
        total = (<const vector*>matrix)[col] * factors[0]
        for row in range(1, rows):
            total = total + (<const vector*>matrix)[row * width + col] * factors[row * factor_stride]
        out[col] = out[col] + total


cdef inline void run_stem(const Weights* w, const uint16_t* codes, Py_ssize_t stage, vector* trunk) noexcept nogil:
    cdef Py_ssize_t row, col, point, channel, size = w.layout.size, width = count_vectors(trunk, w.layout.channels)
    cdef const vector* stage_bias = <const vector*>w.stage_table + stage * width
    cdef const vector* state
    cdef const vector* age
    cdef const vector* point_bias
    cdef vector* pixel
    cdef vector value
    for row in range(size):
        for col in range(size):
            point = row * size + col
            state = <const vector*>w.state_table + (codes[point] & ((1 << AGE_SHIFT) - 1)) * width
            age = <const vector*>w.age_table + (codes[point] >> AGE_SHIFT) * width
            point_bias = <const vector*>w.point_bias + point * width
            pixel = <vector*>(<float*>trunk + get_pixel_offset(w.layout, row, col))
            for channel in range(width):
                value = state[channel] + age[channel] + point_bias[channel] + stage_bias[channel]
                rectify(&value)
                pixel[channel] = value


cdef inline void pool_trunk(ImageLayout layout, const float* trunk, vector* pooled) noexcept nogil:
    cdef Py_ssize_t row, col, channel, width = count_vectors(pooled, layout.channels)
    cdef float point_weight = 1.0 / (layout.size * layout.size)
    cdef const vector* pixels
    cdef vector total, maximum
    memset(pooled, 0, 2 * layout.channels * sizeof(float))
    for row in range(layout.size):
        pixels = <const vector*>(trunk + get_pixel_offset(layout, row, 0))
        for channel in range(width):
            total, maximum = pixels[channel], pixels[channel]
            for col in range(1, layout.size):
                total = total + pixels[col * width + channel]
                maximize(maximum, pixels[col * width + channel])
            pooled[channel] = pooled[channel] + total * point_weight
            maximize(pooled[width + channel], maximum)


cdef inline void compute_pooled_bias(
    const Weights* w, Activations* a, const float* base, const float* weights, Py_ssize_t channels, vector* bias
) noexcept nogil:
    pool_trunk(w.layout, a.trunk, <vector*>a.pooled)
    memcpy(bias, base, channels * sizeof(float))
    add_product(bias, a.pooled, 1, weights, 2 * w.layout.channels, channels)


cdef inline void run_head(const Weights* w, Activations* a, vector* head) noexcept nogil:
    cdef Py_ssize_t row, point, channel, size = w.layout.size, width = count_vectors(head, w.head_channels)
    cdef vector* bias = <vector*>a.bias
    cdef vector value
    compute_pooled_bias(w, a, w.head_bias, w.head_pool_weights, w.head_channels, bias)
    for row in range(size):  # each product's padding rows are overwritten by the next
        multiply_matrices(
            a.trunk + get_pixel_offset(w.layout, row, 0), <const vector*>w.head_weights, head + row * size * width,
            size, w.layout.channels, width, False,
        )
        for point in range(row * size, (row + 1) * size):
            for channel in range(width):
                value = head[point * width + channel] + bias[channel]
                rectify(&value)
                head[point * width + channel] = value
    multiply_matrices(
        <const float*>head, <const vector*>w.policy_weights, <vector*>a.logits,
        size * size, w.head_channels, count_vectors(head, POLICY_COLUMNS), False,
    )


cdef inline bint is_legal_code(uint16_t code) noexcept nogil:
    return code & ((1 << AGE_SHIFT) - 1) >= FIRST_LEGAL_STATE


cdef inline void apply_softmax(
    Activations* a, const uint16_t* codes, Py_ssize_t point_count, Py_ssize_t played, vector* logits
) noexcept nogil:
    """Normalize each policy over the legal points and `played`, of which there is at least one."""
    cdef Py_ssize_t i, point, col, width = count_vectors(logits, POLICY_COLUMNS)
    cdef float sums[POLICY_COLUMNS]
    cdef float weighted_sums[POLICY_COLUMNS]
    cdef float* flat_logits = a.logits
    cdef float* flat_probabilities = a.probabilities
    cdef vector* probabilities = <vector*>a.probabilities
    cdef vector maximum, total, weighted_total, scale
    for point in range(point_count):
        if not is_legal_code(codes[point]) and point != played:
            for col in range(POLICY_COLUMNS):
                flat_logits[point * POLICY_COLUMNS + col] = ILLEGAL_LOGIT
    for col in range(width):
        maximum = logits[col]
        for point in range(point_count):
            maximize(maximum, logits[point * width + col])
        for point in range(point_count):
            logits[point * width + col] = logits[point * width + col] - maximum
    for i in range(point_count * POLICY_COLUMNS):
        flat_probabilities[i] = compute_exp(flat_logits[i])
    for col in range(width):
        total, weighted_total = probabilities[col], probabilities[col] * logits[col]
        for point in range(1, point_count):
            total = total + probabilities[point * width + col]
            weighted_total = weighted_total + probabilities[point * width + col] * logits[point * width + col]
        (<vector*>sums)[col], (<vector*>weighted_sums)[col] = total, weighted_total
        scale = 1 / total
        for point in range(point_count):
            probabilities[point * width + col] = probabilities[point * width + col] * scale
    for col in range(POLICY_COUNT):
        a.log_sums[col] = logf(sums[col])
        a.entropies[col] = a.log_sums[col] - weighted_sums[col] / sums[col]


cdef inline void run_convolution(
    ImageLayout layout, const Weights* w, Activations* a, Py_ssize_t layer, vector* trunk
) noexcept nogil:
    """Even layers map the trunk to the branch; odd layers add the branch's convolution to the trunk."""
    cdef bint is_residual = layer & 1
    cdef vector* branch = <vector*>a.branch
    cdef const float* weights = w.conv_weights + layer * COEFFICIENT_COUNT * layout.channels * layout.channels
    convolve(
        layout, branch if is_residual else trunk, <const vector*>weights, <const vector*>a.bias, is_residual,
        trunk if is_residual else branch, <vector*>a.tiles,
    )


cdef inline void run_network(
    const Weights* w, Activations* a, const uint16_t* codes, Py_ssize_t stage, Py_ssize_t played, vector* trunk
) noexcept nogil:
    """Fill the activations. `trunk` is `a.trunk`, and selects the vector type."""
    cdef Py_ssize_t layer, channels = w.layout.channels
    run_stem(w, codes, stage, trunk)
    for layer in range(2 * w.block_count):
        if layer & 1:
            memcpy(a.bias, w.conv_biases + layer * channels, channels * sizeof(float))
        else:
            compute_pooled_bias(
                w, a, w.conv_biases + layer * channels, w.pool_weights + layer * channels * channels, channels,
                <vector*>a.bias,
            )
        # With the layout of the bundled 19x19 network as a constant, the compiler folds the strides.
        if w.layout.size == 19 and channels == 32:
            run_convolution(compute_layout(19, 32), w, a, layer, trunk)
        else:
            run_convolution(w.layout, w, a, layer, trunk)
    run_head(w, a, <vector*>a.head)
    apply_softmax(a, codes, w.layout.size * w.layout.size, played, <vector*>a.logits)


cdef inline Py_ssize_t find_suggested_point(const Activations* a, Py_ssize_t point_count) noexcept nogil:
    cdef Py_ssize_t point, best = 0
    for point in range(point_count):
        if a.logits[point * POLICY_COLUMNS + ENGINE_POLICY] > a.logits[best * POLICY_COLUMNS + ENGINE_POLICY]:
            best = point
    return best


cdef inline Py_ssize_t count_features(const Weights* w) noexcept nogil:
    return 4 * w.layout.channels + 4 * w.head_channels + 3 * POLICY_COUNT


cdef inline void write_features(
    const Weights* w, const Activations* a, Py_ssize_t played, Py_ssize_t suggested, Py_ssize_t reply, vector* features
) noexcept nogil:
    """Write the `count_features` features of a move. `reply` is -1 if there is none."""
    cdef Py_ssize_t row, policy, size = w.layout.size, channels = w.layout.channels, head_channels = w.head_channels
    cdef const float* engine_policy = a.probabilities + <int>ENGINE_POLICY
    cdef float* trunk_features = <float*>features
    cdef float* head_features = trunk_features + 4 * channels
    cdef float* policy_features = head_features + 4 * head_channels
    memset(features, 0, count_features(w) * sizeof(float))
    memcpy(trunk_features, a.trunk + get_pixel_offset(w.layout, played // size, played % size), channels * sizeof(float))
    memcpy(trunk_features + channels, a.pooled, 2 * channels * sizeof(float))
    memcpy(head_features, a.head + played * head_channels, head_channels * sizeof(float))
    memcpy(head_features + 2 * head_channels, a.head + suggested * head_channels, head_channels * sizeof(float))
    if reply >= 0:
        memcpy(head_features + 3 * head_channels, a.head + reply * head_channels, head_channels * sizeof(float))
    for row in range(size):
        add_product(
            <vector*>(trunk_features + 3 * channels), engine_policy + row * size * POLICY_COLUMNS, POLICY_COLUMNS,
            a.trunk + get_pixel_offset(w.layout, row, 0), size, channels,
        )
        add_product(
            <vector*>(head_features + head_channels), engine_policy + row * size * POLICY_COLUMNS, POLICY_COLUMNS,
            a.head + row * size * head_channels, size, head_channels,
        )
    for policy in range(POLICY_COUNT):
        policy_features[policy] = a.logits[played * POLICY_COLUMNS + policy] - a.log_sums[policy]
        policy_features[POLICY_COUNT + policy] = a.entropies[policy]
        policy_features[2 * POLICY_COUNT + policy] = a.logits[suggested * POLICY_COLUMNS + policy] - a.log_sums[policy]
