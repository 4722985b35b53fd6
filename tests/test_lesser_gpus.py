"""The paths that GPUs with less shared memory, or with older or no tensor cores, would take."""

import pytest

from gpunet_backends.conformance import checks

CHECKS = {
    name: check
    for name, check in checks().items()
    if name.startswith("fused")
    and name.endswith(("smooth, n=33", "smooth, n=145", "shuffled, n=400"))
}


@pytest.mark.parametrize("limits", ["86,99", "75,64", "61,48"])
@pytest.mark.parametrize("name", CHECKS)
def test_conformance_within_lesser_limits(backend, name, limits, monkeypatch):
    if backend.name != "cupy":
        pytest.skip("only GPUs have these limits")
    monkeypatch.setenv("GPUNET_GPU_LIMITS", limits)
    CHECKS[name](backend)
