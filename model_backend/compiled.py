"""How every numba kernel is compiled, and the notice that a first run gives."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with the disk cache on and the GIL released."""
    defaults: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}
    return cast("Callable[[Function], Function]", numba.njit(**defaults | options))


class _CompileNotice(event.Listener):
    announced = False

    def on_start(self, started: event.Event) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("blicketlab")
        if ours and not self.announced:
            self.announced = True
            logging.getLogger("blicketlab").warning("Compiling the model. This happens only once.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
