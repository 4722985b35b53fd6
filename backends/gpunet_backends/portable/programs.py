"""A function of two words as a list of steps, which each backend runs or compiles.

Steps have no branches, and the operands of a step are all of one type. Comparisons give 0 or 1.
"""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from gpunet_backends.backend import Array, Backend

Kind: TypeAlias = Literal["int32", "int64", "float64"]

COMPARISONS = {"less": "<", "less_equal": "<=", "equal": "==", "not_equal": "!="}
OPERATORS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "bitwise_and": "&",
    "bitwise_or": "|",
    "bitwise_xor": "^",
    "bitwise_left_shift": "<<",
    "bitwise_right_shift": ">>",
    "remainder": "%",  # of operands that are not negative, on which C and Python agree
    **COMPARISONS,
}
"""Operations by their names in the array API, with the sign that C and Python share."""

FUNCTIONS = ("sqrt", "exp", "log", "log1p", "floor", "pow")
"""Functions of floats that have one name in the array API, C and Python."""


class Step(NamedTuple):
    """One operation on the results of earlier steps, which `operands` gives by number.

    Beyond `OPERATORS` and `FUNCTIONS` there are the inputs ``x`` and ``y``, a ``constant``,
    ``cast``, ``bit_count`` and ``where``.
    """

    operation: str
    kind: Kind
    operands: tuple[int, ...] = ()
    constant: float = 0


Program: TypeAlias = tuple[Step, ...]
"""Its value is that of its last step, a float64."""


@np.errstate(all="ignore")  # the side of a `where` that is not chosen may divide by zero
def evaluate(backend: Backend, program: Program, x: Array, y: Array) -> Array:
    """The program's value at each of the int64 words `x` and `y`, which have one shape."""
    xp = backend.xp
    last_use = {operand: at for at, step in enumerate(program) for operand in step.operands}
    results: dict[int, Array] = {}
    for at, step in enumerate(program):
        dtype, operands = getattr(xp, step.kind), [results[i] for i in step.operands]
        match step.operation:
            case "x" | "y":
                result = x if step.operation == "x" else y
            case "constant":
                result = xp.asarray(step.constant, dtype=dtype, device=backend.device)
            case "cast":
                result = operands[0]
            case "bit_count":
                result = _bit_count(xp, operands[0])
            case "where":
                result = xp.where(operands[0] != 0, *operands[1:])
            case name:
                result = getattr(xp, name)(*operands)
        results[at] = xp.astype(result, dtype, copy=False)
        for operand in set(step.operands):
            if last_use[operand] == at:
                del results[operand]
    return xp.broadcast_to(results[len(program) - 1], x.shape)


def _bit_count(xp: Any, words: Array) -> Array:
    if isinstance(words, np.ndarray):  # the array API has no such function
        return np.bitwise_count(words)
    words = xp.astype(words, xp.int64)
    words = words - ((words >> 1) & 0x5555_5555_5555_5555)
    words = (words & 0x3333_3333_3333_3333) + ((words >> 2) & 0x3333_3333_3333_3333)
    words = (words + (words >> 4)) & 0x0F0F_0F0F_0F0F_0F0F
    for shift in (8, 16, 32):
        words = words + (words >> shift)
    return words & 0x7F
