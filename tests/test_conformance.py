import pytest

from gpunet_backends.conformance import checks

CHECKS = checks()


@pytest.mark.parametrize("name", CHECKS)
def test_backend_matches_the_portable_primitive(backend, name):
    CHECKS[name](backend)
