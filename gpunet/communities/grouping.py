"""The whole search on one network, from which its communities and its split are read."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax
from tqdm import tqdm

from gpunet._core.aliases import Floats
from gpunet.communities.bins import bin_weights, stays_sparse
from gpunet.communities.borders import is_one_cloud
from gpunet.communities.choice import other_levels
from gpunet.communities.continuum import dispersion, has_distinct_sides, is_graded
from gpunet.communities.fit import Fit
from gpunet.communities.levels import Levels
from gpunet.communities.moves import refine
from gpunet.communities.result import Communities
from gpunet.communities.scores import learn_residuals
from gpunet.communities.split import Split
from gpunet.communities.strengths import fit_strengths
from gpunet.communities.summaries import block_means, modularity
from gpunet.communities.trends import follows_strength, strength_trends
from gpunet_backends import Backend, choose_backend, get_backend
from gpunet_backends.backend import stop_if_abandoned
from gpunet_backends.memory import require_memory

_BYTES_PER_PAIR, _BYTES_PER_MEMBERSHIP, _SECONDS_PER_PAIR = 48, 200, 3e-7
_FAINT_PATTERNS = 2  # the most that a test finds while their groups are too faint to be supported


class Grouping:
    """A search for any number of groups, or for `k`.

    The `weights` are a checked matrix on the host, dense or sparse, with a zero diagonal. A
    `sign` of 1 keeps the search to groups with more weight within, and −1 to those with less.
    """

    def __init__(
        self,
        weights: Any,
        *,
        k: int | None = None,
        sign: int | None = None,
        backend: str | Backend | None = None,
    ) -> None:
        self.weights, self._k, n = weights, k, weights.shape[0]
        pairs = 0 if stays_sparse(weights) else n * n
        chosen = choose_backend(backend, seconds=_SECONDS_PER_PAIR * pairs)
        job, cure = f"finding groups among {n:,} nodes", "keep only the stronger edges"
        require_memory(chosen, _BYTES_PER_PAIR * pairs, job, cure)
        on_host = _BYTES_PER_PAIR * pairs / 2 + _BYTES_PER_MEMBERSHIP * n * max(k or 0, 20)
        require_memory(get_backend("numpy"), on_host, job, "ask for fewer groups" if k else cure)
        with _reporting() as report:
            report("allowing for node strength")
            self._binned, self._levels = bin_weights(weights, 2 * max(k or 2, 2)), None
            if k != 1 and n >= 4 and len(self._binned.shares) > 1:
                self._levels = self._search(chosen, (sign,) if sign else (1, -1), report)

    def _search(
        self, backend: Backend, signs: Sequence[int], report: Callable[[str], None]
    ) -> Levels:
        strengths = fit_strengths(self._binned, backend)
        report("learning the transform")
        levels = Levels(learn_residuals(strengths, signs), self._k, report)
        if follows_strength(levels, trends := strength_trends(self._binned)):
            return Levels(learn_residuals(strengths, signs, trends), self._k, report)
        return levels

    def communities(
        self, nodes: Sequence[Hashable] | None = None, *, patterns: int | None = None
    ) -> Communities:
        """The groups: one if a test found 0 `patterns`, and at least two if it found more."""
        n = self.weights.shape[0]
        probabilities, graded = np.ones((n, 1)), False
        others: tuple[int, ...] = ()
        if self._is_supported() if patterns is None else patterns:
            levels, fit = self._searched(), self._fit
            probabilities = softmax(self._log_odds(fit), axis=1)
            graded = self._cuts_a_continuum(patterns or 0)
            others = () if graded else other_levels(levels.fits, levels.spectrum, fit)
        labels = probabilities.argmax(axis=1)
        return Communities(
            labels,
            probabilities,
            block_means(self.weights, labels),
            modularity(self.weights, labels),
            graded,
            others,
            range(n) if nodes is None else nodes,
            self.weights,
        )

    @cached_property
    def split(self) -> Split:
        """The best two sides. Each group that `communities` gives stays whole."""
        odds, second = self._log_odds(self._fit), [1]
        if (k := self._fit.k) > 2:  # each group joins the side that its nodes lean to
            halves = self._log_odds(refine(self._searched().of_size(2), exactly=True, keep=True))
            leanings = np.bincount(odds.argmax(axis=1), softmax(halves, axis=1)[:, 1] - 0.5)
            second = np.argsort(-leanings)[: np.clip(np.sum(leanings > 0), 1, k - 1)].tolist()
        sides = odds[:, second], np.delete(odds, second, axis=1)
        return Split.of(self.weights, sides[0].max(axis=1) - sides[1].max(axis=1))

    def lacks_a_gap(self) -> bool:
        """Whether the groups are strong enough to show a gap between them, and show none."""
        return is_one_cloud(self._fit, self._binned) and not self._has_distinct_sides()

    def _cuts_a_continuum(self, patterns: int) -> bool:
        # Correlations of a few samples have many clear patterns, and no cut of them is special.
        if patterns > _FAINT_PATTERNS and not self._is_supported():
            return True
        return (
            self._fit.evidence > 0
            and is_graded(self._fit, self._binned, self._searched().spectrum)
            and not self._has_distinct_sides()
        )

    def _has_distinct_sides(self) -> bool:
        return has_distinct_sides(self._fit, self.split.groups[self._binned.order])

    def _searched(self) -> Levels:
        if self._levels is None:
            raise ValueError("the weights are all equal, so no grouping is better than another")
        return self._levels

    def _is_supported(self) -> bool:
        return self._k > 1 if self._k else bool(self._levels and self._levels.chosen())

    @cached_property
    def _fit(self) -> Fit:
        """The grouping to report if there are groups, taken to convergence."""
        levels = self._searched()
        fit = levels.of_size(self._k) if self._k else levels.chosen() or levels.likeliest()
        return refine(fit, exactly=True, keep=True)

    def _log_odds(self, fit: Fit) -> Floats:
        """Log-probabilities but for a constant, by the nodes' own order and the groups' sizes."""
        odds = (fit.fields() + np.log(fit.sizes + 1)) / dispersion(fit)
        if len(np.unique(odds.argmax(axis=1))) < fit.k:  # a group that the data would give up
            odds = np.log(fit.probabilities + 1e-30, dtype=float)
        every = np.tile(np.log(fit.sizes), (self.weights.shape[0], 1))  # for nodes with no edge
        every[self._binned.order] = odds
        labels = every.argmax(axis=1)
        every[np.arange(len(every)), labels] += 1e-9  # so that a tie stays broken
        return np.asarray(every[:, np.argsort(-np.bincount(labels), kind="stable")])


@contextmanager
def _reporting() -> Iterator[Callable[[str], None]]:
    """Show the step on a terminal, once the work has taken a second. Its length is not known."""
    layout = "{desc} [{elapsed}]"
    with tqdm(bar_format=layout, delay=1, leave=False, disable=None, miniters=1) as bar:

        def report(step: str) -> None:
            stop_if_abandoned()
            bar.set_description_str(step, refresh=False)
            bar.update()

        yield report
