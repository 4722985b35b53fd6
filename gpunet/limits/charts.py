"""Continuous base measures, each laid out on a line where its tails are short.

A *chart* maps z on the real line to a weight x. Poles and heavy tails in x decay exponentially
in z, so an evenly spaced grid there can find the mass wherever it lies.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from gpunet._core.aliases import Floats
from gpunet.laws.continuous import Continuous, Function

REACH = 300.0
"""The largest |z| that is used. At that z, x² does not yet overflow."""


class Chart(NamedTuple):
    """The map from z to x, its inverse, and the log of the base's density in z."""

    weight: Function
    place: Function
    log_density: Callable[[Floats, Floats], Floats]
    """A function of z and its x. It is NaN where floats cannot tell x from the support's end."""


def of_density(log_density: Function, low: float, high: float) -> Chart:
    """The chart of a density on the interval from `low` to `high`."""
    weight, place, log_slope = _onto(low, high)

    def in_z(z: Floats, x: Floats) -> Floats:
        return np.where((low < x) & (x < high), log_density(x) + log_slope(z), np.nan)

    return Chart(weight, lambda x: place(x.clip(low, high)), in_z)


def of_quantiles(part: Continuous, share: float) -> Chart:
    """The chart of part of a law, in which z is the log odds of a smaller weight."""

    def weight(z: Floats) -> Floats:
        tail = special.expit(-np.abs(z))
        return np.where(z < 0, part.ppf(tail), part.isf(tail))

    return Chart(
        weight,
        lambda x: np.log(part.cdf(x)) - np.log(part.sf(x)),
        lambda z, x: np.where(np.isfinite(x), math.log(share) + _log_logistic(z), np.nan),
    )


def _onto(low: float, high: float) -> tuple[Function, Function, Function]:
    """A rising map onto the interval, its inverse, and the log of its slope."""
    if math.isinf(low) and math.isinf(high):
        return np.sinh, np.arcsinh, lambda z: np.logaddexp(z, -z) - math.log(2)
    if math.isinf(high):
        return lambda z: low + np.exp(z), lambda x: np.log(x - low), np.positive
    if math.isinf(low):
        return lambda z: high - np.exp(-z), lambda x: -np.log(high - x), np.negative
    return (
        lambda z: low + (high - low) * special.expit(z),
        lambda x: np.log(x - low) - np.log(high - x),
        lambda z: math.log(high - low) + _log_logistic(z),
    )


def _log_logistic(z: Floats) -> Floats:
    return special.log_expit(z) + special.log_expit(-z)
