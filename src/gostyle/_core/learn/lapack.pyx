"""LAPACK routines without the GIL, which `scipy.linalg` holds.

Matrices are symmetric and are overwritten. Only their upper triangles are read.
"""

from cython cimport floating
from libc.limits cimport INT_MAX
from scipy.linalg.cython_lapack cimport dposv, dsyevd, dsyevr, dsygvd, ssyevd, ssyevr

import numpy as np

cdef enum:
    MAX_SIZE = 32000  # the workspace of 2 size^2 elements is indexed by an int
    BLOCK_SIZE = 64  # workspace columns for the blocked reduction to tridiagonal form


cdef int check_square(Py_ssize_t row_count, Py_ssize_t column_count, Py_ssize_t max_size) except -1:
    if not 0 < row_count == column_count <= max_size:
        raise ValueError(f"matrix must be square with 1 to {max_size} rows, not {row_count} x {column_count}")
    return <int>row_count


cdef check_status(int status, str routine):
    if status:
        raise np.linalg.LinAlgError(f"LAPACK's {routine} failed with info={status}")


def solve_positive_definite(double[:, ::1] matrix not None, double[:, ::1] rows not None):
    cdef int size = check_square(matrix.shape[0], matrix.shape[1], INT_MAX), count, status
    if rows.shape[1] != size or not 0 < rows.shape[0] <= INT_MAX:
        raise ValueError(f"cannot solve a {size} x {size} matrix for {rows.shape[0]} rows of {rows.shape[1]}")
    count = <int>rows.shape[0]
    with nogil:
        dposv("L", &size, &count, &matrix[0, 0], &size, &rows[0, 0], &size, &status)
    check_status(status, "posv")


def diagonalize(floating[:, ::1] matrix not None):
    cdef int size = check_square(matrix.shape[0], matrix.shape[1], MAX_SIZE), status
    cdef int work_size = 1 + (BLOCK_SIZE + 2 * size) * size, index_count = 3 + 5 * size
    result = np.empty(size, np.float32 if floating is float else np.float64)
    cdef floating[::1] values = result, work = np.empty(work_size, result.dtype)
    cdef int[::1] indices = np.empty(index_count, np.intc)
    with nogil:
        if floating is float:
            ssyevd("V", "L", &size, &matrix[0, 0], &size, &values[0],
                   &work[0], &work_size, &indices[0], &index_count, &status)
        else:
            dsyevd("V", "L", &size, &matrix[0, 0], &size, &values[0],
                   &work[0], &work_size, &indices[0], &index_count, &status)
    check_status(status, "syevd")
    return result


def diagonalize_generalized(double[:, ::1] matrix not None, double[:, ::1] metric not None):
    cdef int size = check_square(matrix.shape[0], matrix.shape[1], MAX_SIZE), problem_type = 1, status
    if metric.shape[0] != size or metric.shape[1] != size:
        raise ValueError(f"metric must be {size} x {size}, not {metric.shape[0]} x {metric.shape[1]}")
    cdef int work_size = 1 + (BLOCK_SIZE + 2 * size) * size, index_count = 3 + 5 * size
    result = np.empty(size)
    cdef double[::1] values = result, work = np.empty(work_size)
    cdef int[::1] indices = np.empty(index_count, np.intc)
    with nogil:
        dsygvd(&problem_type, "V", "L", &size, &matrix[0, 0], &size, &metric[0, 0], &size, &values[0],
               &work[0], &work_size, &indices[0], &index_count, &status)
    check_status(status, "sygvd")
    return result


def compute_largest_eigenpairs(floating[:, ::1] matrix not None, int count):
    cdef int size = check_square(matrix.shape[0], matrix.shape[1], INT_MAX // BLOCK_SIZE), found_count, status
    if not 0 < count <= size:
        raise ValueError(f"count must be in [1, {size}], not {count}")
    cdef int first_index = size - count + 1, work_size = BLOCK_SIZE * size, index_count = 10 * size
    dtype = np.float32 if floating is float else np.float64
    value_array, vector_array = np.empty(size, dtype), np.empty((count, size), dtype)
    cdef floating[::1] values = value_array, work = np.empty(work_size, dtype)
    cdef floating[:, ::1] vectors = vector_array
    cdef int[::1] indices = np.empty(index_count, np.intc), support = np.empty(2 * size, np.intc)
    cdef floating zero = 0
    with nogil:
        if floating is float:
            ssyevr("V", "I", "L", &size, &matrix[0, 0], &size, &zero, &zero, &first_index, &size, &zero,
                   &found_count, &values[0], &vectors[0, 0], &size, &support[0],
                   &work[0], &work_size, &indices[0], &index_count, &status)
        else:
            dsyevr("V", "I", "L", &size, &matrix[0, 0], &size, &zero, &zero, &first_index, &size, &zero,
                   &found_count, &values[0], &vectors[0, 0], &size, &support[0],
                   &work[0], &work_size, &indices[0], &index_count, &status)
    check_status(status, "syevr")
    return value_array[:found_count], vector_array[:found_count]
