"""The `topmast` command. Each module of `commands` adds its own, and imports what is heavy late."""

import gc
import importlib
import pkgutil
import sys

import typer

from topmast import commands
from topmast_core.errors import TopmastError

YOUNG_OBJECTS = 200_000  # between collections; at the default, imports spend 0.5 s collecting
SWITCH_SECONDS = 0.0005  # a thread that comes back from compiled code waits this long for Python

app = typer.Typer(
    help="Atomic protein models from cryo-EM maps.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(YOUNG_OBJECTS)
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        app(prog_name="topmast")
    except TopmastError as error:
        print(f"topmast: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    finally:
        gc.freeze()  # or Python sorts through all of torch's objects once more as it leaves
