"""Writing files so that nothing is lost: not to a failure half-way, and not to a mistyped path.

Every file that wavesmith writes can be recognised as its own, and no other file is ever replaced.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from wavesmith import __version__
from wavesmith._util.errors import InputError

REPORT_NAME, SUMMARY_NAME, FINDINGS_NAME = "report.html", "summary.json", "audit.json"
# How wavesmith's files name their maker within their first bytes. Any other suffix is a model's.
MODEL_SIGNATURE = b"wavesmith model\n"
_SIGNATURES = {".html": b'<meta name="generator" content="wavesmith', ".json": b'"wavesmith_version":'}
# On a shared disk, only its host and process number tell a killed writer's scratch file from a live one's.
_HOST = re.sub(r"\W", "_", os.uname().nodename)[:32]
_SCRATCH_NAME = re.compile(r"\.(?P<target>.+)\.(?P<host>\w*)-(?P<process>\d{1,9})-\w{8}\.partial")


def check_replaceable(path: Path, signature: bytes | None = None) -> None:
    """Refuse a path that holds something of the user's. Call it before long work, to fail early."""
    try:
        if not path.exists():
            blocker = next(parent for parent in path.absolute().parents if parent.exists())
            if not blocker.is_dir():
                raise InputError(f"{blocker}: is a file, so it cannot hold {path.name}. Choose another path.")
            return
        head = _head(path)
        if _was_left_by_a_kill(path):
            return
    except OSError as error:
        raise _cannot_write(path, error) from error
    if (signature or _SIGNATURES.get(path.suffix, MODEL_SIGNATURE)) not in head:
        ours = any(each in head for each in (MODEL_SIGNATURE, *_SIGNATURES.values()))
        cause = "holds another kind of output" if ours else "wavesmith did not write it"
        raise InputError(f"{path}: exists, and {cause}. Choose another output path.")


def check_output_folder(folder: Path, kind: str) -> None:
    """Refuse a folder whose summary or page is not an earlier one of this `kind`."""
    companion = folder / (FINDINGS_NAME if kind == "audit" else SUMMARY_NAME)
    check_replaceable(companion, None if kind == "audit" else f'"kind": "{kind}"'.encode())
    check_replaceable(folder / REPORT_NAME)
    if (folder / REPORT_NAME).exists() and not companion.exists():  # a page is of the kind of its JSON file
        raise InputError(f"{folder}: holds another kind of report. Choose another output folder.")


def is_vacant(folder: Path) -> bool:
    """Whether it is absent, or holds nothing but what killed processes were writing."""
    return not folder.exists() or (
        folder.is_dir() and all(_SCRATCH_NAME.fullmatch(each.name) for each in folder.iterdir())
    )


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place only once the block has succeeded.

    The block makes a file there; or a folder, where `path` does not exist.
    """
    with _scratch_for(path) as scratch:
        yield scratch
        _flush(scratch)
        _put_in_place(scratch, path)


def write_files(files: Mapping[Path, bytes]) -> None:
    """Write files that belong together. None is replaced until all are on disk; the first goes last.

    The page that showed the earlier ones goes before any of them, so that no kill leaves it beside the new.
    """
    with ExitStack() as stack:
        scratches = {}
        for path, content in files.items():
            scratches[path] = stack.enter_context(_scratch_for(path))
            scratches[path].write_bytes(content)
            _flush(scratches[path])
        for path in files:
            page = path.with_name(REPORT_NAME)
            shown = path.name in (SUMMARY_NAME, FINDINGS_NAME) and path.exists()
            if shown and page.is_file() and _SIGNATURES[".html"] in _head(page):
                page.unlink()
        for path in reversed(scratches):
            _put_in_place(scratches[path], path)


@contextmanager
def _scratch_for(path: Path) -> Iterator[Path]:
    scratch = path.with_name(f".{path.name}.{_HOST}-{os.getpid()}-{os.urandom(4).hex()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
        finally:
            _remove(scratch)
    except OSError as error:
        raise _cannot_write(path, error) from error


def _flush(scratch: Path) -> None:
    if not scratch.is_dir():
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())


def _put_in_place(scratch: Path, path: Path) -> None:
    scratch.replace(path)
    for other, name in _scratches_in(path.parent):
        if name["target"] == path.name and name["host"] == _HOST and not _is_running(int(name["process"])):
            _remove(other)


def _scratches_in(folder: Path) -> list[tuple[Path, re.Match[str]]]:
    return [
        (each, name) for each in folder.glob(".*.partial") if (name := _SCRATCH_NAME.fullmatch(each.name))
    ]


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


def _remove(scratch: Path) -> None:
    if scratch.is_dir():
        shutil.rmtree(scratch)
    else:
        scratch.unlink(missing_ok=True)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def _was_left_by_a_kill(path: Path) -> bool:
    """A result's files bear no mark, but the summary that was about to follow them has their checksums."""
    summaries = [each for each, name in _scratches_in(path.parent) if name["target"] == SUMMARY_NAME]
    return any(
        hashlib.sha256(path.read_bytes()).hexdigest().encode() in each.read_bytes() for each in summaries
    )


def json_text(format_version: int, content: Mapping[str, Any]) -> str:
    signed = {"format_version": format_version, "wavesmith_version": __version__, **content}
    return json.dumps(signed, indent=2, allow_nan=False) + "\n"


def write_json(path: Path, format_version: int, content: Mapping[str, Any]) -> None:
    check_replaceable(path)
    write_files({path: json_text(format_version, content).encode()})


def _cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: cannot be written ({error.strerror or error}). Check the path and the disk.")
