"""The contract between a model and the verbs that run it many times."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpunet.batches import run_in_batches
from gpunet_backends import Array, Backend

# Long enough to hide the cost of starting a batch, short enough for Ctrl-C to feel immediate.
_SECONDS_PER_BATCH = 0.03


@dataclass(frozen=True)
class Plan:
    """How to compute some statistics on any of a model's replicates."""

    seconds: float
    """Roughly one CPU core's time for one replicate."""
    bytes: int
    """The device memory that one more replicate in a batch takes."""
    bind: Callable[[Backend], Callable[[Array], Array]]
    """For a backend, the function from uint64 replicate numbers to (replicates, statistics)."""

    def run(self, backend: Backend, replicates: range, columns: int) -> NDArray[Any]:
        """The statistics of `replicates` on the host: (replicates, columns) float64."""
        xp, evaluate = backend.xp, self.bind(backend)
        values = np.empty((len(replicates), columns))

        def fill(part: slice) -> None:
            numbers = xp.arange(part.stop - part.start, dtype=xp.uint64, device=backend.device)
            values[part] = backend.to_host(evaluate(numbers + replicates[part.start]))

        by_time = int(_SECONDS_PER_BATCH * backend.speed / self.seconds)
        batch = min(by_time, backend.batch_bytes() // self.bytes)
        run_in_batches(backend, fill, len(replicates), batch, unit="replicates")
        return values
