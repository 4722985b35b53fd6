"""The simulations that the CPU and GPU benchmarks share, and gpunet's side of each."""

from typing import NamedTuple

from scipy import stats
from timing import per_item, warm

import gpunet as gn

STATISTICS = {
    "k=3": [gn.Cycle(3)],
    "k=4": [gn.Cycle(4)],
    "T1,T2,T": [gn.Cycle(3, moments=m) for m in (1, 2, (1, 2))],
    "dichotomised": [gn.Cycle(3, threshold=0.5)],
    "own transform": [gn.Cycle(3, transform=lambda x: abs(x) ** 0.5)],
    "spectral": [gn.Spectral()],
}
LAWS = {
    "normal": (stats.norm(0.01), stats.norm(-0.01)),
    "gamma": (stats.gamma(1.36), stats.gamma(1.34)),
    "poisson": (stats.poisson(3.01), stats.poisson(2.99)),
    "zero-inflated": tuple(gn.laws.zero_inflated(stats.expon(), 0.7 + d) for d in (-0.01, 0.01)),
}


class Work(NamedTuple):
    """`law` is a key of `LAWS`, or "shuffle" for the permutation test of one normal network."""

    statistic: str
    law: str
    n: int
    precision: str = "fast"
    count: int | None = None
    """The replicates in one call, if not as many as make its fixed costs negligible."""

    @classmethod
    def parse(cls, text):
        """From the form ``k=3:normal:200``, then ``:float64`` or a count such as ``:500``."""
        statistic, law, n, option = [*text.split(":"), "fast"][:4]
        options = {"count": int(option)} if option.isdigit() else {"precision": option}
        return cls(statistic, law, int(n), **options)

    def __str__(self):
        parts = self.statistic, self.law, f"n={self.n}", self.count and f"{self.count:,} a call"
        return ", ".join(filter(None, parts)) + ", float64" * (self.precision != "fast")

    @property
    def operations(self):
        """The fewest floating-point operations that one replicate's matrix products take."""
        return {"k=4": 2, "T1,T2,T": 3, "spectral": 0}.get(self.statistic, 1) * self.n**3 / 3

    def seconds(self, run, budget=0.3, start=1):
        """The seconds for each replicate of ``run(count)``."""
        if self.count:
            return warm(run, self.count, budget=budget) / self.count
        return per_item(run, budget, start)

    def gpunet(self, backend):
        """The function of a count that does this work through the public API."""
        statistics = STATISTICS[self.statistic]
        options = {"rng": 1, "backend": backend, "precision": self.precision}
        if self.law == "shuffle":
            a = gn.WSBM(self.n, *LAWS["normal"]).sample(1, rng=0).weights[0]
            return lambda count: gn.permutation_test(a, statistics[0], n_resamples=count, **options)
        model = gn.WSBM(self.n, *LAWS[self.law])
        return lambda count: gn.simulate(model, statistics, count, **options)
