"""Exact tests of whether a network's weights are exchangeable."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from gpunet.ensembles import simulated_values
from gpunet.inference.ranking import Floats, combined_pvalue, evidence, rank_pvalues
from gpunet.inference.sides import check_numbers, side_for
from gpunet.matrices import checked_pairs, matrices_of, node_count
from gpunet.models.shuffles import shuffles_of
from gpunet.readers import as_weights
from gpunet.seeds import Rng, as_seed
from gpunet.simulation import Precision, Statistics, as_list, checked_precision
from gpunet.statistics.base import BYTES_PER_ENTRY, Alternative, WeightStatistic, observed_features
from gpunet.statistics.features import Feature
from gpunet_backends import Array, Backend, backend_of
from gpunet_backends.memory import in_parts, require_memory


@dataclass(frozen=True)
class PermutationResult:
    """A list of statistics adds a last axis to the first three fields."""

    statistic: Any
    """The observed value, always in float64."""
    pvalue: Any
    null_distribution: Array
    """(n_resamples,), in the namespace and on the device of the weights."""
    combined_pvalue: float
    """One exact p-value for all the statistics together, from the harmonic mean of theirs."""
    seed: int | None
    backend: str
    precision: Precision


def permutation_test(
    network: Any,
    statistic: Statistics,
    *,
    n_resamples: int = 999,
    alternative: Alternative | None = None,
    null_networks: Any = None,
    rng: Rng = None,
    backend: str | Backend | None = None,
    precision: Precision = "fast",
) -> PermutationResult:
    """Rank the network among `n_resamples` shuffles of its weights over its pairs.

    The p-value is (1 + shuffles at least as extreme) / (1 + n_resamples). `null_networks`, a
    stack (m, n, n) or a list of networks, takes the place of the shuffles.
    """
    a, statistics = one_network(network), as_list(statistic)
    sides, home = [side_for(t, alternative) for t in statistics], backend_of(a)
    precision, seed = checked_precision(precision), None
    pairs = observed_pairs(a, statistics)
    observed = home.to_host(simulated_values(statistics, home, matrices_of(home, pairs[None, :])))
    if null_networks is None:
        seed = as_seed(rng)
        values, chosen = shuffled_values(pairs, statistics, n_resamples, seed, backend, precision)
    else:
        chosen, precision = home, "float64"
        values = np.concatenate([observed, _own_nulls(null_networks, a, statistics)])
    check_numbers(values)

    columns = list(zip(values.T, statistics, sides, strict=True))
    pvalues = np.array([rank_pvalues(*column, precision)[0] for column in columns])
    if callable(statistic):
        found = float(observed[0, 0]), float(pvalues[0]), home.asarray(values[1:, 0])
        return PermutationResult(*found, found[1], seed, chosen.name, precision)
    combined = combined_pvalue(np.sum([evidence(*column, precision) for column in columns], axis=0))
    null = home.asarray(values[1:])
    return PermutationResult(observed[0], pvalues, null, combined, seed, chosen.name, precision)


def one_network(network: Any) -> Array:
    """The (n, n) weights of a single network."""
    a = as_weights(network)
    node_count(a)
    if a.ndim != 2:
        raise ValueError(
            f"the weights have shape {tuple(a.shape)}: test one (n, n) network at a time"
        )
    return a


def observed_pairs(a: Array, statistics: Sequence[Callable[..., Any]]) -> Array:
    """The network's pairs, if every one of the statistics can be computed on them."""
    home, n = backend_of(a), node_count(a)
    built_in = [t for t in statistics if isinstance(t, WeightStatistic)]
    for t in built_in:
        t.check_size(n)
    job, cure = f"a permutation test on {n:,} nodes", "pass a sparse matrix, or fewer nodes"
    require_memory(home, 2 * BYTES_PER_ENTRY * n * n, job, cure)
    pairs = checked_pairs(a)
    for feature in dict.fromkeys([Feature(), *(t.feature for t in built_in)]):
        if feature.transform not in ("rank", "standardise") or feature.moments != (1,):
            observed_features(feature, home, pairs)
    return pairs


def shuffled_values(
    pairs: Array,
    statistics: Sequence[Callable[..., Any]],
    n_resamples: int,
    seed: int,
    backend: str | Backend | None,
    precision: Precision,
) -> tuple[Floats, Backend]:
    """The statistics of the network, in row 0, and of its shuffles; and where they ran."""
    if not isinstance(n_resamples, Integral) or n_resamples < 1:
        raise ValueError(
            f"n_resamples is {n_resamples!r}: give a positive whole number, such as 999"
        )
    for t in statistics:
        if getattr(t, "needs_strengths", False):
            raise ValueError(
                f"shuffling destroys the node strengths that {t!r} corrects for: use "
                "community_test, or pass null_networks that keep them"
            )
    home = backend_of(pairs)
    plan = shuffles_of(home.to_host(pairs), seed).plan(statistics, precision)
    stays_home = backend in (None, "auto") and home.name != "numpy"
    chosen = home if stays_home else plan.backend(backend, n_resamples)
    return plan.run(chosen, range(1 + n_resamples), len(statistics)), chosen


def _own_nulls(networks: Any, a: Array, statistics: Sequence[Callable[..., Any]]) -> Floats:
    listed = isinstance(networks, list | tuple)
    stacks = [as_weights(one)[None, ...] for one in networks] if listed else [networks]
    shapes = {tuple(getattr(stack, "shape", ()))[1:] for stack in stacks}
    if shapes != {tuple(a.shape)} or stacks[0].shape[0] == 0:
        raise ValueError(
            f"null_networks must be a stack (m, n, n) or a list of networks, with n = {a.shape[0]} "
            "and the nodes in the observed network's order"
        )

    def values_of(stack: Array) -> Floats:
        backend = backend_of(stack)

        def evaluate(part: Array) -> Array:
            return simulated_values(statistics, backend, matrices_of(backend, part))

        each = BYTES_PER_ENTRY * a.shape[0] ** 2
        return backend.to_host(in_parts(backend, evaluate, checked_pairs(stack), each))

    return np.concatenate([values_of(stack) for stack in stacks])
