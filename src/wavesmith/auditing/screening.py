"""The part of the audit that `build` acts on: the runs that it doubts, and which of them are broken."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.automatic import run_checks
from wavesmith.auditing.findings import Finding
from wavesmith.auditing.merging import merged
from wavesmith.catalog.collection import Catalog
from wavesmith.catalog.run import Run
from wavesmith.waveform.landmarks.locating import Landmarks
from wavesmith.waveform.modes import Mode

# These say that the description of the remnant is wrong, or leave open which side is; a fit uses neither.
_HARMLESS = ("ringdown-frequency", "impossible-metadata")
_FRAME_MODES = {(ell, m) for ell in (2, 3, 4) for m in (ell, ell - 1)}


def doubted_runs(
    catalog: Catalog, modes: Sequence[Mode] | None = None, window: tuple[float, float] | None = None
) -> dict[str, Finding]:
    """The gravest finding of each run that has one in `modes` (or their partners) and `window`.

    `window` is in M from the peak. By default it is all that a model would hold.
    """
    wanted = None if modes is None else {_pair(mode) for mode in modes}
    runs = [_with_modes_for(run, wanted) for run in catalog]
    # Radii read every run again, and are never decisive. The fit itself tells a null from a failed run.
    results, marks = run_checks(runs, skipped=["radii", "nulls"])
    window = window or (_shared_opening(marks), float("inf"))
    found = [each for result in results.values() for each in result.findings if each.kind not in _HARMLESS]
    counts = Counter(kind for kind, _ in {(finding.kind, finding.run) for finding in found})
    common = {kind for kind, count in counts.items() if count > limits.MOST_RUNS * len(runs)} - {"not-finite"}
    relevant = [each for each in found if each.kind not in common and _matters(each, wanted, window)]
    ranked = sorted(merged(relevant), key=lambda each: (is_broken(each), each.decisive, each.score))
    gravest = {finding.run: finding for finding in ranked}
    return {name: gravest[name] for name in catalog.names if name in gravest}


def is_broken(finding: Finding) -> bool:
    """Whether samples are missing, are no numbers, or clearly jump as no solution of a wave equation does."""
    clear = finding.score >= limits.BROKEN_FROM.get(finding.kind, float("inf"))
    return finding.decisive and (clear or finding.kind in ("not-finite", "gap", "no-merger"))


def _matters(finding: Finding, wanted: set[Mode] | None, window: tuple[float, float]) -> bool:
    if finding.kind in ("no-merger", "silent"):
        return True
    if finding.kind in ("short-ringdown", "missing-tail"):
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


def _shared_opening(marks: list[Landmarks]) -> float:
    """Where the shortest inspiral opens, in M from its peak. A model of bursts holds all of each."""
    openings = [mark.junk_ends - mark.peak for mark in marks if mark.inspirals]
    return max(openings) if len(openings) > len(marks) / 2 else -float("inf")
