"""Progress and tables on the terminal."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from wavesmith._util.progress import LOGGER

NOT_CONVERGED = 3  # an exit status
SYNTHETIC_NOTICE = "SYNTHETIC: this rests on generated data, and says nothing about nature."


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the step under way beside a spinner, where a person is watching."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Starting") as status:

        class ToSpinner(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                status.update(Text(record.getMessage()))

        handler = ToSpinner()
        LOGGER.addHandler(handler)
        LOGGER.setLevel(logging.INFO)
        try:
            yield
        finally:
            LOGGER.removeHandler(handler)


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Aligned plain columns, which survive a pipe and never wrap or read users' text as markup."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def print_remarks(remarks: Iterable[str], synthetic: bool) -> None:
    for remark in remarks:
        print(f"Note: {remark}")
    if synthetic:
        print(SYNTHETIC_NOTICE)
