"""The mailroom learner's speed, with nothing remembered from an earlier call."""

import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np

from benchmarks.measure import median_cpu_seconds, report
from blicketlab.model_backend.mailroom import masks
from blicketlab.model_backend.mailroom.learner import newcomer, observe, transfer
from blicketlab.model_backend.mailroom.parameters import Company, MailroomParameters

PARAMETERS = MailroomParameters()


def milliseconds(size: int, question: Callable[[Company], object]) -> float:
    """Ask about a different company of 30 envelopes each time."""
    generator, pairs = np.random.default_rng(0), masks.pairs(size)

    def ask() -> None:
        question(Company(size, tuple(pairs[i] for i in generator.integers(len(pairs), size=30))))

    return 1000 * median_cpu_seconds(ask, repeats=21)


def transfer_with_rivals(company: Company) -> object:
    found = transfer(company, 7, PARAMETERS)
    return [model.systems for model in (found, *found.rivals.values())]


def main() -> None:
    for size, limit in (6, 5), (7, None):
        update = milliseconds(size, lambda company: observe(company, PARAMETERS))
        report(f"Mailroom update, {size} people", update, "ms", at_most=limit)
    slowest = milliseconds(7, transfer_with_rivals)
    report("Transfer from 7 people to 7, with rivals", slowest, "ms", at_most=100)
    seventh = milliseconds(6, lambda company: newcomer(company, (6, 0), PARAMETERS))
    report("A newcomer among 6 people", seventh, "ms", at_most=100)
    command = [sys.executable, "-m", "blicketlab", "mailroom", "examples/envelopes.csv"]
    start = time.perf_counter()
    subprocess.run(
        [*command, "--employees", "Fay,Gus", "--transfer", "7"],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    report("`blicketlab mailroom`, 7 people", time.perf_counter() - start, "s", at_most=2)


if __name__ == "__main__":
    main()
