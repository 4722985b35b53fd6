"""Turning a Python function of two words into a `Program`, by running it on symbols.

A symbol records what is done to it. An integer symbol also knows the least and the greatest value
that it can take, so each step gets the narrowest type that cannot overflow.
"""

import math
import numbers
import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from gpunet_backends.portable.programs import COMPARISONS, FUNCTIONS, Kind, Program, Step

_ANY = (-math.inf, math.inf)
_KINDS: tuple[Kind, ...] = ("int32", "int64", "float64")


def trace(function: Callable[[Any, Any, int], Any], pairs: int) -> Program:
    """The steps of ``function(x, y, pairs)``, which open with the inputs x and y."""
    tape = _Tape(pairs)
    x, y = (tape.record(name, (), (0, 2**pairs - 1)) for name in "xy")
    result = tape.symbol(function(x, y, pairs))
    return (*tape.steps, Step("cast", "float64", (result.number,)))


def _kind(low: float, high: float) -> Kind:
    size = max(-low, high)
    return "int32" if size < 2**31 else "int64" if size < 2**63 else "float64"


def _widest(*kinds: Kind) -> Kind:
    return max(kinds, key=_KINDS.index)


class _Tape:
    def __init__(self, pairs: int) -> None:
        self.all_pairs = 2**pairs - 1
        self.steps: dict[Step, int] = {}

    def record(
        self,
        operation: str,
        operands: tuple["Symbol", ...],
        bounds: tuple[float, float],
        *,
        kind: Kind | None = None,
        constant: float = 0,
    ) -> "Symbol":
        kind = kind or _kind(*bounds)
        step = Step(operation, kind, tuple(operand.number for operand in operands), constant)
        number = self.steps.setdefault(step, len(self.steps))
        return Symbol(self, number, kind, _ANY if kind == "float64" else bounds)

    def symbol(self, value: Any) -> "Symbol":
        if isinstance(value, Symbol):
            return value
        if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
            value = value.item()
        if not isinstance(value, numbers.Real):
            _refuse(f"values of type {type(value).__name__}")
        if isinstance(value, int) and abs(value) < 2**63:
            integer = self.record("constant", (), (int(value), int(value)), constant=int(value))
            integer.is_truth = isinstance(value, bool)
            return integer
        return self.record("constant", (), _ANY, constant=float(value))


class Symbol(NDArrayOperatorsMixin):
    """A number that depends on x and y. Operators reach it as NumPy's functions."""

    def __init__(self, tape: _Tape, number: int, kind: Kind, bounds: tuple[float, float]) -> None:
        self.tape, self.number, self.kind, self.bounds = tape, number, kind, bounds
        self.is_truth = False

    def __bool__(self) -> NoReturn:
        _refuse("if, and, or, min or max on values (use np.where, &, |, np.minimum, np.maximum)")

    def __index__(self) -> NoReturn:
        _refuse("a value as an index or as a Python number (use NumPy's functions, not math's)")

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> "Symbol":
        if function is not np.where or len(args) != 3:
            _refuse(f"np.{function.__name__}")
        return _where(*map(self.tape.symbol, args))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name = _ALIASES.get(ufunc.__name__, ufunc.__name__)
        if name == "pow" and isinstance(inputs[1], int) and 0 <= inputs[1] <= 8:
            return math.prod([inputs[0]] * inputs[1])
        # `out` comes from operators such as +=. Python rebinds the name to what is returned.
        if method != "__call__" or options.keys() - {"out"} or name not in _RULES:
            _refuse(f"np.{ufunc.__name__}")
        return _RULES[name](*map(self.tape.symbol, inputs))

    def bit_count(self) -> "Symbol":
        """How many bits of the absolute value are set, as for Python's integers."""
        _require_integers("bit_count", self)
        word = self if self.bounds[0] >= 0 else abs(self)
        most = int(max(-self.bounds[0], self.bounds[1])).bit_length()
        return self.tape.record("bit_count", (word,), (0, most))

    def to(self, kind: Kind) -> "Symbol":
        if kind == self.kind:
            return self
        return self.tape.record("cast", (self,), self.bounds, kind=kind)


def _refuse(what: str) -> NoReturn:
    raise ValueError(
        f"a statistic on bits cannot use {what}. It is compiled from arithmetic, bit operations "
        "and comparisons: for anything else, write a plain function of the edge vectors"
    )


def _require_integers(name: str, *operands: Symbol) -> None:
    if any(operand.kind == "float64" for operand in operands):
        _refuse(f"{name} on a float, or on an integer that may pass 63 bits")


def _apply(name: str, bounds: tuple[float, float], *operands: Symbol) -> Symbol:
    """Record an operation in a type that holds its operands and its result."""
    kind = _widest(_kind(*bounds), *(operand.kind for operand in operands))
    widened = tuple(operand.to(kind) for operand in operands)
    return operands[0].tape.record(name, widened, bounds, kind=kind).to(_kind(*bounds))


