"""Counts shapes, looks them up in a dictionary, and accumulates the pattern counts of samples."""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

from gostyle._core.common.prefetch cimport prefetch
from gostyle._core.shapes cimport MAX_RADIUS, MIN_RADIUS, Key, narrow, points_within

cdef enum:
    KEY_BYTES = 15
    HIGH_BYTES = 7
    RING_BITS = 24  # the largest ring has 12 points
    ENTRY_RADIUS = 4  # where a look-up starts
    BLOCK_SIZE = 1024
    SIGNAL_CHECK_KEYS = 1 << 16


cdef const Key* as_keys(const uint64_t[:, ::1] keys) except? NULL:
    if keys is None or keys.shape[1] != 2:
        raise ValueError("keys must be an array of shape (n, 2)")
    return <const Key*>&keys[0, 0] if keys.shape[0] else NULL


cdef inline uint64_t get_key_bytes(const Key* key, int first, int stop) noexcept nogil:
    """Return bytes `first:stop` of the 15 in `key`. They must lie in one word."""
    cdef uint64_t word = key.high << 8 * first if first < HIGH_BYTES else key.low << 8 * (first - HIGH_BYTES)
    return word >> (64 - 8 * (stop - first))


cdef inline uint64_t get_ring(const Key* key, int radius) noexcept nogil:
    """Return the points that `radius` adds to the previous radius. They fill whole bytes."""
    return get_key_bytes(key, points_within(radius - 1) // 4, points_within(radius) // 4)


ctypedef struct ShapeCount:
    Key key
    uint64_t radius
    uint64_t count


cdef class ShapeCounter:
    """An MSD radix sort that discards each bucket with fewer than `min_count` keys."""

    cdef ShapeCount* entries
    cdef Py_ssize_t entry_count, capacity, min_count
    cdef Py_ssize_t sizes[KEY_BYTES][256]  # all 0 between buckets

    def __dealloc__(self):
        free(self.entries)

    cdef int append_entry(self, Key key, int radius, Py_ssize_t count) except -1 nogil:
        cdef ShapeCount* resized
        if self.entry_count == self.capacity:
            resized = <ShapeCount*>realloc(self.entries, (2 * self.capacity + 1024) * sizeof(ShapeCount))
            if resized == NULL:
                raise MemoryError
            self.entries, self.capacity = resized, 2 * self.capacity + 1024
        cdef ShapeCount* entry = &self.entries[self.entry_count]
        entry.key = narrow(key, radius)
        entry.radius, entry.count = radius, count
        self.entry_count += 1
        return 0

    cdef int partition(self, const Key* keys, Key* target, Key* scratch, Py_ssize_t n, int byte, int radius) except -1 nogil:
        """Partition `keys`, which are equal before `byte`, by that byte of the ring of `radius`."""
        cdef Py_ssize_t* sizes = self.sizes[byte]
        cdef Py_ssize_t ends[256]
        cdef uint8_t values[257]
        cdef Py_ssize_t i, size, start = 0
        cdef int value, n_values = 0
        cdef bint completes_ring = 4 * (byte + 1) == points_within(radius)
        if n >= SIGNAL_CHECK_KEYS:
            with gil:
                PyErr_CheckSignals()
        for i in range(n):
            value = get_key_bytes(&keys[i], byte, byte + 1)
            values[n_values] = value
            n_values += sizes[value] == 0
            sizes[value] += 1
        for i in range(n_values):
            ends[values[i]] = start
            start += sizes[values[i]]
        for i in range(n):
            value = get_key_bytes(&keys[i], byte, byte + 1)
            target[ends[value]] = keys[i]
            ends[value] += 1
        for i in range(n_values):
            size, sizes[values[i]] = sizes[values[i]], 0
            start = ends[values[i]] - size
            if size >= self.min_count:
                if completes_ring:
                    self.append_entry(target[start], radius, size)
                if byte + 1 < KEY_BYTES:
                    self.partition(target + start, scratch + start, target + start, size, byte + 1, radius + completes_ring)
        return 0


def find_frequent_shapes(const uint64_t[:, ::1] keys, Py_ssize_t min_count):
    """Return unordered rows of (high, low, radius, count) for the shapes with at least `min_count` keys."""
    cdef const Key* first = as_keys(keys)
    cdef Py_ssize_t n = keys.shape[0]
    cdef uint64_t[:, :, ::1] buffers = np.empty((2, n + 1, 2), np.uint64)
    cdef ShapeCounter counter = ShapeCounter()
    counter.min_count = min_count
    with nogil:
        counter.partition(first, <Key*>&buffers[0, 0, 0], <Key*>&buffers[1, 0, 0], n, 0, MIN_RADIUS)
    cdef uint64_t[:, ::1] result = np.empty((counter.entry_count, 4), np.uint64)
    if counter.entry_count:
        memcpy(&result[0, 0], counter.entries, counter.entry_count * sizeof(ShapeCount))
    return result.base


ctypedef struct Slots:
    # An open-addressing hash table of nonzero words, at most half full.
    uint64_t* words
    int shift


cdef inline size_t hash_word(Slots slots, uint64_t word) noexcept nogil:
    return (word * 0x9e3779b97f4a7c15ULL) >> slots.shift


cdef inline size_t find_slot(Slots slots, uint64_t word) noexcept nogil:
    """Return the slot that holds `word`, or the empty slot where it would be inserted."""
    cdef size_t slot = hash_word(slots, word)
    while min(slots.words[slot], slots.words[slot] ^ word):  # one rare branch, whether found or not
        slot = (slot + 1) & (~0ULL >> slots.shift)
    return slot


cdef class HashTable:
    """A hash table with an int32 value for each slot. Immutable once built, and so thread-safe."""

    cdef Slots slots
    cdef uint64_t[::1] words
    cdef int32_t[::1] values

    def __cinit__(self):
        self.allocate(0, -1)

    cdef allocate(self, Py_ssize_t count, int32_t missing):
        if count >= 1 << 29:
            raise MemoryError(f"a hash table holds fewer than {1 << 29} entries, got {count}")
        bits = int(4 * count + 16).bit_length()
        self.words = np.zeros(1 << bits, np.uint64)
        self.values = np.full(1 << bits, missing, np.int32)
        self.slots = Slots(&self.words[0], 64 - bits)


cdef class ShapeIndex(HashTable):
    """A trie of rings. A node's word is its parent's slot and its ring; its value is the deepest shape on its path."""

    def __cinit__(self, const uint64_t[:, ::1] keys, const uint8_t[::1] radii not None):
        cdef const Key* first = as_keys(keys)
        if radii.shape[0] != keys.shape[0]:
            raise ValueError(f"keys and radii differ in length: {keys.shape[0]} and {radii.shape[0]}")
        self.allocate(keys.shape[0], -1)
        while not self.fill(first, radii):  # shapes whose prefixes are missing need extra nodes
            self.allocate(self.words.shape[0] // 2, -1)

    cdef bint fill(self, const Key* keys, const uint8_t[::1] radii) except -1:
        cdef int64_t[::1] nodes = np.full(radii.shape[0], -1, np.int64)
        cdef Py_ssize_t i, slot, used = 0
        cdef uint64_t word
        cdef int radius
        for radius in range(MIN_RADIUS, MAX_RADIUS + 1):
            PyErr_CheckSignals()
            for i in range(radii.shape[0] - 1, -1, -1):  # backwards, so that the first of two equal shapes wins
                if radii[i] < radius:
                    continue
                word = get_node_word(nodes[i], &keys[i], radius)
                slot = find_slot(self.slots, word)
                if self.words[slot] == 0:
                    used += 1
                    if 2 * used > self.words.shape[0]:
                        return False
                    self.words[slot] = word
                    self.values[slot] = self.values[nodes[i]] if nodes[i] >= 0 else -1
                if radii[i] == radius:
                    self.values[slot] = i
                nodes[i] = slot
        return True

    def find_largest(self, const uint64_t[:, ::1] keys, int max_radius):
        """Return for each key the index of the largest matching shape up to `max_radius`, or -1."""
        cdef const Key* first = as_keys(keys)
        cdef Py_ssize_t start = 0, n = keys.shape[0]
        cdef int32_t[::1] result = np.empty(n, np.int32)
        with nogil:
            while start < n:
                self.find_block(first + start, min(n - start, BLOCK_SIZE), min(max_radius, MAX_RADIUS), &result[start])
                start += BLOCK_SIZE
        return result.base

    cdef void find_block(self, const Key* keys, int n, int max_radius, int32_t* out) noexcept nogil:
        # Most keys have a node at ENTRY_RADIUS. Those go on to larger radii, and the others to smaller ones.
        cdef int hits[BLOCK_SIZE]
        cdef int misses[BLOCK_SIZE]
        cdef int unused[BLOCK_SIZE]
        cdef int i, radius, entry_radius = min(max_radius, ENTRY_RADIUS)
        for i in range(n):
            hits[i], out[i] = i, -1
        if max_radius < MIN_RADIUS:
            return
        cdef int hit_count = self.probe_radius(keys, hits, n, entry_radius, out, hits, misses)
        cdef int miss_count = n - hit_count
        for radius in range(entry_radius + 1, max_radius + 1):
            hit_count = self.probe_radius(keys, hits, hit_count, radius, out, hits, unused)
        for radius in range(entry_radius - 1, MIN_RADIUS - 1, -1):
            miss_count -= self.probe_radius(keys, misses, miss_count, radius, out, unused, misses)
        for i in range(n):
            if out[i] >= 0:
                out[i] = self.values[out[i]]

    cdef inline int probe_radius(
        self, const Key* keys, const int* indices, int count, int radius, int32_t* nodes, int* hits, int* misses
    ) noexcept nogil:
        """Move `nodes[i]` to the node of `keys[i]` at `radius`, if any. Partition `indices`, and count the hits."""
        cdef Slots slots = self.slots
        cdef uint64_t words[BLOCK_SIZE]
        cdef int i, k, slot, hit_count = 0
        cdef bint is_hit
        # Two loops without branches, so that the cache misses overlap.
        for k in range(count):
            words[k] = get_node_word(nodes[indices[k]], &keys[indices[k]], radius)
            prefetch(&slots.words[hash_word(slots, words[k])])
        for k in range(count):
            i, slot = indices[k], <int>find_slot(slots, words[k])
            is_hit = slots.words[slot] != 0
            nodes[i] ^= (nodes[i] ^ slot) & -is_hit
            hits[hit_count] = misses[k - hit_count] = i
            hit_count += is_hit
        return hit_count


cdef inline uint64_t get_node_word(int64_t parent, const Key* key, int radius) noexcept nogil:
    """Return the word of the node of `key` at `radius`. Up to ENTRY_RADIUS it does not depend on `parent`."""
    if radius <= ENTRY_RADIUS:
        return <uint64_t>radius << 60 | get_key_bytes(key, 0, points_within(radius) // 4)
    return <uint64_t>(parent + 1) << RING_BITS | get_ring(key, radius)


cdef class ColumnIndex(HashTable):
    """Maps pattern codes to columns. An unknown code maps to the column after the last."""

    def __cinit__(self, const uint32_t[::1] codes not None):
        cdef Py_ssize_t column, slot
        self.allocate(codes.shape[0], <int32_t>codes.shape[0])
        for column in range(codes.shape[0]):
            slot = find_slot(self.slots, codes[column] + 1ULL)
            self.words[slot], self.values[slot] = codes[column] + 1ULL, column

    def find_columns(self, const uint32_t[::1] codes not None):
        cdef int32_t[::1] result = np.empty(codes.shape[0], np.int32)
        cdef Py_ssize_t i
        with nogil:
            for i in range(codes.shape[0]):
                result[i] = self.values[find_slot(self.slots, codes[i] + 1ULL)]
        return result.base


def accumulate_counts(
    uint32_t[:, ::1] counts not None,
    const int32_t[::1] columns not None,
    const int8_t[::1] colors not None,
    const int64_t[:, ::1] spans not None,
):
    """For each span (row, side, start, stop), count that side's `columns` in `counts[row]`. Side 0 is both."""
    cdef Py_ssize_t span, i, row, start, stop
    cdef size_t width = counts.shape[1]
    cdef int other_side
    cdef uint32_t* cells
    if spans.shape[1] != 4 or colors.shape[0] != columns.shape[0] or width == 0:
        raise ValueError("spans must have 4 columns, counts at least 1, and colors the length of columns")
    with nogil:
        for span in range(spans.shape[0]):
            row, other_side, start, stop = spans[span, 0], 3 - spans[span, 1], spans[span, 2], spans[span, 3]
            if not (0 <= row < counts.shape[0] and 0 <= start <= stop <= columns.shape[0]):
                raise ValueError(f"span {span} is out of bounds")
            cells = &counts[row, 0]
            for i in range(start, stop):
                if colors[i] != other_side:
                    cells[min(<size_t>columns[i], width - 1)] += 1
