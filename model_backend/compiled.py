"""How every numba kernel is compiled, and the notice that a first run gives."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def _can_cache() -> bool:
    """Not if both the package and the user's home are read-only, as for many a service."""
    try:
        numba.njit(cache=True)(_can_cache)
    except RuntimeError:
        return False
    return True


_CAN_CACHE = _can_cache()


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with the disk cache on and the GIL released."""
    defaults: dict[str, Any] = {"cache": _CAN_CACHE, "nogil": True, "error_model": "numpy"}
    return cast("Callable[[Function], Function]", numba.njit(**defaults | options))


def forget_stale_kernels(folder: Path) -> None:
    """numba watches only a kernel's own file, so after a `git pull` it could run an old callee."""
    changed = max(source.stat().st_mtime for source in folder.rglob("*.py"))
    for index in folder.rglob("*.nbi"):
        with suppress(OSError):  # another process may have got there first
            if index.stat().st_mtime < changed:
                index.unlink()


class _CompileNotice(event.Listener):
    announced = False

    def on_start(self, started: event.Event) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("blicketlab")
        if ours and not self.announced:
            self.announced = True
            once = (
                "This happens once per model." if _CAN_CACHE else "Set NUMBA_CACHE_DIR to keep it."
            )
            logging.getLogger("blicketlab").warning("Compiling the model. %s", once)

    def on_end(self, ended: event.Event) -> None:
        pass


forget_stale_kernels(Path(__file__).parent)
event.register("numba:compile", _CompileNotice())
