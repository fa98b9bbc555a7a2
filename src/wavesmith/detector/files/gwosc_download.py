"""An event's time and strain files from GWOSC, cached on disk.

The cache is the folder in WAVESMITH_CACHE, or the user's own. The gwosc client takes its host from
GWOSC_SERVER_URL.
"""

import json
import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import h5py
import numpy as np
from platformdirs import user_cache_path

from wavesmith._util.errors import InputError
from wavesmith._util.progress import announce
from wavesmith._util.storage import atomic_write, json_text, write_files
from wavesmith.detector.files.quality import flag_remarks, write_hdf5_flags
from wavesmith.detector.files.strain import Strain, joined_strain, read_strain

_EVENT_NAME = re.compile(r"[A-Za-z0-9][\w.@-]{0,80}", re.ASCII)
_RECORD_VERSION = 2
_RATE_HZ = 4096
_KEPT_S = 32  # on either side of the trigger
_NEEDED_BEFORE_S, _NEEDED_AFTER_S = 1.0, 0.5  # a gap this near the trigger touches any signal
_INSTEAD = "or give the data with --time and --strain"


@dataclass(frozen=True)
class _Event:
    """What the cache knows of an event."""

    gps: float
    run: str | None
    detectors: list[str]
    file_bytes: dict[str, int] = field(default_factory=dict)  # zero: GWOSC has no strain at the trigger


def fetch_event(
    name: str, detectors: Sequence[str] | None = None
) -> tuple[float, dict[str, Path], list[str]]:
    """The trigger's GPS time, the strain file of each of `detectors`, and remarks for the user.

    By default it takes every detector with sound data at the trigger. Once cached, it needs no network.
    """
    name = re.sub("^gw", "GW", name.strip(), flags=re.IGNORECASE)
    if not _EVENT_NAME.fullmatch(name):
        raise InputError(f"{name!r} is not the name of an event. Give one such as GW190521.")
    folder = Path(os.environ.get("WAVESMITH_CACHE") or user_cache_path("wavesmith")) / "events" / name
    event = _cached(folder) or _look_up(name)
    chosen = sorted({detector.upper() for detector in detectors or event.detectors})
    if absent := [detector for detector in chosen if detector not in event.detectors]:
        raise InputError(
            f"{name}: GWOSC has no strain of {', '.join(absent)}. Choose among {', '.join(event.detectors)}."
        )
    files, faults, remarks = {}, [], []
    for detector in chosen:
        file = _cached_file(name, event, detector, folder)
        strain = read_strain(file, detector) if file else None
        if fault := _fault_at_trigger(strain, event.gps):
            faults.append(f"{detector} {fault}")
            remarks.append(f"{detector} is left out: it {fault}.")
        elif file and strain:
            files[detector] = file
            remarks += flag_remarks(detector, strain.flags, event.gps)
    if not files or (faults and detectors):
        mend = f"Give --detectors {','.join(files)}" if files else "Try other detectors or another version"
        cause = "; ".join(faults) or "GWOSC lists no detector"
        raise InputError(f"{name}, at GPS {event.gps}: {cause}. {mend}, {_INSTEAD}.")
    return event.gps, files, remarks


def _fault_at_trigger(strain: Strain | None, gps: float) -> str | None:
    needed_gps = (gps - _NEEDED_BEFORE_S, gps + _NEEDED_AFTER_S)
    if strain is None or strain.start_gps > needed_gps[0] or strain.end_gps < needed_gps[1]:
        return "has no strain at the trigger on GWOSC"
    if vetoes := [flag for flag in strain.flags if flag.vetoes and flag.touches(*needed_gps)]:
        return f"{vetoes[0]}, at the trigger"
    if not np.isfinite(strain.samples[strain.samples_between(*needed_gps)]).all():
        return "has a gap at the trigger"
    return None


def _cached(folder: Path) -> _Event | None:
    try:
        return _Event(**json.loads((folder / "event.json").read_bytes())["event"])
    except OSError, ValueError, KeyError, TypeError:
        return None


