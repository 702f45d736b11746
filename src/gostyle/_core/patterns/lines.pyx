"""Joins dictionary-encoded text columns into rows."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

cdef enum:
    MAX_COLUMNS = 16
    CHUNK_BYTES = 16  # bytes in one copy; every buffer has this much padding


ctypedef struct Column:
    const uint8_t* text
    const int64_t* bounds
    size_t count
    const int32_t* codes


cdef class StringTable:
    """Concatenated byte strings with offsets. Immutable, and so thread-safe."""

    cdef const uint8_t[::1] text
    cdef const int64_t[::1] bounds

    def __cinit__(self, strings=()):
        strings = [bytes(string) for string in strings]
        self.text = b"".join(strings) + bytes(CHUNK_BYTES)
        self.bounds = np.cumsum([0, *map(len, strings)], dtype=np.int64)

    def get_bytes(self):
        return memoryview(self.text[: self.bounds[self.bounds.shape[0] - 1]])


def join_rows(columns):
    """Return one string for each row. A column is (StringTable, codes); an out-of-range code adds nothing.

    A space that starts a string is dropped after an opening parenthesis.
    """
    cdef Column table[MAX_COLUMNS]
    cdef StringTable strings, rows = StringTable()
    cdef const int32_t[::1] codes
    cdef Py_ssize_t i, j, offset = 0, start, length, chunk
    cdef size_t code
    copies = [(strings, np.array(indices, np.int32)) for strings, indices in columns]  # immune to concurrent writes
    if not 1 <= len(copies) <= MAX_COLUMNS or len({indices.shape for _, indices in copies}) != 1:
        raise ValueError(f"expected 1 to {MAX_COLUMNS} columns of one length")
    cdef Py_ssize_t width = len(copies), n = len(copies[0][1])
    if n == 0:
        return rows
    for j in range(width):
        strings, codes = copies[j]
        if strings is None:
            raise TypeError(f"column {j} has no StringTable")
        table[j] = Column(&strings.text[0], &strings.bounds[0], strings.bounds.shape[0] - 1, &codes[0])
    with nogil:
        for j in range(width):
            for i in range(n):
                code = table[j].codes[i]
                if code < table[j].count:
                    offset += table[j].bounds[code + 1] - table[j].bounds[code]

    cdef uint8_t[::1] text = np.empty(offset + CHUNK_BYTES, np.uint8)
    cdef int64_t[::1] bounds = np.zeros(n + 1, np.int64)
    cdef uint8_t* out = &text[0]
    cdef bint after_parenthesis = False
    offset = 0
    with nogil:
        for i in range(n):
            for j in range(width):
                code = table[j].codes[i]
                if code >= table[j].count or table[j].bounds[code] == table[j].bounds[code + 1]:
                    continue
                start = table[j].bounds[code]
                start += after_parenthesis & (table[j].text[start] == c" ")
                length = table[j].bounds[code + 1] - start
                for chunk in range((length + CHUNK_BYTES - 1) // CHUNK_BYTES):
                    memcpy(out + offset + chunk * CHUNK_BYTES, table[j].text + start + chunk * CHUNK_BYTES, CHUNK_BYTES)
                offset += length
                after_parenthesis = table[j].text[start + length - 1] == c"("
            bounds[i + 1] = offset
    rows.text, rows.bounds = text, bounds
    return rows
