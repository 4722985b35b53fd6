"""Learning the transform of the weights that shows the groups best.

The best score is the log-likelihood ratio of the laws within and between groups. It is found
without the groups: by turns, the top eigenvectors of the scored weights, and the score whose
residuals are most like those vectors.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import ndtr

from gpunet._core.aliases import Floats
from gpunet.communities.bins import Binned
from gpunet.communities.residuals import Residuals
from gpunet.communities.strengths import Strengths

_PLAIN_TO_SEE = 2.4  # a top eigenvalue from which learning needs no better start
_ROUNDS, _DOUBTFUL_STARTS = 2, 6
_STIFF, _SUPPLE = 3, 7  # degrees


def learn_residuals(
    strengths: Strengths, signs: Sequence[int], trends: Floats | None = None
) -> Residuals:
    """The residuals of the learned score, without what is a function of `trends` at both ends.

    Of the `signs`, 1 looks for groups with more weight within, and −1 for those with less.
    """

    def scored(score: Floats) -> Residuals:
        residuals = strengths.residuals(score / score.std())
        return residuals if trends is None else residuals.without(trends)

    def top(score: Floats) -> float:
        return float(scored(score).spectrum(1).values[0])

    def improved(score: Floats) -> Floats:
        return _better_score(strengths, score, scored(score))

    starts: list[tuple[float, Floats]] = []
    for family in _first_scores(strengths, signs):
        starts = sorted(starts + [(top(s), s) for s in family], key=lambda start: -start[0])
        if starts[0][0] > _PLAIN_TO_SEE:
            break
    height, score = starts[0]
    if len(score) > 2:
        if height <= _PLAIN_TO_SEE:
            score = max((improved(s) for _, s in starts[:_DOUBTFUL_STARTS]), key=top)
        for _ in range(_ROUNDS):
            score = improved(score)
    return scored(score)


def _first_scores(strengths: Strengths, signs: Sequence[int]) -> Iterator[list[Floats]]:
    """Scores for groups that differ in the size of their weights, and then also in their spread.

    Spread is taken first in normal scores, which stress the tails, and then in ranks.
    """
    normal = strengths.binned.normal_scores
    yield [sign * normal for sign in signs]
    if len(normal) > 2:
        covariance = strengths.covariance(np.ones(strengths.n))
        for size in normal, ndtr(normal) - 0.5:
            both = _uncorrelated(np.column_stack([size, size**2]), covariance)
            yield [both @ [a, b] for a in (0, *signs) for b in (1, -1)]


def _better_score(strengths: Strengths, score: Floats, residuals: Residuals) -> Floats:
    """The regression, on smooth scores, of the signal that the spectrum of `score` shows."""
    spectrum = residuals.spectrum(min(8, strengths.n // 2))
    values = spectrum.values[: max(spectrum.outliers, 1)]
    vectors = spectrum.vectors[:, : len(values)] * residuals.scale[:, None]
    signal = np.sqrt(np.maximum(values**2 - 4, 0.01))
    covariance = 2 / len(values) * strengths.covariance(vectors**2 @ signal)
    basis = _uncorrelated(np.column_stack([score, _smooth_scores(strengths.binned)]), covariance)
    # Each has about unit variance if its score is only noise.
    found = basis.T @ strengths.alignment(vectors * signal, vectors)
    # The vectors have fitted the first one's noise too. Of an eigenvalue λ, √(λ² − 4) is signal.
    own = abs(found[0]) * max(signal[0] / max(values[0], 2), 0.4) + 1e-9
    others = found[1:] * np.maximum(1 - 2 / (found[1:] ** 2 + 1e-30), 0)  # Breiman's garrote
    return np.asarray(basis @ np.append(own, others))


def _smooth_scores(binned: Binned) -> Floats:
    """Polynomials in the normal score, and whether a weight is 0 if that is common.

    A ratio of small counts can take few values, which its two nodes' totals decide. A supple
    score would find that arithmetic, so tied weights get a stiff one.
    """
    normal, bins = binned.normal_scores, np.arange(len(binned.shares))
    degree = min(_STIFF if binned.tied else _SUPPLE, len(bins) - 1)
    basis = np.polynomial.chebyshev.chebvander(normal / np.abs(normal).max(), degree)[:, 1:]
    if len(bins) > degree + 1 and binned.shares[binned.zero] > 0.2:
        return np.column_stack([basis, bins == binned.zero])
    return basis


def _uncorrelated(scores: Floats, covariance: Floats) -> Floats:
    """Gram and Schmidt's scores, with unit variance. One that repeats the others comes out as 0."""
    scores = scores / scores.std(axis=0)
    gram = scores.T @ covariance @ scores
    gram += np.eye(len(gram)) * (1e-6 * np.abs(np.diag(gram)).max() + 1e-30)
    return np.asarray(scores @ np.linalg.inv(np.linalg.cholesky(gram)).T)
