"""A user's own exponential family, whose ψ is found by quadrature."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import special

from gpunet._core.aliases import Floats
from gpunet.laws import Law, as_law
from gpunet.laws.continuous import Function
from gpunet.limits import charts
from gpunet.limits.family import Cut, Family, Member, shown
from gpunet.limits.quadrature import DivergesError, Mesh, Points, Tilt, on_atoms, on_integers
from gpunet_backends import Array, Backend

Piece = Callable[[Tilt], Points]


class ExponentialFamily(Family):
    """Your own family: the laws h(x) exp(θᵀT(x) − ψ(θ)), wherever these have a finite integral.

    Parameters
    ----------
    statistics : callable or sequence of callable
        T: a function of a NumPy array of weights, or a list with one for each parameter.
    base : law, optional
        The base h, as one of SciPy's laws or of `gpunet.laws`. Give either this or `log_density`.
    log_density : callable or float, optional
        The logarithm of h, as a function or a constant. h need not have a finite integral.
    support : tuple of float, optional
        The interval on which `log_density` holds: by default the whole line.
    discrete : bool, default False
        Whether `log_density` holds on that interval's integers only.

    Notes
    -----
    ψ and its derivatives are found by quadrature. Jumps are found, but a spike much narrower than
    the law's spread can be missed.

    Examples
    --------
    >>> import numpy as np
    >>> from gpunet import limits
    >>> rayleigh = limits.ExponentialFamily(np.square, log_density=np.log, support=(0, np.inf))
    >>> round(limits.signal_to_noise(rayleigh, tau=-1, d=1.2), 6)
    1.44
    """

    name = "custom"

    def __init__(
        self,
        statistics: Function | Sequence[Function],
        base: Any = None,
        *,
        log_density: Function | float | None = None,
        support: tuple[float, float] = (-math.inf, math.inf),
        discrete: bool = False,
    ) -> None:
        self._functions = list(statistics) if isinstance(statistics, Sequence) else [statistics]
        self.dimension = len(self._functions)
        if not self._functions or not all(map(callable, self._functions)):
            raise ValueError(
                f"the statistics are {statistics!r}: give a function of the weights, or a list"
            )
        if (base is None) == (log_density is None):
            raise ValueError("give the base either as a law or by its log_density, and not both")
        if log_density is None:
            self._pieces = _of_law(base)
        else:
            self._pieces = [_of_density(log_density, *support, discrete)]

    def member(self, theta: Floats) -> Member:
        try:
            with np.errstate(all="ignore"):
                return Integrated([piece(Tilt(self._on_host, theta)) for piece in self._pieces])
        except DivergesError:
            raise ValueError(
                f"θ = {shown(theta)} is outside the {self.name} family: its valid range is where "
                "h(x) exp(θᵀT(x)) is defined, has a finite integral and gives T a finite variance"
            ) from None

    def statistics(self, backend: Backend, x: Array) -> list[Array]:
        return [backend.asarray(t) for t in self._on_host(backend.to_host(x))]

    def _on_host(self, x: Floats) -> Floats:
        found = [np.asarray(function(x.copy()), float) for function in self._functions]
        if any(t.shape != x.shape for t in found):
            raise ValueError(
                f"the statistics turned shape {x.shape} into {[t.shape for t in found]}: give a "
                "list of functions, each of which acts on every weight of an array"
            )
        return np.array(found)


class Integrated(Member):
    """A member of a user's family, whose moments are sums over quadrature points."""

    def __init__(self, pieces: list[Points]) -> None:
        self._pieces = pieces
        log_masses = np.concatenate([piece.log_masses for piece in pieces])
        t = np.concatenate([piece.statistics for piece in pieces], axis=1)
        self._masses = special.softmax(log_masses)
        self._psi = log_masses.max() - np.log(self._masses.max())
        self.mean = t @ self._masses
        self._centred = np.where(self._masses > 0, t - self.mean[:, None], 0)
        self.covariance = self._masses * self._centred @ self._centred.T
        if not np.isfinite(self.covariance).all():
            raise DivergesError

    @functools.cached_property
    def law(self) -> Law:
        shares = [math.exp(special.logsumexp(p.log_masses) - self._psi) for p in self._pieces]
        return Law.mixed([piece.law() for piece in self._pieces], shares)

    def fourth_cumulant(self, direction: Floats) -> float:
        squares = (direction @ self._centred) ** 2
        return float(self._masses * squares @ squares - 3 * (self._masses @ squares) ** 2)

    @functools.cached_property
    def _splitters(self) -> list[Function]:
        def measure(points: Points) -> Floats:
            masses = np.exp(points.log_masses - self._psi)
            return np.vstack([masses, masses * (points.statistics - self.mean[:, None])])

        return [piece.splitter(measure) for piece in self._pieces]

    def cut(self, thresholds: Floats) -> Cut:
        with np.errstate(all="ignore"):
            below, above = np.sum([split(thresholds) for split in self._splitters], axis=0)
        # The two sides' sums of T − Dψ are opposite, and the smaller side's has more digits.
        return Cut(above[0], below[0], np.where(above[0] < below[0], above[1:], -below[1:]))


def _of_density(log_h: Function | float, low: float, high: float, discrete: bool) -> Piece:
    if not low < high:
        raise ValueError(f"the support is ({low}, {high}): give its lower end, then its upper")
    function = log_h if callable(log_h) else lambda x: np.full_like(x, log_h)
    if discrete:
        return lambda tilt: on_integers(tilt, function, np.ceil(low), np.floor(high))
    return functools.partial(Mesh.of, charts.of_density(function, low, high))


def _of_law(base: Any) -> list[Piece]:
    """The base's pieces, from its log density if it has one: that reaches further into tails."""
    law = as_law(base)
    if hasattr(base, "support") and not hasattr(getattr(base, "dist", base), "xk"):
        log_h = base.logpdf if law.parts else base.logpmf
        low, high = map(float, base.support())
        return [_of_density(log_h, low, high, discrete=not law.parts)]
    pieces: list[Piece] = [
        functools.partial(Mesh.of, charts.of_quantiles(part, share))
        for part, share in zip(law.parts, law.shares, strict=True)
    ]
    if len(law.atoms):
        pieces.append(lambda tilt: on_atoms(tilt, law.atoms, np.log(law.masses)))
    return pieces
