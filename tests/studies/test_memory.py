import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import gpunet as gn
from gpunet._core.jobs import Job
from gpunet.laws import adapters
from gpunet.matrices.features import WEIGHTS
from gpunet.models.feature_tables import feature_tables
from gpunet.studies.study import read_study
from gpunet_backends import get_backend
from gpunet_backends.memory import host_free_bytes, require_memory
from gpunet_backends.portable.tables import Tables


@pytest.fixture
def batches(monkeypatch):
    """Makes the backend's own allocator fail for batches of over 7, and lists those that ran."""
    sizes, run = [], Job.run

    def cramped(plan, backend, *arguments):
        evaluate = plan.bind(backend)

        def allocating(replicates):
            if replicates.shape[0] > 7:
                backend.xp.empty(2**55, dtype=backend.xp.uint8, device=backend.device)
            sizes.append(replicates.shape[0])
            return evaluate(replicates)

        return run(replace(plan, bind=lambda _: allocating), backend, *arguments)

    def begin():
        monkeypatch.setattr(Job, "run", cramped)
        return sizes

    return begin


def test_simulate_shrinks_its_batch_and_carries_on(backend, batches):
    model = gn.WSBM(12, stats.norm(0.2), stats.norm())
    expected = gn.simulate(model, gn.Cycle(), 100, rng=0, backend=backend)
    sizes = batches()
    found = gn.simulate(model, gn.Cycle(), 100, rng=0, backend=backend)
    np.testing.assert_allclose(found, expected, rtol=1e-12)
    assert sum(sizes) == 100
    assert 4 <= max(sizes) <= 7


def test_so_does_a_study(pairs, backend_name, batches, tmp_path):
    expected = gn.studies.run(pairs, tmp_path / "a", backend=backend_name).table
    sizes = batches()
    assert gn.studies.run(pairs, tmp_path / "b", backend=backend_name).table == expected
    assert sum(sizes) == 4 * 300


def test_wide_laws_are_counted_and_do_not_outlive_their_cell(wsbm, tmp_path):
    wsbm["model"] |= {"within": "geom(0.1 + shift / 10)", "between": "geom(0.1)"}
    for precision in "fast", "float64":  # compile first, since that keeps memory too
        gn.studies.run(wsbm | {"precision": precision}, tmp_path / precision, backend="numpy")
    small = gn.studies.estimate(wsbm).memory_bytes
    wsbm["model"] |= {"within": "geom(4e-5 + shift / 1e5)", "between": "geom(4e-5)"}
    tracemalloc.start()
    try:
        results = gn.studies.run(wsbm, tmp_path / "wide", backend="numpy")
        left, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(results.table) == 8
    assert left < 5 * MB
    assert peak < gn.studies.estimate(wsbm).memory_bytes - small < 3 * peak


def test_a_wide_law_is_not_tabulated_for_every_chunk_or_cell(wsbm, monkeypatch):
    tabulated, on_integers = [], adapters._on_integers
    monkeypatch.setattr(
        adapters, "_on_integers", lambda *a: tabulated.append(a[0].args) or on_integers(*a)
    )
    wsbm["model"] |= {"within": "geom(2e-3 + shift / 1e3)", "between": "geom(3e-3)"}
    study, host = read_study(wsbm), get_backend("numpy")
    assert tabulated.count((3e-3,)) == 1
    tabulated.clear()
    parts = [study.values(0, host, range(at, at + 2))["model"] for at in (0, 2, 4)]
    assert tabulated == [(2e-3,)]
    model = gn.WSBM(10, stats.geom(2e-3), stats.geom(3e-3))
    expected = gn.simulate(model, gn.Cycle(), 6, rng=study.seeds[0], backend="numpy")
    np.testing.assert_array_equal(np.hstack(parts)[0], expected)


def test_cells_with_the_same_laws_share_their_tables(wsbm):
    study = read_study(wsbm | {"grid": {"n": [10, 12], "shift": [0.1, 0.2]}})
    models = [study.model(cell) for cell in range(4)]
    for laws in [m.within for m in models], [m.pooled.within for m in models]:
        assert len(set(laws)) == 2


def test_a_heavy_tail_has_a_small_table_that_keeps_the_precision():
    model = gn.WSBM(30, stats.zipf(1.7), stats.zipf(1.8))
    laws = Tables(tuple(law.table for law in model.distinct_laws))
    fitted = feature_tables(laws, WEIGHTS, 30, (0.5, 0.5), np.float32).tables
    assert len(fitted.each[0].starts) < len(laws.each[0].starts) / 5
    fast, exact = (
        gn.simulate(model, gn.Cycle(), 2000, rng=0, precision=own) for own in ("fast", "float64")
    )
    assert fast == pytest.approx(exact, rel=5e-3, abs=5e-3)


MB = 10**6
VERSION_1 = {
    "memory.limit_in_bytes": 100 * MB,
    "memory.usage_in_bytes": 90 * MB,
    "memory.stat": f"active_file 1\ntotal_active_file {5 * MB}\ntotal_inactive_file {25 * MB}",
}
VERSION_2 = {
    "memory.max": 100 * MB,
    "memory.current": 90 * MB,
    "memory.stat": f"anon {60 * MB}\nactive_file {5 * MB}\ninactive_file {25 * MB}",
}


@pytest.mark.parametrize(
    ("listing", "groups"),
    [
        ("0::/", {"": VERSION_2}),  # a container
        ("5:cpu:/\n4:memory:/docker/abc", {"memory": VERSION_1}),  # one that sees only its own
        ("0::/job_7/step", {"job_7": VERSION_2, "job_7/step": VERSION_2 | {"memory.max": "max"}}),
        ("0::/pod/a", {"pod": VERSION_2, "pod/a": VERSION_2 | {"memory.current": 31 * MB}}),
    ],
)
def test_free_memory_is_what_the_tightest_control_group_leaves(listing, groups, tmp_path):
    files = {"proc/self/cgroup": listing}
    for group, own in groups.items():
        files |= {f"sys/fs/cgroup/{group}/{name}": value for name, value in own.items()}
    for name, value in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    assert host_free_bytes(tmp_path) == 40 * MB
    assert host_free_bytes(tmp_path / "not Linux") > 100 * MB


def test_a_refusal_still_reaches_the_user(backend):
    calls = []

    def refusing(replicates):
        calls.append(replicates)
        require_memory(backend, 1e18, "the job", "use fewer nodes")

    with pytest.raises(MemoryError, match="use fewer nodes"):
        Job(1e-6, 1, lambda _: refusing).run(backend, range(10**6), 1)
    assert len(calls) < 100
