"""Writing files so that nothing is lost: not to a failure half-way, and not to a mistyped path.

Every file that wavesmith writes can be recognised as its own, and no other file is ever replaced.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from wavesmith import __version__
from wavesmith.errors import InputError

REPORT_NAME, SUMMARY_NAME = "report.html", "summary.json"
# How wavesmith's files name their maker within their first bytes. Any other suffix is a model's.
MODEL_SIGNATURE = b"wavesmith model\n"
_SIGNATURES = {".html": b'<meta name="generator" content="wavesmith', ".json": b'"wavesmith_version":'}


def check_replaceable(path: Path, signature: bytes | None = None) -> None:
    """Refuse a path that holds something of the user's. Call it before long work, to fail early."""
    try:
        if not path.exists():
            blocker = next(parent for parent in path.absolute().parents if parent.exists())
            if not blocker.is_dir():
                raise InputError(f"{blocker}: is a file, so it cannot hold {path.name}. Choose another path.")
            return
        with path.open("rb") as file:
            head = file.read(512)
    except OSError as error:
        raise _cannot_write(path, error) from error
    if (signature or _SIGNATURES.get(path.suffix, MODEL_SIGNATURE)) not in head:
        ours = any(each in head for each in (MODEL_SIGNATURE, *_SIGNATURES.values()))
        cause = "holds another kind of output" if ours else "wavesmith did not write it"
        raise InputError(f"{path}: exists, and {cause}. Choose another output path.")


def check_output_folder(folder: Path, kind: str) -> None:
    """Refuse a folder whose summary or page is not an earlier one of this `kind`."""
    check_replaceable(folder / SUMMARY_NAME, f'"kind": "{kind}"'.encode())
    check_report_replaceable(folder, SUMMARY_NAME)


def check_report_replaceable(folder: Path, companion: str) -> None:
    """A page is of the same kind as the JSON file beside it."""
    check_replaceable(folder / REPORT_NAME)
    if (folder / REPORT_NAME).exists() and not (folder / companion).exists():
        raise InputError(f"{folder}: holds another kind of report. Choose another output folder.")


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place only once the block has succeeded."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise _cannot_write(path, error) from error


def write_files(files: Mapping[Path, bytes]) -> None:
    """Write files that belong together. None is replaced until all are on disk; the first goes last."""
    with ExitStack() as stack:
        for path, content in files.items():
            stack.enter_context(atomic_write(path)).write_bytes(content)


def json_text(format_version: int, content: Mapping[str, Any]) -> str:
    signed = {"format_version": format_version, "wavesmith_version": __version__, **content}
    return json.dumps(signed, indent=2, allow_nan=False) + "\n"


def write_json(path: Path, format_version: int, content: Mapping[str, Any]) -> None:
    check_replaceable(path)
    write_files({path: json_text(format_version, content).encode()})


def _cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: cannot be written ({error.strerror or error}). Check the path and the disk.")
