# Vector types for each instruction set, and a register-blocked matrix product.
# Everything is inline, and compiled once for each vector type.

from libc.string cimport memset

from gostyle._core.common.prefetch cimport prefetch


cdef extern from "vectors.h" nogil:
    # Declared as three different scalar types, so that Cython allows arithmetic on them and keeps them distinct.
    ctypedef float portable_vector
    ctypedef double avx2_vector
    ctypedef long double avx512_vector
    void maximize "gostyle_maximize"(...)
    ctypedef void avx2_void 'GOSTYLE_TARGET("avx2,fma") void'
    ctypedef void avx512_void 'GOSTYLE_TARGET("avx512f") void'
    bint HAS_AVX2 '(gostyle_cpu_supports("avx2") && gostyle_cpu_supports("fma"))'
    bint HAS_AVX512 '(gostyle_cpu_supports("avx512f") != 0)'


ctypedef fused vector:
    portable_vector
    avx2_vector
    avx512_vector

cdef enum:
    BLOCK_ROWS = 5  # 5 x 2 accumulators hide the latency of FMA, and 19x19 has 25 tiles
    LINE_FLOATS = 16  # a cache line and the widest vector; every channel count is a multiple of it

cdef enum InstructionSet:
    PORTABLE
    AVX2
    AVX512


cdef inline tuple list_instruction_sets():
    """Return the names of this CPU's instruction sets in the order of `InstructionSet`, the fastest last."""
    return ("portable", "avx2", "avx512")[: 1 + HAS_AVX2 + (HAS_AVX2 and HAS_AVX512)]


cdef inline int select_instruction_set(name) except -1:
    """Return the `InstructionSet` called `name`, or the fastest if `name` is None."""
    names = list_instruction_sets()
    if name is not None and name not in names:
        raise ValueError(f"instruction_set must be one of {names}, got {name!r}")
    return len(names) - 1 if name is None else names.index(name)


cdef inline Py_ssize_t round_up(Py_ssize_t value, Py_ssize_t multiple) noexcept nogil:
    return (value + multiple - 1) // multiple * multiple


cdef inline Py_ssize_t count_vectors(const vector* _, Py_ssize_t float_count) noexcept nogil:
    return float_count // <Py_ssize_t>(sizeof(vector) // sizeof(float))


cdef inline void rectify(vector* value) noexcept nogil:
    cdef vector zero
    memset(&zero, 0, sizeof(vector))
    maximize(value[0], zero)


cdef inline void multiply_block(
    const float* a, const vector* b, vector* c, Py_ssize_t depth, Py_ssize_t width, int columns,
    const float* upcoming, Py_ssize_t upcoming_step,
) noexcept nogil:
    """Compute BLOCK_ROWS rows of `columns` vectors in registers. `columns` is the constant 1 or 2."""
    cdef vector sums[BLOCK_ROWS][2]
    cdef Py_ssize_t row, col, k
    for row in range(BLOCK_ROWS):
        for col in range(columns):
            sums[row][col] = b[col] * a[row * depth]
    for k in range(1, depth):
        prefetch(upcoming + k * upcoming_step)
        for row in range(BLOCK_ROWS):
            for col in range(columns):
                sums[row][col] = sums[row][col] + b[k * width + col] * a[row * depth + k]
    for row in range(BLOCK_ROWS):
        for col in range(columns):
            c[row * width + col] = sums[row][col]


cdef inline void multiply_matrices(
    const float* a, const vector* b, vector* c, Py_ssize_t rows, Py_ssize_t depth, Py_ssize_t width,
    bint prefetch_next,
) noexcept nogil:
    """c = a @ b. `a` is (rows, depth), with `rows` rounded up to BLOCK_ROWS; `b` and `c` are `width` vectors wide.

    A row of `c` does not depend on the other rows. With `prefetch_next`, the matrix after `b` is fetched meanwhile.
    """
    cdef Py_ssize_t row = 0, col, step = LINE_FLOATS // 2 if prefetch_next else 0
    cdef const float* upcoming = <const float*>(b + depth * width)
    while row < rows:
        for col in range(0, width - 1, 2):
            multiply_block(a + row * depth, b + col, c + row * width + col, depth, width, 2, upcoming, step)
        if width & 1:
            col = width - 1
            multiply_block(a + row * depth, b + col, c + row * width + col, depth, width, 1, upcoming, step)
        upcoming += depth * step
        row += BLOCK_ROWS
