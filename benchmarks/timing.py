"""How every benchmark here measures and reports."""

import statistics
import time


def rate(run, seconds=0.3, start=1):
    """Items per second of ``run(count)``: the median of three warm runs of about `seconds`."""
    count = start
    while True:
        taken = elapsed(run, count)
        if taken >= seconds / 2:  # unless that was time spent compiling
            taken = statistics.median(elapsed(run, count) for _ in range(3))
            if taken >= seconds / 2:
                return count / taken
        count = int(count * min(16, max(2, seconds / taken)))


def elapsed(function, *arguments):
    """The wall-clock seconds of one call."""
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def median_seconds(function, runs=5):
    """The median time of some warm calls."""
    function()
    return statistics.median(elapsed(function) for _ in range(runs))


HEADINGS = "| Work | gpunet | Peers | Ratio | Share of the product ceiling |\n" + "| --- " * 5 + "|"


def report(work, ours, peers, share=0):
    """One row of a Markdown table: our rate, each peer's, and the ratio to the best of them."""
    theirs = ", ".join(f"{name} {value:.3g}" for name, value in peers.items())
    ratio = f"{ours / max(peers.values()):.1f}×" if peers else ""
    print(
        f"| {work} | {ours:.3g} | {theirs} | {ratio} | {f'{share:.0%}' * (share > 0)} |", flush=True
    )
