"""Timing and reporting that all benchmarks share. Run one as `python -m benchmarks.NAME`."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # at the peak, of the process and its children together


def family_megabytes(process: psutil.Process) -> float:
    with suppress(psutil.Error):
        family = (process, *process.children(recursive=True))
        return sum(member.memory_info().rss for member in family) / 1e6
    return 0


def run_command(*words: object, **environment: str) -> Cost:
    """A whole `blicketlab` process, by the clock."""
    start, peak, quiet = time.perf_counter(), 0.0, subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", "blicketlab", *map(str, words)]
    process = psutil.Popen(command, env=os.environ | environment, stdout=quiet, stderr=quiet)
    while process.poll() is None:
        peak = max(peak, family_megabytes(process))
        time.sleep(0.01 if time.perf_counter() - start < 3 else 0.1)
    assert process.returncode == 0, words
    return Cost(time.perf_counter() - start, peak)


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
