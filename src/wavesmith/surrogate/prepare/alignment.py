"""Putting a catalog's runs on one time grid, with their peaks at 0 and their junk removed."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, RealArray
from wavesmith._util.errors import InputError
from wavesmith.catalog.collection import Catalog, abridged
from wavesmith.catalog.run import Run, bridged, finite_part
from wavesmith.surrogate.prepare import timing
from wavesmith.surrogate.prepare.training_set import BRIEF_SPAN_M, TrainingSet, without_modes
from wavesmith.surrogate.prepare.trust import transform_for
from wavesmith.waveform.harmonics import HIGHEST_ELL
from wavesmith.waveform.landmarks.locating import Landmarks, silent_runs
from wavesmith.waveform.mismatches import mismatch
from wavesmith.waveform.modes import (
    Mode,
    dominant_mode,
    label,
    labels,
    partner,
    partner_series,
    power,
    stored_or_implied,
)
from wavesmith.waveform.resampling import even_grid

# Shares of the dominant mode's power.
_NEGLIGIBLE = 1e-6
_ASYMMETRY = 1e-4
_SAME_WAVEFORM = 1e-2  # the mismatch within which two runs at one point agree
_WORTH_TELLING, _MAY_BE_LOST = 0.01, 0.005  # of a run's power
_MOST_VALUES = 200_000_000  # runs x modes x samples; 3 GB

# Gives the model's times from the window that the runs share, and whether they are brief bursts.
GridRule = Callable[[float, float, bool], RealArray]


def condition(
    catalog: Catalog,
    parameters: Sequence[str],
    modes: Sequence[Mode] | None = None,
    window: tuple[float, float] | None = None,
    grid: GridRule = lambda start, end, brief: even_grid(start, end),
) -> TrainingSet:
    """The runs in the order of their parameters, not yet rotated."""
    check_units(catalog)
    runs = sorted(catalog, key=lambda run: ([run.parameters[name] for name in parameters], run.name))
    wanted, remarks = _choose_modes(catalog, modes)
    # A -m mode is needed only where some run stores it beside its partner, and may thus break the symmetry.
    paired = [mode for mode in wanted if any({mode, partner(mode)} <= run.modes.keys() for run in runs)]
    signed = sorted({*wanted, *map(partner, paired)})
    dominant = dominant_mode({mode: _typical_share(runs, mode) for mode in wanted})

    # A silent run has no peak and narrows no window. It enters the fit as zeros.
    every_run, mended = runs, [bridged(run) for run in runs]
    heard = np.flatnonzero(np.logical_not(silent_runs(mended)))
    runs = [runs[index] for index in heard]
    marks = timing.checked_landmarks([mended[index] for index in heard], dominant)
    inspiral = bool(np.mean([mark.inspirals for mark in marks]) > 0.5)
    stepped = marks[0].by_news and dominant[1] != 0
    if window is not None:
        timing.check_window(runs, marks, window)
    start, end = window or timing.shared_window(runs, marks, inspiral)
    powers = [_heard_power(run, mark) for run, mark in zip(runs, marks, strict=True)]
    simulated_from, caveats = -np.inf, []
    needed = np.floor(min(at[np.argmax(shares.cumsum() >= _MAY_BE_LOST)] for at, shares in powers))
    loses_opening = inspiral and not window and needed < start - 1
    if loses_opening and (longer := timing.continued(runs, marks, signed, needed)):
        simulated_from, start, runs = start, needed, longer
        caveats.append(
            f"Not every run reaches back beyond {simulated_from:.0f} M from its peak. From {start:.0f} M to "
            "there the shorter ones are a fitted chirp, and no simulation. That lies below the trusted "
            f"frequency; --window {np.ceil(simulated_from):.0f} {np.floor(end):.0f} leaves it out."
        )
    if len(runs) * len(wanted) * (end - start) * 2 > _MOST_VALUES:
        raise InputError(
            f"{catalog.title}: {len(runs)} runs of {len(wanted)} modes over {end - start:.0f} M are more "
            f"than {_MOST_VALUES:.0e} values. Choose fewer --modes or a shorter --window."
        )
    outside = max(shares @ ((at < BRIEF_SPAN_M[0]) | (at > BRIEF_SPAN_M[1])) for at, shares in powers)
    brief = not inspiral and bool(outside < _WORTH_TELLING)
    times = grid(start, end, brief)

    values = np.zeros((len(signed), len(every_run), len(times)), complex)
    for index, run, mark in zip(heard, runs, marks, strict=True):
        first = mark.peak + start if window or inspiral else max(mark.peak + start, mark.junk_ends)
        last = min(mark.peak + end, run.times[-1])
        values[:, index] = timing.modes_within(run, signed, mark.peak + times, first, last, stepped)

    training = TrainingSet(
        names=tuple(run.name for run in every_run),
        points=np.array([[run.parameters[name] for name in parameters] for run in every_run], dtype=float),
        peaks=np.interp(range(len(every_run)), heard, [mark.peak for mark in marks]),
        times=times,
        modes=dict(zip(signed, values, strict=True)),
        quantity=runs[0].quantity,
        dominant=dominant,
        inspiral=inspiral,
        brief=brief,
        stepped=stepped,
        remarks=remarks,
        simulated_from=simulated_from,
    )
    if not window:
        training = replace(training, caveats=(*caveats, *_window_caveats(training, runs, powers)))
    return _without_vanishing(_folded_if_symmetric(training))


def check_units(catalog: Catalog) -> None:
    if unscaled := [run.name for run in catalog if run.units != "M"]:
        raise InputError(
            f"{catalog.title}: {abridged(unscaled)} are in code units. "
            "Give each run's total mass in an `adm_mass` column of catalog.csv."
        )
    if len({run.quantity for run in catalog}) > 1:
        strain = abridged([run.name for run in catalog if run.quantity == "strain"])
        raise InputError(f"{catalog.title}: mixes psi4 with strain ({strain}). Keep one of the two.")


def merge_repeats(training: TrainingSet) -> TrainingSet:
    """One row for each point: runs that repeat a point are averaged, provided that they agree."""
    spread = np.ptp(training.points, axis=0)
    _, firsts, groups = np.unique(
        np.round(training.points / spread, 6), axis=0, return_index=True, return_inverse=True
    )
    merged = training.subset(firsts) if len(firsts) < len(groups) else training
    for group in np.flatnonzero(np.bincount(groups) > 1):
        runs = np.flatnonzero(groups == group)
        names = " and ".join(training.names[run] for run in runs)
        rows = training.modes[training.dominant][runs]
        disagreement = max(mismatch(rows, rows[0]).max(), np.ptp(np.log(power(rows))) ** 2 / 4)
        if disagreement > _SAME_WAVEFORM:
            raise InputError(
                f"{names} have the same parameters but different waveforms. "
                "Add the parameter that tells them apart, or leave one out with --exclude."
            )
        for mode, all_rows in training.modes.items():
            merged.modes[mode][group] = all_rows[runs].mean(axis=0)
        merged = merged.remarking(f"{names} have the same parameters and agree, so their mean is fitted.")
    return merged


def _choose_modes(catalog: Catalog, asked: Sequence[Mode] | None) -> tuple[list[Mode], tuple[str, ...]]:
    """Modes by their m >= 0 names."""
    stored = {run.name: {(ell, abs(m)) for ell, m in run.modes if ell <= HIGHEST_ELL} for run in catalog}
    shared, anywhere = set.intersection(*stored.values()), set.union(*stored.values())
    needed = {(ell, abs(m)) for ell, m in asked or [run.dominant_mode for run in catalog]}
    for mode in sorted(needed - shared):
        lacking = abridged([name for name, modes in stored.items() if mode not in modes])
        raise InputError(
            f"{catalog.title}: mode {label(mode)} is missing from {lacking}. Leave those runs out with "
            f"--exclude, or choose --modes from those that all share: {labels(shared) or 'none'}."
        )
    if asked:
        return sorted(needed), ()
    left_out = anywhere - shared
    return sorted(shared), (f"Left out {labels(left_out)}, which only some runs hold.",) if left_out else ()


def _typical_share(runs: list[Run], mode: Mode) -> float:
    powers = [run.powers.get(mode, run.powers.get(partner(mode), 0.0)) for run in runs]
    return float(
        np.median([own / (max(run.powers.values()) or 1.0) for run, own in zip(runs, powers, strict=True)])
    )


def _heard_power(run: Run, marks: Landmarks) -> tuple[RealArray, RealArray]:
    """Times in M from the peak, and each one's share of the run's power after its junk."""
    series, times = finite_part(stored_or_implied(run.modes, marks.dominant)), run.times - marks.peak
    if marks.by_news:  # a memory step is no radiation
        series = np.gradient(series, times)
    weights = (
        np.abs(series) ** 2 * np.gradient(times) * (run.times >= marks.onset) * (run.times <= marks.fade)
    )
    return times, weights / (weights.sum() or 1.0)


def _window_caveats(
    training: TrainingSet, runs: list[Run], powers: list[tuple[RealArray, RealArray]]
) -> list[str]:
    """An inspiral's opening taper is no loss: it lies below the trusted frequency."""
    times = training.times
    kept = np.where(training.inspiral & (times < 0), 1.0, transform_for(training).taper ** 2)
    lost = np.array([shares @ (1 - np.interp(at, times, kept, 0, 0)) for at, shares in powers])
    if lost.max() < _WORTH_TELLING:
        return []
    return [
        f"The model's window leaves out {lost.max():.0%} of the power of {runs[int(lost.argmax())].name}: "
        f"some runs cover only {times[0]:.0f} to {times[-1]:.0f} M around their peaks, "
        "and are not silent beyond."
    ]


