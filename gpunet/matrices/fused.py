"""Replicates that are never stored: a kernel draws one, rounds each weight once, and multiplies.

So an answer is exact for the rounded network, and binary weights lose nothing. Each comes with a
bound on its error. One that might break the promise of fast precision, as under very heavy tails,
is NaN, and the job draws that replicate again in float64.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gpunet._core.arrays import rows_of
from gpunet.cycles.expansion import cycle_count
from gpunet.matrices.centring import centred_terms
from gpunet.matrices.features import Feature
from gpunet.matrices.precision import (
    CYCLE_TOLERANCE,
    EIGENVALUE_TOLERANCE,
    ITERATION_ERROR,
    edge_units,
    iteration_tolerance,
)
from gpunet.matrices.protocol import CentredMatrices, Networks
from gpunet_backends import Array, Backend
from gpunet_backends.portable.cycles import FusedSums, RawSums, fused_sums
from gpunet_backends.portable.pentagons import RawPentagons, fused_pentagons
from gpunet_backends.portable.sources import Source
from gpunet_backends.portable.spectrum import RawSpectrum, fused_spectrum

_SHARE_OF_TOLERANCE = 0.8  # the rest is for the tables, which are checked as they are built
# Below this, weights are subnormal in float16, and their sixth powers underflow in float32.
_LEAST_VARIANCE = 2.0**-26


class FeatureSource(NamedTuple):
    """A source of features near mean 0 and variance 1."""

    source: Source
    signal: float = 0.0
    """Their signal, where 1 is the detection limit."""
    drift: float = 0.0
    """How far tables and rounding move the signal."""


class FusedNetworks(Networks):
    """Some `replicates` of the source of each feature. Answers may come on the host."""

    def __init__(
        self, backend: Backend, n: int, sources: Mapping[Feature, FeatureSource], replicates: Array
    ) -> None:
        super().__init__(backend, replicates.shape[0], n)
        self._sources, self._replicates = sources, replicates

    def _centre(self, feature: Feature) -> CentredMatrices:
        return _Centred(self.backend, self._sources[feature], self._replicates)


class _Centred(CentredMatrices):
    def __init__(self, backend: Backend, features: FeatureSource, replicates: Array) -> None:
        super().__init__()
        self._backend, self._replicates = backend, replicates
        self._source, self._signal, self._drift = features
        self._eps = float(np.finfo(backend.fast_dtype).eps)

    @np.errstate(all="ignore")
    def _find_cycle_sums(self, lengths: list[int]) -> Mapping[int, Array]:
        short = [k for k in lengths if k < 5]
        sums = self._short_cycles(short) if short else {}
        return sums | {5: self._pentagons()} if 5 in lengths else sums

    def _short_cycles(self, lengths: list[int]) -> dict[int, Array]:
        found = fused_sums(self._backend, self._source, self._replicates, 4 in lengths)
        xp, raw = self._backend.for_arithmetic(found.sums)
        s, sums = RawSums(*rows_of(raw)), {}
        mean, variance = self._moments(xp, s.weights, s.weights2)
        for k in lengths:
            terms = centred_terms(s, self._source.n, k, mean)
            rounding = self._rounding(xp, found, s, k, terms)
            sums[k] = self._standardised(xp, k, sum(terms[1:], terms[0]), rounding, variance)
        return sums

    def _pentagons(self) -> Array:
        raw = fused_pentagons(self._backend, self._source, self._replicates)
        xp, raw = self._backend.for_arithmetic(raw)
        s = RawPentagons(*rows_of(raw))
        _, variance = self._moments(xp, s.weights, s.weights2)
        return self._standardised(xp, 5, s.pentagons, s.error, variance)

    def _standardised(self, xp: Any, k: int, total: Array, error: Array, variance: Array) -> Array:
        """A centred sum over k-cycles for weights of variance 1, or NaN if it is in doubt."""
        scale = xp.sqrt(math.prod([variance] * (k - 1), start=variance))
        total, unit = total / scale, math.sqrt(cycle_count(self._source.n, k))
        # The slope of Theorem 3.2's xᵏ/√(2k), with room for a replicate's signal to be larger.
        drift = self._drift * math.sqrt(k / 2) * (self._signal + 0.5) ** (k - 1)
        promised = CYCLE_TOLERANCE * xp.maximum(xp.abs(total), unit)
        return _kept(xp, total, error / scale + drift * unit, promised)

    @np.errstate(all="ignore")
    def _find_top_eigenvalue(self) -> Array:
        n = self._source.n
        raw = fused_spectrum(self._backend, self._source, self._replicates, iteration_tolerance(n))
        xp, raw = self._backend.for_arithmetic(raw)
        found = RawSpectrum(*rows_of(raw))
        deviation = xp.sqrt(self._moments(xp, found.weights, found.weights2)[1])
        top = found.top / deviation
        # Rounding errors average out, unless one weight y = x √n sd, x > 1, makes an eigenvalue
        # of its own. That is (x + 1/x) √n sd, as for a signal x, and moves with the rounding.
        x = xp.maximum(found.peak / (math.sqrt(n) * deviation), 1.0)
        drift = self._drift * (1 - 1 / max(self._signal, 1 + n ** (-1 / 3)) ** 2)
        error = ITERATION_ERROR + n ** (2 / 3) * ((x - 1 / x) * (self._eps / 2) + drift)
        return _kept(xp, top, error, EIGENVALUE_TOLERANCE * xp.maximum(edge_units(top, n), 1.0))

    def _moments(self, xp: Any, total: Array, squares: Array) -> tuple[Array, Array]:
        """The mean and the variance, which is NaN where rounding is not small beside the spread."""
        pairs = math.comb(self._source.n, 2)
        mean = total / pairs
        mean2 = mean * mean
        variance = squares / pairs - mean2
        return mean, xp.where(variance > mean2 + _LEAST_VARIANCE, variance, xp.nan)

    def _rounding(self, xp: Any, found: FusedSums, s: RawSums, k: int, terms: list[Array]) -> Array:
        if k == 3:
            size, rest = xp.abs(terms[0]), found.scatter * xp.sqrt(s.triangle_terms2)
        else:
            size, rest = s.square_terms, found.absorption * s.weights4
        return found.roundoff * sum(map(xp.abs, terms[1:]), size) + rest


def _kept(xp: Any, values: Array, error: Array, promised: Array) -> Array:
    return xp.where(xp.isfinite(values) & (error <= _SHARE_OF_TOLERANCE * promised), values, xp.nan)
