"""A feed-forward network of tanh units with a linear output, and its training by RPROP.

`parameters` is the layers' (inputs, outputs) weight matrices end to end. There are no separate biases: the last
column of the input is 1, and so is the last unit of each hidden layer. The batch is taken a few rows at a time,
so that they are still in the cache when the gradient needs them again.
"""

from cpython.exc cimport PyErr_CheckSignals
from cython cimport floating
from libc.limits cimport INT_MAX
from libc.string cimport memcpy, memset

from gostyle._core.common.aligned cimport aligned_zeros
from gostyle._core.common.blas cimport gemm
from gostyle._core.common.dispatch cimport dispatched
from gostyle._core.common.small_gemm cimport small_gemm

import numpy as np

cdef enum:
    MAX_SMALL_PRODUCT = 1000000  # up to this many multiplications, OpenBLAS neither copies nor starts threads
    WORK_BETWEEN_SIGNALS = 1 << 28

cdef double STEP_INCREASE = 1.2, STEP_DECREASE = 0.5, MIN_STEP = 1e-8


cdef struct Layout:
    const Py_ssize_t* widths  # layers + 1 of them, the input first
    Py_ssize_t layers, parameters
    Py_ssize_t block  # rows at a time
    Py_ssize_t units  # of all layers but the input
    void* memory  # a block's outputs, layer after layer, and then as many deltas


cdef class Workspace:
    """Owns the memory behind a Layout."""

    cdef Layout layout
    cdef const Py_ssize_t[::1] widths
    cdef double[::1] memory

    def __cinit__(self, widths, Py_ssize_t parameters):
        widths = [int(width) for width in widths]
        if len(widths) < 2 or not 1 <= min(widths) <= max(widths) <= INT_MAX:
            raise ValueError(f"a network needs at least two positive widths, not {widths}")
        sizes = [inputs * outputs for inputs, outputs in zip(widths, widths[1:])]
        if sum(sizes) != parameters:
            raise ValueError(f"layers of widths {widths} need {sum(sizes)} parameters, not {parameters}")
        block = MAX_SMALL_PRODUCT // max(sizes) // 8 * 8
        block = min(block, 120) if block >= 16 else 240
        self.widths = np.array(widths, np.intp)
        self.memory = aligned_zeros(2 * block * sum(widths[1:]), np.float64)
        self.layout = Layout(&self.widths[0], len(sizes), parameters, block, sum(widths[1:]), &self.memory[0])

    cdef check_shapes(self, X, Y, row_weights=None):
        inputs, outputs = self.widths[0], self.widths[self.layout.layers]
        if len(X) == 0 or X.shape[1] != inputs or Y.shape != (len(X), outputs):
            raise ValueError(f"shapes {X.shape} and {Y.shape} do not fit {inputs} inputs and {outputs} outputs")
        if row_weights is not None and len(row_weights) != len(X):
            raise ValueError(f"expected {len(X)} row weights, not {len(row_weights)}")


def predict(widths, const floating[::1] parameters, const floating[:, ::1] X):
    cdef Workspace workspace = Workspace(widths, parameters.shape[0])
    result = np.empty((X.shape[0], workspace.widths[workspace.layout.layers]), np.asarray(X).dtype)
    workspace.check_shapes(X, result)
    cdef floating[:, ::1] Y = result
    cdef Py_ssize_t work = 0
    with nogil:
        run_pass(&workspace.layout, &parameters[0], &X[0, 0], X.shape[0], <floating*>NULL, <floating*>NULL,
                 <floating*>NULL, &Y[0, 0], &work)
    return result


def compute_error_and_gradient(
    widths, const floating[::1] parameters, const floating[:, ::1] X, const floating[:, ::1] Y,
    const floating[::1] row_weights not None,
):
    cdef Workspace workspace = Workspace(widths, parameters.shape[0])
    workspace.check_shapes(X, Y, row_weights)
    result = np.empty_like(parameters)
    cdef floating[::1] gradient = result
    cdef Py_ssize_t work = 0
    cdef double error
    with nogil:
        error = run_pass(&workspace.layout, &parameters[0], &X[0, 0], X.shape[0], &Y[0, 0], &row_weights[0],
                         &gradient[0], <floating*>NULL, &work)
    return error, result


