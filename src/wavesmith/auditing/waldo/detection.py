"""Flagging the waveforms that the U-Net reproduces worst, and the paper's test with added noise."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from wavesmith._util.arrays import BoolArray, ComplexArray, IndexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.extras import require
from wavesmith._util.progress import announce
from wavesmith._util.robust import stretch_around
from wavesmith.auditing.findings import Curve, Finding, Findings, Histogram
from wavesmith.auditing.measures.survey import Survey, survey_of
from wavesmith.auditing.measures.traces import is_traceable
from wavesmith.auditing.waldo.configuration import Configuration
from wavesmith.auditing.waldo.dataset import Dataset, dataset_of
from wavesmith.catalog.collection import Catalog, abridged
from wavesmith.waveform.modes import label, power

if TYPE_CHECKING:
    from wavesmith.auditing.waldo.training import Trained

_HELD_BACK = 0.1
_NOISE_SNRS = (10, 30, 100, 300, 1000, 3000, 10000)
_NOISE_WAVEFORMS = 100


@dataclass(frozen=True, eq=False)
class _Tested:
    """One value for each row of the data set."""

    reproductions: ComplexArray
    mismatches: RealArray
    thresholds: RealArray  # NaN for a row that is not searched, or has no peers

    @property
    def flagged(self) -> BoolArray:
        return self.mismatches > self.thresholds


def audit_as_published(
    catalog: Catalog, reference: Catalog | None, searched: set[str], settings: Configuration
) -> Findings:
    require("torch", "neural", "The waldo method")
    from wavesmith.auditing.waldo.training import PAPER_EPOCHS

    survey = _survey(catalog, reference)
    data = dataset_of(survey)
    on_trial = (survey.judged & [trace.name in searched for trace in survey.traces])[data.runs] & data.audible
    normal = on_trial if reference is None else survey.peers[data.runs] & data.audible
    teachers = np.flatnonzero(survey.peers[data.runs])
    trained, details = _trained(data, teachers, settings, "all runs")
    tested = _tested(data, trained, on_trial, normal, settings.quantile)
    if settings.retrain:
        suspects = np.unique(data.runs[(tested.flagged & on_trial) if reference is None else tested.flagged])
        if len(kept := teachers[~np.isin(data.runs[teachers], suspects)]) == 0:
            raise InputError(
                f"{catalog.title}: every run is flagged, so none is left to retrain on. Drop --retrain."
            )
        trained, details = _trained(data, kept, settings, "without the flagged runs")
        details["retrained_without"] = [
            survey.traces[index].name for index in suspects if survey.peers[index]
        ]
        tested = _tested(data, trained, on_trial, normal, settings.quantile)
    if settings.noise_test:
        details["noise_test"] = _noise_test(data, trained, tested, settings.seed)

    findings = [_finding(survey, data, tested, row) for row in np.flatnonzero(tested.flagged & on_trial)]
    histograms = {}
    for mode in sorted(set(data.modes)):
        rows = np.flatnonzero(
            on_trial & np.isfinite(tested.thresholds) & [each == mode for each in data.modes]
        )
        if rows.size:
            scores = {survey.traces[data.runs[row]].name: float(tested.mismatches[row]) for row in rows}
            histograms[f"mismatch of {label(mode)}"] = Histogram(scores, float(tested.thresholds[rows[0]]))
    notes = [
        f"The top {1 - settings.quantile:.2%} of each mode is flagged, whether or not anything is wrong."
    ] * (reference is None)
    if len(trained.losses) < PAPER_EPOCHS:
        notes.append(
            f"The U-Net had {len(trained.losses)} of the authors' {PAPER_EPOCHS} epochs; --epochs sets them."
        )
    if left_out := [run.name for run in catalog if not is_traceable(run)]:
        notes.append(f"Left out, since they hold no signal: {abridged(left_out)}.")
    findings.sort(key=lambda finding: -finding.score)
    return Findings(tuple(findings), catalog, "waldo", histograms, reference, tuple(notes), details)


def _survey(catalog: Catalog, reference: Catalog | None) -> Survey:
    usable = [[run for run in each if is_traceable(run)] for each in (catalog, reference) if each is not None]
    if not all(usable) or len({run.quantity for runs in usable for run in runs}) > 1:
        raise InputError(
            f"{catalog.title}: the waldo method needs runs with a signal, all in strain or all in psi4. "
            "Use the default method, which takes any."
        )
    return survey_of(usable[0], usable[1] if reference else None)


def _trained(
    data: Dataset, rows: IndexArray, settings: Configuration, stage: str
) -> tuple[Trained, dict[str, Any]]:
    """The network, and a record of its training."""
    from wavesmith.auditing.waldo.training import train

    rows = np.random.default_rng(settings.seed).permutation(rows)
    held_back, used = np.split(rows, [int(_HELD_BACK * len(rows))])
    if settings.folds > len(used):
        raise InputError(f"{len(used)} waveforms cannot be split into {settings.folds} folds. Ask for fewer.")
    trained = train(data.waveforms[used], settings, stage)
    folds = np.array_split(used, settings.folds) if settings.folds > 1 else []
    validated = [
        train(data.waveforms[np.setdiff1d(used, fold)], settings, f"{stage}, fold {number}").loss(
            data.waveforms[fold]
        )
        for number, fold in enumerate(folds, 1)
    ]
    options = {name: value for name, value in asdict(settings).items() if name != "checkpoint"}
    return trained, {
        "settings": options | {"epochs": len(trained.losses)},
        "span": data.times[[0, -1]].tolist(),
        "training_losses": trained.losses,
        "held_back_loss": trained.loss(data.waveforms[held_back]) if held_back.size else None,
        "validation_losses": validated,
    }


def _tested(
    data: Dataset, trained: Trained, on_trial: BoolArray, normal: BoolArray, quantile: float
) -> _Tested:
    announce("Reproducing every waveform")
    reproductions = trained.reproduce(data.waveforms)
    mismatches = data.mismatches(data.waveforms, reproductions)
    thresholds = np.full(len(mismatches), np.nan)
    for mode in set(data.modes):
        rows = np.array([each == mode for each in data.modes])
        if (rows & normal).any():
            thresholds[rows & (on_trial | normal)] = np.quantile(mismatches[rows & normal], quantile)
    return _Tested(reproductions, mismatches, thresholds)


def _noise_test(data: Dataset, trained: Trained, tested: _Tested, seed: int) -> list[dict[str, float]]:
    """The fraction of unflagged waveforms that white noise gets flagged, at each ratio of signal to noise."""
    announce("Testing with added noise")
    random = np.random.default_rng(seed)
    rows = random.permutation(np.flatnonzero(tested.mismatches <= tested.thresholds))[:_NOISE_WAVEFORMS]
    clean, fractions = data.waveforms[rows], []
    for snr in _NOISE_SNRS if rows.size else ():
        noise = random.standard_normal(clean.shape) + 1j * random.standard_normal(clean.shape)
        noisy = clean + noise * np.sqrt(power(clean) / power(noise))[:, None] / snr
        flagged = data.mismatches(noisy, trained.reproduce(noisy)) > tested.thresholds[rows]
        fractions.append({"snr": snr, "share_flagged": float(flagged.mean())})
    return fractions


def _finding(survey: Survey, data: Dataset, tested: _Tested, row: int) -> Finding:
    waveform, reproduction = data.scale * data.waveforms[row], data.scale * tested.reproductions[row]
    residual = uniform_filter1d(np.abs(waveform - reproduction), 15)
    worst = data.times[stretch_around(residual >= 0.5 * residual.max(), int(residual.argmax()))]
    mode, mismatch, threshold = data.modes[row], tested.mismatches[row], tested.thresholds[row]
    message = (
        f"The U-Net reproduces {label(mode)} with a mismatch of {mismatch:.2g}, above the threshold of "
        f"{threshold:.2g}, and worst from {worst[0]:.0f} to {worst[-1]:.0f} M."
    )
    curve = Curve(data.times, waveform.real, reproduction.real, "real part")
    score = mismatch / max(threshold, 1e-16)
    return survey.traces[data.runs[row]].finding(mode, "high-mismatch", worst[[0, -1]], score, message, curve)
