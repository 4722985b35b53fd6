"""Each kernel is tried on its first use, and one that fails gives way to the portable version."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import gpunet as gn
from gpunet import balancing
from gpunet_backends import conformance, cuda
from gpunet_backends.conformance import REFERENCE, checks
from gpunet_backends.conformance.networks import source_of
from gpunet_backends.cuda import compiler, outcomes, spectrum, trials
from gpunet_backends.portable.cycles import fused_sums
from gpunet_backends.portable.flips import flip_sums
from gpunet_backends.portable.spectrum import fused_spectrum
from gpunet_backends.portable.trinomials import multiply_trinomials

TABLES, FACTORS = np.random.default_rng(0).random((2, 2, 4, 3))
FAULTS = {
    "wrong result": (r"factor\[1\]", "factor[0]"),
    "no compilation": (r"factor\[1\]", "undeclared"),
    "no launch": (r"double\* products\)", "double* products, int one_more)"),
}


@pytest.fixture
def held(backend, tmp_path, monkeypatch):
    """The kernels that have been put on trial, on a GPU that starts with no outcomes."""
    if backend.name != "cupy":
        pytest.skip("only GPUs hold trials")
    monkeypatch.setenv("CUPY_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(trials, "_passed", {})
    kernels, trial = [], trials._trial
    monkeypatch.setattr(trials, "_trial", lambda k, *rest: kernels.append(k) or trial(k, *rest))
    yield kernels
    compiler._load.cache_clear()


@pytest.fixture
def spoil(held, monkeypatch):
    """Replace some text in the source of those kernels that `chosen` picks."""

    def replace(old, new, chosen=lambda kernel: True):
        def source(kernel, right=compiler.Kernel.source):
            return re.sub(old, new, right(kernel)) if chosen(kernel) else right(kernel)

        monkeypatch.setattr(compiler.Kernel, "source", source)
        compiler._load.cache_clear()

    return replace


def multiplies_rightly(backend):
    found = multiply_trinomials(backend, backend.asarray(TABLES), backend.asarray(FACTORS))
    return np.allclose(backend.to_host(found), multiply_trinomials(REFERENCE, TABLES, FACTORS))


def as_a_new_process():
    trials._passed.clear()


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_broken_kernel_is_replaced_with_one_warning_a_process(backend, held, spoil, fault):
    spoil(*fault)
    for _ in range(2):
        with pytest.warns(RuntimeWarning, match="multiply_trinomials failed its trial") as caught:
            assert [multiplies_rightly(backend) for _ in range(3)] == [True] * 3
        assert len(caught) == len(held) == 1
        as_a_new_process()
    assert str(outcomes.Outcomes("multiply_trinomials").path(held[0])) in str(caught[0].message)


def test_the_conformance_suite_still_sees_a_broken_kernel(backend, spoil):
    spoil(*FAULTS["wrong result"])
    with pytest.raises(AssertionError):
        checks()["multiply_trinomials"](backend)


def test_simulation_is_right_with_one_variant_broken_and_keeps_the_others(backend, held, spoil):
    spoil(r"of\[TRIANGLES\] /= 2", "of[TRIANGLES] /= 3")  # compiled only with squares
    model, both = (
        gn.WSBM(12, stats.bernoulli(0.6), stats.bernoulli(0.4)),
        [gn.Cycle(3), gn.Cycle(4)],
    )
    expected = gn.simulate(model, both, 6, rng=0, backend="numpy")
    assert_allclose(
        gn.simulate(model, both[:1], 6, rng=0, backend=backend), expected[:, :1], 0, 5e-3
    )
    with pytest.warns(RuntimeWarning, match="fused_sums failed its trial"):
        assert_allclose(gn.simulate(model, both, 6, rng=0, backend=backend), expected, 0, 5e-3)
    failed = [kernel for (*_, kernel), passed in trials._passed.items() if not passed]
    assert [dict(kernel.macros)["SQUARES"] for kernel in failed] == [True]


def test_a_generated_kernel_is_tried_with_its_own_program(backend, held, spoil):
    spoil(" - v", " + v", chosen=lambda kernel: " - v" in kernel.ending)
    rows, columns = np.zeros((2, 1), int), np.array([[0b0011], [0b0101], [0b0110]])
    arrays = backend.asarray(rows), backend.asarray(columns)
    program = balancing.on_bits(lambda x, y, n: x - 2 * y).program(4)
    with pytest.warns(RuntimeWarning, match="flip_sums failed its trial"):
        found = backend.to_host(flip_sums(backend, program, *arrays, 0.0))
    assert_allclose(found, flip_sums(REFERENCE, program, rows, columns, 0.0))


def test_the_kernel_for_huge_matrices_is_tried_on_a_small_one(backend, held):
    kernel = spectrum.current_gpu().variant(spectrum._dense_kernel(3))
    candidates = conformance.checks_like("top_eigenvalue", backend, None)
    assert trials._trial(kernel, backend, candidates) == (outcomes.PASSED, {kernel})


@pytest.mark.parametrize(
    "kind", ["fine", "steps", "binary", "shuffled", "ranks of ragged", "strengths"]
)
@pytest.mark.parametrize("limits", ["90,227", "75,16"], ids=["in shared memory", "by tiles"])
def test_a_trial_reaches_the_variant_that_a_call_needs(backend, held, kind, limits, monkeypatch):
    monkeypatch.setenv("GPUNET_GPU_LIMITS", limits)
    source, first = source_of(kind, 20 if "227" in limits else 100), backend.asarray(np.uint64([0]))
    fused_sums(backend, source, first, False)
    fused_spectrum(backend, source, first, 1e-3)
    assert len(held) == 2
    assert all(trials._passed.values())


def test_a_kernel_that_no_check_launches_is_not_trusted(backend, held, monkeypatch):
    monkeypatch.setattr(conformance, "checks_like", lambda *_: [[]])
    with pytest.warns(RuntimeWarning, match="no conformance check launches multiply_trinomial"):
        assert multiplies_rightly(backend)


def test_threads_share_one_trial_and_later_processes_hold_none(backend, held):
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(multiplies_rightly, [backend] * 8))
    as_a_new_process()
    assert multiplies_rightly(backend)
    assert len(held) == 1


def test_a_change_of_device_or_version_brings_a_new_trial(backend, held, monkeypatch):
    import cupy

    properties = cupy.cuda.runtime.getDeviceProperties(0) | {"name": b"another model"}
    changes = [
        (cupy, "__version__", "99.0.0"),
        (cupy.cuda.runtime, "driverGetVersion", lambda: 99000),
        (cupy.cuda.runtime, "getDeviceProperties", lambda _: properties),
        (outcomes, "source_stamp", lambda *_: "another release"),
    ]
    assert multiplies_rightly(backend)
    for change in changes:
        monkeypatch.setattr(*change)
        as_a_new_process()
        assert multiplies_rightly(backend)
    assert len(held) == 1 + len(changes)


def test_a_cache_that_cannot_be_written_costs_one_trial_a_process(backend, held, tmp_path):
    (tmp_path / "gpunet").write_text("a file, where the folder would be")
    for processes in 1, 2:
        as_a_new_process()
        assert all(multiplies_rightly(backend) for _ in range(2))
        assert len(held) == processes


@pytest.mark.parametrize("left", [b"", b"pass", b"\xff"])
def test_a_damaged_outcome_counts_as_none(backend, held, left):
    assert multiplies_rightly(backend)
    (file := outcomes.Outcomes("multiply_trinomials").path(held[0])).write_bytes(left)
    as_a_new_process()
    assert multiplies_rightly(backend)
    assert (len(held), file.read_text()) == (2, outcomes.PASSED)


@pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt])
def test_a_trial_that_was_cut_short_leaves_no_outcome(backend, held, error, monkeypatch):
    def cut_short(_):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(conformance, "checks_like", lambda *_: [[cut_short]])
        with pytest.raises(error):
            multiplies_rightly(backend)
    assert multiplies_rightly(backend)
    assert all(trials._passed.values())


def test_every_tuned_primitive_is_guarded(backend, held):
    assert backend.tuned == {name: trials.Guarded(name, path) for name, path in cuda._TUNED.items()}
