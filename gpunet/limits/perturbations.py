"""Equation (3): two laws that close in on one member of a family as the network grows."""

import math
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpunet._core.aliases import Floats
from gpunet.laws import as_law
from gpunet.laws.continuous import Function
from gpunet.limits.closed_forms import Gamma, as_family
from gpunet.limits.custom import ExponentialFamily
from gpunet.limits.family import Cut, Family, Member, shown
from gpunet.limits.oracles import Oracle, Scores
from gpunet.limits.thresholds import BestThreshold, binary_signal, checked_threshold, peak, search
from gpunet.models.wsbm import WSBM
from gpunet_backends import Array, Backend


@dataclass(frozen=True, eq=False)
class Perturbation:
    """Two members of an exponential family that come closer as the network grows.

    The natural parameter is τ − τ_d/√n within communities, and τ + τ_d/√n between them. Make one
    with `perturbation` or `tilt`.

    Attributes
    ----------
    family : Family
        The exponential family.
    tau, shift : ndarray
        τ and τ_d.
    null : Member
        The member at τ, with its `law`, and the `mean` and `covariance` of its statistics.
    """

    family: Family
    tau: Floats
    shift: Floats
    null: Member = field(repr=False)

    def model(self, n: int) -> WSBM:
        """The block model with these two laws.

        Parameters
        ----------
        n : int
            The number of nodes, which also sets how far apart the laws are.

        Returns
        -------
        WSBM
            The model, with two equally likely communities.

        Examples
        --------
        >>> alternative = perturbation("exponential", tau=2.0, d=1.2)
        >>> round(1 / float(alternative.model(100).within.mean()), 2)
        1.76
        """
        within, between = self._members(n)
        return WSBM(n, within.law, between.law)

    def signal_to_noise(self, threshold: float | None = None) -> float:
        """The signal-to-noise ratio t, as in `gpunet.limits.signal_to_noise`.

        Parameters
        ----------
        threshold : float, optional
            If given, each weight is first replaced by whether it is greater than this.

        Returns
        -------
        float
            The ratio τ_dᵀD²ψτ_d, or with a threshold (a(t₀)ᵀτ_d)² / (p₀ (1 − p₀)).

        Examples
        --------
        >>> alternative = perturbation("exponential", tau=2.0, d=1.2)
        >>> round(alternative.signal_to_noise(), 3), round(alternative.signal_to_noise(1), 3)
        (1.44, 0.902)
        """
        if threshold is None:
            return max(0.0, float(self.shift @ self.null.covariance @ self.shift))
        return float(self._kept(self.null.cut(checked_threshold(threshold)))[0])

    def best_threshold(self) -> BestThreshold:
        """The threshold that keeps the most signal, as in `gpunet.limits.best_threshold`.

        Returns
        -------
        BestThreshold
            The `threshold`, its `loss`, and the `signal_to_noise` that it keeps.

        Examples
        --------
        >>> alternative = perturbation("exponential", tau=2.0, d=1.2)
        >>> round(alternative.best_threshold().loss, 3)
        1.544
        """
        null, whole = self.null, self.signal_to_noise()
        best = search(lambda x: self._kept(null.cut(x)), whole, [as_law(null.law)])
        if isinstance(null, Gamma) and null.shape < 0.01:
            # The quantiles are near p ** (1 / shape), so the best may be too small for a float.
            logs = np.linspace(-20 / null.shape, -100, 201) - math.log(null.rate)
            log, signal = peak(lambda logs: self._kept(null.cut_near_zero(logs)), logs)
            if signal > best.signal_to_noise:
                return BestThreshold(math.exp(log), whole / signal, signal)
        return best

    @property
    def condition_8(self) -> float:
        """The left side of condition (8), t²/4 + κ₄/8. Only a fair two-point law makes it 0."""
        return self.signal_to_noise() ** 2 / 4 + self.null.fourth_cumulant(self.shift) / 8

    @property
    def second_moment(self) -> float:
        """The limit of the likelihood ratio's second moment under the null: equation (25)."""
        t = self.signal_to_noise()
        if t >= 1:
            return math.inf
        with np.errstate(over="ignore"):
            return float(np.exp(self.null.fourth_cumulant(self.shift) / 8 - t / 2) / np.sqrt(1 - t))

    def oracle(self, k: int = 3, *, threshold: float | None = None) -> Oracle:
        """A cycle statistic that knows the family, τ and the direction of the effect.

        Parameters
        ----------
        k : int, default 3
            The length of the cycles.
        threshold : float, optional
            If given, each weight is first replaced by whether it is greater than this.

        Returns
        -------
        Oracle
            The paper's Z_n, or with a threshold its R_n. `simulate` and `power` take it.

        Examples
        --------
        >>> alternative = perturbation("exponential", tau=2.0, d=1.2)
        >>> alternative.oracle(4)
        <oracle Z_n with k=4>
        """
        if threshold is None:
            return Oracle(k, self._scores())
        return Oracle(k, self._edge_scores(threshold))

    def _kept(self, cut: Cut) -> Floats:
        return binary_signal(self.shift @ cut.slope, cut.above, cut.below)

    def _members(self, n: int) -> tuple[Member, Member]:
        if not isinstance(n, Integral) or n < 2:
            raise ValueError(f"n is {n!r}: give a whole number of nodes, at least 2")
        if not self.shift.any():
            return self.null, self.null
        step = self.shift / math.sqrt(n)
        try:
            return self.family.member(self.tau - step), self.family.member(self.tau + step)
        except ValueError as error:
            raise ValueError(
                f"{error}. It is τ ± τ_d/√n for τ = {shown(self.tau)}, τ_d = {shown(self.shift)} "
                f"and n = {n}: use a smaller effect or more nodes"
            ) from None

    def _scores(self) -> Scores:
        """τ_dᵀ(T − Dψ) / √t."""
        t = self.signal_to_noise()
        if t == 0:
            raise ValueError("Z_n looks in the direction of the effect: give one that is not zero")
        direction = self.shift / math.sqrt(t)

        def of(backend: Backend, x: Array) -> Array:
            terms = zip(direction, self.family.statistics(backend, x), self.null.mean, strict=True)
            first, *rest = ((values - float(mean)) * float(v) for v, values, mean in terms if v)
            return sum(rest, first)

        def means(n: int) -> Floats:
            return np.array([direction @ (m.mean - self.null.mean) for m in self._members(n)])

        return Scores("Z", of, means, signal=-math.sqrt(t))

    def _edge_scores(self, threshold: float) -> Scores:
        """(1{x > t₀} − p₀) / √(p₀ (1 − p₀))."""
        cut = checked_threshold(threshold)
        (above,), (below,), slope = self.null.cut(cut)
        p, deviation = float(above), math.sqrt(above * below)
        if deviation == 0:
            raise ValueError(
                f"the threshold {threshold:g} leaves every weight on one side: choose another"
            )

        def of(backend: Backend, x: Array) -> Array:
            return (backend.xp.astype(x > float(threshold), backend.xp.float64) - p) / deviation

        def means(n: int) -> Floats:
            return np.array([(m.cut(cut).above[0] - p) / deviation for m in self._members(n)])

        return Scores("R", of, means, signal=-float(self.shift @ slope[:, 0]) / deviation)


