import pytest

from gpunet_backends import get_backend
from gpunet_backends.conformance import checks

CHECKS = checks()


@pytest.mark.parametrize("name", CHECKS)
def test_backend_matches_the_portable_primitive(backend, name):
    CHECKS[name](backend)


@pytest.mark.parametrize(("in_place", "in_cache"), [(False, 1024), (True, 1024), (True, 0)])
@pytest.mark.parametrize("name", ["fused_sums, smooth, n=515", "short_cycles, n=515"])
def test_the_cpu_conforms_with_either_kind_of_blas(name, in_place, in_cache, monkeypatch):
    monkeypatch.setattr("gpunet_backends.cpu.blas.multiplies_in_place", lambda: in_place)
    monkeypatch.setattr("gpunet_backends.cpu.products._MOST_NODES_IN_CACHE", in_cache)
    CHECKS[name](get_backend("numpy"))
