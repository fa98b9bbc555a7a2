"""Which runs a model is fitted to. A run goes only if it is broken, or the others are clearly better off."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.progress import announce
from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.findings import Finding
from wavesmith.auditing.measures.neighbourhood import Neighbourhood, in_unit_range
from wavesmith.auditing.screening import doubted_runs, is_broken
from wavesmith.catalog.collection import Catalog, abridged
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.fit.influence import harm_done
from wavesmith.surrogate.prepare.alignment import check_units
from wavesmith.surrogate.prepare.preparation import aligned_runs
from wavesmith.surrogate.prepare.request import BuildRequest
from wavesmith.surrogate.prepare.training_set import TrainingSet


@dataclass(frozen=True, eq=False)
class Selection:
    """`left_out` and `doubted` say why, run by run. Doubted runs are among `runs`."""

    runs: Catalog
    left_out: dict[str, str]
    doubted: dict[str, str]
    offered: Catalog

    @property
    def remarks(self) -> list[str]:
        """For whoever builds the model, and can act on them."""
        left_out = "Left out {} (--keep {} overrides this): {}"
        kept = "Kept {}, with a doubt (--exclude {} drops it): {}"
        groups = ((left_out, self.left_out), (kept, self.doubted))
        return [form.format(run, shlex.quote(run), why) for form, runs in groups for run, why in runs.items()]

    def lost_range(self, space: ParameterSpace) -> dict[str, list[float]]:
        """The range that each parameter would have had with the runs left out, where that is wider."""
        points = _points(self.offered, space.names)
        return {
            name: [float(values.min()), float(values.max())]
            for (name, (lower, upper)), values in zip(space.ranges.items(), points.T, strict=True)
            if name not in space.periods and (values.min() < lower or values.max() > upper)
        }

    def caveats(self, space: ParameterSpace) -> list[str]:
        """Beside the runs left out: the region lost with them, and the doubts that stay."""
        sentences = [
            f"Without the runs left out, the model covers {name} from {space.ranges[name][0]:g} to "
            f"{space.ranges[name][1]:g} only. The catalog reaches from {lower:g} to {upper:g}."
            for name, (lower, upper) in self.lost_range(space).items()
        ]
        beyond = list(compress(self.offered.names, ~space.contains(_points(self.offered, space.names))))
        if beyond and not sentences:
            sentences.append(f"The model's range has lost the corner of {abridged(beyond)}, left out.")
        if self.doubted:
            sentences.append(f"The model holds runs that the audit doubts: {abridged(list(self.doubted))}.")
        return sentences


def select_runs(catalog: Catalog, request: BuildRequest) -> Selection:
    kept, excluded = ({catalog[name].name for name in names} for names in (request.keep, request.exclude))
    if both := sorted(kept & excluded):
        raise InputError(f"{both[0]} is in both --keep and --exclude. Choose one.")
    catalog = catalog.without(*excluded)
    names = request.parameters_of(catalog)
    check_units(catalog)
    announce("Auditing the runs")
    findings = {} if kept >= set(catalog.names) else doubted_runs(catalog, request.modes, request.window)
    open_cases = {name: finding for name, finding in findings.items() if name not in kept}
    left_out = {name: finding.message for name, finding in open_cases.items() if is_broken(finding)}

    points = _points(catalog, names)
    shared = _shared_with_neighbours(catalog.names, points, findings)
    on_trial = {
        name: each for name, each in open_cases.items() if each.decisive and name not in {*left_out, *shared}
    }
    if on_trial and len(catalog) - len(left_out) - len(on_trial) >= len(names) + 3:
        announce("Fitting with and without the doubted runs")
        training, space = aligned_runs(catalog.without(*left_out), names, request)
        at_edge = {name for name in on_trial if _is_at_edge(points, catalog.names.index(name))}
        left_out |= _harmful(training, space, on_trial, at_edge)
    doubted = {name: finding.message for name, finding in findings.items() if name not in left_out}
    return Selection(catalog.without(*left_out), left_out, doubted, catalog)


def _shared_with_neighbours(names: list[str], points: RealArray, findings: Mapping[str, Finding]) -> set[str]:
    """The runs whose kind of finding two of their nearest neighbours have too. That may be physics."""
    around = Neighbourhood.among(in_unit_range(points), np.ones(len(points), bool))
    kinds = np.array([findings[name].kind if name in findings else "" for name in names])
    sharing = (kinds[around.nearest] == kinds[:, None]).sum(axis=1)
    return {name for name, count in zip(names, sharing, strict=True) if count >= 2}


def _is_at_edge(points: RealArray, run: int) -> bool:
    """Whether, in some parameter, no other run lies beyond it."""
    return bool(((points[run] == points.min(axis=0)) | (points[run] == points.max(axis=0))).any())


def _harmful(
    training: TrainingSet, space: ParameterSpace, on_trial: Mapping[str, Finding], at_edge: set[str]
) -> dict[str, str]:
    """The runs without which their neighbours are clearly better predicted, and why."""
    harms, reasons = harm_done(training, space, {name: each.mode for name, each in on_trial.items()}), {}
    sparseness = max(1.0, limits.ENOUGH_RUNS * len(space.names) / len(training.names))
    for name, finding in on_trial.items():
        harm, where = harms[name], ""
        may_be_new = name in at_edge and finding.score < limits.LEAST_SCORE_AT_EDGE
        least = limits.HARM_AT_EDGE if may_be_new else limits.LEAST_HARM
        needed = max(least * sparseness, limits.HARM_IF_BORDERLINE / finding.score**3)
        if limits.LEAST_OVERALL_HARM <= harm < needed:
            # A brief fault hides among the errors of a passage or a remnant that is harder to predict.
            rows = np.flatnonzero([each == name or each not in on_trial for each in training.names])
            harm, where = _harm_at(finding, training.subset(rows), space), " at that time"
        if harm >= needed:
            reasons[name] = f"{finding.message} It raises its neighbours' errors{where} {harm:,.1f} times."
    return reasons


def _harm_at(finding: Finding, training: TrainingSet, space: ParameterSpace) -> float:
    before_m, after_m = limits.HARM_AROUND_M
    near = (training.times >= finding.start - before_m) & (training.times <= finding.end + after_m)
    if near.sum() < limits.FEWEST_SAMPLES:
        return 1.0
    modes = {mode: rows[:, near] for mode, rows in training.modes.items()}
    stretch = replace(training, times=training.times[near], modes=modes, inspiral=False)
    return harm_done(stretch, space, {finding.run: finding.mode})[finding.run]


def _points(catalog: Catalog, names: Sequence[str]) -> RealArray:
    return np.array([[run.parameters[name] for name in names] for run in catalog])
