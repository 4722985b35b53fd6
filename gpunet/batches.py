"""Long work, cut into batches that bound its memory, show its progress and let Ctrl-C in."""

from collections.abc import Callable

from tqdm import tqdm

from gpunet_backends import Backend


def run_in_batches(
    backend: Backend, work: Callable[[slice], None], total: int, batch: int, *, unit: str
) -> None:
    """Call `work` on slices of ``range(total)``, at most `batch` long, on the backend's workers."""
    batch = max(1, min(batch, -(-total // backend.workers)))

    def run(start: int) -> int:
        stop = min(start + batch, total)
        work(slice(start, stop))
        return stop - start

    with tqdm(
        total=total, unit=f" {unit}", unit_scale=True, delay=1, leave=False, disable=None
    ) as progress:
        backend.for_each(run, range(0, total, batch), progress.update)
