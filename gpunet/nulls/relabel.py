"""An observed network with its nodes in random orders. Replicate 0 keeps their own order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpunet._core.aliases import Floats
from gpunet._core.arguments import Precision
from gpunet._core.seeds import Purpose
from gpunet.matrices.features import Feature
from gpunet.matrices.observed import Observed
from gpunet.matrices.sparse_network import SparseNetwork
from gpunet.matrices.stack import Stack
from gpunet.models.ensembles import DenseEnsemble, Ensemble, SparseEnsemble
from gpunet.nulls.base import Null, NullValues, observed_first
from gpunet.statistics.base import Statistic
from gpunet_backends import Array, Backend, get_backend
from gpunet_backends.portable.philox import Stream
from gpunet_backends.portable.relabellings import Orders, random_orders, relabelled_entries


@dataclass(frozen=True)
class Relabel(Null):
    """Put the nodes in a random order, each with all its weights.

    This is the null that the network has nothing to do with which node is which. It keeps all the
    structure, and unobserved pairs move with their nodes. So it suits a statistic that reads
    something else about the nodes, such as their sex, and no other.

    See Also
    --------
    gpunet.attribute_test : Assortativity against this null.

    Examples
    --------
    Do the first five members of the club have heavier ties than others?

    >>> import networkx as nx
    >>> import gpunet as gn
    >>> def strength_of_five(a):
    ...     return a[..., :5, :].sum(axis=(-2, -1))
    >>> club, null = nx.karate_club_graph(), gn.nulls.Relabel()
    >>> gn.permutation_test(club, strength_of_five, null=null, rng=0).pvalue < 0.05
    np.True_
    """

    def ensemble(self, observed: Observed, seed: int) -> Ensemble:
        build = _sparse if isinstance(observed.network, SparseNetwork) else _dense
        return build(observed.matrix(), seed)

    def values(
        self,
        observed: Observed,
        statistics: Sequence[Statistic],
        n_resamples: int,
        seed: int,
        backend: str | Backend | None,
        precision: Precision,
    ) -> NullValues:
        if blind := [t for t in statistics if t.needs.feature or t.needs.strengths]:
            raise blind_to_order(blind[0].label)
        return super().values(observed, statistics, n_resamples, seed, backend, precision)


def blind_to_order(name: str) -> ValueError:
    """The error for a statistic that no relabelling changes."""
    return ValueError(
        f"{name} is the same for every order of the nodes, so relabelling cannot test it: use "
        "another null, or attribute_test for what is known of the nodes"
    )


def node_orders(backend: Backend, seed: int, replicates: Array, n: int) -> Array:
    """The node that each replicate puts in each row: (replicates, n)."""
    xp, stream = backend.xp, Stream(seed, Purpose.RELABELLINGS.value)
    drawn = random_orders(backend, stream, replicates, [n]).rows
    return observed_first(backend, replicates, xp.arange(n, device=backend.device), drawn)


def _dense(weights: Floats, seed: int) -> DenseEnsemble:
    n, complete = len(weights), not np.isnan(weights).any()
    i, j = map(np.ascontiguousarray, np.tril_indices(n, -1))

    def networks(backend: Backend, replicates: Array) -> Stack:
        orders = node_orders(backend, seed, replicates, n)
        matrix, *pairs = map(backend.asarray, (weights, i, j))
        values = relabelled_entries(backend, matrix, Orders(orders, orders), *pairs)
        return Stack.of(backend, values, complete=complete)

    return DenseEnsemble(n, networks)


def _sparse(edges: Any, seed: int) -> SparseEnsemble:
    n = edges.shape[0]

    def features(replicates: Array, any_order: bool) -> Iterator[Callable[[Feature], Any]]:
        for order in node_orders(get_backend("numpy"), seed, replicates, n):
            yield SparseNetwork.of(edges[order][:, order].sorted_indices()).features

    return SparseEnsemble(n, edges.nnz // 2, features, 5e-4 + 1e-7 * edges.nnz)
