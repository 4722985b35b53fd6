"""Laws, statistics and numbers from text such as ``"gamma(2, scale=1 / sqrt(n))"``.

The text looks like Python but is never run. It is read as a syntax tree, in which only numbers,
lists, arithmetic, variables and the functions listed here have a meaning.
"""

import ast
import difflib
import functools
import pkgutil
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from gpunet import laws

Functions: TypeAlias = Mapping[str, Callable[..., Any]]

MOST_ENTRIES = 10**8

WEIGHT_STATISTICS = {
    "Cycle": "gpunet:Cycle",
    "Spectral": "gpunet:Spectral",
    "DegreeCorrected": "gpunet:DegreeCorrected",
}
PAIR_STATISTICS = {
    "strength": "gpunet.balancing.statistics:PlainStrength",
    "balanced_strength": "gpunet.balancing.statistics:BalancedStrength",
    "modified_strength": "gpunet.balancing.statistics:ModifiedStrength",
}

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
}


def parse_law(text: str) -> laws.Law:
    """The law that `text` names: one of SciPy's, or of `gpunet.laws`, with its parameters."""
    return laws.as_law(parse_formula(text))


def parse_statistic(text: str, known: Mapping[str, str] = WEIGHT_STATISTICS) -> Any:
    """The built-in statistic that `text` names, such as ``"Cycle(k=4)"`` or ``"Spectral"``."""
    tree = _tree(text)
    call = ast.Call(tree, [], []) if isinstance(tree, ast.Name) else tree
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
        raise ValueError(f"{text!r} is not a statistic: choose from {', '.join(known)}")
    name = call.func.id
    if name not in known:
        raise unknown("statistic", name, known)
    # A bare word is text here, as in transform=rank.
    return _Reader(lambda _: pkgutil.resolve_name(known[name]), str).value(call)


def parse_formula(text: str, variable: Callable[[str], Any] | None = None) -> Any:
    """The number, list or law that `text` stands for. `variable` gives the value of a name."""
    return _Reader(_function, variable or _no_variable).value(_tree(text))


def names_in(text: str) -> set[str]:
    """The variables that a formula uses."""
    nodes = list(ast.walk(_tree(text)))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    return {node.id for node in nodes if isinstance(node, ast.Name) and node not in called}


def unknown(what: str, name: str, known: Iterable[str]) -> ValueError:
    """The error for a name that is not among `known`, with the one that was probably meant."""
    names = {choice.lower(): choice for choice in known}
    if close := difflib.get_close_matches(str(name).lower(), names, 1):
        return ValueError(f"unknown {what} {name!r}: did you mean {names[close[0]]!r}?")
    choices = ", ".join(list(names.values())[:16]) + ", …" * (len(names) > 16)
    return ValueError(f"unknown {what} {name!r}: choose from {choices}")


@functools.lru_cache(maxsize=1024)
def _tree(text: str) -> ast.expr:
    try:
        tree = ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError) as error:
        reason = getattr(error, "msg", "nested too deeply")
        raise ValueError(f"cannot read {text[:80]!r} ({reason}): write it as in Python") from None
    if sum(isinstance(node, ast.BinOp | ast.UnaryOp | ast.Call) for node in ast.walk(tree)) > 100:
        raise ValueError(f"{text[:80]!r} has over 100 operations: write a list of numbers instead")
    return tree


class _Reader:
    """Gives a syntax tree its value, from the functions and variables that names stand for."""

    def __init__(
        self, function: Callable[[str], Callable[..., Any]], variable: Callable[[str], Any]
    ) -> None:
        self.function, self.variable = function, variable

    def value(self, node: ast.expr) -> Any:
        try:
            return self._value(node)
        except (TypeError, ArithmeticError) as error:
            reason = re.sub(r"^[\w.]+\(\) ", "", str(error))  # the name of a private function
            raise ValueError(f"{ast.unparse(node)} is not valid: {reason}") from None

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() | str() | None as constant):
                return constant
            case ast.Name(name):
                return self.variable(name)
            case ast.List(items) | ast.Tuple(items):
                return tuple(map(self.value, items))
            case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                return _arithmetic(_OPERATORS[type(operator)], self.value(operand))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return _arithmetic(_OPERATORS[type(operator)], self.value(left), self.value(right))
            case ast.Call(ast.Name(name), arguments, keywords):
                function = self.function(name)
                named = {str(keyword.arg): self.value(keyword.value) for keyword in keywords}
                return function(*map(self.value, arguments), **named)
        raise ValueError(
            f"{ast.unparse(node)} is not allowed: use numbers, lists, + - * / ** and calls such "
            "as gamma(2), with no module name before them"
        )


def _arithmetic(operation: Callable[..., Any], *operands: Any) -> Any:
    """In floats, which cannot grow without bound. A whole result serves as a count."""
    with np.errstate(all="raise", under="ignore"):
        result = operation(*(np.asarray(operand, float) for operand in operands))
    if result.ndim:
        return result
    return int(result) if result.is_integer() and abs(result) < 2**53 else float(result)


def _linspace(first: float, last: float, count: int) -> Any:
    _check_length(count)
    return np.linspace(first, last, count)


def _repeat(values: Any, counts: Any) -> Any:
    _check_length(np.broadcast_to(counts, np.shape(values)).sum(dtype=float))
    return np.repeat(values, counts)


def _check_length(count: float) -> None:
    if count > MOST_ENTRIES:
        raise ValueError(
            f"a list of {count:,.0f} numbers is too long: use {MOST_ENTRIES:,} at most"
        )


_FUNCTIONS: Functions = {
    "sqrt": lambda x: _arithmetic(np.sqrt, x),
    "log": lambda x: _arithmetic(np.log, x),
    "exp": lambda x: _arithmetic(np.exp, x),
    "linspace": _linspace,
    "repeat": _repeat,
    "mixture": laws.mixture,
    "zero_inflated": laws.zero_inflated,
    "empirical": lambda weights: laws.empirical(np.asarray(weights, float).ravel()),
}


def _function(name: str) -> Callable[..., Any]:
    if name in _FUNCTIONS:
        return _FUNCTIONS[name]
    if name not in (families := _scipy_families()):
        raise unknown("law or function", name, [*_FUNCTIONS, *families])
    return families[name]


@functools.cache
def _scipy_families() -> Functions:
    from scipy import stats

    kinds = stats.rv_continuous, stats.rv_discrete
    families = {name: family for name, family in vars(stats).items() if isinstance(family, kinds)}
    return {"normal": stats.norm, "exponential": stats.expon, **families}


def _no_variable(name: str) -> Any:
    raise ValueError(
        f"{name!r} has no value: give a number, or a law with its brackets: norm(0, 1)"
    )
