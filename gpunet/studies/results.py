"""From a folder's chunks to its tables."""

import functools
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gpunet._core.aliases import Floats
from gpunet._core.outputs import FileName, replacing
from gpunet._core.text import counted
from gpunet._core.text import table as aligned
from gpunet.studies import files
from gpunet.studies.chunks import Stored, stored_values
from gpunet.studies.design import Design
from gpunet.studies.exports import export
from gpunet.studies.folder import Folder, Record
from gpunet.studies.missing import check_complete
from gpunet.studies.notes import null_notes, shown
from gpunet.studies.schedule import Piece
from gpunet.studies.wide import latex, widened
from gpunet_backends import get_backend
from gpunet_backends.memory import require_memory

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS_SHOWN, _ROWS_AT_ONCE = 40, 2**20
_NOT_SHOWN = "replicates", "seed", "null_model"
_VALUES_IN_A_BLOCK = 2**15  # small cells share the cost of NumPy's calls, within a core's cache


class Results:
    """A finished study, as `run` and `collect` return it. It prints its first rows.

    Attributes
    ----------
    table : pyarrow.Table
        A row for each cell, statistic and level. Its ``to_pandas()`` gives a DataFrame.
    path : pathlib.Path or None
        Where `table` is stored, or None if the folder is read-only.
    backend, precision : str
        How the values were computed.
    environments : list of dict
        The hardware and the versions that computed them.

    Examples
    --------
    >>> import tempfile
    >>> import gpunet as gn
    >>> model = {"kind": "correlated", "nodes": 5, "p": 0.3}
    >>> study = {"seed": 1, "replicates": 100, "statistics": "strength", "model": model}
    >>> folder = tempfile.TemporaryDirectory()
    >>> results = gn.studies.run(study | {"grid": {"rho": [0, 0.5]}}, folder.name)
    >>> len(results.values(cells=[0]))
    100
    >>> results.save(f"{folder.name}/table.csv")
    >>> results.save_values(f"{folder.name}/values.parquet")
    >>> results.save_wide(f"{folder.name}/table.tex")
    >>> results.plot().axes[0].get_xlabel()
    'rho'
    >>> folder.cleanup()
    """

    def __init__(self, folder: Folder, record: Record, study: Design, shards: int) -> None:
        stored = folder.stored(study)
        check_complete(folder, record, study, stored, shards)
        check_summary_fits(study)
        self._study, self._places = study, _places(stored)
        self.path = folder.results if os.access(folder.path, os.W_OK) else None
        self.backend, self.precision = record.backend, study.measure.precision
        distinct = sorted({json.dumps(chunk.environment) for chunk in stored})
        self.environments: list[dict[str, str]] = [json.loads(text) for text in distinct]
        with get_backend("numpy").sharing():  # so that BLAS rounds alike on any number of cores
            self.table = self._summary()
        about = {
            "format": record.format,
            "study": {"replicates": study.replicates, **study.identity},
            "grids": record.grids,
            "backend": self.backend,
            "environments": self.environments,
        }
        if self.path:
            described = self.table.replace_schema_metadata({"gpunet": json.dumps(about)})
            with replacing(self.path) as file:
                pq.write_table(described, file)

    def __repr__(self) -> str:
        """The first rows, without their intervals."""
        columns = [
            [name, *(shown(value, 4) for value in own)]
            for name, own in self.table.slice(0, _ROWS_SHOWN).to_pydict().items()
            if not name.endswith(("_low", "_high")) and name not in _NOT_SHOWN
        ]
        rows = aligned(list(zip(*columns, strict=True))) + "\n…" * (len(self.table) > _ROWS_SHOWN)
        place = f"in {self.path}" if self.path else "not stored, since the folder is read-only"
        where = (
            f"The table of {counted(len(self.table), 'row')}, with intervals, is {place} "
            f"({self.backend} backend, {self.precision} precision)"
        )
        notes = null_notes(self.table, list(self._study.variables), {})
        if self._study.numbers != list(range(len(self._study.cells))):
            notes.append("The grid changed, and cells kept their seeds: a new folder draws others")
        return "\n".join([rows, "", *notes, where])

    def values(self, cells: Iterable[int] | None = None) -> Any:
        """The value of every statistic on every replicate.

        Parameters
        ----------
        cells : iterable of int, optional
            The numbers of the cells to include: by default all.

        Returns
        -------
        pyarrow.Table
            The columns ``cell``, ``draws``, ``statistic``, ``replicate`` and ``value``.
        """
        numbers = range(len(self._study.cells)) if cells is None else list(cells)
        if not numbers or not all(0 <= cell < len(self._study.cells) for cell in numbers):
            raise ValueError(
                f"the cells are {cells}: choose from 0 to {len(self._study.cells) - 1}"
            )
        needed = 40 * len(numbers) * self._study.replicates * self._study.width
        require_memory(get_backend("numpy"), needed, "the table", "use save_values, or fewer cells")
        return pa.concat_tables(self._value_tables(numbers))

    def save(self, path: FileName) -> None:
        """Write `table` as CSV or Parquet.

        Parameters
        ----------
        path : path-like
            A name that ends in .csv or .parquet. It may replace only an earlier table of this kind.
        """
        export(files.RESULTS, path, iter([self.table]))

    def save_values(self, path: FileName) -> None:
        """Write `values` as CSV or Parquet, with only a part in memory at a time.

        Parameters
        ----------
        path : path-like
            A name that ends in .csv or .parquet. It may replace only an earlier table of this kind.
        """
        export(files.VALUES, path, self._value_tables(range(len(self._study.cells))))

    def wide(self) -> Any:
        """The main figures side by side, as a paper shows them.

        Returns
        -------
        pyarrow.Table
            A row for each cell and level, with columns such as ``power: SgnQ`` and ``size: SgnQ``.
        """
        return widened(self.table, self._study)

    def save_wide(self, path: FileName) -> None:
        """Write the `wide` table as CSV, Parquet or LaTeX.

        Parameters
        ----------
        path : path-like
            A name that ends in .csv, .parquet or .tex. It may replace only an earlier such table.
        """
        if Path(path).suffix.lower() == ".tex":
            with files.WIDE.writing(path) as file:
                file.write(latex(self.table, self._study).encode())
        else:
            export(files.WIDE, path, iter([self.wide()]))

    def plot(self, path: FileName | None = None, *, x: str | None = None) -> "Figure":
        """Draw the curves of power, of the mean, or of mean squared error.

        Parameters
        ----------
        path : path-like, optional
            Where to save them, as .png, .pdf or .svg. It may replace only an earlier such plot.
        x : str, optional
            The variable along the x axis: by default the one with the most values.

        Returns
        -------
        matplotlib.figure.Figure
            A panel for each value of the other variables, with a curve for each statistic.
        """
        from gpunet.studies.plots import curves

        figure = curves(self.table, self._study, x)
        if path is not None:
            files.CURVES.write(path, figure, dpi=300)
        return figure

    def _blocks(self, cells: Sequence[int]) -> Iterator[tuple[Sequence[int], Floats]]:
        """A few cells at a time, with their values: (cells, draws, statistics, replicates)."""
        study = self._study
        # Neighbouring cells share files: one for each time that the study was extended.
        read = functools.lru_cache(maxsize=8)(stored_values)
        step = max(1, _VALUES_IN_A_BLOCK // (study.width * study.replicates))
        for block in (cells[at : at + step] for at in range(0, len(cells), step)):
            values = np.empty((len(block), study.width, study.replicates))
            for cell, own in zip(block, values, strict=True):
                for piece, path, offset in self._places[cell]:
                    part = own[:, piece.start : piece.stop]  # overlapping pieces overwrite
                    if part.size:
                        part[:] = read(path)[:, offset : offset + part.shape[1]]
            yield block, values.reshape(len(block), -1, len(study.statistics), study.replicates)

    def _summary(self) -> Any:
        study = self._study
        blocks = self._blocks(range(len(study.cells)))
        figures = np.concatenate(
            [study.measure.summary([study.outlines[c] for c in own], v) for own, v in blocks]
        )
        cells, statistics, _ = np.indices(figures.shape[:3]).reshape(3, -1)
        columns = [pa.array(own, mask=np.isnan(own)) for own in figures.reshape(len(cells), -1).T]
        nulls = [outline.null for outline in study.outlines]
        return pa.table(
            {
                "cell": cells,
                **{name: pa.array(own).take(cells) for name, own in study.variables.items()},
                "statistic": pa.array(study.statistics).take(statistics),
                **dict(zip(study.measure.columns, columns, strict=True)),
                "replicates": np.full(len(cells), study.replicates),
                "seed": pa.array(study.seeds).take(cells),
                **({"null_model": pa.array(nulls).take(cells)} if any(nulls) else {}),
            }
        )

    def _value_tables(self, cells: Sequence[int]) -> Iterator[Any]:
        names, labels = pa.array(self._study.draws), pa.array(self._study.statistics)
        for block, values in self._blocks(cells):
            for start in range(0, values.size, _ROWS_AT_ONCE):
                rows = np.arange(start, min(start + _ROWS_AT_ONCE, values.size))
                within, draws, statistics, replicates = np.unravel_index(rows, values.shape)
                yield pa.table(
                    {
                        "cell": np.array(block)[within],
                        "draws": pa.DictionaryArray.from_arrays(draws.astype("i4"), names),
                        "statistic": pa.DictionaryArray.from_arrays(
                            statistics.astype("i4"), labels
                        ),
                        "replicate": replicates,
                        "value": values.ravel()[rows],
                    }
                )


def collect(out: FileName) -> Results:
    """Read the results of a finished study from its folder.

    Parameters
    ----------
    out : path-like
        The study's folder. It may be read-only. Neither the study file nor a GPU is needed, and
        no plugin is run.

    Returns
    -------
    Results
        The table of every cell and statistic, which is also stored as ``results.parquet``.

    Raises
    ------
    ValueError
        If work is missing. The message names the shards to run.

    Examples
    --------
    >>> import tempfile
    >>> import gpunet as gn
    >>> model = {"kind": "correlated", "nodes": 5, "p": 0.3}
    >>> study = {"seed": 1, "replicates": 100, "statistics": "strength", "model": model}
    >>> with tempfile.TemporaryDirectory() as out:
    ...     _ = gn.studies.run_shard(study, out, 1, 1)
    ...     gn.studies.collect(out).table["replicates"].to_pylist()
    [100]
    """
    folder = Folder(out)
    if (record := folder.record()) is None:
        raise ValueError(f"{out} holds no study: give the folder that was the run's --out")
    return Results(folder, record, *folder.requested(record))


def summary_bytes(study: Design) -> int:
    """The memory for one cell's values, and for sorting or squaring them."""
    return 8 * study.replicates * (4 * study.width + 4)


def check_summary_fits(study: Design) -> None:
    """Raise if the results could not be summarised on this machine."""
    job = f"summarising {study.replicates:,} replicates of a cell"
    require_memory(
        get_backend("numpy"), summary_bytes(study), job, "use fewer, or a larger machine"
    )


def _places(stored: Sequence[Stored]) -> dict[int, list[tuple[Piece, Path, int]]]:
    """Each cell's pieces, with the file and the row at which each begins."""
    places: dict[int, list[tuple[Piece, Path, int]]] = {}
    for chunk in stored:
        offset = 0
        for piece in chunk.pieces:
            places.setdefault(piece.cell, []).append((piece, chunk.path, offset))
            offset += piece.length
    return places
