"""Giving every run LAL's overall sign, or at least the sign of the others.

A run's own sign is what its user declares, or else what its phases show (`waveform.overall_sign`), or else
what its file marks. A run with none of these follows its neighbours in parameter space (`sign_agreement`).
"""

from dataclasses import replace

import numpy as np

from wavesmith._util.errors import InputError
from wavesmith.catalog.conventions.sign_agreement import agreeing_signs
from wavesmith.catalog.quantities import as_number, is_plain_black_hole_binary
from wavesmith.catalog.run import Run, SignSource
from wavesmith.waveform.overall_sign import sign_at_black_hole_merger, sign_in_inspiral

_UNDO = "To keep the stored sign, put 1 in an `overall_sign` column of catalog.csv."
_NEGATED_BECAUSE: dict[SignSource, str] = {
    "declared": "The modes were multiplied by -1, as `overall_sign` asks.",
    "measured": "The modes were multiplied by -1, since their phases show the opposite of LAL's sign.",
    "marked": "The modes were multiplied by -1, since the file is marked with SXS's newer sign of strain.",
    "neighbours": f"The modes were multiplied by -1, to agree with the neighbouring runs. {_UNDO}",
}
_IN_DOUBT = (
    "The overall sign could not be checked: some runs are near the negative of others, and the waveform "
    "changes too quickly here to tell whether that is physics. If two codes are mixed, the relative phase of "
    "the modes is wrong, which no mismatch shows. Give each run 1 or -1 in an `overall_sign` column of "
    "catalog.csv: 1 throughout, if all are from one code."
)


def with_sign(run: Run, sign: int, source: SignSource) -> Run:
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


def with_declared_sign(run: Run, overall_sign: object) -> Run:
    if overall_sign is None:
        return run
    if (sign := as_number(overall_sign)) not in (1, -1):
        raise InputError(f"{run.name}: `overall_sign` is {overall_sign!r}. Give 1 or -1.")
    return with_sign(run, int(sign or 0), "declared")


def in_standard_sign(runs: list[Run]) -> list[Run]:
    """The phases of `runs` fall already. Like `in_standard_sense`, this changes the list in place."""
    known = [_own_sign(run) for run in runs]
    signs, doubted = agreeing_signs(runs, known)
    for index, sign in enumerate(signs.tolist()):
        own, source = known[index]
        if sign != runs[index].sign or (sign == own and source != runs[index].sign_source):
            runs[index] = with_sign(runs[index], sign, source if sign == own else "neighbours")
        if doubted[index] and _IN_DOUBT not in runs[index].remarks:
            runs[index] = replace(runs[index], remarks=(*runs[index].remarks, _IN_DOUBT))
    return runs


def _own_sign(run: Run) -> tuple[int, SignSource]:
    """The factor for the stored modes, or 0 where the run alone cannot tell, and what says so."""
    if (
        run.sign_source not in ("declared", "neighbours")
        and run.dominant_mode[0] == 2
        and (2, 2) in run.modes
    ):
        measured = 0
        with np.errstate(all="ignore"):  # broken samples give no verdict
            if (4, 4) in run.modes:
                measured = sign_in_inspiral(run.times, run.modes, run.quantity, run.merger().time)
            if not measured and run.sign_source != "marked" and _has_known_merger(run):
                measured = sign_at_black_hole_merger(run.times, run.modes, run.merger().time)
        if measured:
            return measured * run.sign, "measured"
    return 0 if run.sign_source == "stored" else run.sign, run.sign_source


def _has_known_merger(run: Run) -> bool:
    is_usable = (run.quantity, run.units) == ("strain", "M") and (2, 1) in run.modes
    return is_usable and is_plain_black_hole_binary({**run.metadata, **run.parameters})
