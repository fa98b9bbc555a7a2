"""Which runs a model is fitted to. A run goes only if it is broken, or the others are clearly better off."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
        name: each
        for name, each in open_cases.items()
        if each.decisive
        and name not in left_out
        and name not in shared
        and each.score
        >= (
            limits.LEAST_SCORE
            if _is_surrounded(points, catalog.names.index(name))
            else limits.LEAST_SCORE_ALONE
        )
    }
    if on_trial and len(catalog) - len(left_out) - len(on_trial) >= len(names) + 3:
        announce("Fitting with and without the doubted runs")
        training, space = aligned_runs(catalog.without(*left_out), names, request)
        harms = harm_done(training, space, {name: finding.mode for name, finding in on_trial.items()})
        left_out |= {
            name: f"{finding.message} It raises its neighbours' errors {harms[name]:,.1f} times."
            for name, finding in on_trial.items()
            if _is_clear(finding, harms[name])
        }
    doubted = {name: finding.message for name, finding in findings.items() if name not in left_out}
    return Selection(catalog.without(*left_out), left_out, doubted, catalog)


def _shared_with_neighbours(names: list[str], points: RealArray, findings: Mapping[str, Finding]) -> set[str]:
    """The runs whose kind of finding two of their nearest neighbours have too. That may be physics."""
    around = Neighbourhood.among(in_unit_range(points), np.ones(len(points), bool))
    kinds = np.array([findings[name].kind if name in findings else "" for name in names])
    sharing = (kinds[around.nearest] == kinds[:, None]).sum(axis=1)
    return {name for name, count in zip(names, sharing, strict=True) if count >= 2}


def _is_surrounded(points: RealArray, run: int) -> bool:
    """Whether it has two runs on each side in every parameter, among enough to say what is normal."""
    sides = np.minimum((points < points[run]).sum(axis=0), (points > points[run]).sum(axis=0))
    return len(points) >= limits.ENOUGH_RUNS * points.shape[1] and bool((sides >= 2).all())


def _is_clear(finding: Finding, harm: float) -> bool:
    return harm >= max(limits.LEAST_HARM, limits.HARM_IF_BORDERLINE / finding.score)


def _points(catalog: Catalog, names: Sequence[str]) -> RealArray:
    return np.array([[run.parameters[name] for name in names] for run in catalog])
