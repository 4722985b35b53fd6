"""Top eigenvalues, of given matrices and of replicates, equal those of a full decomposition."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.testing import assert_allclose

from gpunet_backends.backend import Array, Backend
from gpunet_backends.conformance import REFERENCE, Check, networks
from gpunet_backends.conformance.networks import source_of
from gpunet_backends.conformance.philox import REPLICATES
from gpunet_backends.portable.dense import unfold
from gpunet_backends.portable.sources import Source, weights
from gpunet_backends.portable.spectrum import RawSpectrum, fused_spectrum, top_eigenvalue


def _fused_spectrum(kind: str, n: int, backend: Backend) -> None:
    source, tolerance = source_of(kind, n), 2e-5
    found = fused_spectrum(backend, source, backend.asarray(REPLICATES), tolerance)
    expected = fused_spectrum(REFERENCE, source, REPLICATES, tolerance)
    rows = zip(RawSpectrum._fields, backend.to_host(found), expected, strict=True)
    for name, value, truth in rows:
        allowed = tolerance + 2 * networks.rounding(backend)
        floor = allowed * (n if name == "weights" else 1)
        assert_allclose(value, truth, rtol=allowed, atol=floor, err_msg=name)


def _fused_spectrum_like(
    backend: Backend, source: Source, replicates: Array, tolerance: float
) -> Iterator[list[Check]]:
    for n in networks.sizes_like(source.n, least=29):  # each 32 nodes have a kernel of their own
        yield [partial(_fused_spectrum, kind, n) for kind in networks.kinds_like(source)]


def _top_eigenvalue(n: int, backend: Backend) -> None:
    b = unfold(REFERENCE, weights(REFERENCE, source_of("smooth", n), REPLICATES))
    b[1] = np.kron(np.eye(n), np.ones((2, 2)) - np.eye(2))[:n, :n]  # the top eigenvalue repeats
    b[2] = np.eye(n) - 1  # and here the bottom one stands far out
    found = backend.to_host(top_eigenvalue(backend, backend.asarray(b)))
    assert_allclose(found, np.linalg.eigvalsh(b)[:, -1], rtol=1e-9, atol=1e-9)


def _top_eigenvalue_like(backend: Backend, b: Array) -> Iterator[list[Check]]:
    yield [partial(_top_eigenvalue, 145)]


CHECKS = {
    **{
        f"fused_spectrum, {kind}, n={n}": partial(_fused_spectrum, kind, n)
        for kind, n in networks.EVERY_PATH
    },
    **{f"top_eigenvalue, n={n}": partial(_top_eigenvalue, n) for n in networks.SIZES},
}
CHECKS_LIKE = {"fused_spectrum": _fused_spectrum_like, "top_eigenvalue": _top_eigenvalue_like}
