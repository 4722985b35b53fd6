"""The kind of model that a study names. Its keys are the parameters of whatever makes it."""

import inspect
import math
import weakref
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from gpunet._core.jobs import Job
from gpunet._core.seeds import Purpose
from gpunet.balancing.model import CorrelatedBernoulli
from gpunet.laws import Law, as_law
from gpunet.matrices.needs import BYTES_PER_ENTRY
from gpunet.matrices.stack import Stack
from gpunet.models.base import Model, Simulable, as_model
from gpunet.models.block_model import BlockModel
from gpunet.models.ensembles import DenseEnsemble
from gpunet.models.wsbm import WSBM
from gpunet.statistics.base import evaluate_replicates
from gpunet.statistics.degree_corrected import DegreeCorrected
from gpunet.studies.formulas.callables import functions
from gpunet.studies.plugins import Plugin
from gpunet.studies.scope import MODELS, applied, named_parameters, not_defined, required
from gpunet_backends import get_backend

KINDS = {"wsbm": WSBM, "block": BlockModel, "correlated": CorrelatedBernoulli}
_BY_MOMENTS = {"family", "moments", "epsilon"}


class Kind:
    """A model's class, a function that returns a model or draws a network, or one fixed model."""

    def __init__(self, name: str, plugin: Plugin) -> None:
        if name not in (known := plugin.beside(KINDS | MODELS)):
            raise not_defined("kind of model", name, plugin.beside(KINDS), plugin)
        self._name, self._maker = name, known[name]
        self._is_fixed = isinstance(self._maker, Simulable) and not isinstance(self._maker, type)
        if not (self._is_fixed or callable(self._maker)):
            raise ValueError(f"{name} is no model: give a class or a function as the kind")
        self.is_users = self._maker not in KINDS.values()
        makers: list[Any] = [self._maker, *[WSBM.from_moments] * (self._maker is WSBM)]
        signatures = [] if self._is_fixed else [*map(inspect.signature, makers)]
        self.keys = {k: p for s in signatures for k, p in named_parameters(s).items() if k != "rng"}
        self._required = [[k for k in required(own) if k != "rng"] for own in signatures]
        self.texts = self._of_type(str)
        """The keys whose text is no formula."""
        self.switches = self._of_type(bool)
        self._laws: weakref.WeakValueDictionary[Any, Law] = weakref.WeakValueDictionary()
        self._latest_laws: dict[Any, Law] = {}

    def model(self, given: Mapping[str, Any]) -> Any:
        """The model with these values of `keys`."""
        if self._is_fixed:
            return as_model(self._maker)
        by_moments = self._maker is WSBM and bool(_BY_MOMENTS & given.keys())
        if by_moments and {"within", "between"} & given.keys():
            raise ValueError(
                f"the model has {', '.join(given)}: give n, and either within and between, or "
                "family, moments and epsilon"
            )
        if missing := [key for key in self._required[by_moments] if key not in given]:
            raise ValueError(
                f"the model has no {' and no '.join(missing)}: give {self._name} each of "
                f"{', '.join(self._required[by_moments])} in [model] or [grid]"
            )
        maker: Any = WSBM.from_moments if by_moments else self._maker
        if maker is WSBM and given.get("within") is not given.get("between"):
            given = {**given, **self._shared_laws(given)}
        return as_model(applied(maker, **given)) if self.is_users else maker(**given)

    def _shared_laws(self, given: Mapping[str, Any]) -> dict[str, Law]:
        """`within` and `between`. One that a living model has too is not tabulated again."""
        written = {
            (key, law.dist.name, law.args, *law.kwds.items()): law
            for key, law in given.items()
            if key in ("within", "between") and _is_by_numbers(law)
        }
        self._latest_laws = {k: law for k, law in self._latest_laws.items() if k in written}
        laws = self._latest_laws = {k: self._laws.get(k) or as_law(x) for k, x in written.items()}
        self._laws.update(laws)
        return {key[0]: law for key, law in laws.items()}

    def forget_laws(self) -> None:
        """Free the laws that were kept for the next model."""
        self._latest_laws = {}

    def _of_type(self, kind: type) -> set[str]:
        annotations = [kind, kind | None, kind.__name__, f"{kind.__name__} | None"]
        keys = self.keys.items()
        return {k for k, p in keys if type(p.default) is kind or p.annotation in annotations}


def _is_by_numbers(law: Any) -> bool:
    """Whether it is one of SciPy's own families, so that its name and numbers say all about it."""
    family = getattr(law, "dist", None)
    if family is None or type(family) is not type(functions().get(family.name)):
        return False
    return all(isinstance(x, Real) for x in (*law.args, *law.kwds.values()))


def entries(model: Any) -> int:
    """Roughly how many numbers the model holds. One of the user's own might hold a matrix."""
    if not isinstance(model, Model):
        return 2 if model.is_sparse else 2 * int(model.pairs)
    own = model.n if type(model) in KINDS.values() else model.n**2 // 10
    return own + 10 * sum(len(law.atoms) for law in _laws(model))


def replicate_bytes(model: Any, job: Job) -> int:
    """Roughly the memory that one replicate needs while it is computed."""
    if not isinstance(model, Model):
        return job.bytes if model.is_sparse else max(job.bytes, 12 * int(model.pairs))
    is_dense = isinstance(model.ensemble(0, Purpose.WEIGHTS), DenseEnsemble)
    return BYTES_PER_ENTRY * model.n**2 if is_dense else job.bytes


def table_bytes(model: Any) -> int:
    """Roughly the memory of the model's laws and their tables, while they are built."""
    return sum(law.table_bytes for law in _laws(model))


def refusing(statistics: Sequence[Any]) -> list[Any]:
    """The built-in statistics that refuse some weights."""
    return [
        t
        for t in statistics
        if isinstance(t, DegreeCorrected) or getattr(t, "transform", None) == "log1p"
    ]


def check_lowest_weight(model: Any, statistics: Sequence[Any]) -> None:
    """Let the statistics that refuse some weights do so now, not hours into the study."""
    if isinstance(model, WSBM) and (picky := refusing(statistics)):
        pairs = np.full((1, math.comb(min(model.n, 12), 2)), model.least_weight)
        evaluate_replicates(picky, Stack.of(get_backend("numpy"), pairs))


def _laws(model: Any) -> Sequence[Law]:
    return model.distinct_laws if isinstance(model, WSBM) else ()
