"""An event's time and strain files from GWOSC, cached on disk.

The cache is the folder in WAVESMITH_CACHE, or the user's own. The gwosc client takes its host from
GWOSC_SERVER_URL.
"""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from wavesmith.detector_files.strain import read_strain
from wavesmith.errors import InputError
from wavesmith.progress import announce
from wavesmith.storage import atomic_write, json_text, write_texts

_EVENT_NAME = re.compile(r"[A-Za-z0-9][\w.@-]{0,80}", re.ASCII)
_RECORD_VERSION = 1
_RATE_HZ = 4096
_TIMEOUT_S = 10
_INSTEAD = "or give the data with --time and --strain"


def fetch_event(name: str) -> tuple[float, dict[str, Path]]:
    """The trigger's GPS time, and each detector's strain file. Once cached, it needs no network."""
    name = re.sub("^gw", "GW", name.strip(), flags=re.IGNORECASE)
    if not _EVENT_NAME.fullmatch(name):
        raise InputError(f"{name!r} is not the name of an event. Give one such as GW190521.")
    folder = Path(os.environ.get("WAVESMITH_CACHE") or user_cache_path("wavesmith")) / "events" / name
    return _cached(folder) or _download_event(name, folder)


def _cached(folder: Path) -> tuple[float, dict[str, Path]] | None:
    try:
        record = json.loads((folder / "event.json").read_bytes())
        files = {detector: folder / file for detector, file in record["files"].items()}
        whole = all(file.stat().st_size == record["bytes"][detector] for detector, file in files.items())
        return (float(record["gps"]), files) if whole else None
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def _download_event(name: str, folder: Path) -> tuple[float, dict[str, Path]]:
    import requests
    from gwosc import api

    host = os.environ.get("GWOSC_SERVER_URL", api.DEFAULT_URL).rstrip("/")

    class Impatient(requests.Session):
        """The client would retry a silent or failing server for minutes."""

        def get(self, url: Any, **options: Any) -> requests.Response:  # type: ignore[override]
            try:
                response = super().get(url, **{**options, "timeout": _TIMEOUT_S})
            except requests.Timeout as error:
                raise requests.ConnectionError(f"no answer in {_TIMEOUT_S} s") from error
            if response.status_code != 429:  # the client waits as long as a busy server asks
                response.raise_for_status()
            return response

    try:
        with Impatient() as session:
            gps, addresses = _locate(name, host, session)
            files = {key: _download(session, address, folder, key) for key, address in addresses.items()}
    except InputError:
        raise
    except Exception as error:  # from the network, the client's retries, or an answer of another shape
        cause = "no connection" if isinstance(error, requests.ConnectionError) else repr(error)
        raise InputError(
            f"{name}: is not in the cache, and {host} did not deliver it ({cause}). Check the network, "
            f"{_INSTEAD}."
        ) from error
    record = {
        "gps": gps,
        "files": {detector: file.name for detector, file in files.items()},
        "bytes": {detector: file.stat().st_size for detector, file in files.items()},
    }
    write_texts({folder / "event.json": json_text(_RECORD_VERSION, record)})
    return gps, files


def _locate(name: str, host: str, session: Any) -> tuple[float, dict[str, str]]:
    from gwosc.api import v2
    from requests import HTTPError

    try:
        event = v2.fetch_event_version(name, host=host, session=session)
    except HTTPError as error:
        if error.response is None or error.response.status_code != 404:
            raise
        raise InputError(
            f"{name}: GWOSC has no such event. Most names end in the time, as in GW200311_115853. "
            f"Look it up at {host}/eventapi, {_INSTEAD}."
        ) from error
    gps = float(event["gps"])
    query = {"sample_rate": _RATE_HZ, "host": host, "session": session}
    offers = list(v2.fetch_event_strain_data(name, **query))
    if not offers:  # newer releases have only the observing run's 4096 s files
        bulk = v2.fetch_run_strain_files(event.get("run"), start=gps, end=gps + 1, **query)
        offers = [{"duration": 4096, **offer, "download_url": offer["hdf5_url"]} for offer in bulk]
        offers = [offer for offer in offers if offer["detector"] in event["detectors"]]
    covering = [offer for offer in offers if _margin_s(offer, gps) > 0]
    if not covering:
        raise InputError(f"{name}: GWOSC offers no strain for it. Try another version of it, {_INSTEAD}.")
    covering.sort(key=lambda offer: (offer["detector"], -offer["duration"], _margin_s(offer, gps)))
    return gps, {offer["detector"]: offer["download_url"] for offer in covering}  # the last one wins


def _margin_s(offer: Mapping[str, Any], gps: float) -> float:
    return float(min(gps - offer["gps_start"], offer["gps_start"] + offer["duration"] - gps))


def _download(session: Any, address: str, folder: Path, detector: str) -> Path:
    if not re.fullmatch(r"[A-Z]\d", detector):
        raise ValueError(f"{detector!r} is no detector")
    file = folder / f"{detector}.hdf5"
    announce(f"Downloading {address}")
    with session.get(address) as response, atomic_write(file) as scratch:
        scratch.write_bytes(response.content)
    try:
        read_strain(file, detector)
    except InputError as error:
        file.unlink()
        raise InputError(f"{address}: is not {detector}'s strain. Try again later, {_INSTEAD}.") from error
    return file