def train_network(
    widths,
    floating[::1] parameters,
    const floating[:, ::1] X,
    const floating[:, ::1] Y,
    const floating[::1] row_weights not None,
    const floating[:, ::1] validation_X,
    const floating[:, ::1] validation_Y,
    const floating[::1] validation_weights not None,
    floating[::1] steps,
    const floating[::1] decay,
    double max_step,
    Py_ssize_t max_iter,
    double tol,
    Py_ssize_t n_iter_no_change,
):
    cdef Py_ssize_t size = parameters.shape[0]
    cdef Workspace workspace = Workspace(widths, size)
    cdef bint validate = validation_X.shape[0] > 0
    workspace.check_shapes(X, Y, row_weights)
    if validate:
        workspace.check_shapes(validation_X, validation_Y, validation_weights)
    if steps.shape[0] != size or decay.shape[0] != size:
        raise ValueError(f"steps and decay must have {size} entries, one for each parameter")
    if max_iter < 0:
        raise ValueError(f"max_iter must not be negative, not {max_iter}")

    cdef floating[::1] current = aligned_zeros(size, np.asarray(X).dtype)
    cdef floating[::1] gradient = aligned_zeros(size, np.asarray(X).dtype)
    cdef floating[::1] directions = np.zeros_like(parameters)
    current[:] = parameters
    cdef double[:, ::1] curve = np.zeros((min(max_iter, 1023) + 1, 2))
    cdef Py_ssize_t epoch = 0, best_epoch = 0, work = 0
    cdef double score, best_score = 0
    with nogil:
        while True:
            if epoch == curve.shape[0]:
                with gil:
                    curve = np.concatenate([curve, np.zeros_like(curve)])
            score = curve[epoch, 0] = run_pass(
                &workspace.layout, &current[0], &X[0, 0], X.shape[0], &Y[0, 0], &row_weights[0],
                &gradient[0] if epoch < max_iter else <floating*>NULL, <floating*>NULL, &work,
            )
            if validate:
                score = curve[epoch, 1] = run_pass(
                    &workspace.layout, &current[0], &validation_X[0, 0], validation_X.shape[0], &validation_Y[0, 0],
                    &validation_weights[0], <floating*>NULL, <floating*>NULL, &work,
                )
                if epoch == 0 or score < best_score:
                    best_epoch, best_score = epoch, score
                    memcpy(&parameters[0], &current[0], size * sizeof(floating))
            if epoch == max_iter or curve[epoch, 0] <= tol or (validate and epoch - best_epoch >= n_iter_no_change):
                break
            update_parameters(&current[0], &gradient[0], &decay[0], &steps[0], &directions[0], <floating>max_step, size)
            epoch += 1
    if not validate:
        parameters[:] = current
    return np.array(curve[: epoch + 1])


cdef double run_pass(
    const Layout* net, const floating* parameters, const floating* X, Py_ssize_t rows, const floating* Y,
    const floating* row_weights, floating* gradient, floating* predictions, Py_ssize_t* work,
) except -1 nogil:
    """One pass over the rows. Returns the weighted mean squared error. Y, gradient and predictions may be NULL."""
    cdef Py_ssize_t inputs = net.widths[0], outputs = net.widths[net.layers], start = 0
    cdef floating* network_outputs = <floating*>net.memory + net.block * (net.units - outputs)
    cdef double error = 0
    cdef int size
    if gradient != NULL:
        memset(gradient, 0, net.parameters * sizeof(floating))
    while start < rows:
        size = <int>min(net.block, rows - start)
        forward(net, parameters, X + start * inputs, size)
        if predictions != NULL:
            memcpy(predictions + start * outputs, network_outputs, size * outputs * sizeof(floating))
        if Y != NULL:
            error += compute_output_deltas(
                network_outputs, Y + start * outputs, row_weights + start, size, outputs,
                <floating>(2.0 / (rows * outputs)), network_outputs + net.block * net.units,
            )
        if gradient != NULL:
            backward(net, parameters, X + start * inputs, size, gradient)
        start += size
        work[0] += size * (net.parameters + 16 * net.units) + 10000
        if work[0] > WORK_BETWEEN_SIGNALS:
            work[0] = 0
            with gil:
                PyErr_CheckSignals()
    return error / (rows * outputs)


cdef inline double compute_output_deltas(
    const floating* outputs, const floating* Y, const floating* row_weights, Py_ssize_t rows, Py_ssize_t width,
    floating scale, floating* deltas,
) noexcept nogil:
    """Writes the weighted residuals times `scale` to `deltas`, and returns the weighted sum of squares."""
    cdef Py_ssize_t row, i
    cdef floating residual
    cdef double error = 0
    for row in range(rows):
        for i in range(row * width, (row + 1) * width):
            residual = outputs[i] - Y[i]
            deltas[i] = scale * row_weights[row] * residual
            error += row_weights[row] * residual * residual
    return error


