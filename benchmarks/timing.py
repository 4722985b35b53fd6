"""How every benchmark here measures and reports."""

import statistics
import time


def elapsed(function, *arguments):
    """The wall-clock seconds of one call."""
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def warm(function, *arguments, budget=1.0):
    """The median seconds of warm calls: as many as `budget` seconds hold, from 1 to 51."""
    time.sleep(0.15)  # the threads of the last BLAS in use spin for a while, and would slow another
    function(*arguments)
    times = [elapsed(function, *arguments)]
    while sum(times) < budget and len(times) < 51:
        times.append(elapsed(function, *arguments))
    return statistics.median(times)


def per_item(run, seconds=0.3, start=1):
    """The seconds for each item of ``run(count)``: the median of three runs of about `seconds`."""
    count = start
    while True:
        taken = elapsed(run, count)
        if taken >= seconds / 2:  # unless that was time spent compiling
            taken = statistics.median(elapsed(run, count) for _ in range(3))
            if taken >= seconds / 2:
                return taken / count
        count = int(count * min(16, max(2, seconds / taken)))


def table(title):
    """Start a Markdown table, to which `report` adds rows."""
    headings = "| Work | gpunet | Peers, best first | Ratio | Share of the limit |"
    print(f"\n## {title}\n\n{headings}\n" + "| --- " * 5 + "|", flush=True)


def report(work, ours, peers=None, *, floor=0, rates=False):
    """Print one row. All times are in seconds, and `rates` shows them as items a second.

    `peers` maps names to times. `floor` is the least time that the hardware allows.
    """

    def shown(seconds):
        return f"{1 / seconds:.3g}/s" if rates else f"{seconds:.3g} s"

    ranked = sorted((peers or {}).items(), key=lambda peer: peer[1])
    theirs = ", ".join(f"{shown(seconds)} {name}" for name, seconds in ranked)
    ratio = f"{ranked[0][1] / ours:.1f}×" if ranked else ""
    share = f"{floor / ours:.0%}" if floor else ""
    print(f"| {work} | {shown(ours)} | {theirs} | {ratio} | {share} |", flush=True)
