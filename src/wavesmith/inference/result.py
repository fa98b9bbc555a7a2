"""A finished analysis, and its folder: summary.json, posterior.csv and data.npz."""

import hashlib
import io
import json
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, TypedDict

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

FORMAT_VERSION = 1
POSTERIOR_NAME, DATA_NAME = "posterior.csv", "data.npz"
_ARRAY = {"in_summary": False}


Verdict = Literal["signal", "poor-fit", "unconfirmed", "glitch", "noise"]


class Interval(TypedDict):
    """The median, and the 5% and 95% quantiles."""

    median: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """The entries of summary.json, in its order, then the arrays. docs/inference.md explains each.

    An entry that is None by default is absent from the summary of a result that does not have it.
    """

    verdict: Verdict | None = None
    detectors: dict[str, dict[str, Any]] | None = None
    log_coherence_ratio: float | None = None
    residual: dict[str, Any] | None = None
    log_bayes_factor: float  # against Gaussian noise
    log_bayes_factor_error: float
    max_log_likelihood_ratio: float
    best_snr: float
    effective_samples: int
    converged: bool
    synthetic: bool
    remarks: list[str]
    surrogate_accuracy: dict[str, Any] | None
    parameters: dict[str, Interval]
    best_fit: dict[str, float]
    runs: list[dict[str, Any]] | None = None
    unresolved: dict[str, dict[str, Any]] | None = None
    log_likelihood_table_error: float
    likelihood_evaluations: int
    settings: dict[str, Any]
    versions: dict[str, str]
    off_source: list[dict[str, Any]] | None = None
    command: str | None = None

    posterior: dict[str, RealArray] = field(metadata=_ARRAY)  # equally weighted samples
    network: Network = field(metadata=_ARRAY)
    best_strain: ComplexArray = field(metadata=_ARRAY)  # the best fit, laid out like `network.strain`

    @property
    def summary(self) -> dict[str, Any]:
        return {
            each.name: value
            for each in fields(self)
            if not each.metadata
            and (
                (value := getattr(self, each.name)) is not None
                or each.default is MISSING
                or (each.name == "residual" and self.verdict)
            )
        }

    @property
    def of_approximant(self) -> bool:
        return self.settings.get("method") == "approximant"

    @property
    def log_prior(self) -> RealArray:
        """At each sample: the log of the normalised prior's density, per unit of each free parameter."""
        if "log_prior" not in self.posterior:
            raise InputError(
                "This result was made before wavesmith kept the prior. Run it again with --like."
            )
        return self.posterior["log_prior"]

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
        entries = {each.name: summary[each.name] for each in fields(Result) if each.name in summary}
        return Result(**entries, posterior=posterior, network=network, best_strain=data["best_strain"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder}: is unfinished or was edited ({error}). Run the analysis again."
        ) from error
