"""The null of sightings, which keeps each gathering's size and each individual's sightings.

One chain of exchanges leads from the data to a *hub*, and each draw is the end of a chain of its
own from there. All use the same mates, and the first takes them in reverse. If the table is uniform
among those with its margins, so is the hub, and the data are then one more such chain from it. So
data and draws are exchangeable, however slowly the chain mixes. See J. Besag and P. Clifford,
"Generalized Monte Carlo significance tests".
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from gpunet._core.aliases import Integers
from gpunet._core.arrays import with_values
from gpunet._core.seeds import Purpose
from gpunet.matrices.features import Feature
from gpunet.matrices.observed import Observed
from gpunet.matrices.sparse_network import SparseNetwork, edge_features
from gpunet.matrices.stack import Stack
from gpunet.models.ensembles import DenseEnsemble, Ensemble, SparseEnsemble
from gpunet.nulls.base import observed_first
from gpunet.raw.base import RawNull
from gpunet.raw.gatherings import INDICES, Gatherings
from gpunet_backends import Array, Backend, get_backend
from gpunet_backends.memory import in_parts
from gpunet_backends.portable.gatherings import count_meetings, regroup
from gpunet_backends.portable.philox import Stream, int64_words, replicate_numbers

_ROUNDS = 2 ** np.arange(4, 10)
_LEFT_IN_PLACE = 0.002  # the share of the sightings that a chain may never move
_MOST_WORDS = 2**34  # of one replicate
_BYTES_PER_SLOT = 200  # in the portable primitives


@dataclass(frozen=True, eq=False, repr=False)
class Regroupings(RawNull):
    """Exchange individuals between gatherings of one stratum, and compute the index again."""

    gatherings: Gatherings
    index: str

    def ensemble(self, observed: Observed, seed: int) -> Ensemble:
        self.require_own(observed)
        chains = Chains.of(self.gatherings, seed)
        if isinstance(observed.network, SparseNetwork):
            return self._sparse(chains, observed.network.edges.nnz // 2)
        return self._dense(chains)

    def _dense(self, chains: "Chains") -> DenseEnsemble:
        data, n = self.gatherings, self.gatherings.n
        totals = np.add(*data.sightings[np.array(np.tril_indices(n, -1))])

        def networks(backend: Backend, replicates: Array) -> Stack:
            def meetings(some: Array) -> Array:
                members = chains.members(backend, some)
                return count_meetings(backend, n, members, backend.asarray(data.starts))

            together = in_parts(backend, meetings, replicates, _BYTES_PER_SLOT * len(data.members))
            return Stack.of(backend, INDICES[self.index].of(together, backend.asarray(totals)))

        return DenseEnsemble(n, networks, seconds=chains.seconds)

    def _sparse(self, chains: "Chains", edges: int) -> SparseEnsemble:
        def feature_of(weights: Any, feature: Feature) -> Any:
            return with_values(weights, edge_features(weights, feature))

        def networks(replicates: Array, any_order: bool) -> Iterator[Callable[[Feature], Any]]:
            for replicate in replicates[:, None]:
                (members,) = chains.members(get_backend("numpy"), replicate)
                yield partial(feature_of, self.gatherings.weights(self.index, members))

        # Those who kept to each other's company meet many more others once they are redrawn.
        n = self.gatherings.n
        edges = max(edges, min(self.gatherings.meetings, n * (n - 1) // 2))
        return SparseEnsemble(n, edges, networks, seconds=chains.seconds + 1e-7 * edges)


@dataclass(frozen=True)
class Chains:
    """The chains of one seed. `own` are the data's members, each gathering's in a random order."""

    own: Any
    starts: Integers
    mates: Any
    stream: Stream

    @classmethod
    def of(cls, data: Gatherings, seed: int) -> Self:
        """Draw the order of the members, and the mates of each round."""
        host, stream = get_backend("numpy"), Stream(seed, Purpose.GATHERING_MATES.value)

        def shuffled_within(groups: Integers, replicate: int) -> Any:
            numbers = replicate_numbers(host, range(replicate, replicate + 1))
            (words,) = int64_words(host, stream, numbers, len(groups))
            return np.argsort(groups << 32 | words, kind="stable")

        # In each stratum's random order, the first meets the last, and so on inwards.
        first, stop = np.searchsorted(data.strata, [data.strata, data.strata + 1])
        mirror = first + stop - 1 - np.arange(len(first))
        mates = np.empty((_rounds(data, (first + stop - 1) // 2), len(first)), np.int32)
        for t, row in enumerate(mates):
            order = shuffled_within(data.strata, 1 + t)
            row[order] = order[mirror]
        own = data.members[shuffled_within(np.repeat(np.arange(len(first)), data.sizes), 0)]
        return cls(own, data.starts, mates, Stream(seed, Purpose.REGROUPINGS.value))

    @property
    def seconds(self) -> float:
        """Roughly one CPU core's time for a chain."""
        return 6e-9 * len(self.mates) * len(self.own)

    @cached_property
    def hub(self) -> Any:
        """The members from which every draw starts."""
        host = get_backend("numpy")
        first = replicate_numbers(host, range(1))
        return regroup(host, self.own, self.starts, self.mates[::-1], self.stream, first)[0]

    def members(self, backend: Backend, replicates: Array) -> Array:
        """Who is in each slot: (replicates, slots). Replicate 0 is the data."""
        hub, starts, mates = map(backend.asarray, (self.hub, self.starts, self.mates))
        drawn = regroup(backend, hub, starts, mates, self.stream, replicates)
        return observed_first(backend, replicates, backend.asarray(self.own), drawn)


def _rounds(data: Gatherings, median: Any) -> int:
    """Enough to move nearly every sighting. It depends only on what the null keeps.

    A gathering far larger than its mates loses few members in a round.
    """
    sizes = data.sizes
    stays = sizes / (sizes + sizes[median])
    enough = (r for r in _ROUNDS if np.average(stays**r, weights=sizes) < _LEFT_IN_PLACE)
    return int(min(next(enough, _ROUNDS[-1]), _MOST_WORDS // (len(data.members) + 3)))
