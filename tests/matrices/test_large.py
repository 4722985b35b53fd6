"""One large network by blocks, against the path that holds whole matrices."""

import copy
import tracemalloc

import numpy as np
import pytest

import gpunet as gn
from gpunet.matrices import panels, routes
from gpunet.statistics.base import observed_values
from tests.weights import gamma_weights

STATISTICS = [
    gn.Cycle(3),
    gn.Cycle(4),
    gn.Cycle(6),
    gn.Spectral(),
    gn.Cycle(3, moments=(1, 2)),
    gn.Cycle(4, threshold=2),
    gn.Cycle(4, transform="log1p", moments=2),
    gn.Cycle(3, transform="standardise", moments=2),
    gn.Cycle(3, transform="deviation", moments=2),
    gn.Cycle(3, transform="rank"),
    gn.Cycle(4, transform=lambda x: x**-0.5),
]


def plain_sums(b):
    square = b @ b
    retraced = 2 * np.sum(np.diag(square) ** 2) - np.sum(b**4)
    return [np.sum(square * b) / 6, (np.sum(square**2) - retraced) / 8]


def with_free_bytes(backend, free):
    cramped = copy.copy(backend)
    cramped.free_bytes = lambda: free
    return cramped


@pytest.fixture
def by_blocks(monkeypatch):
    """Call a function with every network counted as large, and in tiny panels."""

    def call(function, *arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr(routes, "_NEVER_LARGE", 0)
            patch.setattr(routes, "_LARGE", 0)
            patch.setattr(panels, "_sizes", lambda backend, n: (4, 8))
            return function(*arguments, **options)

    return call


@pytest.mark.parametrize("statistic", STATISTICS)
def test_blocks_agree_with_whole_matrices(backend, by_blocks, statistic):
    a = gamma_weights(21, batch=(2,)) + np.diag([np.nan, np.inf, -1] * 7)
    given = backend.asarray(a.copy())
    found = by_blocks(statistic, given)
    assert type(found) is type(given)
    np.testing.assert_allclose(backend.to_host(found), statistic(a), rtol=1e-10)
    np.testing.assert_array_equal(backend.to_host(given), a)


@pytest.mark.parametrize("n", [4, 5, 8, 9, 12, 17])
@pytest.mark.parametrize("lengths", [[3], [4], [4, 3]])
def test_ragged_last_panels(backend, by_blocks, n, lengths):
    b = gamma_weights(n) - 2 + 2 * np.eye(n)
    found = backend.to_host(by_blocks(gn.cycle_sum, backend.asarray(b), lengths))
    assert found == pytest.approx([plain_sums(b)[k - 3] for k in lengths])


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
@pytest.mark.parametrize("order", "CF")
def test_any_dtype_and_layout(backend, by_blocks, dtype, order):
    a = (gamma_weights(19) * 10 * (gamma_weights(19, 1) > 2)).astype(dtype, order=order)
    for function in gn.Cycle(4, moments=2), lambda b: gn.cycle_sum(b, 5):
        assert float(by_blocks(function, backend.asarray(a))) == pytest.approx(function(a))


@pytest.mark.parametrize(("scale", "shift"), [(1e200, 0), (1e-200, 0), (1e-310, 0), (1, 1e15)])
def test_unit_and_origin_do_not_matter(backend, by_blocks, scale, shift):
    a = gamma_weights(20).round()
    for t in gn.Cycle(3), gn.Cycle(4):
        assert float(by_blocks(t, backend.asarray(a * scale + shift))) == pytest.approx(t(a), 1e-9)


def test_asymmetry_from_rounding_is_averaged(backend, by_blocks):
    a = (gamma_weights(20) * (1 + 3e-7 * np.tri(20))).astype(np.float32)
    found = backend.to_host(by_blocks(gn.cycle_sum, backend.asarray(a), [3, 4]))
    assert found == pytest.approx(plain_sums((a.astype(float) + a.T) / 2), rel=1e-12)


@pytest.mark.parametrize("edges", [[(0, 1)], [(0, 1), (0, 13)]])
def test_dominant_weights_do_not_drown_the_squares(backend, by_blocks, edges):
    b = gamma_weights(15)
    for i, j in edges:
        b[i, j] = b[j, i] = 1e9
    found = float(by_blocks(gn.cycle_sum, backend.asarray(b), 4))
    assert found == pytest.approx(gn.cycle_sum(b, 4), rel=1e-8)


def changed(entry, value, batch=()):
    a = gamma_weights(14, batch=batch)
    a[entry] = value
    return a


@pytest.mark.parametrize(
    ("a", "statistic"),
    [
        (changed((1, 9), np.nan), gn.Cycle()),
        (changed((1, 0), np.nan), gn.Cycle()),
        (changed((1, 13, 2), -np.inf, (3,)), gn.Cycle()),
        (changed(([2, 9], [9, 2]), np.inf), gn.Cycle()),
        (changed((2, 11), 99), gn.Cycle()),
        (changed((9, 10), 99), gn.Cycle()),
        (np.full((9, 9), 0.1), gn.Cycle(transform="standardise")),
        (changed(2, 7, (3,)), gn.Spectral()),
        (gamma_weights(9), gn.Cycle(threshold=99)),
        (np.sign(gamma_weights(9) - 2), gn.Cycle(moments=2)),
        (changed(([5, 12], [12, 5]), -3), gn.Cycle(transform="log1p")),
        (gamma_weights(9) + 0j, gn.Cycle()),
    ],
)
def test_bad_networks_get_the_same_message_at_any_size(backend, by_blocks, a, statistic):
    with pytest.raises(ValueError, match=r"weight|symmetric") as whole:
        statistic(backend.asarray(a))
    with pytest.raises(ValueError, match=r"weight|symmetric") as blocked:
        by_blocks(statistic, backend.asarray(a))
    assert str(blocked.value) == str(whole.value)


@pytest.mark.parametrize("free", [2**22, 2**33], ids=["streamed", "copied once"])
def test_a_mapped_file_goes_through_any_backend(backend, tmp_path, monkeypatch, free):
    monkeypatch.setattr(routes, "_LARGE", 0)
    monkeypatch.setattr(panels, "_BYTES_PER_COPY", 2**17)
    a = gamma_weights(610).astype(np.float32)
    np.save(tmp_path / "large.npy", a)
    mapped, cramped = np.load(tmp_path / "large.npy", mmap_mode="r"), with_free_bytes(backend, free)
    found = gn.cycle_sum(mapped, [3, 4], backend=cramped)
    assert type(found) is np.ndarray
    assert found == pytest.approx(plain_sums(a.astype(float)), rel=1e-12)
    value, pairs = gn.Cycle(3)(mapped, backend=cramped), a[np.triu_indices(610, 1)].astype(float)
    scores = (a - pairs.mean()) / pairs.std() * (1 - np.eye(610))
    assert type(value) is np.float64
    assert value == pytest.approx(plain_sums(scores)[0] / np.sqrt(610 * 609 * 608 / 6), rel=1e-9)


def test_small_arrays_also_return_to_their_namespace(backend):
    a = gamma_weights(9, batch=(3,))
    there = gn.Cycle(5)(a, backend=backend)
    back = gn.Cycle(5)(backend.asarray(a), backend="numpy")
    assert (type(there), type(back)) == (np.ndarray, type(backend.asarray(a)))
    np.testing.assert_allclose(backend.to_host(back), there)


def test_auto_stays_on_the_host_when_the_device_is_too_small(monkeypatch):
    small = with_free_bytes(gn.get_backend("strict"), 10**6)

    def choose(choice, *, seconds):
        return choice or (small if seconds else gn.get_backend("numpy"))

    a = gamma_weights(1000)
    expected = gn.Cycle(5)(a, backend="numpy")
    monkeypatch.setattr(routes, "choose_backend", choose)
    assert gn.Cycle(5)(a) == pytest.approx(expected)
    with pytest.raises(MemoryError, match="the strict backend has"):
        gn.Cycle(5)(a, backend=small)


def test_no_temporary_is_as_large_as_the_matrix(monkeypatch):
    monkeypatch.setenv("GPUNET_THREADS", "1")
    monkeypatch.setattr(routes, "_LARGE", 0)
    a, group = gamma_weights(1500), [gn.Cycle(k, moments=(1, 2)) for k in (3, 4)]
    observed_values(group, a, "numpy")  # so that starting the backend is not counted
    tracemalloc.start()
    try:
        observed_values(group, a, "numpy")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 0.9 * a.nbytes


def test_work_that_cannot_fit_is_refused_at_once(backend):
    huge, cramped = np.broadcast_to(1.0, (10**6, 10**6)), with_free_bytes(backend, 10**8)
    with pytest.raises(MemoryError, match=r"by blocks needs about [\d.]+ GB.*sparse matrix"):
        gn.Cycle(3)(huge, backend=cramped)
    with pytest.raises(MemoryError, match=r'about 64,000.0 GB.*no "rank"'):
        gn.Cycle(3, transform="rank")(huge, backend=backend)


def test_a_long_stack_is_never_copied_whole(monkeypatch):
    monkeypatch.setenv("GPUNET_THREADS", "1")
    stack = np.broadcast_to(gamma_weights(300).astype(np.uint8), (300, 300, 300))
    expected = gn.Cycle()(stack[0])
    tracemalloc.start()
    try:
        found, peak = gn.Cycle()(stack), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert found.tolist() == [expected] * 300
    assert peak < stack.size / 3


def test_a_fault_deep_in_a_stack_is_named_by_its_place():
    a = gamma_weights(150, batch=(5, 8))
    a[4, 3, 7, 2] = np.nan
    with pytest.raises(ValueError, match=r"at \[4, 3, 7, 2\] is nan"):
        gn.Cycle()(a)


def test_a_device_with_no_room_for_the_pairs_takes_panels(backend):
    a = gamma_weights(1100)
    found = gn.Cycle()(a, backend=with_free_bytes(backend, 2**25))
    assert found == pytest.approx(gn.Cycle()(a), rel=1e-9)


def test_panels_shared_among_cores_add_up():
    b = gamma_weights(1030, batch=(2,)) - 2 + 2 * np.eye(1030)
    np.testing.assert_allclose(gn.cycle_sum(b, [3, 4]), [plain_sums(one) for one in b], rtol=1e-9)
    np.testing.assert_allclose(gn.cycle_sum(b, 3), [plain_sums(one)[0] for one in b], rtol=1e-9)
