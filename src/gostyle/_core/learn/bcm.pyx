"""Gradient descent for RBF networks, on squared error + weight decay + BCM risk.

A network's parameters are one flat vector: weights (outputs, units), biases (outputs,), and when the units
are tuned, their centres (units, features) and the logarithms of their radii (units,).
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.limits cimport INT_MAX
from libc.math cimport exp, sqrt
from libc.string cimport memcpy, memset

import numpy as np

from gostyle._core.common.blas cimport gemm
from gostyle._core.common.dispatch cimport dispatched
from gostyle._core.common.reductions cimport dot

cdef double RATE_GROWTH = 1.2  # factor on the learning rate after an accepted step
cdef double MIN_RATE_FRACTION = 1e-9  # of the initial learning rate; descent stops below it
cdef double WORK_BETWEEN_SIGNALS = 3e7


cdef enum:
    MAX_DIRECT_OUTPUTS = 12  # up to this many, BLAS spends longer packing the activations than multiplying them


cdef struct Losses:
    double error  # half the mean squared error, plus half the weight decay
    double risk


cdef dispatched compute_outputs(
    const double* weights, const double* hidden, Py_ssize_t m, Py_ssize_t n, Py_ssize_t k, double* outputs
) noexcept nogil:
    """outputs (m, n) = weights (m, k) times the transpose of hidden (n, k)."""
    cdef Py_ssize_t i, o
    if m > MAX_DIRECT_OUTPUTS:
        gemm[double](False, True, m, n, k, 1, weights, k, hidden, k, 0, outputs, n)
        return
    for i in range(n):
        for o in range(m):
            outputs[o * n + i] = dot(weights + o * k, hidden + i * k, k)


cdef dispatched compute_weight_gradients(
    const double* output_gradients, const double* hidden, Py_ssize_t m, Py_ssize_t n, Py_ssize_t k, double* products
) noexcept nogil:
    """products (m, k) = output_gradients (m, n) times hidden (n, k)."""
    cdef Py_ssize_t grouped_count = n // 4 * 4 if m <= MAX_DIRECT_OUTPUTS else 0, group, o, j
    cdef const double* h
    cdef double a, b, c, d
    memset(products, 0, m * k * sizeof(double))
    for group in range(grouped_count // 4):
        h = hidden + 4 * group * k
        for o in range(m):
            a, b = output_gradients[o * n + 4 * group], output_gradients[o * n + 4 * group + 1]
            c, d = output_gradients[o * n + 4 * group + 2], output_gradients[o * n + 4 * group + 3]
            for j in range(k):
                products[o * k + j] += a * h[j] + b * h[k + j] + c * h[2 * k + j] + d * h[3 * k + j]
    if grouped_count < n:
        gemm[double](False, False, m, k, n - grouped_count, 1, output_gradients + grouped_count, n,
                     hidden + grouped_count * k, k, 1, products, k)


cdef class Objective:
    """The losses of a network on one training set. It holds scratch space, so give each thread its own.

    `inputs` holds the units' activations; or, with `tune_units`, the samples themselves. `targets` is
    (outputs, samples). `fractions` holds the sample weights, which sum to 1.
    """

    cdef const double[:, ::1] inputs, targets
    cdef double[:, ::1] outputs, output_gradients, products, hidden, exponents, hidden_gradients
    cdef const double[::1] fractions
    cdef double decay
    cdef bint tune_units
    cdef int sample_count, unit_count, output_count, feature_count
    cdef readonly Py_ssize_t size

    def __cinit__(
        self, const double[:, ::1] inputs not None, const double[:, ::1] targets not None,
        const double[::1] fractions not None, Py_ssize_t unit_count, double decay, bint tune_units,
    ):
        cdef Py_ssize_t n = inputs.shape[0], d = inputs.shape[1], m = targets.shape[0]
        if targets.shape[1] != n or not (tune_units or d == unit_count):
            raise ValueError(f"{n} x {d} inputs do not match {targets.shape[1]} targets and {unit_count} units")
        if fractions.shape[0] != n:
            raise ValueError(f"fractions must have {n} entries, not {fractions.shape[0]}")
        self.fractions = fractions
        if min(n, d, m, unit_count) < 1 or max(n, d, 2 * m, unit_count) > INT_MAX:
            raise ValueError(f"cannot train {unit_count} units and {m} outputs on inputs of shape {(n, d)}")
        self.inputs, self.targets, self.decay, self.tune_units = inputs, targets, decay, tune_units
        self.sample_count, self.unit_count, self.output_count, self.feature_count = n, unit_count, m, d
        self.size = m * (unit_count + 1) + tune_units * unit_count * (d + 1)
        self.outputs = np.empty((m, n))
        self.output_gradients = np.empty((2 * m, n))  # of the error, then of the risk
        self.products = np.empty((2 * m, unit_count))
        self.hidden = np.empty((tune_units * n, unit_count))
        self.exponents = np.empty((tune_units * n, unit_count))
        self.hidden_gradients = np.empty((tune_units * n, unit_count))

    cdef const double* get_activations(self) noexcept nogil:
        return <const double*>&self.hidden[0, 0] if self.tune_units else &self.inputs[0, 0]

    cdef void compute_activations(self, const double* centers) noexcept nogil:
        cdef Py_ssize_t n = self.sample_count, k = self.unit_count, d = self.feature_count, i, j
        cdef double* norms = &self.products[0, 0]
        cdef double* precisions = &self.products[1, 0]
        cdef double norm
        gemm[double](False, True, n, k, d, -2, &self.inputs[0, 0], d, centers, d, 0, &self.exponents[0, 0], k)
        for j in range(k):
            norms[j] = dot(centers + j * d, centers + j * d, d)
            precisions[j] = exp(-2 * centers[k * d + j])
        for i in range(n):
            norm = dot(&self.inputs[i, 0], &self.inputs[i, 0], d)
            for j in range(k):
                self.exponents[i, j] = max(self.exponents[i, j] + norm + norms[j], 0.0) * precisions[j]
                self.hidden[i, j] = exp(-0.5 * min(self.exponents[i, j], 400.0))  # avoids denormals

    cdef Losses forward(self, const double* parameters) noexcept nogil:
        """Returns the losses, and stores their gradients with respect to the outputs for `backward`."""
        cdef Py_ssize_t n = self.sample_count, k = self.unit_count, m = self.output_count, o, i
        cdef Losses losses = Losses(0.5 * self.decay * dot(parameters, parameters, m * k), 0)
        cdef double c, residual, squares, cubes, squared_error
        cdef const double* fractions = &self.fractions[0]
        if self.tune_units:
            self.compute_activations(parameters + m * (k + 1))
        compute_outputs(parameters, self.get_activations(), m, n, k, &self.outputs[0, 0])
        for o in range(m):
            squares = cubes = squared_error = 0
            for i in range(n):
                c = self.outputs[o, i] = self.outputs[o, i] + parameters[m * k + o]
                residual = c - self.targets[o, i]
                self.output_gradients[o, i] = residual * fractions[i]
                squared_error += residual * residual * fractions[i]
                squares += c * c * fractions[i]
                cubes += c * c * c * fractions[i]
            losses.error += 0.5 * squared_error
            losses.risk -= cubes / 3 - squares * squares / 4
            for i in range(n):
                self.output_gradients[m + o, i] = -self.outputs[o, i] * (self.outputs[o, i] - squares) * fractions[i]
        return losses

    cdef void backward(self, const double* parameters, double[:, ::1] gradients) noexcept nogil:
        """The gradients of the error and of the risk, at the parameters that `forward` saw last."""
        cdef Py_ssize_t n = self.sample_count, k = self.unit_count, m = self.output_count, loss, o, i
        cdef double total
        compute_weight_gradients(&self.output_gradients[0, 0], self.get_activations(),
                                 2 * m, n, k, &self.products[0, 0])
        for loss in range(2):
            memcpy(&gradients[loss, 0], &self.products[loss * m, 0], m * k * sizeof(double))
            for o in range(m):
                total = 0
                for i in range(n):
                    total += self.output_gradients[loss * m + o, i]
                gradients[loss, m * k + o] = total
        for i in range(m * k):
            gradients[0, i] += self.decay * parameters[i]
        if self.tune_units:
            for loss in range(2):
                self.backward_units(parameters, &self.output_gradients[loss * m, 0], &gradients[loss, m * (k + 1)])

    cdef void backward_units(
        self, const double* parameters, const double* output_gradients, double* gradient
    ) noexcept nogil:
        cdef Py_ssize_t n = self.sample_count, k = self.unit_count, m = self.output_count, d = self.feature_count
        cdef Py_ssize_t i, j, f
        cdef const double* centers = parameters + m * (k + 1)
        cdef double* totals = &self.products[0, 0]
        cdef double precision
        gemm[double](True, False, n, k, m, 1, output_gradients, n, parameters, k, 0, &self.hidden_gradients[0, 0], k)
        for j in range(k):
            totals[j] = gradient[k * d + j] = 0
        for i in range(n):
            for j in range(k):
                self.hidden_gradients[i, j] *= self.hidden[i, j]
                totals[j] += self.hidden_gradients[i, j]
                gradient[k * d + j] += self.hidden_gradients[i, j] * self.exponents[i, j]
        gemm[double](True, False, k, d, n, 1, &self.hidden_gradients[0, 0], k, &self.inputs[0, 0], d, 0, gradient, d)
        for j in range(k):
            precision = exp(-2 * centers[k * d + j])
            for f in range(d):
                gradient[j * d + f] = (gradient[j * d + f] - totals[j] * centers[j * d + f]) * precision

    cdef check_parameters(self, const double[::1] parameters):
        if parameters.shape[0] != self.size:
            raise ValueError(f"expected {self.size} parameters, not {parameters.shape[0]}")

    def evaluate(self, const double[::1] parameters not None):
        """The error and the risk, and their gradients as two rows."""
        self.check_parameters(parameters)
        gradients = np.empty((2, self.size))
        cdef Losses losses = self.forward(&parameters[0])
        self.backward(&parameters[0], gradients)
        return (losses.error, losses.risk), gradients

    def descend(self, double[::1] parameters not None, double bcm, double rate, Py_ssize_t max_iter):
        """Improves the parameters in place, and returns the number of steps tried.

        The risk's gradient is scaled to `bcm` times the length of the error's, and a step is accepted if it lowers
        the objective with that same scale.
        """
        self.check_parameters(parameters)
        cdef double[:, ::1] gradients = np.empty((2, self.size))
        cdef double[::1] trial = np.empty(self.size)
        cdef double min_rate = rate * MIN_RATE_FRACTION, scale = 0, length, work = 0
        cdef Py_ssize_t size = self.size, steps = 0, i
        cdef Losses losses, trial_losses
        cdef bint accepted = True
        with nogil:
            losses = self.forward(&parameters[0])
            while steps < max_iter and rate > min_rate:
                if accepted:
                    self.backward(&parameters[0], gradients)
                    length = dot(&gradients[1, 0], &gradients[1, 0], size)
                    scale = 0
                    if length > 0:
                        scale = bcm * sqrt(dot(&gradients[0, 0], &gradients[0, 0], size) / length)
                for i in range(size):
                    trial[i] = parameters[i] - rate * (gradients[0, i] + scale * gradients[1, i])
                trial_losses = self.forward(&trial[0])
                accepted = (trial_losses.error - losses.error) + scale * (trial_losses.risk - losses.risk) < 0
                if accepted:
                    memcpy(&parameters[0], &trial[0], size * sizeof(double))
                    losses = trial_losses
                rate *= RATE_GROWTH if accepted else 0.5
                steps += 1
                work += <double>self.sample_count * size
                if work > WORK_BETWEEN_SIGNALS:
                    work = 0
                    with gil:
                        PyErr_CheckSignals()
        return steps