cdef dispatched forward(
    const Layout* net, const floating* weights, const floating* inputs, int rows
) noexcept nogil:
    cdef floating* outputs = <floating*>net.memory
    cdef Py_ssize_t layer, i
    cdef int fan_in, width
    for layer in range(net.layers):
        fan_in, width = <int>net.widths[layer], <int>net.widths[layer + 1]
        small_gemm(False, rows, width, fan_in, <floating>1, inputs, fan_in, weights, width, False, outputs, width)
        if layer + 1 < net.layers:
            for i in range(<Py_ssize_t>rows * width):
                outputs[i] = tanh(outputs[i])
            for i in range(rows):
                outputs[i * width + width - 1] = 1
        weights += <Py_ssize_t>fan_in * width
        inputs = outputs
        outputs += net.block * width


cdef dispatched backward(
    const Layout* net, const floating* weights, const floating* X, int rows, floating* gradient
) noexcept nogil:
    """Adds to the gradient the rows of the last calls of `forward` and `compute_output_deltas`."""
    cdef Py_ssize_t layer, i, offset = net.parameters
    cdef int fan_in, width = <int>net.widths[net.layers]
    cdef floating* units = <floating*>net.memory + net.block * (net.units - width)
    cdef floating* deltas = units + net.block * net.units
    cdef floating* previous_deltas
    for layer in range(net.layers - 1, 0, -1):
        fan_in = <int>net.widths[layer]
        offset -= <Py_ssize_t>fan_in * width
        units -= net.block * fan_in
        previous_deltas = deltas - net.block * fan_in
        if width == 1:  # a column is stored like a row, and products are much faster along a row
            small_gemm(False, 1, fan_in, rows, <floating>1, deltas, rows, units, fan_in,
                      True, gradient + offset, fan_in)
            small_gemm(False, rows, fan_in, 1, <floating>1, deltas, 1, weights + offset, fan_in,
                      False, previous_deltas, fan_in)
        else:
            small_gemm(True, fan_in, width, rows, <floating>1, units, fan_in, deltas, width,
                      True, gradient + offset, width)
            gemm(False, True, rows, fan_in, width, <floating>1, deltas, width, weights + offset, width,
                 <floating>0, previous_deltas, fan_in)
        for i in range(<Py_ssize_t>rows * fan_in):
            previous_deltas[i] *= <floating>1 - units[i] * units[i]
        deltas, width = previous_deltas, fan_in
    fan_in = <int>net.widths[0]
    small_gemm(True, fan_in, width, rows, <floating>1, X, fan_in, deltas, width, True, gradient, width)


cdef dispatched update_parameters(
    floating* parameters, const floating* gradient, const floating* decay, floating* steps,
    floating* directions, floating max_step, Py_ssize_t size,
) noexcept nogil:
    """One RPROP update. A step grows while the derivative keeps its sign; at a change it shrinks and is skipped."""
    cdef floating derivative, direction, agreement, step, zero = 0, one = 1
    cdef Py_ssize_t i
    for i in range(size):
        derivative = gradient[i] + decay[i] * parameters[i]
        direction = (one if derivative > zero else zero) - (one if derivative < zero else zero)
        agreement = direction * directions[i]
        step = steps[i] * (
            <floating>STEP_INCREASE if agreement > zero else <floating>STEP_DECREASE if agreement < zero else one
        )
        steps[i] = step = min(max(step, <floating>MIN_STEP), max_step)
        directions[i] = direction = zero if agreement < zero else direction
        parameters[i] -= direction * step


cdef inline floating tanh(floating x) noexcept nogil:
    """tanh to within a few roundings, without the branches that keep libm's from vectorising.

    Lambert's continued fraction gives a ratio for a fraction of x, and tanh 2y = 2 tanh y / (1 + tanh^2 y)
    doubles it back. Each doubling damps the error of the large arguments, and there is one division in all.
    """
    cdef int doublings = 1 if floating is float else 3, _
    cdef floating limit = 9 if floating is float else 19  # where tanh rounds to 1
    cdef floating y = min(max(x, -limit), limit) / <floating>(1 << doublings)
    cdef floating z = y * y
    cdef floating numerator = y * (<floating>135135 + z * (<floating>17325 + z * (<floating>378 + z)))
    cdef floating denominator = <floating>135135 + z * (<floating>62370 + z * (<floating>3150 + z * <floating>28))
    for _ in range(doublings):
        numerator, denominator = (
            <floating>2 * numerator * denominator, numerator * numerator + denominator * denominator
        )
    return numerator / denominator