def _reference(training: TrainingSet) -> RealArray:
    """The power against which each run's other modes are weighed."""
    powers = power(training.modes[training.dominant])
    return np.where(powers > 0, powers, np.inf)


def _folded_if_symmetric(training: TrainingSet) -> TrainingSet:
    modes = training.modes
    pairs = [partner(mode) for mode in modes if mode[1] < 0]
    asymmetry = sum(power(modes[mode] - partner_series(mode, modes[partner(mode)])) for mode in pairs)
    if np.max(asymmetry / _reference(training)) > _ASYMMETRY:
        return training.remarking("The +m and -m modes are not mirror images, so each is fitted.")
    folded = {
        mode: (rows + partner_series(mode, modes[partner(mode)])) / 2 if mode in pairs else rows
        for mode, rows in modes.items()
        if mode[1] >= 0
    }
    return replace(training, modes=folded)


def _without_vanishing(training: TrainingSet) -> TrainingSet:
    """Zero what symmetry forbids: odd m at equal masses, m != 0 along z, Im of a real mode."""
    reference = _reference(training)
    kept = {}
    for mode, rows in training.modes.items():
        share = power(rows) / reference
        if share.max() < _NEGLIGIBLE:
            continue
        # A mode on its way to zero is weak too, but unlike noise it still rises at the merger.
        only_noise = (share < 1e-2 * share.max()) & (share < 0.01) & ~rises_at_merger(training.times, rows)
        rows[only_noise | (share < _NEGLIGIBLE * share.max())] = 0
        for part in (rows.real, rows.imag):
            if np.max(power(part) / reference) < min(_ASYMMETRY, 1e-3 * share.max()):
                part[...] = 0
        kept[mode] = rows
    return without_modes(training, set(training.modes) - set(kept), "too weak to tell from noise")


def rises_at_merger(times: RealArray, rows: ComplexArray) -> BoolArray:
    near = np.abs(times) < 20
    return power(rows[..., near]) / near.sum() > 2 * power(rows) / len(times)
