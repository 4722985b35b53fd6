"""Exact p-values from where the observed network ranks among the null ones.

Every function here treats all rows alike, the observed one included. So when the rows are
exchangeable, the observed one ranks anywhere with equal chance, whatever the scores are.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpunet.inference.sides import extremeness, is_centred, tie_width
from gpunet.statistics.base import Alternative

Floats = NDArray[np.float64]


def rank_pvalues(values: Floats, statistic: Any, side: Alternative, precision: str) -> Floats:
    """For each value, the share of all that are at least as extreme, itself and ties included."""
    if side == "two-sided" and not is_centred(statistic):
        above = rank_pvalues(values, statistic, "greater", precision)
        below = rank_pvalues(values, statistic, "less", precision)
        return np.asarray(np.minimum(1, 2 * np.minimum(above, below)))
    finite = np.nan_to_num(values)
    return _share_at_least(extremeness(finite, side), tie_width(statistic, precision, finite))


def evidence(values: Floats, statistic: Any, side: Alternative, precision: str) -> Floats:
    """1 / p for each value, with the most extreme one credited for its lead over the next.

    Without that, a network far beyond every shuffle on one statistic would only tie with each
    shuffle that happens to come first on another. The credit takes the tail to be exponential.
    """
    found = 1 / rank_pvalues(values, statistic, side, precision)
    scores = extremeness(values - (0 if is_centred(statistic) else np.median(values)), side)
    order = np.argsort(scores)[::-1]
    tail = scores[order[1 : 2 + max(4, len(values) // 20)]]
    if len(tail) > 1 and found[order[0]] > found[order[1]]:
        scale = np.mean(tail[:-1] - tail[-1]) + tie_width(statistic, precision, tail[0])
        if 0 < scale < np.inf:
            found[order[0]] *= np.exp(np.clip((scores[order[0]] - tail[0]) / scale - 1, 0, 50))
    return found


def combined_pvalue(total_evidence: Floats) -> float:
    """The p-value of row 0, from any score of each row in which larger is more extreme."""
    return float(_share_at_least(total_evidence, 1e-12 * np.abs(total_evidence))[0])


def _share_at_least(scores: Floats, widths: Floats) -> Floats:
    below = np.searchsorted(np.sort(scores), scores - widths)
    return np.asarray((len(scores) - below) / len(scores))
