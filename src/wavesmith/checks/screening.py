"""The part of the audit that `build` acts on: runs whose faults would spoil a model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wavesmith.catalog.collection import Catalog
from wavesmith.catalog.run import Run
from wavesmith.checks.automatic import run_checks
from wavesmith.checks.findings import Finding
from wavesmith.checks.merging import merged
from wavesmith.waveform.modes import Mode

_ENOUGH_RUNS, _ENOUGH_FOR_WEAK_MODES = 8, 30
# These say that the description of the remnant is wrong, or leave open which side is; a fit uses neither.
_HARMLESS = ("ringdown-frequency", "impossible-metadata")
_FRAME_MODES = {(ell, m) for ell in (2, 3, 4) for m in (ell, ell - 1)}


def faulty_runs(
    catalog: Catalog, modes: Sequence[Mode] | None = None, window: tuple[float, float] | None = None
) -> dict[str, str]:
    """Run name to one sentence, for runs with a clear fault in `modes` (or their partners) and `window`.

    `window` is in M from the peak. By default it is the span that the runs share after their junk.
    """
    wanted = None if modes is None else {_pair(mode) for mode in modes}
    runs = [_with_modes_for(run, wanted) for run in catalog]
    at_edge = _at_edge(runs)
    if window is None:
        window = (max(_starts(runs), default=-np.inf), np.inf)
    clear = [
        finding
        for outcome in run_checks(runs, None, radii=False).values()
        for finding in outcome.findings
        if finding.decisive
        and finding.score >= _least_score(finding, catalog, at_edge)
        and finding.kind not in _HARMLESS
    ]
    # What most runs have is the nature of the catalog, and dropping them would leave nothing.
    counts = Counter(kind for kind, _ in {(finding.kind, finding.run) for finding in clear})
    relevant = [
        finding
        for finding in clear
        if _matters(finding, wanted, window)
        and (counts[finding.kind] <= len(runs) / 2 or finding.kind == "not-finite")
    ]
    worst = {finding.run: finding.message for finding in reversed(merged(relevant))}
    return {name: worst[name] for name in catalog.names if name in worst}


def _least_score(finding: Finding, catalog: Catalog, at_edge: set[str]) -> float:
    """A run is too dear to drop on a borderline finding, and few runs say little about what is normal."""
    weak = finding.mode is not None and _pair(finding.mode) != _pair(catalog[finding.run].dominant_mode)
    sparse = len(catalog) < (_ENOUGH_FOR_WEAK_MODES if weak else _ENOUGH_RUNS)
    return 4.0 if sparse or finding.run in at_edge else 2.0


def _at_edge(runs: list[Run]) -> set[str]:
    """The runs that hold the two lowest or two highest values of a parameter that varies."""
    edge = set()
    for name in {name for run in runs for name in run.parameters}:
        values = {run.name: run.parameters[name] for run in runs if name in run.parameters}
        if len(distinct := sorted(set(values.values()))) > 1:
            edge |= {run for run, value in values.items() if not distinct[1] < value < distinct[-2]}
    return edge


def _matters(finding: Finding, wanted: set[Mode] | None, window: tuple[float, float]) -> bool:
    if finding.kind == "no-merger":
        return True
    if finding.kind == "short-ringdown":
        return finding.start < window[1]
    in_modes = wanted is None or finding.mode is None or _pair(finding.mode) in wanted
    # A step or a ramp leaves everything after it wrong.
    lasting = finding.kind in ("step", "amplitude-shift") and finding.start < window[1]
    return in_modes and (lasting or finding.overlaps(*window))


def _pair(mode: Mode) -> Mode:
    return (mode[0], abs(mode[1]))


def _with_modes_for(run: Run, wanted: set[Mode] | None) -> Run:
    """Other modes are kept only where they locate the peak, undo precession or show the memory."""
    if wanted is None:
        return run
    needed = wanted | _FRAME_MODES | {(2, 0), _pair(run.dominant_mode)}
    modes = {mode: series for mode, series in run.modes.items() if _pair(mode) in needed}
    return run if len(modes) == len(run.modes) else replace(run, modes=modes)


def _starts(runs: list[Run]) -> list[float]:
    """When each run that has an inspiral or a fall begins, in M from its merger."""
    starts = [run.times[0] - run.merger().time for run in runs if len(run.times) > 1]
    return [start for start in starts if start < -50]
