"""A finished analysis, and its folder: summary.json, posterior.csv and data.npz."""

import hashlib
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.storage import (
    REPORT_NAME,
    SUMMARY_NAME,
    check_output_folder,
    check_replaceable,
    json_text,
    write_files,
)
from wavesmith.detector.network import Hole, Network
from wavesmith.inference.cosmology import redshift
from wavesmith.surrogate.model import MASS_PRODUCT
from wavesmith.waveform.units import BOSON_MASS_EV

FORMAT_VERSION = 1
POSTERIOR_NAME, DATA_NAME = "posterior.csv", "data.npz"


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """`summary` is what summary.json holds; its entries, such as `log_bayes_factor`, are attributes too."""

    summary: dict[str, Any]
    posterior: dict[str, RealArray]  # equally weighted samples
    network: Network
    best_strain: ComplexArray  # the best fit, laid out like `network.strain`

    def __getattr__(self, name: str) -> Any:
        if name == "summary" or name not in self.summary:
            raise AttributeError(f"A result has no {name!r}")
        return self.summary[name]

    @property
    def verdict(self) -> str | None:
        """`signal`, `poor-fit`, `unconfirmed`, `glitch` or `noise`; None in a result that has none."""
        return self.summary.get("verdict")

    def __repr__(self) -> str:
        label = ", synthetic" if self.synthetic else ""
        figures = f"ln B = {self.log_bayes_factor:.2f}, best SNR {self.best_snr:.2f}"
        return f"Result({self.verdict or 'no verdict'}, {figures}{label})"

    def save(self, folder: str | Path) -> None:
        """Write the summary, the samples and the analysed data. The summary vouches for the other two."""
        folder = Path(folder)
        check_result_folder(folder)
        files = {POSTERIOR_NAME: self._posterior_csv(), DATA_NAME: self._data_npz()}
        checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        summary = json_text(FORMAT_VERSION, {"kind": "inference", **self.summary, "sha256": checksums})
        write_files(
            {folder / name: content for name, content in {SUMMARY_NAME: summary.encode(), **files}.items()}
        )
        (folder / REPORT_NAME).unlink(missing_ok=True)  # it showed the earlier result

    def _posterior_csv(self) -> bytes:
        rows = np.column_stack(list(self.posterior.values()))
        body = (",".join(["%r"] * rows.shape[1]) + "\n") * len(rows) % tuple(rows.ravel().tolist())
        return (",".join(self.posterior) + "\n" + body).encode()

    def _data_npz(self) -> bytes:
        network, content = self.network, io.BytesIO()
        np.savez(
            content,
            frequencies_hz=network.frequencies_hz,
            strain=network.strain,
            psd=network.psd,
            best_strain=self.best_strain,
        )
        return content.getvalue()


def check_result_folder(folder: Path) -> None:
    """Refuse a folder in which saving would replace anything but an earlier result."""
    check_output_folder(folder, "inference")
    if not (folder / SUMMARY_NAME).exists():
        for name in (POSTERIOR_NAME, DATA_NAME):
            check_replaceable(folder / name)


def read_summary(folder: Path) -> dict[str, Any]:
    file = folder / SUMMARY_NAME
    try:
        summary = json.loads(file.read_text(encoding="utf-8"))
        version, _ = summary["format_version"], summary["kind"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{file}: is not a whole wavesmith result ({error}). Name a folder that `infer` wrote."
        ) from error
    if version != FORMAT_VERSION:
        raise InputError(
            f"{file}: has format version {version}, and this wavesmith reads version {FORMAT_VERSION}. "
            "Upgrade wavesmith."
        )
    return summary


def load_result(folder: str | Path) -> Result:
    folder = Path(folder).parent if Path(folder).name == SUMMARY_NAME else Path(folder)
    summary = read_summary(folder)
    if summary["kind"] != "inference":
        raise InputError(
            f"{folder}: holds a {summary['kind']}, not one posterior. Name a folder that `infer` wrote."
        )
    try:
        files = {name: (folder / name).read_bytes() for name in (POSTERIOR_NAME, DATA_NAME)}
        for name, content in files.items():
            # Version control on Windows may have changed the line ends.
            unchanged = content.replace(b"\r\n", b"\n") if name == POSTERIOR_NAME else content
            if hashlib.sha256(unchanged).hexdigest() != summary["sha256"][name]:
                raise ValueError(f"{name} is not the one that {SUMMARY_NAME} describes")
        header, *rows = files[POSTERIOR_NAME].decode().splitlines()
        posterior = dict(zip(header.split(","), np.loadtxt(rows, delimiter=",", unpack=True), strict=True))
        data, settings = np.load(io.BytesIO(files[DATA_NAME])), summary["settings"]
        network = Network(
            tuple(settings["detectors"]),
            settings["time"],
            settings["duration"],
            data["frequencies_hz"],
            data["strain"],
            data["psd"],
            settings["synthetic_data"],
            settings["segment"]["after_trigger_s"],
            tuple(Hole(**hole) for hole in settings.get("holes", ())),
            tuple(settings.get("data_remarks", ())),
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder}: is unfinished or was edited ({error}). Run the analysis again."
        ) from error
    own = {
        key: value
        for key, value in summary.items()
        if key not in ("format_version", "wavesmith_version", "kind", "sha256")
    }
    return Result(own, posterior, network, data["best_strain"])


def completed(columns: Mapping[str, RealArray], own: Mapping[str, RealArray]) -> dict[str, RealArray]:
    """The sampler's columns with the source frame, after the model's `own` (parameters, derived)."""
    z = redshift(columns["luminosity_distance"])
    source_mass = columns["total_mass"] / (1 + z)
    ordered = {name: values for name, values in own.items() if name != MASS_PRODUCT}
    ordered |= {"total_mass": columns["total_mass"], "total_mass_source": source_mass}
    if MASS_PRODUCT in own:
        ordered["boson_mass_ev"] = BOSON_MASS_EV * own[MASS_PRODUCT] / source_mass
    return ordered | {"luminosity_distance": columns["luminosity_distance"], "redshift": z} | dict(columns)


def intervals(posterior: Mapping[str, RealArray]) -> dict[str, dict[str, float]]:
    """Each column's median and symmetric 90% interval."""
    return {
        name: dict(
            zip(("median", "lower", "upper"), np.quantile(values, [0.5, 0.05, 0.95]).tolist(), strict=True)
        )
        for name, values in posterior.items()
    }
