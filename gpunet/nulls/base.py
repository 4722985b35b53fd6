"""The base class of nulls."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from gpunet._core.aliases import Floats
from gpunet._core.arguments import Precision, replicate_range
from gpunet._core.seeds import Purpose, Rng, as_seed, generator
from gpunet.matrices.observed import Observed, observe
from gpunet.models.drawn import drawn_ensemble
from gpunet.models.ensembles import Ensemble
from gpunet.statistics.base import Statistic
from gpunet_backends import Array, Backend, backend_names, choose_backend


class NullValues(NamedTuple):
    """Statistics of the network, in row 0, and of its null networks; and how they were found."""

    values: Floats
    seed: int | None
    backend: Backend
    precision: Precision


class Null:
    """The base class of null models: subclass it, and write `draw`.

    A p-value against a null is exact if the observed network is exchangeable with its draws.

    Examples
    --------
    This null keeps the edges where they are, and shuffles only their weights.

    >>> import networkx as nx
    >>> import numpy as np
    >>> import gpunet as gn
    >>> class OnEdges(gn.nulls.Null):
    ...     def draw(self, weights, rng):
    ...         i, j = np.nonzero(np.triu(weights))
    ...         weights[i, j] = weights[j, i] = rng.permutation(weights[i, j])
    ...         return weights
    >>> OnEdges().sample(nx.karate_club_graph(), 10, rng=0).shape
    (10, 34, 34)
    """

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def draw(self, weights: Any, rng: np.random.Generator) -> Any:
        """Draw one null network. Several threads may do so at once.

        Parameters
        ----------
        weights : numpy.ndarray or scipy.sparse.csr_array
            A copy of the observed weights, which may be changed.
        rng : numpy.random.Generator
            The draw's own generator, and the only randomness to use.

        Returns
        -------
        array
            Symmetric weights of the same shape. Sparse ones stay sparse.
        """
        name = type(self).__name__
        raise ValueError(f"{name} draws nothing: give it a method draw(self, weights, rng)")

    def sample(
        self,
        network: Any,
        replicates: int | range,
        *,
        rng: Rng = None,
        backend: str | Backend | None = None,
    ) -> Any:
        """Draw the null networks that `permutation_test` sees for the same `rng`.

        Parameters
        ----------
        network : array, sparse array, or what `read_network` takes
            The observed network.
        replicates : int or range
            How many to draw. A range picks them by number, from 0.
        rng : int or numpy.random.Generator, optional
            The seed. By default it is fresh.
        backend : str, optional
            Whose array to return. By default it is NumPy's.

        Returns
        -------
        array or list of scipy.sparse.csr_array
            Of shape ``(replicates, n, n)``, or a list if the null keeps a sparse network sparse.
        """
        numbers, chosen = replicate_range(replicates), choose_backend(backend, seconds=0)
        ensemble = self.ensemble(observe(network), as_seed(rng))
        return ensemble.sample(chosen, range(numbers.start + 1, numbers.stop + 1)).weights

    def ensemble(self, observed: Observed, seed: int) -> Ensemble:
        """Number the draws of a seed. The built-in nulls make them in kernels here.

        Parameters
        ----------
        observed : Observed
            The checked network.
        seed : int
            From 0 to 2**64 - 1.

        Returns
        -------
        Ensemble
            The observed network as replicate 0, so that it takes the same arithmetic as the
            draws, which follow.
        """
        weights = observed.matrix()

        def replicate(r: int) -> Any:
            return (
                self.draw(weights.copy(), generator(seed, Purpose.OWN_NULLS, r)) if r else weights
            )

        return drawn_ensemble(observed.n, replicate, typical=1)

    def values(
        self,
        observed: Observed,
        statistics: Sequence[Statistic],
        n_resamples: int,
        seed: int,
        backend: str | Backend | None,
        precision: Precision,
    ) -> NullValues:
        """Compute statistics of the network and of its draws, for a test to rank.

        Parameters
        ----------
        observed : Observed
            The checked network.
        statistics : list of Statistic
            What to compute.
        n_resamples, seed, backend, precision
            As for `permutation_test`.

        Returns
        -------
        NullValues
            Its `values` have shape ``(1 + n_resamples, statistics)``.
        """
        check_draws(n_resamples)
        job = self.ensemble(observed, seed).job(statistics, precision)
        # An array of a registered backend is redrawn where it lies. The portable primitives of
        # any other library would be far slower than the CPU's kernels.
        home = observed.network.backend
        if backend in (None, "auto") and home.name != "numpy" and home.name in backend_names():
            backend = home
        chosen = job.backend(backend, n_resamples)
        values = job.run(chosen, range(1 + n_resamples), len(statistics))
        return NullValues(values, seed, chosen, precision)


def check_draws(n_resamples: int) -> None:
    """Raise ValueError unless this is a number of null networks."""
    if not isinstance(n_resamples, Integral) or n_resamples < 1:
        raise ValueError(
            f"n_resamples is {n_resamples!r}: give a positive whole number, such as 999"
        )


def observed_first(backend: Backend, replicates: Array, own: Array, drawn: Array) -> Array:
    """The rows `drawn` for these replicates, with the data's `own` for replicate 0."""
    xp = backend.xp
    return xp.where(xp.astype(replicates, xp.int64)[:, None] == 0, own, drawn)
