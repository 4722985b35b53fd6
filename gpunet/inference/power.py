"""A test's power under a model, beside its size under the same weights with no communities."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from scipy import special

from gpunet.aliases import Floats
from gpunet.inference.sides import (
    check_numbers,
    extremeness,
    is_centred,
    limit_law,
    side_for,
    tie_width,
)
from gpunet.models.wsbm import WSBM
from gpunet.plans import replicate_range
from gpunet.seeds import Purpose, Rng, as_seed
from gpunet.simulation import Precision, Statistics, as_list, checked_precision
from gpunet.statistics.base import Alternative
from gpunet_backends import Backend

Method: TypeAlias = Literal["simulated", "asymptotic"]


class Interval(NamedTuple):
    """A confidence interval."""

    low: Any
    high: Any


@dataclass(frozen=True)
class PowerResult:
    """Numbers, or arrays with one entry for each statistic if a list was given."""

    power: Any
    power_interval: Interval
    size: Any
    size_interval: Interval
    critical_value: Any
    """The test rejects beyond it. If two-sided it is the upper one, and for cycles that of |T|."""
    alpha: float
    method: Method
    replicates: int
    seed: int
    backend: str
    precision: Precision


def power(
    model: WSBM,
    statistic: Statistics,
    replicates: int,
    *,
    alpha: float = 0.05,
    method: Method = "simulated",
    alternative: Alternative | None = None,
    confidence: float = 0.95,
    rng: Rng = None,
    backend: str | Backend | None = None,
    precision: Precision = "fast",
) -> PowerResult:
    """How often the level-`alpha` test rejects under `model`, and under ``model.pooled``.

    The critical value is simulated from ``model.pooled``, or with ``method="asymptotic"`` taken
    from the paper's limit law. Power, size and critical value each get `replicates` draws of
    their own, and the intervals count the noise of the critical value too.
    """
    numbers, statistics, seed = replicate_range(replicates), as_list(statistic), as_seed(rng)
    sides = [side_for(t, alternative) for t in statistics]
    check_levels(alpha, confidence, method, len(numbers))
    if not isinstance(model, WSBM):
        raise ValueError(f"power needs a WSBM, not {type(model).__name__}: use simulate instead")
    plan = model.plan(statistics, seed, checked_precision(precision))
    chosen = plan.backend(backend, (2 + (method == "simulated")) * len(numbers))

    def draw(source: WSBM, purpose: Purpose) -> Floats:
        values = source.plan(statistics, seed, precision, purpose).run(chosen, numbers, len(sides))
        check_numbers(values)
        return values.T

    if method == "asymptotic":
        cuts = [asymptotic_cuts(t, side, alpha) for t, side in zip(statistics, sides, strict=True)]
    else:
        null = draw(model.pooled, Purpose.CRITICAL_WEIGHTS)
        cuts = [
            simulated_cuts(*row, alpha, confidence, precision)
            for row in zip(null, statistics, sides, strict=True)
        ]

    def rates(values: Floats) -> tuple[Any, Interval]:
        rows = zip(values, cuts, strict=True)
        rate, low, high = np.array([rejection_rate(*row, confidence) for row in rows]).T
        return one_or_all(rate), Interval(one_or_all(low), one_or_all(high))

    def one_or_all(values: Floats) -> Any:
        return float(values[0]) if callable(statistic) else values

    return PowerResult(
        *rates(draw(model, Purpose.WEIGHTS)),
        *rates(draw(model.pooled, Purpose.SIZE_WEIGHTS)),
        one_or_all(np.array([cut.critical_value for cut in cuts])),
        alpha,
        method,
        len(numbers),
        seed,
        chosen.name,
        precision,
    )


def check_levels(alpha: float, confidence: float, method: Method, replicates: int) -> None:
    """Raise unless a test of this level can be simulated."""
    for name, level in {"alpha": alpha, "confidence": confidence}.items():
        if not 0 < level < 1:
            raise ValueError(f"{name} is {level}: give a probability between 0 and 1")
    if method not in ("simulated", "asymptotic"):
        raise ValueError(f'the method is {method!r}: choose "simulated" or "asymptotic"')
    if method == "simulated" and _most_beyond(alpha, replicates) < 0:
        raise ValueError(
            f"{replicates} replicates cannot place a critical value at alpha = {alpha}: "
            f"use at least {math.ceil(1 / alpha) - 1}"
        )


class Cuts(NamedTuple):
    """A critical value, between the ends of its confidence interval, as extremeness on `side`."""

    side: Alternative
    lenient: float
    best: float
    strict: float
    centre: float = 0.0

    @property
    def critical_value(self) -> float:
        return -self.best if self.side == "less" else self.centre + self.best


def asymptotic_cuts(statistic: Any, side: Alternative, alpha: float) -> Cuts:
    """The limit law's critical value, which has no noise."""
    law, centre = limit_law(statistic), 0.0
    if side == "two-sided":  # equal tails, also where the law is not symmetric
        low, high = float(law.ppf(alpha / 2)), float(law.isf(alpha / 2))
        centre, cut = (high + low) / 2, (high - low) / 2
    else:
        cut = float(law.isf(alpha) if side == "greater" else -law.ppf(alpha))
    return Cuts(side, cut, cut, cut, centre)


def simulated_cuts(
    null: Floats,
    statistic: Any,
    side: Alternative,
    alpha: float,
    confidence: float,
    precision: Precision,
) -> Cuts:
    """The order statistic past which the Monte Carlo p-value is at most `alpha`."""
    centre, count = 0.0, len(null)
    if side == "two-sided" and not is_centred(statistic):
        centre = float(np.quantile(null, [alpha / 2, 1 - alpha / 2], method="nearest").mean())
    descending = np.concatenate([[np.inf], -np.sort(-extremeness(null - centre, side)), [-np.inf]])
    reach = math.ceil(_z(confidence) * math.sqrt(count * alpha * (1 - alpha)))
    ends = descending.take(
        1 + _most_beyond(alpha, count) + np.array([reach, 0, -reach]), mode="clip"
    )
    lenient, best, strict = (ends + tie_width(statistic, precision, ends[1] + centre)).tolist()
    return Cuts(side, lenient, best, strict, centre)


def rejection_rate(values: Floats, cuts: Cuts, confidence: float) -> tuple[float, float, float]:
    """The share rejected, and its interval.

    Wilson's interval holds the noise of `values`, and the rates at the ends of the critical
    value's interval hold its noise. They are independent, so their distances add in squares.
    """
    scores, z2 = extremeness(values - cuts.centre, cuts.side), _z(confidence) ** 2 / len(values)
    most, rate, least = (float(np.mean(scores > c)) for c in (cuts.lenient, cuts.best, cuts.strict))
    middle = (rate + z2 / 2) / (1 + z2)
    half = math.sqrt(z2 * rate * (1 - rate) + z2**2 / 4) / (1 + z2)
    down = math.hypot(rate - (middle - half), rate - least)
    up = math.hypot(middle + half - rate, most - rate)
    return rate, max(rate - down, 0.0), min(rate + up, 1.0)


def _most_beyond(alpha: float, count: int) -> int:
    """The most null values that may reach T for (1 + them) / (1 + count) to be at most alpha."""
    return math.floor(alpha * (count + 1) + 1e-9) - 1


def _z(confidence: float) -> float:
    return float(special.ndtri((1 + confidence) / 2))
