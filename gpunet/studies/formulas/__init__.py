"""Numbers, laws and statistics from text such as ``"gamma(2, scale=1 / sqrt(n))"``.

Commands and study files share this language. It looks like Python but is never run: `syntax`
gives the text its value, and `callables` lists all that it may call.
"""

import ast
from collections.abc import Callable
from typing import Any

from gpunet._core.text import unknown
from gpunet.statistics.bethe_hessian import BetheHessian
from gpunet.statistics.cycle import Cycle
from gpunet.statistics.degree_corrected import DegreeCorrected
from gpunet.statistics.sgnq import SgnQ
from gpunet.statistics.smallest_eigenvalue import SmallestEigenvalue
from gpunet.statistics.spectral import Spectral
from gpunet.studies.formulas.callables import function_named
from gpunet.studies.formulas.syntax import Evaluator, names_in, tree_of

__all__ = ["WEIGHT_STATISTICS", "names_in", "parse_formula", "parse_statistic"]

WEIGHT_STATISTICS = {
    kind.__name__: kind
    for kind in (Cycle, Spectral, DegreeCorrected, SgnQ, SmallestEigenvalue, BetheHessian)
}


def parse_formula(text: str, variable: Callable[[str], Any]) -> Any:
    """The number, list or law that `text` stands for. `variable` gives the value of a name."""
    return Evaluator(function_named, variable).value(tree_of(text))


def parse_statistic(text: str) -> Any:
    """The built-in statistic that `text` names, such as ``"Cycle(k=4)"`` or ``"Spectral"``."""
    tree, known = tree_of(text), WEIGHT_STATISTICS
    call = ast.Call(tree, [], []) if isinstance(tree, ast.Name) else tree
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
        raise ValueError(f"{text!r} is not a statistic: choose from {', '.join(known)}")
    if (name := call.func.id) not in known:
        raise unknown("statistic", name, known)
    # A bare word is text here, as in transform=rank.
    return Evaluator(lambda own: known.get(own) or function_named(own), str).value(call)
