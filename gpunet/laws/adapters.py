"""SciPy's laws, of both generations, as `Law`."""

from typing import Any

import numpy as np

from gpunet.laws.continuous import Continuous
from gpunet.laws.law import Law
from gpunet_backends.portable.tables import POSITIONS

# A discrete law has an atom at each of its first 2**20 integers. Further out, where only the
# very widest laws reach, one atom stands for a run of integers that agree to 2**-16.
_EXACT_ATOMS, _RESOLUTION = 2**20, 2.0**-16


def as_law(law: Any) -> Law:
    """Convert one of SciPy's laws to the form from which gpunet draws.

    Parameters
    ----------
    law : law
        A SciPy law with its parameters, frozen or new-style. A `Law` is returned as it is.

    Returns
    -------
    Law
        The same law.

    Notes
    -----
    Each function that takes a law calls this. Calling it yourself lets several models share one
    table of quantiles. Beyond a discrete law's first 2**20 integers, one atom stands for each run
    of integers that agree to 16 bits.

    Examples
    --------
    >>> from scipy import stats
    >>> from gpunet import laws
    >>> laws.as_law(stats.binom(2, 0.5)).masses
    array([0.25, 0.5 , 0.25])
    """
    if isinstance(law, Law):
        return law
    if isinstance(law, type) or not hasattr(law, "support") or getattr(law, "numargs", False):
        raise ValueError(
            f"{law!r} is not a law of weights: give a SciPy law with its parameters, such as "
            "scipy.stats.gamma(2), or gpunet.laws.empirical(weights)"
        )
    if hasattr(law, "components"):
        return Law.mixed([as_law(part) for part in law.components], law.weights)
    lowest, highest = law.support()
    if np.ndim(lowest) or np.isnan(lowest):
        raise ValueError(
            "the law has parameters out of range, or arrays of them: give valid numbers"
        )

    family = getattr(law, "dist", law)
    if hasattr(family, "xk"):
        return Law.of_atoms(family.xk + (lowest - family.xk[0]), family.pk)
    new_style = hasattr(law, "icdf")
    names = ("cdf", "ccdf", "icdf", "iccdf") if new_style else Continuous._fields
    functions = Continuous(*(getattr(law, name) for name in names))
    if {"rv_discrete", "DiscreteDistribution"} & {kind.__name__ for kind in type(family).__mro__}:
        return _on_integers(law, float(functions.ppf(np.array(0.25 / POSITIONS))), highest)
    return Law(np.empty(0), np.empty(0), (functions,), (1.0,))


def describe(law: Any) -> str:
    """A law as it was written. SciPy's frozen laws would print only their address."""
    if not hasattr(law, "dist"):
        return " ".join(str(law).split())
    arguments = [*map(_short, law.args), *(f"{k}={_short(x)}" for k, x in law.kwds.items())]
    return f"{law.dist.name}({', '.join(arguments)})"


def _short(parameter: Any) -> str:
    return f"{parameter:g}" if isinstance(parameter, float) else str(parameter)


def _on_integers(law: Any, lowest: float, highest: float) -> Law:
    """A discrete law from its mass function. SciPy's distribution functions can be far slower."""
    values, masses, total = [], [], 0.0
    start, stop = 0, 256
    while lowest + start <= highest and start < 2**53:
        step = 1 if start < _EXACT_ATOMS else int(start * _RESOLUTION)
        values.append(lowest + np.arange(start, stop, step) + step // 2)
        masses.append(step * law.pmf(values[-1]))
        total += masses[-1].sum()
        if total > 0.999 and masses[-1].sum() < 1e-3 / POSITIONS:
            break
        start, stop = stop, 2 * stop
    if not abs(total - 1) < 1e-3:
        raise ValueError(
            f"the discrete law's mass on its integers adds up to {total:.6g}: give it a whole "
            "number as loc, or list its values with scipy.stats.rv_discrete(values=...)"
        )
    return Law.of_atoms(np.concatenate(values), np.concatenate(masses))
