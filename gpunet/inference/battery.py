"""One exact test of exchangeability from several statistics, so users need not know the signal."""

from typing import NamedTuple

import numpy as np

from gpunet.inference.permutation import check_shuffling, shuffled_values
from gpunet.inference.ranking import Floats, combined_pvalue, evidence
from gpunet.observed import Observed
from gpunet.statistics.base import Alternative, WeightStatistic
from gpunet.statistics.cycle import Cycle
from gpunet.statistics.features import Feature
from gpunet.statistics.spectral import Spectral
from gpunet_backends import Backend

# None of these depends on the unit or the origin of the weights. Each has its share of the level.
READINGS = {
    "weights": (Feature(transform="standardise"), 1.0),
    "spread": (Feature((2,), transform="standardise"), 1.0),
    "ranks": (Feature(transform="rank"), 0.5),
}
# Groups that differ add to the 4-cycles whichever way they differ, and to triangles with a sign.
_SHARES: dict[str, tuple[Alternative, float]] = {
    "triangles": ("two-sided", 1.0),
    "squares": ("greater", 1.0),
    "spectrum": ("greater", 1.0),
}


class Battery(NamedTuple):
    """What the shuffles showed."""

    pvalue: float
    scores: Floats
    """log10 of the combined evidence: the network's, then each shuffle's."""
    reading: str
    """The key of `READINGS` in which the network stood out most."""
    backend: str


def run_battery(
    observed: Observed, n_resamples: int, seed: int, backend: str | Backend | None
) -> Battery:
    """Rank the network among its shuffles by the weighted harmonic mean of several p-values."""
    # With two values, every reading is the same network.
    readings = list(READINGS) if observed.has_three_values() else ["weights"]
    statistics = [t for name in readings for t in _statistics(READINGS[name][0])]
    check_shuffling(statistics, n_resamples)
    values, chosen = shuffled_values(observed, statistics, n_resamples, seed, backend, "fast")

    found = np.zeros((len(readings), len(values)))
    for column, statistic in enumerate(statistics):
        reading, kind = divmod(column, len(_SHARES))
        side, share = list(_SHARES.values())[kind]
        share *= READINGS[readings[reading]][1]
        found[reading] += share * evidence(values[:, column], statistic, side, "fast")
    total = found.sum(axis=0)
    return Battery(combined_pvalue(total), np.log10(total), readings[found[:, 0].argmax()], chosen.name)


def _statistics(feature: Feature) -> list[WeightStatistic]:
    options = {"moments": feature.moments, "transform": feature.transform}
    return [Cycle(3, **options), Cycle(4, **options), Spectral(**options)]
