"""The verdict between a model and black holes, and its folder: summary.json beside each side's result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

from wavesmith._util.errors import InputError
from wavesmith._util.storage import REPORT_NAME, SUMMARY_NAME, check_output_folder, write_json
from wavesmith.inference.diagnostics.missing_signal import has_inspiral
from wavesmith.inference.hypotheses import OfFamilies
from wavesmith.inference.result import FORMAT_VERSION, Result, check_result_folder, load_result, read_summary
from wavesmith.inference.weighing.below_band import below_band
from wavesmith.inference.weighing.contest import Contest, Round
from wavesmith.inference.weighing.prior_range import prior_range

DECISIVE = 5.0  # in ln B
SIDES = {
    "model": "model",
    "black_holes": "black-holes",
    "whole_band": "black-holes-whole-band",
}  # their folders

Choice = Literal["model", "black-holes", "neither", "glitch", "noise", "undecided"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Weighing:
    """The entries of summary.json, then the results. docs/weighing.md explains each."""

    verdict: Choice
    log_bayes_factor: float  # of the model over its strongest rival
    log_bayes_factor_error: float
    log_bayes_factor_range: list[float]  # the least and the greatest, over `priors`
    split: dict[str, float]  # the parts that add up to ln B
    priors: list[dict[str, Any]]
    sides: list[dict[str, Any]]  # the model, then every rival
    below_band: dict[str, Any] | None
    converged: bool
    synthetic: bool
    caveats: list[str]
    settings: dict[str, Any]
    command: str | None = None

    model: Result
    black_holes: Result  # the strongest rival, in the shared band
    whole_band: Result | None = None  # black holes, where they had to be fitted below that band too

    @property
    def summary(self) -> dict[str, Any]:
        return {"kind": "weighing"} | {
            each.name: getattr(self, each.name) for each in fields(self) if each.name not in SIDES
        }

    def __repr__(self) -> str:
        low, high = self.log_bayes_factor_range
        figures = f"ln B = {self.log_bayes_factor:.1f}, {low:.1f} to {high:.1f}"
        return f"Weighing({self.verdict}, {figures}{', synthetic' * self.synthetic})"

    def save(self, folder: str | Path) -> None:
        """The summary goes first and comes back last, so that none stands beside another weighing's sides."""
        folder = Path(folder)
        check_weighing_folder(folder)
        for name in (REPORT_NAME, SUMMARY_NAME):
            (folder / name).unlink(missing_ok=True)
        for name, subfolder in SIDES.items():
            if result := getattr(self, name):
                result.save(folder / subfolder)
        write_json(folder / SUMMARY_NAME, FORMAT_VERSION, self.summary)


def check_weighing_folder(folder: Path) -> None:
    check_output_folder(folder, "weighing")
    for subfolder in SIDES.values():
        check_result_folder(folder / subfolder)


def load_weighing(folder: str | Path) -> Weighing:
    summary = read_summary(folder := Path(folder))
    try:
        entries = {each.name: summary[each.name] for each in fields(Weighing) if each.name not in SIDES}
    except KeyError as error:
        raise InputError(
            f"{folder}: holds no weighing of one event. Name a folder that `weigh` wrote."
        ) from error
    kept = [
        name for name in SIDES if name != "whole_band" or (summary["below_band"] or {}).get("fitted_again")
    ]
    entries |= {name: load_result(folder / SIDES[name]) for name in kept}
    return Weighing(**entries)


