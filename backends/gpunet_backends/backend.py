"""What a backend is, and how a call finds its tuned primitive."""

import functools
import pkgutil
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import Any, Concatenate, Generic, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpunet_backends.memory import host_free_bytes

Array: TypeAlias = Any
"""An array of any library that follows the array API."""

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

_ABANDONED: ContextVar[threading.Event] = ContextVar("abandoned")


class BackendUnavailableError(ValueError):
    """The backend that was asked for cannot run here."""


class Backend:
    """An array namespace and device. As it stands it runs the portable primitives.

    `tuned` maps the names of primitives to their replacements: each a function with the
    primitive's signature, or its ``"module:function"`` name, which is imported on first use.
    """

    break_even = float("inf")
    """``"auto"`` prefers this backend for jobs that would take one CPU core this many seconds."""

    speed = 1.0
    """Roughly how many CPU cores one worker is worth. It sizes batches, never results."""

    fast_dtype: type[np.floating[Any]] = np.float64
    """What the fused primitives round each weight to."""

    def __init__(
        self,
        name: str,
        xp: Any,
        *,
        device: Any = None,
        tuned: Mapping[str, Callable[..., Any] | str] | None = None,
    ) -> None:
        self.name, self.xp, self.device, self.tuned = name, xp, device, dict(tuned or {})

    def __repr__(self) -> str:
        return f"<gpunet backend {self.name!r}: {self.describe()}>"

    def describe(self) -> str:
        """The hardware, in a few words."""
        return f"portable primitives on {self.xp.__name__}"

    def asarray(self, values: Any) -> Array:
        """Host values as an array on this backend's device."""
        return self.xp.asarray(values, device=self.device)

    def to_host(self, array: Array) -> NDArray[Any]:
        """One of this backend's arrays as a NumPy array."""
        return np.from_dlpack(array, device="cpu")

    def copy_to_host(self, array: Array, out: NDArray[Any]) -> None:
        """Write one of this backend's arrays into a contiguous NumPy array like it."""
        out[...] = self.to_host(array)

    def for_arithmetic(self, array: Array) -> tuple[Any, Array]:
        """A namespace, and the array in it, for dozens of small steps along its last axis."""
        return self.xp, array

    def free_bytes(self) -> int:
        """The memory that is free on the device."""
        return host_free_bytes()

    def batch_bytes(self) -> int:
        """The memory that one worker's batch should take."""
        return min(2**26, self.free_bytes() // (4 * self.workers))

    @property
    def workers(self) -> int:
        """How many batches run at once."""
        return 1

    def sharing(self) -> AbstractContextManager[object]:
        """The context that the caller holds while several workers run."""
        return nullcontext()

    def turn(self) -> AbstractContextManager[object]:
        """The context that a worker holds while it computes, and not while it copies results."""
        return nullcontext()

    def as_worker(self, work: Callable[[T], R]) -> Callable[[T], R]:
        """`work`, made ready to run on a thread other than the caller's."""
        return work

    def for_each(
        self, work: Callable[[T], R], items: Sequence[T], done: Callable[[R], object]
    ) -> None:
        """Run `work` on each item, and hand the results to `done` in order, on this thread.

        Only a few items are queued at a time, so an error or Ctrl-C ends the work promptly. A
        worker that calls this does the items itself.
        """
        workers = 1 if _ABANDONED.get(None) else min(self.workers, len(items))
        if workers <= 1:
            for item in items:
                done(work(item))
            return
        work = self.as_worker(work)
        queued: deque[Future[R]] = deque()
        abandoned = threading.Event()
        pool = ThreadPoolExecutor(workers, initializer=_ABANDONED.set, initargs=(abandoned,))
        with self.sharing(), pool:
            try:
                for item in items:
                    queued.append(pool.submit(work, item))
                    if len(queued) > 3 * workers:
                        done(queued.popleft().result())
                for future in queued:
                    done(future.result())
            finally:
                abandoned.set()
                pool.shutdown(cancel_futures=True)


def stop_if_abandoned() -> None:
    """For an item of `Backend.for_each` that takes long, since Ctrl-C never reaches a worker."""
    if (abandoned := _ABANDONED.get(None)) is not None and abandoned.is_set():
        raise CancelledError


class primitive(Generic[P, R]):
    """Marks a portable function as one that a backend may replace, under the function's name."""

    def __init__(self, portable: Callable[Concatenate[Backend, P], R]) -> None:
        self.portable, self.name = portable, portable.__name__
        functools.update_wrapper(self, portable)

    def __call__(self, backend: Backend, /, *args: P.args, **kwargs: P.kwargs) -> R:
        chosen = backend.tuned.get(self.name, self.portable)
        function: Callable[..., R] = _imported(chosen) if isinstance(chosen, str) else chosen
        return function(backend, *args, **kwargs)


_imported = functools.cache(pkgutil.resolve_name)
