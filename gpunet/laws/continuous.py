"""The continuous parts of a law, and the quantiles of their mixture.

A call to one of SciPy's laws, or to its root finder, costs more than a thousand values do. So all
that is wanted at one time goes in one call.
"""

import time
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from gpunet._core.aliases import Floats

Function: TypeAlias = Callable[[Floats], Floats]

_SLOW_CHUNK = 16


class Continuous(NamedTuple):
    """A law with no atoms, by SciPy's names for its functions."""

    cdf: Function
    sf: Function
    ppf: Function
    isf: Function


class Blend(NamedTuple):
    """The mixture of continuous `parts`, in proportion to their `shares`."""

    parts: tuple[Continuous, ...]
    shares: tuple[float, ...]

    def tail(self, x: Floats, is_lower: NDArray[np.bool]) -> Floats:
        """The probability below each x where `is_lower`, and else above it."""
        found = np.empty(x.shape)
        for name, side in ("cdf", is_lower), ("sf", ~is_lower):
            if side.any():
                found[side] = np.dot(self.shares, [getattr(p, name)(x[side]) for p in self.parts])
        return found / sum(self.shares)

    def quantiles(self, p: Floats, is_lower: NDArray[np.bool]) -> Floats:
        """The inverse of `tail`."""
        own = np.empty((len(self.parts), len(p)))
        for found, part in zip(own, self.parts, strict=True):
            found[is_lower] = _with_progress(part.ppf, p[is_lower])
            found[~is_lower] = _with_progress(part.isf, p[~is_lower])
        if len(own) == 1:
            return np.asarray(own[0])
        from scipy.optimize.elementwise import find_root

        def excess(x: Floats, /, *targets: Floats, **_: object) -> Floats:
            return self.tail(x, targets[1] > 0) / targets[0] - 1

        # The mixture's quantile lies between those of its parts.
        bounds = own.min(axis=0), own.max(axis=0)
        roots = find_root(excess, bounds, args=(p, 1.0 * is_lower), tolerances={"fatol": 1e-13})
        (left, right), (at_left, at_right) = roots.bracket, roots.f_bracket
        return np.where(np.abs(at_left) <= np.abs(at_right), left, right)


def _with_progress(quantile: Function, p: Floats) -> Floats:
    """The quantiles, with a progress bar if SciPy is slow, as it is where it must integrate."""
    start = time.perf_counter()
    first = quantile(p[:_SLOW_CHUNK])
    rest = p[_SLOW_CHUNK:]
    if not rest.size:
        return first
    if time.perf_counter() - start < 0.01:
        return np.append(first, quantile(rest))
    chunks = np.array_split(rest, -(-len(rest) // _SLOW_CHUNK))
    bar = tqdm(chunks, "the law's quantiles", delay=1, leave=False, disable=None)
    return np.concatenate([first, *map(quantile, bar)])
