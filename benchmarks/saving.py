"""The cost of one stored event, beside oTree: python -m benchmarks.saving [PATH_OF_OTREE]

Sixteen clients each send the next event as soon as the last is acknowledged. A server and its
children have the first core, and the clients the second. Needs Linux.
"""

import asyncio
import os
import sys
import tempfile
import time
from collections.abc import Awaitable
from pathlib import Path

import aiohttp
import psutil

from benchmarks import otree_peer
from benchmarks.crowd import EXPERIMENTS, Participant, gather_crowd, send_home
from benchmarks.measure import report
from tests.servers import Server

CLIENTS = 16
CORES = sorted(os.sched_getaffinity(0))


async def timed(pid: int, work: Awaitable[int]) -> tuple[float, float]:
    """Events a second, and the process's CPU milliseconds for each."""
    process = psutil.Process(pid)
    cpu, start = sum(process.cpu_times()[:2]), time.perf_counter()
    events = await work
    return events / (time.perf_counter() - start), 1000 * (
        sum(process.cpu_times()[:2]) - cpu
    ) / events


async def send(crowd: list[Participant], each: int | None = None) -> int:
    waiting = iter(crowd)

    async def client() -> int:
        sent = 0
        for participant in waiting:
            for _ in range(each or len(participant.unsent)):
                await participant.send()
                sent += 1
        return sent

    return sum(await asyncio.gather(*(client() for _ in range(CLIENTS))))


async def ours(server: Server) -> float:
    crowd = await gather_crowd(server.url, 7 * CLIENTS)
    await send(crowd[:CLIENTS])
    rate, cpu = await timed(server.process.pid, send(crowd[CLIENTS:]))
    report("Stored events, all five experiments", rate, "a second")
    report("Web-process CPU for each", cpu, "ms", at_most=0.5)

    long = await gather_crowd(server.url, 4 * CLIENTS, EXPERIMENTS[:1])
    costs = []
    for ahead in (5, 350):
        for participant in long:
            await participant.skip(ahead)
        costs.append((await timed(server.process.pid, send(long, 100)))[1])
    report("CPU for an event late in a session, over early", costs[1] / costs[0], at_most=1.1)
    await send_home(crowd + long)
    return rate


async def theirs(url: str, pid: int) -> float:
    connections = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(url, connector=connections) as http:
        sockets = await otree_peer.open_pages(http, CLIENTS)
        await otree_peer.press_for(sockets, 2)
        rate, cpu = await timed(pid, otree_peer.press_for(sockets, 10))
    report("oTree's `live_method`", rate, "a second")
    report("oTree's CPU for each", cpu, "ms")
    return rate


def main(folder: Path, otree: str | None = None) -> None:
    os.sched_setaffinity(0, CORES[:1])
    server = Server(folder / "data").start()
    try:
        os.sched_setaffinity(0, CORES[1:2])
        rate = asyncio.run(ours(server))
    finally:
        server.kill()
    if otree:
        os.sched_setaffinity(0, CORES[:1])
        with otree_peer.otree_server(Path(otree).absolute(), folder / "otree") as peer:
            os.sched_setaffinity(0, CORES[1:2])
            report("Our rate over oTree's", rate / asyncio.run(theirs(*peer)), "times", at_least=5)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
