"""oTree doing the same work: `live_method` stores one row and replies."""

import asyncio
import html
import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import aiohttp

from tests.servers import free_port, is_listening, wait_until

PROJECT = {
    "settings.py": """
SESSION_CONFIGS = [dict(name="presses", app_sequence=["presses"], num_demo_participants=1)]
SESSION_CONFIG_DEFAULTS = dict(real_world_currency_per_point=1, participation_fee=0)
LANGUAGE_CODE = "en"
REAL_WORLD_CURRENCY_CODE = "USD"
SECRET_KEY = "benchmark"
""",
    "_static/empty.txt": "",
    "presses/Machine.html": "{{ block content }}{{ endblock }}",
    "presses/__init__.py": """
from otree.api import *

class C(BaseConstants):
    NAME_IN_URL = "presses"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1

class Subsession(BaseSubsession): pass
class Group(BaseGroup): pass
class Player(BasePlayer): pass

class Press(ExtraModel):
    player = models.Link(Player)
    seq = models.IntegerField()
    kind = models.StringField()
    rt_ms = models.FloatField()

class Machine(Page):
    @staticmethod
    def live_method(player, data):
        Press.create(player=player, **data)
        return {player.id_in_group: {"ack": data["seq"]}}

page_sequence = [Machine]
""",
}


@contextmanager
def otree_server(program: Path, folder: Path) -> Iterator[tuple[str, int]]:
    """Its address and process ID."""
    for name, text in PROJECT.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    port = free_port()
    path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.Popen(
        [program, "prodserver", f"127.0.0.1:{port}"],
        cwd=folder,
        env=os.environ | {"OTREE_PRODUCTION": "1", "PATH": path},
        stdout=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        wait_until(lambda: is_listening(port), 30)
        yield f"http://127.0.0.1:{port}", process.pid
    finally:
        os.killpg(process.pid, signal.SIGKILL)


async def open_pages(http: aiohttp.ClientSession, count: int) -> list:
    """One live socket for each participant."""
    wanted = {"session_config_name": "presses", "num_participants": count}
    session = await (await http.post("/api/sessions", json=wanted)).json()
    sockets = []
    for _ in range(count):
        page = await (await http.get(f"/join/{session['session_wide_url'].split('/')[-1]}")).text()
        address = html.unescape(re.findall(r"/live\?[^\"']+", page)[0])
        sockets.append(await http.ws_connect(address))
    return sockets


async def press_for(sockets: list, seconds: float) -> int:
    """How many presses were acknowledged."""
    end = time.monotonic() + seconds

    async def press(socket: aiohttp.ClientWebSocketResponse) -> int:
        seq = 0
        while time.monotonic() < end:
            seq += 1
            await socket.send_json({"seq": seq, "kind": "press", "rt_ms": 500.0})
            assert "ack" in await socket.receive_str()
        return seq

    return sum(await asyncio.gather(*map(press, sockets)))
