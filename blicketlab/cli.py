"""The command line: finds the commands, and turns a user's mistake into one plain message."""

import atexit
import gc
import io
import os
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from blicketlab import commands
from blicketlab.model_backend.errors import InputError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(commands.__path__)
        return [module.name for module in modules if not module.name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return import_module(f"{commands.__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="blicketlab")
def main() -> None:
    """Run experiments on inductive learning, and Bayesian models of it."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it could not take α
        sys.stdout.reconfigure(encoding="utf-8")
    # More than one BLAS thread makes our small matrices slower.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # The collector would take a sixth of a short command's time, in imports and at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
