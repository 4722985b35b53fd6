"""The eigenvalues of what node strength leaves, for a network and for the draws of a null."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gpunet._core.aliases import Floats
from gpunet._core.jobs import Job
from gpunet.inference.residual import Residual, strength_residuals
from gpunet.inference.surface import knots_for
from gpunet.matrices.holed import Networks
from gpunet.matrices.needs import BYTES_PER_ENTRY
from gpunet.matrices.observed import Observed
from gpunet.matrices.sparse_network import SparseNetwork
from gpunet.models.ensembles import SparseEnsemble
from gpunet.nulls.base import Null
from gpunet.nulls.relabel import Relabel, blind_to_order
from gpunet_backends import Array, Backend, get_backend
from gpunet_backends.backend import stop_if_abandoned
from gpunet_backends.memory import require_memory
from gpunet_backends.portable.lanczos import start_vector

_WHOLE_UP_TO = 300  # nodes
_LANCZOS_STEPS = 96
_NODES_AT_ONCE = 8000  # enough to repay each step's calls, and few enough for the cache
_MOST_RANKS = 64
_LEAST_GROUP = 5  # nodes, on average; the gap after smaller ones is that of a short series too
_MOST_EDGES = 2 / 3  # of the pairs; with fewer, where the edges are hides how heavy they are


class Spectra(NamedTuple):
    """Of one residual, for the network in row 0 and then for each draw."""

    values: Floats
    """(1 + draws, values) in falling order. Those of a large network are Lanczos's, which hold the
    eigenvalues that stand apart, and span the rest."""
    sharpness: Floats
    """(1 + draws,): the top eigenvector's mean size over its root mean square. That is 1 if it
    parts the nodes into two even camps, and 0.8 for noise."""
    ranks: int
    """How many at either end could be those of groups."""
    of_edges: bool
    """Whether the residual is that of the edges alone."""
    mean_degree: float


def null_spectra(
    observed: Observed, null: Null, draws: int, seed: int, backend: str | Backend | None
) -> list[Spectra]:
    """For the residual of all the pairs and then, if many have no edge, of the edges alone."""
    if isinstance(null, Relabel):
        raise blind_to_order("a network's spectrum")
    ensemble, n = null.ensemble(observed, seed), observed.n
    degree, of_edges = _degree_and_hidden_weights(observed)
    knots, width = knots_for(degree), n if n <= _WHOLE_UP_TO else _LANCZOS_STEPS
    entries = 2 * ensemble.edges if isinstance(ensemble, SparseEnsemble) else n * n
    each = BYTES_PER_ENTRY * entries + 16 * width * n + 32 * knots**4

    def of(networks: Networks) -> Floats:
        return np.hstack([*map(_spectrum, strength_residuals(networks, knots, of_edges))])

    def bind(backend: Backend) -> Callable[[Array], Floats]:
        job, cure = f"a test on {n:,} nodes", "use fewer nodes, or fewer threads (GPUNET_THREADS)"
        require_memory(backend, each * backend.workers, job, cure)
        if isinstance(ensemble, SparseEnsemble):
            return lambda replicates: np.vstack([*map(of, _in_groups(ensemble, replicates))])
        return lambda replicates: of(ensemble.networks(backend, replicates))

    seconds = ensemble.seconds + (1 + of_edges) * (2e-4 + 3e-8 * entries + 3e-10 * n * width**2)
    if isinstance(ensemble, SparseEnsemble):
        job, chosen = Job(seconds, each, bind), get_backend("numpy")
    else:
        job = Job(seconds, each, bind, ensemble.runs_anywhere and n > _WHOLE_UP_TO)
        chosen = job.backend(backend, draws)
    found = job.run(chosen, range(1 + draws), (width + 1) * (1 + of_edges))
    parts = enumerate(np.hsplit(found, 1 + of_edges))
    ranks = min(max(n // _LEAST_GROUP, 1), _MOST_RANKS)
    return [Spectra(part[:, :-1], part[:, -1], ranks, at > 0, degree) for at, part in parts]


def _in_groups(ensemble: SparseEnsemble, replicates: Array) -> Iterator[list[SparseNetwork]]:
    networks = ensemble.replicates(replicates)
    while group := list(islice(networks, math.ceil(_NODES_AT_ONCE / ensemble.n))):
        yield group


def _degree_and_hidden_weights(observed: Observed) -> tuple[float, bool]:
    """The mean degree, and whether the edges are few and differ in weight."""
    edges = observed.values[np.abs(observed.values) > 0]
    count = len(edges) // (1 + isinstance(observed.network, SparseNetwork))
    are_few = count < _MOST_EDGES * (math.comb(observed.n, 2) - observed.unobserved)
    return 2 * count / observed.n, are_few and bool(edges.min() < edges.max())


def _spectrum(residual: Residual) -> Floats:
    """The values, and then the sharpness: (batch, values + 1)."""
    n = residual.scale.shape[1]
    matrix, basis = (
        (residual.whole(), None) if n <= _WHOLE_UP_TO else _lanczos(residual.in_float32())
    )
    values, size = np.linalg.eigvalsh(matrix)[:, ::-1], matrix.shape[1]
    # One step of inverse iteration costs far less than all the eigenvectors.
    shifted = matrix - (values[:, :1, None] + 1e-8) * np.eye(size)
    top = np.linalg.solve(shifted, start_vector(size)[:, None]).mT
    top = top[:, 0] if basis is None else (top.astype(np.float32) @ basis)[:, 0]
    length = np.linalg.norm(top, axis=1) + 1e-30
    return np.column_stack([values, np.abs(top).sum(axis=1) / length / math.sqrt(n)])


def _lanczos(residual: Residual) -> tuple[Floats, Any]:
    """The tridiagonal matrix, and its basis, which is kept orthogonal so that no value repeats."""
    count, n = residual.scale.shape
    vectors = np.zeros((count, _LANCZOS_STEPS + 1, n), np.float32)
    matrix = np.zeros((count, _LANCZOS_STEPS + 1, _LANCZOS_STEPS))
    vectors[:, 0] = start_vector(n)
    for step in range(_LANCZOS_STEPS):
        stop_if_abandoned()
        w = residual.times(vectors[:, step])[:, None]
        matrix[:, step, step] = np.vecdot(w[:, 0], vectors[:, step])
        for earlier in vectors[:, max(step - 1, 0) : step + 1], vectors[:, : step + 1]:
            w -= (w @ earlier.mT) @ earlier
        length = np.linalg.norm(w, axis=2)
        vectors[:, step + 1], matrix[:, step + 1, step] = w[:, 0] / (length + 1e-30), length[:, 0]
    return matrix[:, :-1] + np.tril(matrix[:, :-1], -1).mT, vectors[:, :-1]
