"""The command line: argument parsing and terminal output only, one module for each command.

Each holds the function of its own name, whose options are the keywords of its namesake in Python. It imports
the library inside its body, so that `--help` stays instant.
"""

import atexit
import gc
import io
import sys

import typer

from wavesmith import __version__
from wavesmith._util.errors import InputError
from wavesmith.cli import audit, build, compare, demo, infer, info, recover, suggest, weigh

_OBJECTS_BETWEEN_COLLECTIONS = 200_000

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
for module in (demo, info, audit, build, compare, suggest, infer, weigh, recover):
    app.command()(vars(module)[module.__name__.removeprefix("wavesmith.cli.")])


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"wavesmith {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_show_version, is_eager=True, help="Show it."),
) -> None:
    """From a numerical-relativity catalog to a gravitational-wave posterior."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a run's name may not fit the terminal's encoding
    # Searching the libraries' objects for cycles, as they load and at exit, is a tenth of a short command.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        app(prog_name="wavesmith")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
