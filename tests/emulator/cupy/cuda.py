"""One device, with an H100's shared memory and three multiprocessors. All its work is in order."""

from contextlib import nullcontext
from types import SimpleNamespace

_PROPERTIES = {"name": b"emulated GPU", "major": 9, "minor": 0}
runtime = SimpleNamespace(getDeviceProperties=lambda _: _PROPERTIES, getDeviceCount=lambda: 1)


class Device(nullcontext):
    id, compute_capability, mem_info = 0, "90", (2**32, 2**32)

    @property
    def attributes(self):
        return {"MultiProcessorCount": 3, "MaxSharedMemoryPerBlockOptin": 227 * 1024}

    def __eq__(self, other):
        return isinstance(other, Device)

    def __hash__(self):
        return self.id


class Stream(nullcontext):
    def __init__(self, non_blocking=False):
        super().__init__()

    def synchronize(self):
        pass


get_current_stream = Stream


def get_default_memory_pool():
    return SimpleNamespace(free_bytes=lambda: 0, get_limit=lambda: 0)
