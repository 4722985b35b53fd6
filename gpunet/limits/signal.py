"""The signal-to-noise ratio and the best threshold, from a family's parameters or from a model."""

from typing import TypeAlias

from numpy.typing import ArrayLike

from gpunet.limits.family import Family
from gpunet.limits.perturbations import Perturbation, perturbation
from gpunet.limits.thresholds import BestThreshold
from gpunet.limits.two_laws import TwoLaws
from gpunet.models.wsbm import WSBM

Source: TypeAlias = str | Family | Perturbation | WSBM


def signal_to_noise(
    family: Source,
    *,
    tau: ArrayLike | None = None,
    d: ArrayLike | None = None,
    shift: ArrayLike | None = None,
    threshold: float | None = None,
) -> float:
    """τ_dᵀD²ψτ_d (Theorem 2.2) or, with a threshold, its dichotomised value (Theorem 2.4).

    Below 1 no test is consistent, and above 1 long cycles are. The arguments are those of
    `perturbation`. In their place it takes a perturbation, or a `WSBM` with any two laws.

    >>> round(signal_to_noise("exponential", tau=2.0, d=1.2), 12)
    1.44
    """
    return _alternative(family, tau, d, shift).signal_to_noise(threshold)


def best_threshold(
    family: Source,
    *,
    tau: ArrayLike | None = None,
    d: ArrayLike | None = None,
    shift: ArrayLike | None = None,
) -> BestThreshold:
    """The threshold that keeps the most of `signal_to_noise`, and the factor that it loses.

    >>> best = best_threshold("exponential", tau=1.0, d=1.2)
    >>> round(best.threshold, 6), round(best.loss, 6)
    (1.593624, 1.544139)
    """
    return _alternative(family, tau, d, shift).best_threshold()


def _alternative(
    source: Source, tau: ArrayLike | None, d: ArrayLike | None, shift: ArrayLike | None
) -> Perturbation | TwoLaws:
    if hasattr(source, "support"):
        raise ValueError("one law has no signal: give two, as gpunet.WSBM(n, within, between)")
    if not isinstance(source, Perturbation | WSBM):
        return perturbation(source, tau=tau, d=d, shift=shift)
    if not (tau is None and d is None and shift is None):
        raise ValueError(f"a {type(source).__name__} has its own laws: leave out tau, d and shift")
    return source if isinstance(source, Perturbation) else TwoLaws.of(source)
