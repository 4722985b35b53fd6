"""A dry run: what a study would do, and roughly what it would take."""

import os
from dataclasses import dataclass

from gpunet._core.text import counted
from gpunet.studies.description import Source
from gpunet.studies.folder import Folder
from gpunet.studies.grid import Cell, label
from gpunet.studies.missing import work_left
from gpunet.studies.plugins import PluginSource
from gpunet.studies.results import summary_bytes
from gpunet.studies.running import named_backend
from gpunet.studies.schedule import MOST_VALUES, Shard, chunks_of
from gpunet.studies.study import Study, read_study
from gpunet_backends import choose_backend, get_backend

_PYTHON_BYTES = 4 * 10**8  # the interpreter, with NumPy, SciPy, Numba and Arrow loaded
_CHUNKS_IN_MEMORY = 8
_SECONDS_PER_TABLE_BYTE = 4e-9  # to build the tables of a cell's laws


@dataclass(frozen=True)
class Estimate:
    """What a study would do, and roughly what it would take. ``print`` also lists the cells.

    Attributes
    ----------
    cells : list of dict
        Each cell's values of the grid's variables.
    cell_seconds : list of float
        The time for what is left of each cell, on this machine.
    statistics : list of str
        The statistics, as the study names them.
    replicates : int
        The replicates of each cell.
    backend, hardware : str
        Where it would run.
    chunks : int
        The number of files of values that are still to write.
    seconds : float
        The time for all that is left.
    memory_bytes, disk_bytes : int
        The peak memory, and the size of those files.
    """

    cells: list[Cell]
    cell_seconds: list[float]
    statistics: list[str]
    replicates: int
    backend: str
    hardware: str
    chunks: int
    seconds: float
    memory_bytes: int
    disk_bytes: int

    def __repr__(self) -> str:
        return (
            f"{counted(len(self.cells), 'cell')} of {self.replicates:,} replicates: "
            f"{', '.join(self.statistics)}\n"
            f"Time:   roughly {_duration(self.seconds)} with {self.hardware}\n"
            f"Memory: up to {self.memory_bytes / 1e9:,.1f} GB\n"
            f"Disk:   {self.disk_bytes / 1e6:,.1f} MB in {counted(self.chunks, 'chunk')}"
        )

    def __str__(self) -> str:
        cells = enumerate(zip(self.cells, self.cell_seconds, strict=True))
        rows = (f"{at:6}  {_duration(time):>8}  {label(cell)}" for at, (cell, time) in cells)
        return "\n".join(["  cell      time", *rows, "", repr(self)])


def estimate(
    study: Source | Study,
    out: str | os.PathLike[str] | None = None,
    shard: int = 1,
    shards: int = 1,
    *,
    plugin: PluginSource = None,
    backend: str | None = None,
) -> Estimate:
    """Check a study and estimate its cost on this machine, without writing anything.

    Parameters
    ----------
    study : path-like or dict
        A study file in TOML, or a dictionary with the same contents.
    out : path-like, optional
        The study's folder. What it already holds is not counted.
    shard, shards : int, default 1
        Estimate only this part of that many, as in `run_shard`.
    plugin : path-like or dict, optional
        Your own code, as for `run`. It is tried on one replicate of each cell.
    backend : str, optional
        Where to compute. By default it is the folder's, or chosen by the size of the study.

    Returns
    -------
    Estimate
        The cells, with the time, the memory and the disk space.

    Notes
    -----
    Times come from counts of operations, or for your own code from its trial, and may be a few
    times off.

    Examples
    --------
    >>> import gpunet as gn
    >>> model = {"kind": "correlated", "nodes": 5, "p": 0.3}
    >>> study = {"seed": 1, "replicates": 100, "statistics": "strength", "model": model}
    >>> gn.studies.estimate(study | {"grid": {"rho": [0, 0.5]}}).disk_bytes
    1600
    """
    own, checked = Shard.of(shard, shards), read_study(study, plugin)
    backend = checked.backend_for(named_backend(backend))
    if out is not None and (record := Folder(out).matching(checked, backend)):
        chosen = get_backend(record.backend)
        chunks = work_left(own.share(chunks_of(checked, record.speed)), Folder(out), checked)
    else:
        chosen = choose_backend(backend, seconds=checked.seconds_anywhere)
        chunks = own.share(chunks_of(checked, chosen.speed))
    cores = chosen.workers if chosen.name == "numpy" else chosen.speed
    seconds, replicates = [0.0] * len(checked.cells), 0
    for piece in (piece for chunk in chunks for piece in chunk):
        cost = checked.costs[piece.cell]
        if not seconds[piece.cell]:
            seconds[piece.cell] = checked.setup_seconds + _SECONDS_PER_TABLE_BYTE * cost.table_bytes
        seconds[piece.cell] += piece.length * cost.seconds / cores
        replicates += piece.length
    disk = 8 * checked.width * replicates
    batch = max(chosen.batch_bytes(), *(cost.bytes for cost in checked.costs))
    working = max(chosen.workers * batch, summary_bytes(checked))
    return Estimate(
        checked.cells,
        seconds,
        checked.labels,
        checked.replicates,
        chosen.name,
        chosen.describe(),
        len(chunks),
        sum(seconds),
        _PYTHON_BYTES
        + checked.table_bytes
        + working
        + min(disk, _CHUNKS_IN_MEMORY * 8 * MOST_VALUES),
        disk,
    )


def _duration(seconds: float) -> str:
    for unit, length in ("days", 86400), ("h", 3600), ("min", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2f} s"