def perturbation(
    family: str | Family,
    *,
    tau: ArrayLike | None,
    d: ArrayLike | None = None,
    shift: ArrayLike | None = None,
) -> Perturbation:
    """The alternative with two communities, around one member of an exponential family.

    Parameters
    ----------
    family : str or ExponentialFamily
        ``"exponential"``, ``"normal"``, ``"gamma"``, ``"bernoulli"``, ``"poisson"``, or your own.
    tau : array_like
        The natural parameter τ, with one entry for each parameter of the family.
    d : array_like, optional
        The effect, relative to each entry of `tau`. Give either this or `shift`.
    shift : array_like, optional
        The effect τ_d itself, which can also move an entry of `tau` that is 0.

    Returns
    -------
    Perturbation
        The laws at τ − τ_d/√n within communities and τ + τ_d/√n between them, for every n.

    References
    ----------
    .. [1] "Information-theoretic Limits for Testing Community Structures in Weighted Networks",
       equation (3).

    Examples
    --------
    >>> from gpunet import limits
    >>> alternative = limits.perturbation("exponential", tau=2.0, d=0.8)
    >>> round(alternative.signal_to_noise(), 2), round(alternative.second_moment, 4)
    (0.64, 1.6455)
    """
    chosen = as_family(family)
    centre = chosen.vector("tau", tau)
    null = chosen.member(centre)
    if (d is None) == (shift is None):
        raise ValueError("give the effect either as d, relative to tau, or as shift, and not both")
    if d is None:
        return Perturbation(chosen, centre, chosen.vector("shift", shift), null)
    relative = chosen.vector("d", d)
    if np.any((centre == 0) & (relative != 0)):
        raise ValueError(
            f"d is relative to tau = {shown(centre)}, so it cannot move an entry that is 0: "
            "give the effect as shift, which stands for τ_d"
        )
    return Perturbation(chosen, centre, centre * relative, null)


def tilt(base: Any, g: Function) -> Perturbation:
    """The alternative whose densities are that of `base` times exp(∓g/√n), normalised.

    Parameters
    ----------
    base : law
        The law of the weights with no communities.
    g : callable
        The direction of the effect: a function of a NumPy array of weights.

    Returns
    -------
    Perturbation
        The alternative. Its signal-to-noise ratio is the variance of g under `base`.

    References
    ----------
    .. [1] "Information-theoretic Limits for Testing Community Structures in Weighted Networks",
       Theorem 2.3.

    Examples
    --------
    >>> from scipy import stats
    >>> from gpunet import limits
    >>> round(limits.tilt(stats.uniform(), lambda x: 4 * x).signal_to_noise(), 6)
    1.333333
    """
    return perturbation(ExponentialFamily(g, base), tau=0, shift=1)
