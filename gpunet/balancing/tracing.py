"""Turning a Python function of two words into a `Program`, by running it on symbols.

A symbol records what is done to it on a tape. `operations` says which steps stand for each
operation.
"""

import math
import numbers
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from gpunet.balancing.operations import RULES, UNBOUNDED, narrowest, refuse, where
from gpunet_backends.portable.programs import Kind, Program, Step


def trace(function: Callable[[Any, Any, int], Any], pairs: int) -> Program:
    """The steps of ``function(x, y, pairs)``, which open with the inputs x and y."""
    tape = _Tape(pairs)
    x, y = (tape.record(name, (), (0, 2**pairs - 1)) for name in "xy")
    result = tape.symbol(function(x, y, pairs))
    return (*tape.steps, Step("cast", "float64", (result.number,)))


class _Tape:
    """The steps so far, each with its number. One that is repeated is recorded only once."""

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
        kind = kind or narrowest(*bounds)
        step = Step(operation, kind, tuple(operand.number for operand in operands), constant)
        number = self.steps.setdefault(step, len(self.steps))
        return Symbol(self, number, kind, UNBOUNDED if kind == "float64" else bounds)

    def symbol(self, value: Any) -> "Symbol":
        """The value as a symbol, if it is not one yet."""
        if isinstance(value, Symbol):
            return value
        if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
            value = value.item()
        if not isinstance(value, numbers.Real):
            refuse(f"values of type {type(value).__name__}")
        if isinstance(value, int) and abs(value) < 2**63:
            integer = self.record("constant", (), (int(value), int(value)), constant=int(value))
            integer.is_truth = isinstance(value, bool)
            return integer
        return self.record("constant", (), UNBOUNDED, constant=float(value))


class Symbol(NDArrayOperatorsMixin):
    """A number that depends on x and y. Operators reach it as NumPy's functions.

    It is the result of step `number`. It `is_truth` if Python would hold it as a bool.
    """

    def __init__(self, tape: _Tape, number: int, kind: Kind, bounds: tuple[float, float]) -> None:
        self.tape, self.number, self.kind, self.bounds = tape, number, kind, bounds
        self.is_truth = False

    def __bool__(self) -> NoReturn:
        refuse("if, and, or, min or max on values (use np.where, &, |, np.minimum, np.maximum)")

    def __index__(self) -> NoReturn:
        refuse("a value as an index or as a Python number (use NumPy's functions, not math's)")

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> "Symbol":
        if function is not np.where or len(args) != 3:
            refuse(f"np.{function.__name__}")
        return where(*map(self.tape.symbol, args))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__
        if name == "power" and isinstance(inputs[1], int) and 0 <= inputs[1] <= 8:
            return math.prod([inputs[0]] * inputs[1])
        # `out` comes from operators such as +=. Python rebinds the name to what is returned.
        if method != "__call__" or options.keys() - {"out"} or name not in RULES:
            refuse(f"np.{name}")
        return RULES[name](*map(self.tape.symbol, inputs))

    def bit_count(self) -> "Symbol":
        """How many bits of the absolute value are set, as for Python's integers."""
        count: Symbol = RULES["bitwise_count"](self)
        return count

    def to(self, kind: Kind) -> "Symbol":
        """The same value in another type."""
        if kind == self.kind:
            return self
        return self.tape.record("cast", (self,), self.bounds, kind=kind)
