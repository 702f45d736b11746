"""Prefetching and argument checks shared by the k-means kernels."""

from cython cimport floating
from libc.limits cimport INT_MAX
from libc.stdint cimport int32_t, uint32_t

from gostyle._core.common.prefetch cimport prefetch


cdef inline void prefetch_row(const floating* row, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t line
    for line in range(min((n * <Py_ssize_t>sizeof(floating) + 63) // 64, 128)):
        prefetch(<const char*>row + 64 * line)


cdef inline check_labels(const int32_t[::1] labels, Py_ssize_t point_count, Py_ssize_t cluster_count):
    cdef uint32_t max_label = 0
    cdef Py_ssize_t i
    for i in range(labels.shape[0]):
        max_label = max(max_label, <uint32_t>labels[i])
    if labels.shape[0] != point_count or max_label >= cluster_count:
        raise ValueError(f"expected {point_count} labels from 0 to {cluster_count - 1}")


cdef inline check_feature_count(Py_ssize_t point_features, Py_ssize_t center_features):
    if point_features != center_features or not 0 < point_features < INT_MAX:
        raise ValueError(f"the points have {point_features} features, and the centres {center_features}")
