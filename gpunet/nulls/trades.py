"""The null that keeps each node's strength: nodes of like strength trade their weights."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from gpunet._core.aliases import Floats, Integers
from gpunet._core.seeds import Purpose
from gpunet.matrices.features import Feature
from gpunet.matrices.observed import Observed
from gpunet.matrices.sparse_network import SparseNetwork
from gpunet.matrices.stack import Stack, pair_features
from gpunet.models.ensembles import DenseEnsemble, Ensemble, SparseEnsemble
from gpunet.nulls.base import Null, observed_first
from gpunet.nulls.moved_edges import MovableEdges
from gpunet.nulls.weight_classes import strength_places, weight_classes
from gpunet_backends import Array, Backend, get_backend
from gpunet_backends.portable.philox import Stream, int64_words, replicate_numbers
from gpunet_backends.portable.trades import CLASSES, trade, trade_edges

_MOST_DENSE_NODES = 23_170  # a card holds its pair's number and its class in 31 bits


@dataclass(frozen=True)
class Trades(Null):
    """Let nodes of like strength trade their weights to third nodes.

    This is the null that node strength explains the network. The weights, of any sign, are sorted
    into classes by size, and every node keeps how many it has of each class. So it keeps its
    degree exactly, and its strength exactly if there are at most six weights other than 0, and
    otherwise nearly. The weights themselves only change places. Unobserved pairs stay put.

    Parameters
    ----------
    rounds : int, default 16
        The length of each chain. In a round, about a quarter of the weights move.

    See Also
    --------
    Shuffle : The null that destroys node strengths too.

    Notes
    -----
    The trades are a reversible Markov chain, like the curveball algorithm for 0/1 matrices. One
    chain leads from the network to a hub, and each draw is the end of a chain of its own from
    there. The network and its draws are then exchangeable under the null, so a p-value is valid
    however slowly the chain mixes. Too few rounds cost only power.

    The weights must be independent for the null to hold. Those made from gatherings or from
    correlations are not, and have more triangles than their trades even with no groups.

    References
    ----------
    J. Besag and P. Clifford, "Generalized Monte Carlo significance tests", 1989.

    Examples
    --------
    >>> import networkx as nx
    >>> import gpunet as gn
    >>> club = gn.read_network(nx.karate_club_graph())
    >>> trades = gn.nulls.Trades().sample(club, 100, rng=0)
    >>> trades.shape
    (100, 34, 34)
    >>> bool(((trades > 0).sum(axis=2) == (club.weights > 0).sum(axis=1)).all())
    True
    """

    rounds: int = 16

    def __post_init__(self) -> None:
        if not isinstance(self.rounds, Integral) or not 1 <= self.rounds <= 10**6:
            raise ValueError(f"rounds is {self.rounds!r}: give a whole number from 1 to a million")

    def ensemble(self, observed: Observed, seed: int) -> Ensemble:
        chains = _Chains(observed.n, int(self.rounds), Stream(seed, Purpose.TRADES.value))
        if isinstance(observed.network, SparseNetwork):
            return _sparse_trades(observed.network.edges, chains, observed.home)
        return _dense_trades(observed.values, chains)


@dataclass(frozen=True)
class _Chains:
    """The random rounds of each replicate. Those of replicate 0 lead to the hub."""

    n: int
    rounds: int
    stream: Stream

    def of(self, backend: Backend, replicates: Array) -> Array:
        """(replicates, rounds, 4), as `trade` takes them."""
        xp, words = backend.xp, int64_words(backend, self.stream, replicates, 4 * self.rounds)
        a, b, c, word = xp.unstack(xp.reshape(words, (-1, self.rounds, 4)), axis=2)
        # Mates are at most a quarter of the nodes apart in strength, unless the nodes are few.
        length = 2 + ((a * max(self.n // 4 - 1, 7)) >> 32)
        return xp.stack([length, (b * length) >> 32, (c * self.n) >> 32, word], axis=2)

    def start(self, ends: Integers, weights: Floats) -> tuple[Integers, Integers, Integers]:
        """Each pair's class, each node's place in order of strength, and the chain to the hub."""
        host, classes = get_backend("numpy"), weight_classes(weights)
        first = replicate_numbers(host, range(1))
        lots = int64_words(host, self.stream, first, 4 * self.rounds + self.n)[0, -self.n :]
        return classes, strength_places(ends, weights, classes, lots), self.of(host, first)


def _dense_trades(pairs: Floats, chains: _Chains) -> DenseEnsemble:
    n, complete = chains.n, not np.isnan(pairs).any()
    if n > _MOST_DENSE_NODES:
        raise ValueError(
            f"trades take a dense network of at most {_MOST_DENSE_NODES:,} nodes, and there are "
            f"{n:,}: pass a sparse matrix, or fewer nodes"
        )
    ends = np.array(np.tril_indices(n, -1))
    classes, places, to_hub = chains.start(ends, pairs)
    (i, j), cards = places[ends], np.zeros((n, n), np.int32)
    cards[i, j] = cards[j, i] = np.arange(len(pairs)) * CLASSES + classes
    hub, entries = trade(get_backend("numpy"), cards, to_hub)[0], i * n + j

    @functools.cache  # a trade's features are the features, traded
    def features(feature: Feature) -> Floats:
        return np.asarray(pair_features(pairs, feature, complete=complete))

    def networks(backend: Backend, replicates: Array) -> Stack:
        xp, count = backend.xp, replicates.shape[0]
        traded = trade(backend, backend.asarray(hub), chains.of(backend, replicates))
        held = xp.take(xp.reshape(traded, (count, n * n)), backend.asarray(entries), axis=1)
        own = xp.arange(len(pairs), dtype=xp.int64, device=backend.device)
        sources = xp.reshape(observed_first(backend, replicates, own, held // CLASSES), (-1,))

        def dealt(feature: Feature) -> Array:
            return xp.reshape(xp.take(backend.asarray(features(feature)), sources), held.shape)

        return Stack(backend, count, n, dealt, complete=complete, disposable=True)

    return DenseEnsemble(n, networks, seconds=1e-9 * chains.rounds * n * n)


def _sparse_trades(edges: Any, chains: _Chains, home: Backend) -> SparseEnsemble:
    """The chains run where the matrix came from, and the statistics on the host."""
    host, n, movable = get_backend("numpy"), chains.n, MovableEdges(edges)
    classes, places, to_hub = chains.start(movable.ends, movable.weights)
    start, cards = (home.asarray(x.astype(np.int32)) for x in (places[movable.ends], classes))
    hub, nodes = trade_edges(home, n, start, cards, home.asarray(to_hub[0])), np.argsort(places)

    def network(replicate: int, chain: Integers) -> Callable[[Feature], Any]:
        moved = movable.ends
        if replicate:
            moved = nodes[home.to_host(trade_edges(home, n, hub, cards, home.asarray(chain)))]
        return movable.moved_to(*moved)

    def replicates(numbers: Array, any_order: bool) -> Iterator[Callable[[Feature], Any]]:
        return map(network, numbers, chains.of(host, numbers))

    count = len(classes)
    return SparseEnsemble(n, count, replicates, seconds=3e-8 * chains.rounds * (count + n))
