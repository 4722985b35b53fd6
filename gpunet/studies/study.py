"""A study that can run: its design, with each cell's model and statistics built and tried."""

import functools
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from gpunet._core.aliases import Floats
from gpunet._core.text import unknown
from gpunet.inference.rejection import check_values
from gpunet.inference.sides import check_numbers
from gpunet.models.base import Model
from gpunet.models.simulation import tried
from gpunet.statistics.functions import Function, as_statistics
from gpunet.studies import grid, kinds
from gpunet.studies.description import Source, read_description
from gpunet.studies.design import Design
from gpunet.studies.formulas import names_in
from gpunet.studies.measures import Case, Work
from gpunet.studies.outlines import Outline
from gpunet.studies.plugins import Plugin, PluginSource, blaming
from gpunet.studies.scope import NULLS, PAIR_STATISTICS, STATISTICS, Scope
from gpunet_backends import Backend, get_backend

# Checking a model builds its tables, which is much of a small cell's cost. So the first cells are
# kept for the run. Of large ones only the latest is, which serves all its chunks.
_CELLS_KEPT, _ENTRIES_KEPT = 2000, 20_000
_SECONDS_TO_START = 3e-3  # of a job, which a trial of one replicate must not count


class Cost(NamedTuple):
    """What one replicate of a cell takes."""

    seconds: float
    """As in its outline, or longer if its trial was."""
    bytes: int
    table_bytes: int
    """The memory of the cell's laws, which all its replicates share."""
    runs_anywhere: bool
    only_cpu: bool


class Built(NamedTuple):
    """A cell that is ready to run."""

    case: Case
    work: Work
    outline: Outline


