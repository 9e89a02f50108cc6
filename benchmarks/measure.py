"""Timing and reporting that all benchmarks share. Run one as `python -m benchmarks.NAME`."""

import statistics
import time
from collections.abc import Callable


def median_cpu_seconds(work: Callable[[], object], repeats: int = 9) -> float:
    """This process's CPU time for one call, after one call to warm up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def report(
    name: str,
    measured: float,
    unit: str = "",
    *,
    at_most: float | None = None,
    at_least: float | None = None,
) -> None:
    """Print one row of a Markdown table: what, measured, target, verdict."""
    target = verdict = ""
    if at_most is not None:
        target, verdict = f"≤ {at_most:g} {unit}", "met" if measured <= at_most else "MISSED"
    if at_least is not None:
        target, verdict = f"≥ {at_least:g} {unit}", "met" if measured >= at_least else "MISSED"
    figure = f"{measured:,.0f}" if abs(measured) >= 1000 else f"{measured:.3g}"
    print(f"| {name} | {figure} {unit} | {target} | {verdict} |", flush=True)