def weighing_of(
    contest: Contest, played: Round, remarks: Sequence[str], settings: Mapping[str, Any]
) -> Weighing:
    model, rival = played.model.result, played.rivals[0].result
    first = next(each for each in played.rivals if each.hypothesis is contest.black_holes)
    below, rows = below_band(contest, played, first), list(prior_range(played))
    assert isinstance(contest.model, OfFamilies)
    orbits = any(map(has_inspiral, contest.model.sources))
    # The model is taken to be silent below the band, which is never held in its favour. If its sources
    # do orbit, the inspiral may be their own: it then lowers only the low end.
    heard = (
        max(first.result.log_bayes_factor + below.log_bayes_factor - rival.log_bayes_factor, 0.0)
        if below
        else 0.0
    )
    counted = 0.0 if orbits else heard
    values = [row["log_bayes_factor"] for row in rows if row["sound"]]
    low, high = min(values) - heard, max(values) - counted

    whole_band = below.whole_band if below else None
    theirs = whole_band.verdict if whole_band and counted else rival.verdict
    results = [each.result for each in (played.model, *played.rivals)] + ([whole_band] if whole_band else [])
    settled = [each.converged or each.verdict in ("glitch", "poor-fit") for each in results]
    difference = model.log_bayes_factor - rival.log_bayes_factor
    fit = model.max_log_likelihood_ratio - rival.max_log_likelihood_ratio
    return Weighing(
        verdict=choice(
            model.verdict, theirs, difference - counted, low, high, (settled[0], all(settled[1:]))
        ),
        log_bayes_factor=difference - counted,
        log_bayes_factor_error=math.hypot(
            model.log_bayes_factor_error,
            (whole_band if whole_band and counted else rival).log_bayes_factor_error,
        ),
        log_bayes_factor_range=[low, high],
        split={"fit": fit, "occam": difference - fit, "below_band": 0.0 - counted},
        priors=[row | {"log_bayes_factor": row["log_bayes_factor"] - counted} for row in rows],
        sides=[_described(each.result) | {"masses": each.masses} for each in (played.model, *played.rivals)],
        below_band=None
        if below is None
        else {
            "band_hz": list(below.band_hz),
            "snr": below.snr,
            "optimal_snr": below.optimal_snr,
            "log_bayes_factor": below.log_bayes_factor,
            "model_has_inspiral": orbits,
            "fitted_again": whole_band is not None,
        },
        converged=all(settled),
        synthetic=any(each.synthetic for each in results),
        caveats=[*remarks, *_caveats(model, rival)],
        settings={
            **settings,
            **{
                key: model.settings[key]
                for key in ("event", "time", "detectors", "duration", "f_min", "f_max", "mass", "distance")
            },
        },
        model=model,
        black_holes=rival,
        whole_band=whole_band,
    )


def choice(
    ours: str | None,
    theirs: str | None,
    log_bayes_factor: float,
    low: float,
    high: float,
    converged: tuple[bool, bool],
) -> Choice:
    """From both sides' verdicts. A side that has not converged may lack its best fit, so cannot lose."""
    if ours == "signal" and low >= DECISIVE and converged[1]:
        return "model"
    if theirs == "signal" and high <= -DECISIVE and converged[0]:
        return "black-holes"
    if "signal" in (ours, theirs):
        return "undecided"
    if "poor-fit" in (ours, theirs):
        return "neither"
    better = ours if log_bayes_factor > 0 else theirs
    return "glitch" if better == "glitch" else "noise" if better == "noise" else "undecided"


def name_of(result: Result) -> str:
    return Path(result.settings["model"]).name if result.settings["model"] else "the model"


def _described(result: Result) -> dict[str, Any]:
    kept = (
        "verdict",
        "log_bayes_factor",
        "log_bayes_factor_error",
        "max_log_likelihood_ratio",
        "best_snr",
        "converged",
    )
    return {
        "name": name_of(result),
        "mass": result.settings["mass"],
        **{key: getattr(result, key) for key in kept},
    }


def _caveats(model: Result, rival: Result) -> list[str]:
    accuracy = model.surrogate_accuracy
    shortfall = (
        [accuracy["message"]]
        if accuracy and not accuracy["accurate_enough"] and model.verdict == "signal"
        else []
    )
    own = [each for each in (*model.remarks, *shortfall) if each not in model.network.remarks]
    theirs = [each for each in rival.remarks if each not in model.remarks]
    return [
        *(f"Model: {each}" for each in own),
        *(f"{name_of(rival)}: {each}" for each in theirs),
        *(each for each in model.remarks if each not in own),
    ]