class Study(Design):
    """A design, and the code that its names stand for. `check` builds and tries every cell."""

    def __init__(self, data: Mapping[str, Any], plugin: Plugin) -> None:
        super().__init__(data)
        self.plugin, self._kind = plugin, kinds.Kind(self.kind, plugin)
        self._fixed = {key: value for key, value in data["model"].items() if key != "kind"}
        self._null = data.get("null")
        self._uses = {text: self._names_in(text) for text in (*self.labels, self._null)}
        used = set().union(*self._uses.values())
        for table in self.identity["grid"]:
            grid.check_names(self._fixed | table, self._kind, used)
        self._statistics: dict[str, Any] = {}
        self._built: dict[int, Built] = {}
        self._latest: dict[int, Built] = {}
        self.costs: list[Cost] = []

    def check(self) -> None:
        """Find each cell's outline and cost. Raises for the first cell that cannot run."""
        self.outlines = outlines = list[Outline]()
        cells = range(len(self.cells))
        for cell in tqdm(cells, "checking", unit=" cells", delay=1, leave=False, disable=None):
            with self._naming(cell):
                outline, cost = self._checked(cell)
                if outlines and outline[:2] != outlines[0][:2]:
                    raise ValueError(
                        f"it gives {_shape(outline)}, and cell 0 gives {_shape(outlines[0])}: "
                        "make every cell give the same"
                    )
            outlines.append(outline)
            self.costs.append(cost)
        known = [*self.statistics, *self.variables, *self.measure.headlines]
        if astray := [name for name in self.names if name not in [*known, "alpha"]]:
            raise unknown("entry of [names]", astray[0], known)
        shown = [self.names.get(name, name) for name in self.statistics]
        if len(set(shown)) < len(shown):
            raise ValueError("[names] gives two statistics one name: give each its own")

    def model(self, cell: int) -> Any:
        """The model of this cell."""
        return self._build(cell).case.model

    def values(self, cell: int, backend: Backend, replicates: range) -> dict[str, Floats]:
        """For each set of draws, the values of these replicates: (statistics, replicates)."""
        with self._naming(cell):
            _, work, outline = self._build(cell)
            return {d: work.values(self.seeds[cell], d, backend, replicates) for d in outline.draws}

    def free_latest(self) -> None:
        """Free the latest large cell, which the results would otherwise keep in memory."""
        self._latest = {}
        self._kind.forget_laws()

    @property
    def table_bytes(self) -> int:
        """The memory of the laws of the models that are kept, and of the largest other one."""
        sizes = {cell: cost.table_bytes for cell, cost in enumerate(self.costs)}
        return sum(map(sizes.pop, self._built)) + max(sizes.values(), default=0)

    @property
    def seconds_anywhere(self) -> float:
        """The time that a GPU could save. It gets no study with code that may know only NumPy."""
        return self.seconds * all(cost.runs_anywhere for cost in self.costs)

    def backend_for(self, named: str | None) -> str | None:
        """The backend that runs in place of the one named. Sparse networks need the CPU."""
        return "numpy" if named and any(cost.only_cpu for cost in self.costs) else named

    def check_fits(self, backend: Backend) -> None:
        """Raise unless the largest cell fits in the backend's memory."""
        cell = max(range(len(self.cells)), key=lambda cell: self.costs[cell].bytes)
        with self._naming(cell):
            self._build(cell).work.job(self.seeds[cell], "model").bind(backend)

    def _names_in(self, text: str | None) -> set[str]:
        return set() if text is None or text in self.plugin.objects else names_in(text)

    def _build(self, cell: int) -> Built:
        if (built := self._built.get(cell) or self._latest.get(cell)) is None:
            self._latest = {}
            case = self._case(cell)
            built = Built(case, *self.measure.work(case, self.replicates))
            if len(self._built) < _CELLS_KEPT and kinds.entries(case.model) <= _ENTRIES_KEPT:
                self._built[cell] = built
            else:
                self._latest = {cell: built}
        return built

    def _case(self, cell: int) -> Case:
        given = self._fixed | self.cells[cell]
        scope = Scope(given, self.plugin, self._kind.texts)
        model = self._kind.model({k: scope.variable(k) for k in given if k in self._kind.keys})
        known = STATISTICS if isinstance(model, Model) else PAIR_STATISTICS
        statistics = []
        for text in self.labels:
            if (t := self._statistics.get(text)) is None:
                if not callable(t := scope.named(text, "statistic", known)):
                    raise ValueError(
                        f"{text} is {repr(t)[:60]}, which is no statistic: name a function of "
                        "networks, and give any options by name"
                    )
                if not self._uses[text] & self._given_names:
                    self._statistics[text] = t
            statistics.append(t)
        if isinstance(model, Model):
            statistics = tried(as_statistics(statistics), model, self.seeds[cell], "numpy")
        null = self._null and scope.named(self._null, "null", NULLS)
        return Case(model, statistics, self.labels, null)

    @functools.cached_property
    def _given_names(self) -> set[str]:
        return set(self._fixed).union(*self.identity["grid"])

    def _checked(self, cell: int) -> tuple[Outline, Cost]:
        (model, statistics, *_), work, outline = built = self._build(cell)
        job = work.job(self.seeds[cell], "model")
        kinds.check_lowest_weight(model, statistics)
        outline = outline._replace(seconds=job.seconds * len(outline.draws))
        seconds, anywhere = outline.seconds, job.runs_anywhere
        if self.plugin or self._null or any(isinstance(t, Function) for t in statistics):
            seconds = max(seconds, self._trial(cell, built) * len(outline.draws))
            anywhere &= work.job(self.seeds[cell], outline.draws[-1]).runs_anywhere
        elif self.kind != "wsbm" and kinds.refusing(statistics):
            self._trial(cell, built)
        sizes = kinds.replicate_bytes(model, job), kinds.table_bytes(model)
        return outline, Cost(seconds, *sizes, anywhere, job.only_cpu)

    def _trial(self, cell: int, built: Built) -> float:
        """Compute a replicate of the model and of its null, and return the time for one."""
        (_, work, outline), times = built, []
        run = functools.partial(work.values, self.seeds[cell], backend=get_backend("numpy"))
        for draws in outline.draws[:2]:
            start, values = time.perf_counter(), run(draws, replicates=range(1))
            times.append(time.perf_counter() - start)
            for name, own in zip(outline.statistics, values, strict=True):
                check_numbers(own, name)
            for test, own in zip(outline.tests, values, strict=False):
                check_values(test, own)
            if cell == 0:
                start, again = time.perf_counter(), run(draws, replicates=range(1))
                times.append(time.perf_counter() - start)
                if (differ := ~np.isclose(values, again)).any():
                    raise ValueError(
                        f"{outline.statistics[differ.argmax()]} gave two values for one replicate, "
                        "so the study could not be resumed or repeated: give your functions a "
                        "parameter rng, and take all their randomness from it"
                    )
        return min(times) - _SECONDS_TO_START

    @contextmanager
    def _naming(self, cell: int) -> Iterator[None]:
        """Say in an error which cell it came from."""
        try:
            with blaming():
                yield
        except (ValueError, TypeError, OverflowError, MemoryError) as error:
            where = f"cell {cell} ({grid.label(self.cells[cell]) or 'the model'})"
            if isinstance(error, MemoryError):
                raise MemoryError(f"{where}: {error}") from error
            cure = ": check the kind of value that each key has" * isinstance(error, TypeError)
            raise ValueError(f"{where}: {error}{cure}") from error


def _shape(outline: Outline) -> str:
    return f"{', '.join(outline.statistics)} for the draws {', '.join(outline.draws)}"


def read_study(source: Source | Study, plugin: PluginSource = None) -> Study:
    """The study in a file or a dictionary, checked in full. A `Study` is passed through."""
    if isinstance(source, Study):
        return source
    code = Plugin.of(plugin)
    try:
        study = Study(*read_description(source, code))
        study.check()
    except ValueError as error:
        where = "" if isinstance(source, Mapping) else f"{source}: "
        raise ValueError(f"{where}{error}") from error
    return study
