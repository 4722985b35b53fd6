"""Running a study: find what the folder lacks, compute it, and store each chunk as it comes."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from tqdm import tqdm

from gpunet.studies.description import Source
from gpunet.studies.engines import Engine, Workers
from gpunet.studies.folder import Folder, Record
from gpunet.studies.missing import work_left
from gpunet.studies.plugins import PluginSource
from gpunet.studies.results import Results, check_summary_fits
from gpunet.studies.schedule import Chunk, Shard, chunks_of
from gpunet.studies.study import Study, read_study
from gpunet_backends import get_backend


def run(
    study: Source | Study,
    out: str | os.PathLike[str],
    *,
    plugin: PluginSource = None,
    backend: str | None = None,
    workers: Workers = None,
    scheduler: Any = None,
) -> Results:
    """Run, resume or extend a study.

    Parameters
    ----------
    study : path-like or dict
        A study file in TOML, or a dictionary with the same contents.
    out : path-like
        The folder for the results. If it holds part of this study, only the rest is computed.
    plugin : path-like or dict, optional
        A Python file, which is run, or objects by their names. The study may then name its
        statistics, models, nulls and functions. A dictionary can also hold the first three itself.
    backend : str, optional
        Where to compute. By default it is the folder's, or chosen by the size of the study.
    workers : int or "gpus", optional
        Start this many Dask workers on this machine, or one for each GPU.
    scheduler : str or distributed.Client, optional
        An existing Dask cluster to use.

    Returns
    -------
    Results
        The table of every cell and statistic, which is also stored as ``results.parquet``.

    Notes
    -----
    The results are the same however the work is shared or interrupted. Only the grid and
    ``replicates`` may change between runs in one folder, and the user's code may not. The manual's
    page on studies lists the keys of a study.

    Examples
    --------
    >>> import tempfile
    >>> import gpunet as gn
    >>> model = {"kind": "correlated", "nodes": 5, "p": 0.3}
    >>> study = {"seed": 1, "replicates": 100, "statistics": "strength", "model": model}
    >>> with tempfile.TemporaryDirectory() as out:
    ...     results = gn.studies.run(study | {"grid": {"rho": [0, 0.5]}}, out)
    >>> results.table["rho"].to_pylist()
    [0.0, 0.5]
    """
    checked, folder = read_study(study, plugin), Folder(out)
    check_summary_fits(checked)
    record, _ = _fill(checked, folder, Shard(1, 1), backend, workers, scheduler)
    return Results(folder, record, checked, shards=1)


def run_shard(
    study: Source | Study,
    out: str | os.PathLike[str],
    shard: int,
    shards: int,
    *,
    plugin: PluginSource = None,
    backend: str | None = None,
    workers: Workers = None,
    scheduler: Any = None,
) -> int:
    """Run one part of a study, as one job of an array. When all are done, call `collect`.

    Parameters
    ----------
    study : path-like or dict
        A study file in TOML, or a dictionary with the same contents.
    out : path-like
        The folder for the results, which all the jobs share.
    shard : int
        The number of this part, counted from 0 or from 1. Shard 0 is the same as the last.
    shards : int
        The number of parts.
    plugin : path-like or dict, optional
        A Python file, which is run, or objects by their names. The study may then name its
        statistics, models, nulls and functions. A dictionary can also hold the first three itself.
    backend : str, optional
        Where to compute. By default it is the folder's, or chosen by the size of the study.
    workers : int or "gpus", optional
        Start this many Dask workers on this machine, or one for each GPU.
    scheduler : str or distributed.Client, optional
        An existing Dask cluster to use.

    Returns
    -------
    int
        The number of chunks that this call computed.

    Examples
    --------
    >>> import tempfile
    >>> import gpunet as gn
    >>> model = {"kind": "correlated", "nodes": 5, "p": 0.3}
    >>> study = {"seed": 1, "replicates": 100, "statistics": "strength", "model": model}
    >>> with tempfile.TemporaryDirectory() as out:
    ...     [gn.studies.run_shard(study, out, shard, 2) for shard in (1, 2)]
    [1, 0]
    """
    own = Shard.of(shard, shards)
    return _fill(read_study(study, plugin), Folder(out), own, backend, workers, scheduler)[1]


def named_backend(choice: str | None) -> str | None:
    """The backend that the user insists on, if any."""
    name = choice or os.environ.get("GPUNET_BACKEND")
    return None if name in ("auto", "") else name


def _fill(
    study: Study,
    folder: Folder,
    shard: Shard,
    backend: str | None,
    workers: Workers,
    scheduler: Any,
) -> tuple[Record, int]:
    """Store what the folder lacks of this shard. Returns the record and the count of chunks."""
    named = named_backend(backend) or ("cupy" if workers == "gpus" else None)
    backend = study.backend_for(named)
    if workers == "gpus" and backend != "cupy":
        what = f"the {backend} backend" if backend == named else "a study of sparse networks"
        raise ValueError(f"{what} uses no GPU: give a number of workers")
    begun = folder.matching(study, backend)
    with _engine(workers, scheduler) as engine:
        if begun:
            record = folder.open(study, begun.backend, begun.speed)
        else:
            _check_room(folder, study, study.replicates * len(study.cells) // shard.shards)
            name, speed = engine.backend(backend, study.seconds_anywhere)
            if scheduler is None:
                study.check_fits(get_backend(name))
            record = folder.open(study, name, speed)
        own = shard.share(chunks_of(study, record.speed))
        chunks = work_left(own, folder, study)
        total, left = _replicates(*own), _replicates(*chunks)
        _check_room(folder, study, left)
        folder.set_request(study, shard.shards)
        with tqdm(
            total=total,
            initial=total - left,
            unit=" replicates",
            unit_scale=True,
            delay=1,
            disable=None,
        ) as bar:
            for chunk in _stored(folder, engine.compute(study, record, chunks) if chunks else ()):
                bar.update(_replicates(chunk))
    study.free_latest()
    return record, len(chunks)


def _stored(folder: Folder, results: Iterable[tuple[Chunk, bytes]]) -> Iterator[Chunk]:
    """Each chunk once it is on the disk. The next is computed while it is being written."""

    def store(chunk: Chunk, contents: bytes) -> Chunk:
        folder.add(contents)
        return chunk

    with ThreadPoolExecutor(1) as writer:
        writing: list[Future[Chunk]] = []
        for result in results:
            writing.append(writer.submit(store, *result))
            if len(writing) > 1:
                yield writing.pop(0).result()
        yield from (future.result() for future in writing)


def _engine(workers: Workers, scheduler: Any) -> AbstractContextManager[Engine]:
    if workers is None and scheduler is None:
        return nullcontext(Engine())
    try:
        from gpunet.studies.clusters import Cluster  # Dask is optional
    except ImportError as error:
        cure = 'install gpunet with the extra "dask"'
        raise ValueError(f"Dask does not import ({error}): {cure}") from error
    return Cluster(workers, scheduler)


def _replicates(*chunks: Chunk) -> int:
    return sum(piece.length for chunk in chunks for piece in chunk)


def _check_room(folder: Folder, study: Study, replicates: int) -> None:
    path = folder.path.absolute()
    needed = 8 * study.width * replicates
    free = shutil.disk_usage(next(p for p in (path, *path.parents) if p.exists())).free
    if needed > free:
        raise OSError(
            errno.ENOSPC,
            f"the study needs {needed / 1e9:,.2f} GB more in {folder.path}, and {free / 1e9:,.2f} "
            "GB is free: make room, or ask for fewer replicates",
        )
