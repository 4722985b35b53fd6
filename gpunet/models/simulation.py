"""Monte Carlo: statistics of a model's replicates."""

from collections.abc import Callable, Sequence
from typing import Any

from gpunet._core.aliases import Floats
from gpunet._core.arguments import (
    Precision,
    Statistics,
    as_list,
    checked_precision,
    replicate_range,
)
from gpunet._core.seeds import Purpose, Rng, as_seed
from gpunet.matrices.protocol import Networks
from gpunet.models.base import Model, Simulable, as_model
from gpunet.models.ensembles import DenseEnsemble
from gpunet.statistics.base import Statistic, widths
from gpunet.statistics.functions import Function, as_statistics
from gpunet.statistics.of_edges import EdgeStatistic
from gpunet_backends import Backend
from gpunet_backends.portable.philox import replicate_numbers


def simulate(
    model: Simulable | Callable[..., Any],
    statistic: Statistics,
    replicates: int | range,
    *,
    rng: Rng = None,
    backend: str | Backend | None = None,
    precision: Precision = "fast",
) -> Floats:
    """Compute a statistic on each of a model's replicates, without keeping the networks.

    Parameters
    ----------
    model : Model, callable or CorrelatedBernoulli
        What to draw from, such as a `WSBM`. A function takes a generator, as `Model.draw` does.
    statistic : Statistic, callable, or list of these
        A function gets stacks of networks, or a correlated model's two stacks of edge vectors.
        It gets one network at a time if they are sparse, if it is marked by `per_network`, or if
        it has a parameter ``labels`` or ``rng``. A whole test gives its p-value.
        All of a list see the same replicates: those that ``model.sample`` gives for this `rng`.
    replicates : int or range
        How many to draw. A range picks them by number, so that a run can be cut up or extended.
    rng : int or numpy.random.Generator, optional
        The seed. It gives the same networks on every backend. By default it is fresh.
    backend : {"auto", "numpy", "cupy"}, optional
        Where to compute. By default a GPU takes the jobs that would keep a CPU for seconds.
        Sparse networks are always computed on the CPU.
    precision : {"fast", "float64"}, default "fast"
        A fast value is within 5e-3 · max(1, ``|value|``) of that in float64, or 2e-2 for
        `Spectral`.

    Returns
    -------
    numpy.ndarray
        Of shape ``(replicates,)``. A list, or a statistic that gives a vector, adds a last axis.

    See Also
    --------
    power : How often a test rejects.

    Examples
    --------
    >>> import gpunet as gn
    >>> from scipy import stats
    >>> model = gn.WSBM(50, within=stats.norm(0.2), between=stats.norm(-0.2))
    >>> values = gn.simulate(model, [gn.Cycle(k=3), gn.Spectral()], 1000, rng=0)
    >>> values.mean(axis=0).round(1)
    array([1. , 0.3])
    """
    numbers, seed, precision = (
        replicate_range(replicates),
        as_seed(rng),
        checked_precision(precision),
    )
    source = as_model(model)
    if not isinstance(source, Model):
        job = source.job(of_pairs := as_list(statistic), seed, precision)
        values = job.run(job.backend(backend, len(numbers)), numbers, len(of_pairs))
        return values[:, 0] if callable(statistic) else values
    statistics = tried(as_statistics(statistic), source, seed, backend, numbers.start)
    job = source.job(statistics, seed, precision)
    values = job.run(job.backend(backend, len(numbers)), numbers, sum(widths(statistics)))
    return values[:, 0] if callable(statistic) and not statistics[0].outputs else values


def tried(
    statistics: Sequence[Statistic],
    model: Model,
    seed: int,
    backend: str | Backend | None,
    replicate: int = 0,
) -> list[Statistic]:
    """The statistics, with each plain function run on one replicate to learn what it returns."""
    for t in statistics:
        if isinstance(t, EdgeStatistic) and model.least_weight > t.threshold:
            raise ValueError(
                f"{t} reads only which pairs weigh more than its threshold, and under this model "
                "all do: give it a higher threshold, or use a statistic of the weights"
            )
    if not any(isinstance(t, Function) for t in statistics):
        return list(statistics)
    ensemble = model.ensemble(seed, Purpose.WEIGHTS)
    job = ensemble.job(statistics, "float64")
    job.bind(chosen := job.backend(backend, 0))  # refuses what is too large or too small
    numbers = replicate_numbers(chosen, range(replicate, replicate + 1))
    networks: Networks = (
        ensemble.replicates(chosen, numbers)
        if isinstance(ensemble, DenseEnsemble)
        else next(ensemble.replicates(numbers))
    )
    return [t.tried_on(networks) if isinstance(t, Function) else t for t in statistics]
