"""Polynomials whose coefficients are positive and log-concave, held as logs.

Rising factorials are such polynomials, and stay so under products and when the coefficient of x^m
is multiplied by m! (Newton's inequalities). So the terms of any sum here rise to one peak and fall.
We start at the peak and stop once they no longer matter, which cannot overflow at any size.
"""

import numpy as np
from numpy.typing import NDArray

from blicketlab.model_backend.compiled import kernel

Floats = NDArray[np.float64]

_NEGLIGIBLE_TERM = 1e-12
NEGLIGIBLE_NATS = 28.0


@kernel()
def _ratios(logs: Floats) -> Floats:
    ratios = np.empty(len(logs) - 1)
    for m in range(len(ratios)):
        ratios[m] = np.exp(logs[m + 1] - logs[m])
    return ratios


@kernel()
def multiply(a: Floats, b: Floats, most: int) -> Floats:
    """The first `most` coefficients of the product."""
    product = np.empty(min(most, len(a) + len(b) - 1))
    if len(a) == 1 or len(b) == 1:
        for m in range(len(product)):
            product[m] = a[min(m, len(a) - 1)] + b[min(m, len(b) - 1)]
        return product
    rise_a, rise_b = _ratios(a), _ratios(b)
    i = j = 0  # a[i] b[j] is the largest term of the coefficient i + j
    for m in range(len(product)):
        total = term = 1.0
        for step in range(min(len(rise_a) - i, j)):
            term *= rise_a[i + step] / rise_b[j - 1 - step]
            total += term
            if term < _NEGLIGIBLE_TERM:
                break
        term = 1.0
        for step in range(min(len(rise_b) - j, i)):
            term *= rise_b[j + step] / rise_a[i - 1 - step]
            total += term
            if term < _NEGLIGIBLE_TERM:
                break
        product[m] = a[i] + b[j] + np.log(total)
        if j == len(rise_b) or (i < len(rise_a) and rise_a[i] > rise_b[j]):
            i += 1
        else:
            j += 1
    return product


@kernel()
def multiply_all(factors: list[Floats], most: int) -> Floats:
    """The product of one or more polynomials, taken in pairs so that the factors stay short."""
    stride = 1
    while stride < len(factors):
        for left in range(0, len(factors) - stride, 2 * stride):
            factors[left] = multiply(factors[left], factors[left + stride], most)
        stride *= 2
    return factors[0]


@kernel()
def rising_factorial(count: int) -> Floats:
    """(x + 1)(x + 2) ... (x + count - 1): the rising factorial without its first factor, x."""
    factors = [np.zeros(1)]
    for shift in range(1, count):
        factors.append(np.zeros(2))
        factors[-1][0] = np.log(shift)
    return multiply_all(factors, count + 1)


@kernel()
def evaluate(logs: Floats, log_x: Floats, log_weights: Floats) -> Floats:
    """log(weight * polynomial(x)) at increasing x, or -inf where that is far below its maximum."""
    values, peaks = np.empty(len(log_x)), np.empty(len(log_x), np.int64)
    peak, highest = 0, -np.inf
    for at in range(len(log_x)):
        while peak + 1 < len(logs) and logs[peak + 1] + log_x[at] > logs[peak]:
            peak += 1
        peaks[at], values[at] = peak, logs[peak] + peak * log_x[at] + log_weights[at]
        highest = max(highest, values[at])
    rise = _ratios(logs)
    for at in range(len(log_x)):
        if values[at] < highest - NEGLIGIBLE_NATS:
            values[at] = -np.inf
            continue
        x, total, term = np.exp(log_x[at]), 1.0, 1.0
        for m in range(peaks[at], len(rise)):
            term *= rise[m] * x
            total += term
            if term < _NEGLIGIBLE_TERM:
                break
        term = 1.0
        for m in range(peaks[at] - 1, -1, -1):
            term /= rise[m] * x
            total += term
            if term < _NEGLIGIBLE_TERM:
                break
        values[at] += np.log(total)
    return values
