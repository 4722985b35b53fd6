"""The paper's p-values, from a statistic's limit law."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpunet.inference.sides import limit_law, side_for
from gpunet.matrices import unwrapped
from gpunet.statistics.base import Alternative, Statistic
from gpunet_backends import Array, backend_of


@dataclass(frozen=True)
class AsymptoticResult:
    """`statistic` and `pvalue` have the shape of the stack, in its namespace and on its device."""

    statistic: Array
    pvalue: Array
    alternative: Alternative
    backend: str
    precision: str = "float64"


def asymptotic_test(
    network: Any, statistic: Statistic, *, alternative: Alternative | None = None
) -> AsymptoticResult:
    """Test for communities by the statistic's law for large n, as the paper does.

    With skewed weights or few nodes that law can be far off. `permutation_test` is exact.
    """
    law, side = limit_law(statistic), side_for(statistic, alternative)
    value = statistic(network)
    backend = backend_of(value)
    on_host = backend.to_host(value)
    below, above = law.cdf(on_host), law.sf(on_host)
    pvalue = {"greater": above, "less": below, "two-sided": 2 * np.minimum(below, above)}[side]
    return AsymptoticResult(value, unwrapped(backend.asarray(pvalue)), side, backend.name)
