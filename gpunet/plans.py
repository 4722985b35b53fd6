"""The contract between a model and the verbs that run it many times."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpunet.batches import run_in_batches
from gpunet_backends import Array, Backend, choose_backend, get_backend
from gpunet_backends.memory import require_memory

# Long enough to hide the cost of starting a batch, short enough for Ctrl-C to feel immediate.
_SECONDS_PER_BATCH = 0.03
_MOST_REPLICATES = 10**13


def replicate_range(replicates: int | range) -> range:
    """The replicate numbers that a count, or a range of them, stands for."""
    if isinstance(replicates, Real) and replicates >= 1 and float(replicates).is_integer():
        replicates = range(int(replicates))
    if not (
        isinstance(replicates, range)
        and replicates.step == 1
        and 0 <= replicates.start < replicates.stop <= 2**64
    ):
        raise ValueError(
            f"replicates is {replicates!r}: give a positive whole number, "
            "or a range of consecutive replicate numbers below 2**64"
        )
    if replicates.stop - replicates.start > _MOST_REPLICATES:
        raise ValueError(f"one call takes at most {_MOST_REPLICATES:.0e} replicates: ask for fewer")
    return replicates


@dataclass(frozen=True)
class Plan:
    """How to compute some statistics on any of a model's replicates."""

    seconds: float
    """Roughly one CPU core's time for one replicate."""
    bytes: int
    """The device memory that one more replicate in a batch takes."""
    bind: Callable[[Backend], Callable[[Array], Array]]
    """For a backend, the function from uint64 replicate numbers to (replicates, statistics)."""
    calls_user_code: bool = False
    """Users' functions may know only NumPy, so ``"auto"`` keeps them off the GPU."""
    careful: Mapping[int, "Plan"] = field(default_factory=dict)
    """For a column in which NaN marks a value to compute again, the plan that does so."""

    def backend(self, choice: str | Backend | None, replicates: int) -> Backend:
        """The backend for this many replicates."""
        return choose_backend(
            choice, seconds=0 if self.calls_user_code else self.seconds * replicates
        )

    def run(self, backend: Backend, replicates: range, columns: int) -> NDArray[Any]:
        """The statistics of `replicates` on the host: (replicates, columns) float64."""
        job, host = f"keeping {len(replicates):,} results", get_backend("numpy")
        require_memory(host, 8 * len(replicates) * columns, job, "run ranges of replicates in turn")
        values = np.empty((len(replicates), columns))

        def numbers(part: slice) -> Array:
            xp, length = backend.xp, part.stop - part.start
            return (
                xp.arange(length, dtype=xp.uint64, device=backend.device) + replicates[part.start]
            )

        # All at the end, since a few in each batch would cost a GPU more than the batch itself.
        marked = self._fill(backend, numbers, values)
        for column, plan in self.careful.items():
            if (rows := marked[np.isnan(values[marked, column])]).size:
                values[rows, column] = plan._run_some(
                    backend, rows.astype(np.uint64) + replicates.start
                )
        return values

    def _run_some(self, backend: Backend, replicates: NDArray[np.uint64]) -> NDArray[Any]:
        values = np.empty((len(replicates), 1))
        self._fill(backend, lambda part: backend.asarray(replicates[part]), values)
        return values[:, 0]

    def _fill(
        self, backend: Backend, numbers: Callable[[slice], Array], values: NDArray[Any]
    ) -> NDArray[np.intp]:
        """Compute every row of `values`, and return those that are marked to compute again."""
        evaluate, marked = self.bind(backend), [np.empty(0, np.intp)]

        def fill(part: slice) -> None:
            with backend.turn():
                found = evaluate(numbers(part))
            backend.copy_to_host(found, values[part])
            if self.careful:
                places = np.flatnonzero(np.isnan(values[part]))
                marked.append(part.start + places // values.shape[1])

        by_time = int(_SECONDS_PER_BATCH * backend.speed / self.seconds)
        batch = min(by_time, backend.batch_bytes() // self.bytes)
        run_in_batches(
            backend, fill, len(values), batch, unit="replicates", worth_sharing=by_time // 16
        )
        return np.unique(np.concatenate(marked))