def _cached_file(name: str, event: _Event, detector: str, folder: Path) -> Path | None:
    """Downloaded now, unless the cache has it whole. None where GWOSC has no strain at the trigger."""
    file = folder / f"{detector}.hdf5"
    if event.file_bytes.get(detector) != (file.stat().st_size if file.is_file() else 0):
        _check_writable(folder)
        with _connection(f"{name}: the strain of {detector}") as server:
            addresses = _addresses(name, event, detector, server)
            pieces = {address: _download(server["session"], address, detector) for address in addresses}
        strain = joined_strain(pieces) if pieces else None
        if strain and strain.start_gps < event.gps < strain.end_gps:
            _save_around(event.gps, strain, detector, file)
            event.file_bytes[detector] = file.stat().st_size
        else:
            event.file_bytes[detector] = 0
        write_files({folder / "event.json": json_text(_RECORD_VERSION, {"event": asdict(event)}).encode()})
    return file if event.file_bytes[detector] else None


def _check_writable(folder: Path) -> None:
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{folder}: cannot be written. Set WAVESMITH_CACHE to a folder for GWOSC's files.")


@contextmanager
def _connection(wanted: str) -> Iterator[dict[str, Any]]:
    """The keywords that point the client's functions at the server."""
    import requests
    from gwosc import api

    from wavesmith.detector.files.gwosc_session import Session

    host = os.environ.get("GWOSC_SERVER_URL", api.DEFAULT_URL).rstrip("/")
    try:
        with Session() as session:
            yield {"host": host, "session": session}
    except InputError:
        raise
    except Exception as error:  # from the network, or an answer of another shape
        cause = "no connection" if isinstance(error, requests.ConnectionError) else repr(error)
        raise InputError(
            f"{wanted} is not in the cache, and {host} did not deliver it ({cause}). Check the network and "
            f"try again, {_INSTEAD}."
        ) from error


def _look_up(name: str) -> _Event:
    from gwosc.api import v2
    from requests import HTTPError

    with _connection(name) as server:
        try:
            found = v2.fetch_event_version(name, **server)
        except HTTPError as error:
            if error.response is None or error.response.status_code != 404:
                raise
            raise InputError(
                f"{name}: GWOSC has no such event. Most names end in the time, as in GW200311_115853. "
                f"Look it up at {server['host']}/eventapi, {_INSTEAD}."
            ) from error
        detectors = sorted(each for each in found["detectors"] if re.fullmatch(r"[A-Z]\d", each))
        return _Event(float(found["gps"]), found.get("run"), detectors)


def _addresses(name: str, event: _Event, detector: str, server: dict[str, Any]) -> list[str]:
    from gwosc.api import v2
    from gwosc.locate import get_run_urls

    query = {"detector": detector, "sample_rate": _RATE_HZ, **server}
    for duration_s in (32, 4096):
        if offer := next(v2.fetch_event_strain_data(name, duration=duration_s, **query), None):
            return [offer["download_url"]]
    # Newer releases have only the observing run's files, and an event may lie near the end of one.
    return list(get_run_urls(event.run, start=event.gps - _KEPT_S, end=event.gps + _KEPT_S, **query))


def _download(session: Any, address: str, detector: str) -> Strain:
    announce(f"Downloading {address}")
    with session.get(address, stream=True) as response, TemporaryDirectory() as folder:
        with (file := Path(folder, "download.hdf5")).open("wb") as written:
            written.writelines(response.iter_content(2**20))
        try:
            return read_strain(file, detector)
        except InputError as error:
            raise InputError(
                f"{address}: is not {detector}'s strain. Try again later, {_INSTEAD}."
            ) from error


def _save_around(gps: float, strain: Strain, detector: str, file: Path) -> None:
    """Keep the strain and the flags near the trigger, in GWOSC's layout."""
    start_gps = math.floor(gps) - _KEPT_S
    kept = strain.samples_between(start_gps, start_gps + 2 * _KEPT_S)
    with atomic_write(file) as scratch, h5py.File(scratch, "w") as saved:
        saved["meta/Detector"], saved["strain/Strain"] = detector, strain.samples[kept]
        saved["strain/Strain"].attrs.update(
            Xstart=strain.start_gps + kept.start / strain.rate_hz,
            Xspacing=1 / strain.rate_hz,
            synthetic=strain.synthetic,
        )
        write_hdf5_flags(saved, strain.flags, start_gps, 2 * _KEPT_S)
