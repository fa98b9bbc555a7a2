"""Giving every run LAL's overall sign, or at least the sign of the others.

A run's own sign is what its user declares, or else what its phases show (`waveform.overall_sign`), or else
what its file marks. A run with none of these follows its neighbours in parameter space.

With (2,2) alone, a change of sign is a quarter turn about z, and harms nothing. It shows in the other modes
once the phase of (2,2) is taken out: with u = h22 / |h22|, `h_lm / u^(m/2)` for m = 0, 4, ... and
`h_lm^2 / (|h_lm| u^m)` for odd m change with the sign and not with a rotation. These, around the merger,
are a run's signature. `smoothest_signs` then finds the signs with which they vary most smoothly.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wavesmith._util.arrays import BoolArray, ComplexArray, IndexArray
from wavesmith._util.errors import InputError
from wavesmith.catalog.conventions.smoothest_signs import smoothest_signs
from wavesmith.catalog.quantities import as_number, is_plain_black_hole_binary
from wavesmith.catalog.record import AnyRun, RunRecord, SignSource, finite_part, varying_columns
from wavesmith.waveform.modes import Mode
from wavesmith.waveform.overall_sign import sign_at_black_hole_merger, sign_in_inspiral

_AROUND_MERGER_M = np.arange(-60.0, 60.1, 1.5)
_WINDOW = np.cos(np.pi * _AROUND_MERGER_M / 120) ** 2
_MOST_MODES = 3
_AUDIBLE = 1e-5  # of the dominant mode's power

_UNDO = "To keep the stored sign, put 1 in an `overall_sign` column of catalog.csv."
_NEGATED_BECAUSE: dict[SignSource, str] = {
    "declared": "The modes were multiplied by -1, as `overall_sign` asks.",
    "measured": "The modes were multiplied by -1, since their phases show the opposite of LAL's sign.",
    "marked": "The modes were multiplied by -1, since the file is marked with SXS's newer sign of strain.",
    "neighbours": f"The modes were multiplied by -1, to agree with the neighbouring runs. {_UNDO}",
}
_IN_DOUBT = (
    "The overall sign could not be checked: some runs would fit as well if negated, and the waveform "
    "changes too quickly here to tell which is right. If two codes are mixed, the relative phase of "
    "the modes is wrong, which no mismatch shows. Give each run 1 or -1 in an `overall_sign` column of "
    "catalog.csv: 1 throughout, if all are from one code."
)


def with_sign(run: AnyRun, sign: int, source: SignSource) -> AnyRun:
    """The run with `sign` times the modes that its file holds."""
    remarks = [remark for remark in run.remarks if remark not in _NEGATED_BECAUSE.values()]
    remarks += [_NEGATED_BECAUSE[source]] if sign < 0 else []
    read = run.at_radius
    return replace(
        run,
        modes=run.modes if sign == run.sign else {mode: -series for mode, series in run.modes.items()},
        sign=sign,
        sign_source=source,
        remarks=tuple(remarks),
        at_radius=None if read is None else lambda radius: with_sign(read(radius), sign, source),
    )


def with_declared_sign(run: AnyRun, overall_sign: object) -> AnyRun:
    if overall_sign is None:
        return run
    if (sign := as_number(overall_sign)) not in (1, -1):
        raise InputError(f"{run.name}: `overall_sign` is {overall_sign!r}. Give 1 or -1.")
    return with_sign(run, int(sign or 0), "declared")


def in_standard_sign(runs: list[AnyRun]) -> list[AnyRun]:
    """The phases of `runs` fall already. Like `in_standard_sense`, this changes the list in place."""
    known = [_own_sign(run) for run in runs]
    signs, doubted = _agreeing_signs(runs, known)
    for index, sign in enumerate(signs.tolist()):
        own, source = known[index]
        if sign != runs[index].sign or (sign == own and source != runs[index].sign_source):
            runs[index] = with_sign(runs[index], sign, source if sign == own else "neighbours")
        if doubted[index] and _IN_DOUBT not in runs[index].remarks:
            runs[index] = replace(runs[index], remarks=(*runs[index].remarks, _IN_DOUBT))
    return runs


def _own_sign(run: RunRecord) -> tuple[int, SignSource]:
    """The factor for the stored modes, or 0 where the run alone cannot tell, and what says so."""
    may_be_measured = run.sign_source not in ("declared", "neighbours")
    if may_be_measured and run.dominant_mode[0] == 2 and (2, 2) in run.modes:
        measured = 0
        with np.errstate(all="ignore"):  # broken samples give no verdict
            if (4, 4) in run.modes:
                measured = sign_in_inspiral(run.times, run.modes, run.quantity, run.merger().time)
            if not measured and run.sign_source != "marked" and _has_known_merger(run):
                measured = sign_at_black_hole_merger(run.times, run.modes, run.merger().time)
        if measured:
            return measured * run.sign, "measured"
    return 0 if run.sign_source == "stored" else run.sign, run.sign_source


def _has_known_merger(run: RunRecord) -> bool:
    is_usable = (run.quantity, run.units) == ("strain", "M") and (2, 1) in run.modes
    return is_usable and is_plain_black_hole_binary({**run.metadata, **run.parameters})


def _agreeing_signs(
    runs: Sequence[RunRecord], known: Sequence[tuple[int, SignSource]]
) -> tuple[IndexArray, BoolArray]:
    """The factor for each run's stored modes, and if it is in doubt. `known` holds its own, or 0, and why."""
    own = np.array([sign for sign, _ in known])
    as_known = np.where(own, own, 1), np.zeros(len(own), bool)
    if len(runs) < 2 or own.all() or len({(run.quantity, run.units) for run in runs}) > 1:
        return as_known
    sources = {source for _, source in known}
    if "measured" in sources and all((4, 4) in run.modes for run in runs):
        modes = [(4, 4)]  # in an orbit it keeps its phase, whatever the spins do to the others
    else:
        modes = _telling_modes(runs)
    if not modes or not (columns := varying_columns(runs)):
        return as_known
    points = np.transpose([(values - values.min()) / np.ptp(values) for values in columns.values()])
    signatures = np.array([_signature(run, modes) for run in runs])
    signs = smoothest_signs(points, signatures, own, may_drift=sources == {"measured", "stored"})
    if signs is None:
        raise InputError(
            "Some runs have the opposite overall sign to their neighbours, as when two codes are mixed, and "
            "the runs lie too far apart to tell which. Give each 1 or -1 in an `overall_sign` column of "
            "catalog.csv, or keyword in Python: its modes are multiplied by that."
        )
    return signs


