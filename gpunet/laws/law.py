"""Any law of weights, as atoms beside continuous parts, and its table of quantiles."""

import functools
import weakref
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpunet._core.aliases import Floats
from gpunet._core.text import counted
from gpunet.laws.continuous import Blend, Continuous
from gpunet.laws.fitting import Positions, fit_table
from gpunet_backends.portable.tables import POSITIONS, Table, dyadic_starts

# Errors are checked at a few points of each piece, so aim well inside the 1e-6 that is promised.
_TOLERANCE = 3e-7
# The first rounds also hold the error to a share of the piece's rise, which keeps weights that
# crowd toward a bound, as gamma's do toward 0, in their proper proportions.
_SHARE_OF_RISE, _ROUNDS_BY_RISE = 1e-4, 3
_QUARTERS = np.array([0.25, 0.5, 0.75])
# Measured peaks, with the kernels' copies of the tables. A continuous part adds a few pieces.
_BYTES_PER_ATOM, _BYTES_PER_STEP, _BYTES_PER_CUBIC, _PIECES = 50, 150, 400, 100
# Models that pool the same laws, as along a study's grid of sizes, then share one table.
_MIXTURES: "weakref.WeakValueDictionary[Hashable, Law]" = weakref.WeakValueDictionary()


@dataclass(frozen=True, eq=False, repr=False)
class Law:
    """A law of weights: some atoms, and some continuous parts.

    Make one with `as_law`, `mixture`, `zero_inflated` or `empirical`.

    Attributes
    ----------
    atoms, masses : ndarray
        The values that have a probability of their own, in rising order, and those probabilities.
    parts : tuple
        The continuous parts, each with the functions ``cdf``, ``sf``, ``ppf`` and ``isf``.
    shares : tuple of float
        The probability of each part. With `masses`, they add up to 1.

    Examples
    --------
    >>> from scipy import stats
    >>> from gpunet import laws
    >>> laws.zero_inflated(stats.expon(), 0.8)
    <law with 1 atom and 1 continuous part>
    """

    atoms: Floats
    masses: Floats
    parts: tuple[Continuous, ...] = ()
    shares: tuple[float, ...] = ()

    def __repr__(self) -> str:
        atoms, parts = counted(len(self.atoms), "atom"), counted(len(self.parts), "continuous part")
        return f"<law with {atoms} and {parts}>"

    @classmethod
    def of_atoms(cls, values: ArrayLike, masses: ArrayLike) -> "Law":
        """The discrete law on some values.

        Parameters
        ----------
        values : array_like
            The values, which may repeat.
        masses : array_like
            Numbers in proportion to their probabilities.

        Returns
        -------
        Law
            A law with no continuous part.

        Examples
        --------
        >>> Law.of_atoms([2, 1, 2], [1, 1, 2]).masses
        array([0.25, 0.75])
        """
        atoms, totals = np.asarray(values, float), np.asarray(masses, float)
        if not np.all(atoms[:-1] < atoms[1:]):
            atoms, which = np.unique(atoms, return_inverse=True)
            totals = np.bincount(which, totals)
        atoms, totals = atoms[totals > 0], totals[totals > 0]
        return cls(atoms, totals / totals.sum())

    @classmethod
    def mixed(cls, laws: Sequence["Law"], shares: Sequence[float] | Floats) -> "Law":
        """The mixture of some laws, with none of the checks that `mixture` makes.

        Parameters
        ----------
        laws : sequence of Law
            The laws to mix.
        shares : sequence of float
            Their probabilities, which add up to 1.

        Returns
        -------
        Law
            The mixture.

        Examples
        --------
        >>> Law.mixed([Law.of_atoms([0], [1]), Law.of_atoms([3], [1])], [0.9, 0.1]).atoms
        array([0., 3.])
        """
        used = [(law, float(share)) for law, share in zip(laws, shares, strict=True) if share > 0]
        if all(law is used[0][0] for law, _ in used):
            return used[0][0]
        key = tuple((weakref.ref(law), share) for law, share in used)
        if known := _MIXTURES.get(key):
            return known
        atoms = functools.reduce(_union, (law.atoms for law, _ in used))
        masses = np.zeros(len(atoms))
        for law, share in used:
            masses[np.searchsorted(atoms, law.atoms)] += share * law.masses
        if not masses.all():  # the least have underflowed
            atoms, masses = atoms[masses > 0], masses[masses > 0]
        parts = tuple(part for law, _ in used for part in law.parts)
        own_shares = tuple(share * own for law, share in used for own in law.shares)
        return _MIXTURES.setdefault(key, cls(atoms, masses, parts, own_shares))

    @functools.cached_property
    def table(self) -> Table:
        """The quantile function: exact on atoms, and elsewhere within 1e-6 of the law's scale."""
        below = np.append(0, np.cumsum(self.masses))  # the mass before each atom
        if not self.parts:
            starts = _positions(below)
            drawn = np.diff(starts) > 0
            return Table.of_steps(starts[:-1][drawn], self.atoms[drawn])
        quantiles = _Quantiles(self.atoms, below, Blend(self.parts, self.shares))
        table = fit_table(quantiles, quantiles.starts(), quantiles.allowed_error, monotone=True)
        if table is None:
            raise ValueError(
                "the law's quantile function is too rough, or not finite: check its parameters, "
                "or pass gpunet.laws.empirical of a large sample from it"
            )
        return table

    @property
    def table_bytes(self) -> int:
        """Roughly the peak memory of simulating from this law, alone and pooled with another."""
        drawn = np.minimum(self.masses * POSITIONS, 1).sum()  # the atoms that get a position
        each = _BYTES_PER_CUBIC if self.parts else _BYTES_PER_STEP
        return int(_BYTES_PER_ATOM * len(self.atoms) + each * (drawn + _PIECES * len(self.parts)))


