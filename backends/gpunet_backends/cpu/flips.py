"""`portable.flips` in Numba, with the program compiled into the loop."""

import functools
import math
import threading
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from gpunet_backends.backend import Array, Backend
from gpunet_backends.portable.programs import FUNCTIONS, OPERATORS, Program, Step

_compiling = threading.Lock()


def flip_sums(
    backend: Backend, program: Program, rows: Array, columns: Array, centre: float
) -> Array:
    with _compiling:
        loop = _compiled(program)
    # Narrow words fill more lanes.
    words = np.int32 if all(step.kind == "int32" for step in program[:2]) else np.int64
    sums = np.empty((2, columns.shape[1], rows.shape[1]))
    loop(np.array(rows, words, order="C"), np.array(columns, words, order="C"), centre, sums)
    return sums


@functools.lru_cache(maxsize=64)
def _compiled(program: Program) -> Callable[..., None]:
    lines = [f"v{at} = {step.kind}({_expression(step)})" for at, step in enumerate(program)]
    source = "\n    ".join(["def value(x, y):", *lines, f"return v{len(program) - 1}"])
    names: dict[str, Any] = {name: getattr(math, name) for name in (*FUNCTIONS, "inf", "nan")}
    names |= {name: getattr(np, name) for name in ("int32", "int64", "float64", "floor")}
    names |= {"bit_count": _bit_count, "where": _where}
    exec(source, names)  # made only of this module's templates and of numbers
    value = numba.njit(error_model="numpy", forceinline=True)(names["value"])

    def loop(rows: Array, columns: Array, centre: float, sums: Array) -> None:
        row_x, row_y = rows[0], rows[1]
        for column in range(columns.shape[1]):
            total, squares = sums[0, column], sums[1, column]
            for row in range(len(row_x)):
                total[row] = squares[row] = 0.0
            free, flips = columns[2, column], 0
            while True:
                x, y = columns[0, column] ^ flips, columns[1, column] ^ flips
                for row in range(len(row_x)):
                    difference = value(x ^ row_x[row], y ^ row_y[row]) - centre
                    total[row] += difference
                    squares[row] += difference * difference
                flips = (flips - free) & free  # the next subset of the free bits
                if flips == 0:
                    break

    compiled: Callable[..., None] = numba.njit(nogil=True, error_model="numpy")(loop)
    return compiled


def _expression(step: Step) -> str:
    operands = [f"v{operand}" for operand in step.operands]
    match step.operation:
        case "x" | "y":
            return step.operation
        case "constant":
            return repr(step.constant)
        case "cast":
            return operands[0]
        case name if name in OPERATORS:
            return f" {OPERATORS[name]} ".join(operands)
        case name:
            return f"{name}({', '.join(operands)})"


def _type_bit_count(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, operands: builder.ctpop(*operands)


def _type_where(context: Any, condition: Any, chosen: Any, other: Any) -> Any:
    def select(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.select(context.is_true(builder, condition, operands[0]), *operands[1:])

    return chosen(condition, chosen, other), select


_bit_count, _where = intrinsic(_type_bit_count), intrinsic(_type_where)
