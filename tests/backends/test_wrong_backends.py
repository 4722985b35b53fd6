"""The conformance suite is only worth what it catches, so it is given backends that are wrong."""

import contextlib

import numpy as np
import pytest

from gpunet_backends import Backend, get_backend, primitives
from gpunet_backends.conformance import checked_by, checks
from gpunet_backends.portable.cycles import RawSums

CHECKS, PRIMITIVES = checks(), primitives()
MOST_FIELDS = len(RawSums._fields)

FAULTS = {
    "zero": lambda x: x * 0 if x.dtype != bool else ~x,
    "huge": lambda x: x * 1e15 + 1 if x.dtype.kind == "f" else x ^ x.dtype.type(1),
    "not a number": lambda x: x * np.nan if x.dtype.kind == "f" else x,
    "slightly off": lambda x: x * 1.01 if x.dtype.kind == "f" else x,
}
# Bounds on errors have no one right value, and those that need no room may be zero.
HARMLESS = {
    *(("fused_sums", (0, field), "slightly off") for field in (4, 8)),
    *(("fused_sums", (part,), "slightly off") for part in (1, 2, 3)),
    ("fused_sums", (2,), "zero"),
    ("short_cycles", (2,), "slightly off"),
    ("fused_pentagons", (3,), "slightly off"),
}


def replacing(name, change):
    """The NumPy backend, with `change` applied to what one primitive returns."""
    right = get_backend("numpy")
    tuned = {name: lambda _, *args, **kwargs: change(PRIMITIVES[name](right, *args, **kwargs))}
    wrong = Backend("wrong", right.xp, tuned=tuned)
    wrong.fast_dtype = right.fast_dtype
    return wrong


def fields(result):
    """The places in a result: each part of a tuple, and each row of an array with few rows."""
    if isinstance(result, tuple):
        return {(at, *place) for at, part in enumerate(result) for place in fields(part)}
    rows = np.shape(result)[:1]
    return {(row,) for row in range(*rows)} if rows and rows[0] <= MOST_FIELDS else {()}


def spoilt(result, place, fault):
    if isinstance(result, tuple):
        parts = [
            spoilt(part, place[1:], fault) if place[:1] in ((), (at,)) else part
            for at, part in enumerate(result)
        ]
        return getattr(result, "_make", tuple)(parts)
    result = np.array(result)
    with contextlib.suppress(IndexError), np.errstate(over="ignore"):  # other cases have fewer rows
        result[place] = FAULTS[fault](result[place])
    return result[()]


def fails(check, backend):
    try:
        with np.errstate(all="ignore"):
            check(backend)
    except (AssertionError, IndexError):  # a check may look up what a primitive returns
        return True
    return False


def test_each_primitive_has_a_check_that_begins_with_its_name():
    assert {name for case in CHECKS for name in checked_by(case)} == set(PRIMITIVES)


@pytest.mark.parametrize("case", CHECKS)
def test_each_check_fails_for_a_wrong_backend(case):
    assert fails(CHECKS[case], replacing(checked_by(case)[0], lambda x: spoilt(x, (), "huge")))


@pytest.mark.parametrize("name", PRIMITIVES)
def test_a_fault_in_any_field_is_caught(name):
    own, results = [check for case, check in CHECKS.items() if name in checked_by(case)], []
    own[0](replacing(name, lambda result: results.append(result) or result))

    def is_missed(place, fault):
        changed = []

        def change(result):
            wrong = spoilt(result, place, fault)
            changed.append(fails(lambda _: np.testing.assert_equal(wrong, result), None))
            return wrong

        wrong = replacing(name, change)
        return not any(fails(check, wrong) for check in own) and any(changed)

    faults = [(place, fault) for place in set().union(*map(fields, results)) for fault in FAULTS]
    assert [f for f in sorted(faults) if (name, *f) not in HARMLESS and is_missed(*f)] == []