class _Quantiles:
    """The quantile function of atoms beside a blend, with what `fit_table` needs to fit it."""

    def __init__(self, atoms: Floats, below: Floats, blend: Blend) -> None:
        self._atoms, self._below, self._blend, self._share = atoms, below, blend, sum(blend.shares)
        self._passed = blend.tail(atoms, np.ones(len(atoms), bool))
        self._first = _positions(self._share * self._passed + below[:-1])
        self._end = _positions(self._share * self._passed + below[1:])

    def starts(self) -> Positions:
        """A piece for each atom, and pieces that shrink toward the blend's tails."""
        grid = dyadic_starts(8) / POSITIONS
        below = self._below[np.searchsorted(self._passed, grid, side="right")]
        spread = _positions(self._share * grid + below)
        starts = np.unique(np.concatenate([[0], spread, self._first, self._end]))
        return starts[starts < POSITIONS]

    def __call__(self, positions: Positions) -> Floats:
        ended = np.searchsorted(self._end, positions, side="right")
        on_atom = np.searchsorted(self._first, positions, side="right") > ended
        p, below = (positions[~on_atom] + 0.5) / POSITIONS, self._below[ended[~on_atom]]
        lower = np.append(_QUARTERS, (p - below) / self._share)
        upper = np.append(1 - _QUARTERS, (1 - p - (self._below[-1] - below)) / self._share)
        # Each quantile comes from its nearer tail, whose probability keeps all its digits.
        nearer = np.maximum(np.minimum(lower, upper), 0.25 / POSITIONS)
        found, values = self._blend.quantiles(nearer, lower <= upper), np.empty(positions.shape)
        self._quartiles, values[~on_atom] = found[:3], found[3:]
        values[on_atom] = self._atoms[ended[on_atom]]
        return values

    def allowed_error(self, values: Floats, round_: int) -> Floats:
        """The error allowed in the `values` of the last call, which also found the quartiles."""
        low, median, high = self._quartiles
        error = _TOLERANCE * np.maximum(high - low, np.abs(values - median))
        if round_ < _ROUNDS_BY_RISE:
            error = np.minimum(error, _SHARE_OF_RISE * np.ptp(values, axis=1, keepdims=True))
        return np.asarray(error + 2e-15 * np.abs(values) + 1e-290)


def _union(first: Floats, second: Floats) -> Floats:
    """Laws of one family often have the same atoms, which can be millions, and then share them."""
    return first if np.array_equal(first, second) else np.union1d(first, second)


def _positions(probabilities: Floats) -> NDArray[np.int64]:
    return np.rint(probabilities * POSITIONS).astype(np.int64)