def _extremes(function: Callable[[Any, Any], Any], a: Symbol, b: Symbol) -> tuple[float, float]:
    if "float64" in (a.kind, b.kind):
        return _ANY
    corners = [function(u, v) for u in a.bounds for v in b.bounds]
    return min(corners), max(corners)


def _arithmetic(name: str, function: Callable[[Any, Any], Any]) -> Callable[..., Symbol]:
    return lambda a, b: _apply(name, _extremes(function, a, b), a, b)


def _on_floats(name: str) -> Callable[..., Symbol]:
    return lambda *operands: _apply(name, _ANY, *operands)


def _comparison(name: str) -> Callable[..., Symbol]:
    def compare(a: Symbol, b: Symbol) -> Symbol:
        kind = _widest(a.kind, b.kind)
        result = a.tape.record(name, (a.to(kind), b.to(kind)), (0, 1))
        result.is_truth = True
        return result

    return compare


def _bitwise(name: str) -> Callable[..., Symbol]:
    def combine(a: Symbol, b: Symbol) -> Symbol:
        _require_integers(name, a, b)
        top = 2 ** max(int(bound).bit_length() for bound in (*a.bounds, *b.bounds)) - 1
        caps = [high for low, high in (a.bounds, b.bounds) if low >= 0]
        if name == "bitwise_and" and caps:
            result = _apply(name, (0, min(caps)), a, b)
        else:
            bounds = 0 if len(caps) == 2 else -top - 1, top
            _require_integers(name, a.tape.symbol(bounds[0]))
            result = _apply(name, bounds, a, b)
        result.is_truth = a.is_truth and b.is_truth
        return result

    return combine


def _shift(name: str, function: Callable[[Any, Any], Any]) -> Callable[..., Symbol]:
    def shift(a: Symbol, places: Symbol) -> Symbol:
        _require_integers(name, a, places)
        if places.bounds[0] < 0 or places.bounds[1] > 63:
            _refuse("a shift that may be negative or over 63 places")
        bounds = _extremes(function, a, places)
        if _kind(*bounds) == "float64":
            _refuse("a shift that may pass 63 bits")
        return _apply(name, bounds, a.to("int64") if places.bounds[1] > 31 else a, places)

    return shift


def _where(condition: Symbol, chosen: Symbol, other: Symbol) -> Symbol:
    kind = _widest(chosen.kind, other.kind)
    bounds = min(chosen.bounds[0], other.bounds[0]), max(chosen.bounds[1], other.bounds[1])
    truth = condition if condition.is_truth else condition != 0
    result = truth.tape.record("where", (truth, chosen.to(kind), other.to(kind)), bounds, kind=kind)
    result.is_truth = chosen.is_truth and other.is_truth
    return result


def _remainder(a: Symbol, b: Symbol) -> Symbol:
    _require_integers("%", a, b)
    if a.bounds[0] < 0 or b.bounds[0] < 1:
        _refuse("% on a number that may be negative, or with a divisor that may be 0")
    return _apply("remainder", (0, b.bounds[1] - 1), a, b)


def _floor_divide(a: Symbol, b: Symbol) -> Symbol:
    quotient: Symbol = np.floor(a / b)
    if a.kind == b.kind == "int32" and b.bounds[0] > 0:  # floats divide these exactly enough
        return a.tape.record("cast", (quotient,), _extremes(operator.floordiv, a, b))
    if a.kind == "int64":
        _refuse("// on an integer that may pass 31 bits")
    return quotient


def _invert(a: Symbol) -> Symbol:
    inverted: Symbol = a == 0 if a.is_truth else a ^ a.tape.all_pairs
    return inverted


_ALIASES = {
    "power": "pow",
    "left_shift": "bitwise_left_shift",
    "right_shift": "bitwise_right_shift",
}
_RULES: dict[str, Callable[..., Any]] = {
    "add": _arithmetic("add", operator.add),
    "subtract": _arithmetic("subtract", operator.sub),
    "multiply": _arithmetic("multiply", operator.mul),
    **{name: _on_floats(name) for name in ("divide", *FUNCTIONS)},
    **{name: _comparison(name) for name in COMPARISONS},
    **{name: _bitwise(name) for name in ("bitwise_and", "bitwise_or", "bitwise_xor")},
    "bitwise_left_shift": _shift("bitwise_left_shift", operator.lshift),
    "bitwise_right_shift": _shift("bitwise_right_shift", operator.rshift),
    "bitwise_count": Symbol.bit_count,
    "invert": _invert,
    "remainder": _remainder,
    "floor_divide": _floor_divide,
    "greater": lambda a, b: b < a,
    "greater_equal": lambda a, b: b <= a,
    "negative": lambda a: 0 - a,
    "absolute": lambda a: _where(a < 0, -a, a),
    "square": lambda a: a * a,
    "minimum": lambda a, b: _where(b < a, b, a),
    "maximum": lambda a, b: _where(a < b, b, a),
}
