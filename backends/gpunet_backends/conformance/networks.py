"""Drawn and shuffled networks, their cycle sums and their spectra, on each path of the kernels."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal, assert_array_less
from numpy.typing import NDArray

from gpunet_backends.backend import Backend
from gpunet_backends.conformance import REFERENCE
from gpunet_backends.conformance.philox import REPLICATES, SEED
from gpunet_backends.portable import cycles, spectrum
from gpunet_backends.portable.dense import unfold
from gpunet_backends.portable.philox import Stream
from gpunet_backends.portable.sources import Drawn, Labelling, Shuffled, Source, weights
from gpunet_backends.portable.tables import POSITIONS, Table, TablePair, dyadic_starts

# One block, a ragged second block, several teams of warps, one team, and too large for a chip.
_SIZES = (4, 33, 145, 400, 515)


def _line(starts: NDArray[np.int64], low: float, high: float) -> Table:
    """Pieces that rise from `low` to `high`, and each bend a little in their own way."""
    slope, widths = (high - low) / POSITIONS, np.diff(starts, append=POSITIONS)
    bends = np.random.default_rng(0).uniform(-1, 1, (2, len(starts))) / 20 / POSITIONS
    cubic = [low + slope * starts, np.full(len(starts), slope), bends[0] / widths]
    return Table(starts, np.stack([*cubic, bends[1] / widths / widths], axis=1))


def _source(kind: str, n: int) -> Source:
    """Values with few bits, except in cubics: rounding them to float16 then changes nothing."""
    rng = np.random.default_rng(n)
    if kind == "shuffled":
        return Shuffled(n, rng.integers(-64, 64, n * (n - 1) // 2) / 32, Stream(SEED, 4))
    ragged = np.unique(np.append(rng.integers(POSITIONS, size=3000), 0))
    tables = {
        "smooth": (_line(dyadic_starts(2), -1.5, 2), _line(dyadic_starts(2), -2, 1.5)),
        "fine": (_line(dyadic_starts(8), -1.5, 2), _line(dyadic_starts(8), -2, 1.5)),
        "ragged": (_line(ragged, -1.5, 2), _line(dyadic_starts(4), -2, 1.5)),
        "steps": [Table.of_steps(ragged, rng.integers(-8, 9, len(ragged)) / 4) for _ in range(2)],
        "binary": [
            Table.of_steps(np.array([0, POSITIONS // share]), np.array([-1.5, 0.75]))
            for share in (4, 2)
        ],
    }[kind]
    given, cuts = rng.integers(2, size=n, dtype=np.uint8), np.array([2**29], np.uint32)
    return Drawn(TablePair(*tables), Labelling(given, cuts), Stream(SEED, 0), Stream(SEED, 1))


def _weights(kind: str, n: int, backend: Backend) -> None:
    source = _source(kind, n)
    found = backend.to_host(weights(backend, source, backend.asarray(REPLICATES)))
    expected = weights(REFERENCE, source, REPLICATES)
    if kind in ("steps", "binary", "shuffled"):
        assert_array_equal(found, expected)
    assert_allclose(found, expected, rtol=0, atol=1e-13)


def _rounding(backend: Backend) -> float:
    return max(float(np.finfo(backend.fast_dtype).eps), 1e-5)


def _fused_sums(kind: str, n: int, backend: Backend) -> None:
    source = _source(kind, n)
    expected = cycles.fused_sums(REFERENCE, source, REPLICATES, True).sums
    # How many weights multiply in each sum, and its size if their signs were random.
    degrees = 1, 2, 2, 3, 6, 3, 4, 4, 4
    sizes = np.array([n, n**2, n**2, n**1.5, np.inf, n**2, n**2, n**2, np.inf]) * 3
    for squares in (False, True):
        fused = cycles.fused_sums(backend, source, backend.asarray(REPLICATES), squares)
        for s, found in enumerate(backend.to_host(fused.sums)):
            allowed = degrees[s] * _rounding(backend) * (sizes[s] + np.abs(expected[s]))
            name = f"{cycles.RawSums._fields[s]}, squares={squares}"
            assert_array_less(np.abs(found - expected[s]), allowed, err_msg=name)


def _fused_spectrum(kind: str, n: int, backend: Backend) -> None:
    source, tolerance = _source(kind, n), 2e-5
    found = spectrum.fused_spectrum(backend, source, backend.asarray(REPLICATES), tolerance)
    expected = spectrum.fused_spectrum(REFERENCE, source, REPLICATES, tolerance)
    rows = zip(spectrum.RawSpectrum._fields, backend.to_host(found), expected, strict=True)
    for name, value, truth in rows:
        allowed = tolerance + 2 * _rounding(backend)
        floor = allowed * (n if name == "weights" else 1)
        assert_allclose(value, truth, rtol=allowed, atol=floor, err_msg=name)


def _short_cycles(n: int, backend: Backend) -> None:
    pairs = weights(REFERENCE, _source("smooth", n), REPLICATES)
    pairs[1] = 1
    expected = cycles.short_cycles(REFERENCE, pairs, True)
    for squares in (False, True):
        found = backend.to_host(cycles.short_cycles(backend, backend.asarray(pairs), squares))
        assert_allclose(found[: 1 + squares], expected[: 1 + squares], rtol=1e-9, atol=1e-9)
    assert_array_less(np.abs(found[1]), found[2] * (1 + 1e-9))


def _top_eigenvalue(n: int, backend: Backend) -> None:
    b = unfold(REFERENCE, weights(REFERENCE, _source("smooth", n), REPLICATES))
    b[1] = np.kron(np.eye(n), np.ones((2, 2)) - np.eye(2))[:n, :n]  # the top eigenvalue repeats
    b[2] = np.eye(n) - 1  # and here the bottom one stands far out
    found = backend.to_host(spectrum.top_eigenvalue(backend, backend.asarray(b)))
    assert_allclose(found, spectrum.top_eigenvalue(REFERENCE, b), rtol=1e-9, atol=1e-9)


_EVERY_PATH = [
    *((kind, n) for kind in ("smooth", "shuffled") for n in _SIZES),
    *((kind, n) for kind in ("fine", "ragged", "steps", "binary") for n in (70, 450)),
]
CHECKS: dict[str, Callable[[Backend], None]] = {
    **{
        f"{check.__name__[1:]}, {kind}, n={n}": partial(check, kind, n)
        for check in (_weights, _fused_sums, _fused_spectrum)
        for kind, n in _EVERY_PATH
    },
    **{
        f"{check.__name__[1:]}, n={n}": partial(check, n)
        for check in (_short_cycles, _top_eigenvalue)
        for n in _SIZES
    },
}
