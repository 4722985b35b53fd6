"""The null of time series, which keeps each one's autocorrelation and the signal common to all.

A series is its slow trend, plus its share of the common signal, plus a part of its own. Only the
last is redrawn, by giving each of its cosine coefficients a random sign. That keeps its spectrum,
and is exact where the coefficients are independent and symmetric: for Gaussian white noise, and for
random walks, whose ends a Fourier transform would join with a false jump.

Random signs would spread over all times what belongs to a few. So the moments when all the series
are restless are kept, and each series' spikes move whole, by a circular shift.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gpunet._core.aliases import Floats
from gpunet._core.seeds import Purpose
from gpunet.matrices.observed import Observed
from gpunet.matrices.stack import Stack
from gpunet.models.ensembles import DenseEnsemble, Ensemble
from gpunet.nulls.base import observed_first
from gpunet.raw.base import RawNull
from gpunet.raw.cosines import from_cosines, lengths, to_cosines
from gpunet.raw.decomposition import Parts, decomposed
from gpunet_backends import Array, Backend
from gpunet_backends.memory import in_parts, require_memory
from gpunet_backends.portable.dense import fold
from gpunet_backends.portable.philox import Stream, int64_words

_BYTES_PER_VALUE = 120
_HEAVY_KURTOSIS = 4.5


@dataclass(frozen=True, eq=False, repr=False)
class Surrogates(RawNull):
    """Redraw what is each series' own, and correlate them again.

    `series` is (n, times), and centred. So are their `ranks`, if those are what is correlated.
    """

    series: Floats
    ranks: Floats | None

    def ensemble(self, observed: Observed, seed: int) -> Ensemble:
        self.require_own(observed)
        (n, times), stream = self.series.shape, Stream(seed, Purpose.SURROGATES.value)
        own, parts = self.weights[np.tril_indices(n, -1)], self.parts
        each = _BYTES_PER_VALUE * n * times + 24 * n * n
        levels = None if self.ranks is None else np.sort(self.ranks, axis=1)

        def networks(backend: Backend, replicates: Array) -> Stack:
            xp, on_device = backend.xp, Parts(*map(backend.asarray, parts))
            require_memory(backend, each, f"redrawing {n:,} series", "use fewer, or shorter ones")

            def correlations(some: Array) -> Array:
                words = int64_words(backend, stream, some, n * times)
                # Cosines are orthonormal, so series correlate as their coefficients do.
                x = redrawn(backend, on_device, xp.reshape(words, (-1, n, times)))
                if levels is not None:
                    x = _in_order_of(xp, from_cosines(backend, x), backend.asarray(levels))
                x /= lengths(xp, x)
                return fold(backend, x @ xp.matrix_transpose(x))[0]

            drawn = in_parts(backend, correlations, replicates, each)
            pairs = observed_first(backend, replicates, backend.asarray(own), drawn)
            return Stack.of(backend, pairs)

        seconds = n * times * (3e-8 + 2e-7 * (levels is not None) + 4e-11 * n)
        return DenseEnsemble(n, networks, seconds=seconds)

    @cached_property
    def parts(self) -> Parts:
        """What is kept and what is redrawn.

        For ranks, a series with heavy tails is first given normal scores, or its few largest values
        would rule the fit. The others are not, since that would bend their trends.
        """
        if self.ranks is None:
            return decomposed(self.series)
        from scipy.special import ndtri

        kurtosis = np.mean(self.series**4, axis=1) / np.mean(self.series**2, axis=1) ** 2
        scores = ndtri(self.ranks / self.ranks.shape[1] + 0.5)
        return decomposed(np.where(kurtosis[:, None] > _HEAVY_KURTOSIS, scores, self.series))


def redrawn(backend: Backend, parts: Parts, words: Array) -> Array:
    """The cosine coefficients of new series, from a word for each: (draws, n, times).

    A word's last bit is a sign. The first word of a series also gives the shift of its spikes.
    """
    xp, times = backend.xp, words.shape[2]
    own = xp.astype(1 - 2 * (words & 1), xp.float64) * parts.calm
    if xp.any(parts.spikes != 0) or xp.any(parts.unrest != 1):
        shifts = (words[..., :1] * times) >> 32
        moments = (xp.arange(times, dtype=xp.int64, device=backend.device) + shifts) % times
        spikes = xp.take_along_axis(xp.broadcast_to(parts.spikes, words.shape), moments, axis=2)
        in_time = parts.unrest * (from_cosines(backend, own) + spikes)
        own = parts.is_fast * to_cosines(backend, in_time)

    # The fit left none of the common signal in the own parts, nor of them in the common signal.
    own -= xp.vecdot(own, parts.signal)[..., None] * parts.signal
    for _ in range(2):
        own *= parts.sizes / lengths(xp, own)
        own -= parts.loadings * (parts.weights @ own)
    own *= parts.scales * parts.sizes / lengths(xp, own)
    own *= parts.colour
    own += parts.kept
    return own


def _in_order_of(xp: Any, x: Array, levels: Array) -> Array:
    """Each series' sorted `levels`, put in the order of its row of `x`."""
    places = xp.argsort(xp.argsort(x, axis=2, stable=False), axis=2, stable=False)
    return xp.take_along_axis(xp.broadcast_to(levels, x.shape), places, axis=2)
