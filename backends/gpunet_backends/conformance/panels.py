"""Passes over panels of a large matrix, wherever the diagonal crosses them."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import NDArray

from gpunet_backends.backend import Backend
from gpunet_backends.conformance import REFERENCE
from gpunet_backends.portable.panels import Side, masked_panel, panel_sums, survey_panel


def _matrix(n: int) -> NDArray[np.float64]:
    half = np.random.default_rng(n).normal(size=(n, n))
    a = half + half.T + 20
    np.fill_diagonal(a, np.nan)
    return a


def _masked_panel(top: int, bottom: int, backend: Backend) -> None:
    a = _matrix(bottom + 3)
    placed, rows = backend.asarray(a), slice(top, bottom)
    for keep in Side:
        for part, offset in ((rows, slice(None)), top), ((slice(None), rows), -top):
            found = masked_panel(backend, placed.mT[part], offset, keep, 0.5, 7.0)
            expected = masked_panel(REFERENCE, a.T[part], offset, keep, 0.5, 7.0)
            assert_array_equal(backend.to_host(found), expected)


def _survey_panel(top: int, bottom: int, backend: Backend) -> None:
    def survey(a: NDArray[np.float64]) -> NDArray[np.float64]:
        x = backend.asarray(a)
        return backend.to_host(
            survey_panel(backend, x[top:bottom, :bottom], x[:bottom, top:bottom])
        )

    a = _matrix(bottom + 3)
    lower = a[top:bottom, :bottom]
    assert_array_equal(survey(a), [0, -np.nanmin(lower), np.nanmax(lower)])
    for entry in (bottom - 1, 0), (0, bottom - 1), (bottom - 2, bottom - 1):
        for value in 0, np.nan:
            changed = a.copy()
            changed[entry] = value
            assert_array_equal(survey(changed)[0], 1)


def _panel_sums(top: int, bottom: int, backend: Backend) -> None:
    a = _matrix(bottom + 3)
    found = panel_sums(backend, backend.asarray(a)[top:bottom, :bottom], 19.0)
    assert_allclose(backend.to_host(found), panel_sums(REFERENCE, a[top:bottom, :bottom], 19.0))


CHECKS: dict[str, Callable[[Backend], None]] = {
    f"{check.__name__[1:]}, rows {top} to {bottom}": partial(check, top, bottom)
    for check in (_masked_panel, _survey_panel, _panel_sums)
    for top, bottom in ((0, 2), (0, 70), (5, 6), (1030, 1100))
}
