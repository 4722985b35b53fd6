"""Size and power of the test for structure beyond node strength, as a Markdown table.

    python benchmarks/calibration_strengths.py [--replicates 1000] [--seed 0] [TABLE ...]

Node strengths θ are lognormal, and `spread` is the standard deviation of their logarithm. The
mean weight is θᵢθⱼ, times 1 + `contrast` within two random communities and 1 − `contrast`
between them. Shares are of all the networks drawn, at the 5% level. The paper's triangle test,
by its normal law, stands beside for comparison.
"""

import argparse
import zlib

import numpy as np
from tqdm import trange

import gpunet as gn
from gpunet.inference.degree_corrected import degree_corrected_test

NOISE = {
    "poisson": lambda rng, mean: rng.poisson(mean),
    "gamma": lambda rng, mean: rng.gamma(4 / 3, mean),
    "binary": lambda rng, mean: rng.random(mean.shape) < 0.08 * mean,
    "zero-inflated": lambda rng, mean: (rng.random(mean.shape) < 0.25) * rng.exponential(mean),
    "sparse counts": lambda rng, mean: rng.poisson(0.1 * mean),
    "low noise": lambda rng, mean: np.abs(5 * mean + rng.normal(0, 0.5, mean.shape)),
}
OTHER_NOISE = {
    "lognormal": lambda rng, mean: mean * rng.lognormal(0, 1.5, mean.shape),
    "negative binomial": lambda rng, mean: rng.negative_binomial(0.3, 0.3 / (0.3 + 2 * mean)),
    "pareto": lambda rng, mean: mean * rng.pareto(1.2, mean.shape),
    "mean degree 4": lambda rng, mean: rng.poisson(4 * mean / len(mean)),
    "nearly exact": lambda rng, mean: rng.gamma(1000, mean),
    "logistic": lambda rng, mean: rng.random(mean.shape) < mean / (1 + mean),
}

SETTINGS = [(30, 0.6), (145, 0), (145, 0.6), (145, 1)]
OTHER_SETTINGS = [(10, 0.6), (60, 1), (400, 0.8)]
TABLES = {
    "size": [(noise, *setting, 0) for noise in NOISE for setting in SETTINGS],
    "power": [(noise, 145, spread, 0.15) for noise in ("poisson", "gamma") for spread in (0, 0.6)],
    "more": [(noise, *setting, 0) for noise in NOISE | OTHER_NOISE for setting in OTHER_SETTINGS],
}


def draw(rng, noise, n, spread, contrast):
    """One network."""
    theta, side = rng.lognormal(-(spread**2) / 2, spread, n), rng.choice([-1, 1], n)
    mean = np.outer(theta, theta) * (1 + contrast * np.outer(side, side))
    upper = np.triu((NOISE | OTHER_NOISE)[noise](rng, mean), 1).astype(float)
    return upper + upper.T


def shares(case, replicates, seed):
    """The shares rejected, declined, and rejected by the paper's test."""
    rng = np.random.default_rng([seed, zlib.crc32(repr(case).encode())])
    outcomes = []
    for _ in trange(replicates, leave=False, disable=None):
        a = draw(rng, *case)
        pvalue = degree_corrected_test(a).pvalue
        varies = np.ptp(a[np.triu_indices_from(a, 1)]) > 0
        paper = varies and abs(gn.Cycle()(a)) > 1.96
        outcomes.append((pvalue is not None and pvalue <= 0.05, pvalue is None, paper))
    return np.mean(outcomes, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; all by default")
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"no table is called {unknown.pop()}: choose {', '.join(TABLES)}")
    for table in options.tables or TABLES:
        print("\n| Noise | n | Spread | Contrast | Rejected | Declined | Paper's test |")
        print("| --- " * 7 + "|")
        for case in TABLES[table]:
            found = (f"{share:.1%}" for share in shares(case, options.replicates, options.seed))
            print("|", " | ".join([*map(str, case), *found]), "|", flush=True)


if __name__ == "__main__":
    main()
