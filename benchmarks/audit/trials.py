"""Planting faults across a catalog, and counting what an audit makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.audit.planting import SIZES, with_fault
from wavesmith.auditing.findings import Finding
from wavesmith.catalog.collection import Catalog
from wavesmith.catalog.run import Run
from wavesmith.waveform.landmarks.locating import find_landmarks
from wavesmith.waveform.modes import Mode

PAPER_KINDS = tuple(SIZES)[:7]
_VANISHES_BELOW = 1e-3  # of the dominant mode's peak
_ABOVE_NOISE = 3.0


@dataclass(frozen=True)
class Planted:
    kind: str
    mode: Mode | None
    position: float  # 0 at the smallest size of its kind, 1 at the largest


def plant(
    catalog: Catalog, count: int, seed: int, kinds: Sequence[str] = tuple(SIZES)
) -> tuple[Catalog, dict[str, Planted]]:
    """One fault in each of `count` runs. The kinds take turns; everything else is drawn at random."""
    random = np.random.default_rng(seed)
    runs, planted = {run.name: run for run in catalog}, {}
    for turn in range(seed * count, (seed + 1) * count):
        kind, position = kinds[turn % len(kinds)], random.random()
        size = float(np.interp(position, (0, 1), SIZES[kind]))
        for run in (catalog[int(index)] for index in random.permutation(len(catalog))):
            if run.name not in planted and (modes := _eligible(run, kind, size)):
                mode = modes[random.integers(len(modes))]
                runs[run.name] = with_fault(run, kind, mode, size, random)
                planted[run.name] = Planted(
                    kind, None if kind in ("short-ringdown", "gap") else mode, position
                )
                break
    return replace(catalog, runs=tuple(runs.values())), planted


@dataclass(frozen=True)
class Verdict:
    """The mode and the kind are those of the run's worst finding."""

    fault: Planted
    found: bool
    right_mode: bool
    right_kind: bool


def verdicts(
    planted: dict[str, Planted], findings: Sequence[Finding], before: Sequence[Finding] = ()
) -> list[Verdict]:
    """What the untouched catalog was flagged for, `before`, earns no credit."""

    def is_new(finding: Finding) -> bool:
        alike = (old for old in before if (old.run, old.mode) == (finding.run, finding.mode))
        return not any(
            old.overlaps(finding.start, finding.end) and finding.score < 2 * old.score for old in alike
        )

    worst = {finding.run: finding for finding in reversed(findings) if is_new(finding)}
    rows = []
    for name, fault in planted.items():
        found = worst.get(name)
        mode = found and found.mode and (found.mode[0], abs(found.mode[1]))
        right_mode = found is not None and fault.mode in (None, mode)
        rows.append(
            Verdict(fault, found is not None, right_mode, found is not None and found.kind == fault.kind)
        )
    return rows


def _eligible(run: Run, kind: str, size: float) -> list[Mode]:
    """The modes that the kind can strike, that do not vanish, and in which it stands above the noise."""
    times, inspirals = run.times - run.merger().time, find_landmarks([run])[0].inspirals
    peaks = {mode: np.abs(series[times > -50]).max() for mode, series in run.modes.items() if mode[1] >= 0}
    modes = [mode for mode in peaks if peaks[mode] > _VANISHES_BELOW * peaks[run.dominant_mode]]
    if kind == "merger-peak" and len(peaks) > 1:
        modes = [mode for mode in modes if mode != (2, 2)]
    elif kind == "rippled-ringdown":
        modes = [(2, 2)]
    elif kind == "dephased-inspiral":
        modes = [(2, 1)] if (2, 1) in modes else []

    def change(mode: Mode) -> float:
        if kind in ("asymptotic-ringdown", "noise-burst"):
            return size * peaks[mode]
        when = {"initial-merger": -40, "dephased-inspiral": -300, "step": -300}.get(kind, 5)
        when = when if inspirals or kind != "step" else 0  # a burst gets its step where it is heard
        return min(size, 0.3) * np.abs(run.modes[mode][np.abs(times - when) < 10]).mean()

    def noise(mode: Mode) -> float:
        if "noise_level" in run.metadata:  # what is heard at 100 M may be an echo or a remnant
            return run.metadata["noise_level"]
        late = run.modes[mode][(times > 85) & (times < 120)]
        return np.abs(late).mean() if late.size else 0.0

    return [mode for mode in modes if change(mode) > _ABOVE_NOISE * noise(mode)]
