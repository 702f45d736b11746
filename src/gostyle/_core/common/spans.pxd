from libc.stdint cimport int64_t


cdef inline Py_ssize_t check_spans(const int64_t[::1] starts, const int64_t[::1] stops, Py_ssize_t length) except -1:
    """Checks that each span lies within `length` items, and returns their total length."""
    cdef Py_ssize_t span, total = 0
    if starts.shape[0] != stops.shape[0]:
        raise ValueError(f"starts has {starts.shape[0]} entries, but stops has {stops.shape[0]}")
    for span in range(starts.shape[0]):
        if not 0 <= starts[span] <= stops[span] <= length:
            raise ValueError(f"span {span}, [{starts[span]}, {stops[span]}), lies outside the {length} items")
        total += stops[span] - starts[span]
    return total
