"""A job: statistics of any range of replicates, with the cost that picks a backend and batches."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpunet._core.batches import run_in_batches
from gpunet_backends import Array, Backend, choose_backend, get_backend
from gpunet_backends.memory import batch_size, require_memory
from gpunet_backends.portable.philox import replicate_numbers

# Long enough to hide the cost of starting a batch, short enough for Ctrl-C to feel immediate.
_SECONDS_PER_BATCH = 0.03
# Each batch takes fresh memory for its matrices. So it stretches to hold a few large networks.
_FEW, _MOST_STRETCH = 32, 10
_NEVER_THREADED = 1e-5  # seconds for a replicate, whose products BLAS then keeps on one core
_TURNS: ContextVar[tuple[Backend, ...]] = ContextVar("turns", default=())


@dataclass(frozen=True)
class Job:
    """How to compute some statistics on any of a model's replicates."""

    seconds: float
    """Roughly one CPU core's time for one replicate."""
    bytes: int
    """The device memory that one more replicate in a batch takes."""
    bind: Callable[[Backend], Callable[[Array], Array]]
    """For a backend, the function from uint64 replicate numbers to (replicates, statistics).

    That is the backend's array or NumPy's.
    """
    runs_anywhere: bool = True
    """If not, as for a user's function that may know only NumPy, ``"auto"`` takes no GPU."""
    redo: Mapping[int, Callable[[], "Job"]] = field(default_factory=dict)
    """For some columns, builds the float64 job that recomputes the values marked NaN."""
    only_cpu: bool = False
    """Whether it runs on the CPU whatever backend is asked for, as sparse networks do."""

    def backend(self, choice: str | Backend | None, replicates: int) -> Backend:
        """The backend for this many replicates."""
        seconds = self.seconds * replicates * self.runs_anywhere
        return self._in_place_of(choose_backend(choice, seconds=seconds))

    def run(self, backend: Backend, replicates: range, columns: int) -> NDArray[Any]:
        """The statistics of `replicates` on the host: (replicates, columns) float64."""
        task, cure = f"keeping {len(replicates):,} results", "run ranges of replicates in turn"
        require_memory(get_backend("numpy"), 8 * len(replicates) * columns, task, cure)
        backend, values = self._in_place_of(backend), np.empty((len(replicates), columns))

        # All at the end, since a few in each batch would cost a GPU more than the batch itself.
        marked = self._fill(
            backend, lambda part: replicate_numbers(backend, replicates[part]), values
        )
        for column, job in self.redo.items() if marked else ():
            rows = np.concatenate([part[np.isnan(values[part, column])] for part in marked])
            if rows.size:
                some = rows.astype(np.uint64) + replicates.start
                values[rows, column] = job()._run_some(backend, some)
        return values

    def _in_place_of(self, backend: Backend) -> Backend:
        return get_backend("numpy") if self.only_cpu else backend

    def _run_some(self, backend: Backend, replicates: NDArray[np.uint64]) -> NDArray[Any]:
        values = np.empty((len(replicates), 1))
        self._fill(backend, lambda part: backend.asarray(replicates[part]), values)
        return values[:, 0]

    def _fill(
        self, backend: Backend, numbers: Callable[[slice], Array], values: NDArray[Any]
    ) -> list[NDArray[np.intp]]:
        """Compute every row of `values`, and list those that are marked to compute again."""
        evaluate, marked = self.bind(backend), []

        def fill(part: slice) -> None:
            with _turn(backend):
                found = evaluate(numbers(part))
            if isinstance(found, np.ndarray):
                values[part] = found
            else:
                backend.copy_to_host(found, values[part])
            if self.redo and (doubtful := np.isnan(values[part])).any():
                marked.append(part.start + np.flatnonzero(doubtful.any(axis=1)))

        usual = _SECONDS_PER_BATCH * backend.speed / self.seconds
        by_time = int(max(usual, min(_FEW, _MOST_STRETCH * usual)))
        batch = min(by_time, batch_size(backend, len(values), self.bytes))
        # A lone batch is treated as one of several, so that BLAS rounds its products alike.
        with backend.sharing() if self.seconds > _NEVER_THREADED else nullcontext():
            run_in_batches(
                backend, fill, len(values), batch, unit="replicates", worth_sharing=by_time // 16
            )
        return marked


@contextmanager
def _turn(backend: Backend) -> Iterator[None]:
    """The backend's turn. A job within a job, as in a test of each replicate, has it already."""
    with nullcontext() if backend in _TURNS.get() else backend.turn():
        token = _TURNS.set((*_TURNS.get(), backend))
        try:
            yield
        finally:
            _TURNS.reset(token)
