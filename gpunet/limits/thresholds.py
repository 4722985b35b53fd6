"""The search for the threshold that keeps the most signal."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from gpunet.laws import Law
from gpunet.laws.fitting import Floats

_TAILS = special.expit(-np.linspace(0, 22, 441))


class BestThreshold(NamedTuple):
    """The best `threshold`, and the signal-to-noise ratio that it keeps.

    `loss` is the weighted network's ratio over this one. It is also the factor by which the number
    of nodes must grow to make up for dichotomising.
    """

    threshold: float
    loss: float
    signal_to_noise: float


def checked_threshold(threshold: float) -> Floats:
    """One finite threshold, as a vector."""
    if not (isinstance(threshold, Real) and math.isfinite(threshold)):
        raise ValueError(f"the threshold is {threshold!r}: give a finite number")
    return np.array([threshold], float)


def binary_signal(difference: Floats, above: Floats, below: Floats) -> Floats:
    """difference² / (p (1 − p)), and 0 where all weights fall on one side."""
    variance = above * below
    return np.asarray(difference**2 / np.where(variance > 0, variance, np.inf))


def quantile_grid(laws: Sequence[Law], tails: Floats) -> Floats:
    """The quantiles of the laws' continuous parts that leave out `tails` at either end."""
    found = [f(tails) for law in laws for part in law.parts for f in (part.ppf, part.isf)]
    grid: Floats = np.unique(np.concatenate([np.empty(0), *found]))
    return grid[np.isfinite(grid)]


def search(kept: Callable[[Floats], Floats], whole: float, laws: Sequence[Law]) -> BestThreshold:
    """Maximise `kept`, the signal at each threshold, over the range of `laws`."""
    atoms, grid = np.concatenate([law.atoms for law in laws]), quantile_grid(laws, _TAILS)
    # Among continuous weights, a cut just below an atom differs from every other.
    grid = np.unique([*atoms, *grid, *np.nextafter(atoms[: len(atoms) * len(grid)], -np.inf)])
    values = kept(grid)
    best = int(np.argmax(values))
    threshold, signal = float(grid[best]), float(values[best])
    if not (whole > 0 and signal > 0):
        raise ValueError(
            "the two laws are the same, so no threshold is best: give an effect that is not zero"
        )
    low, high = grid.take([best - 2, best + 2], mode="clip")
    found = optimize.minimize_scalar(
        lambda share: -kept(np.array([low + share * (high - low)]))[0] / signal,
        bounds=(0, 1),
        method="bounded",
        options={"xatol": 1e-9},
    )
    if -found.fun > 1 + 1e-14:
        threshold, signal = float(low + found.x * (high - low)), float(-found.fun * signal)
    return BestThreshold(threshold, whole / signal, signal)