def _telling_modes(runs: Sequence[RunRecord]) -> list[Mode]:
    """The loudest shared modes whose signature changes with the sign."""
    shared = set.intersection(*(set(run.modes) for run in runs))
    telling = [(ell, m) for ell, m in shared if m == 0 or (m > 0 and m % 4 != 2 and (2, 2) in shared)]
    if not telling:
        return []
    shares = np.array([[run.powers[mode] for mode in telling] for run in runs])
    shares /= np.array([[run.powers[run.dominant_mode] or 1.0] for run in runs])
    ranked = sorted(zip(np.median(shares, axis=0), telling, strict=True), reverse=True)
    return [mode for share, mode in ranked[:_MOST_MODES] if share > _AUDIBLE]


def _signature(run: RunRecord, modes: list[Mode]) -> ComplexArray:
    """(mode x time), of the modes as stored, about a centre of power that varies smoothly between runs."""
    centre = run.merger().time
    start, end = run.times.searchsorted([centre - 130, centre + 130])
    span = slice(max(start - 1, 0), end + 1)
    times = run.times[span]
    loudness = sum(np.abs(finite_part(run.modes[mode][span])) ** 2 for mode in {run.dominant_mode, *modes})
    weight = _WINDOW * np.interp(centre + _AROUND_MERGER_M, times, loudness, 0, 0)
    grid = centre + _AROUND_MERGER_M + weight @ _AROUND_MERGER_M / (weight.sum() or 1.0)

    def sampled(mode: Mode) -> ComplexArray:
        return np.interp(grid, times, finite_part(run.modes[mode][span]), 0, 0)

    orbit_rad = np.angle(sampled((2, 2))) if any(m for _, m in modes) else 0.0
    parts = []
    for mode in modes:
        series, m = sampled(mode), mode[1]
        if m:
            phase_rad = np.angle(series) - m / 2 * orbit_rad
            series = np.abs(series) * np.exp(1j * (2 * phase_rad if m % 2 else phase_rad))
        parts.append(series * _WINDOW)
    return run.sign * np.concatenate(parts)
