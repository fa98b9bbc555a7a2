"""Bringing a run into LAL's frame, and runs into one sense of rotation. `signs` does the overall sign."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith.catalog.quantities import binary_parameters, has_spin, is_inverted, with_spins_reflected
from wavesmith.catalog.record import AnyRun
from wavesmith.waveform.frames.rotation import in_frame, is_tilted, source_frame
from wavesmith.waveform.modes import completed_modes

ORBIT_SENSES = ("anticlockwise", "clockwise")
_CLEARLY_ROTATING = 0.8
_SOMEWHAT_ROTATING = 0.3
_HALF_TURN = np.diag([-1.0, -1.0, 1.0])
_MIRROR = np.diag([1.0, -1.0, 1.0])  # what conjugating every mode does to the source

_CONJUGATED = "The phase of (2,2) rose, which was taken as the file's convention: the modes were conjugated."
_OTHER_READING = (
    "The spins were left as given. If the orbit is in fact clockwise about z, put `clockwise` in an "
    "`orbit_sense` column of catalog.csv, or keyword in Python: that reverses the x and z components in "
    "columns such as chi1z, and no other column. `anticlockwise` confirms this reading."
)
_REFLECTED = "The orbit is clockwise, so the x and z components of the spins changed sign."
_INCOMPLETE = (
    "The orbit is tilted in the file's frame, and some m are not stored. They counted as zero when the modes "
    "were turned."
)


def in_lal_frame(
    run: AnyRun,
    mass_ratio: float | None,
    spins: Sequence[RealArray | None],
    eccentricity: float | None = None,
    orbital_axis: RealArray | None = None,
    separation: RealArray | None = None,
) -> AnyRun:
    """The run with a binary's parameters, turned so that z is along L and x points to the heavier body.

    `mass_ratio` is m1 / m2, `separation` points from body 2 to body 1, and vectors are in the modes' frame.
    """
    axes = source_frame(orbital_axis, separation)
    if mass_ratio is not None and not 1e-9 < mass_ratio < 1e9:
        mass_ratio = None
    if mass_ratio is not None and is_inverted(mass_ratio):
        mass_ratio, spins, axes = 1 / mass_ratio, spins[::-1], _HALF_TURN @ axes
    modes = in_frame(run.modes, axes)
    incomplete = is_tilted(axes) and len(modes) > len(completed_modes(run.modes))
    turned = [None if spin is None else (axes @ spin).tolist() for spin in spins]
    return replace(
        run,
        modes=modes,
        parameters=binary_parameters(mass_ratio, turned, eccentricity),
        axes=None if np.array_equal(axes, np.eye(3)) else axes,
        orbit_is_stated=orbital_axis is not None and bool(orbital_axis.any()),
        remarks=run.remarks + (_INCOMPLETE,) * incomplete,
    )


def with_orbit_sense(run: AnyRun, orbit_sense: object) -> AnyRun:
    """The run once its user has said which way the orbit turns, seen from +z in the frame of its spins."""
    if orbit_sense is None:
        return run
    if orbit_sense not in ORBIT_SENSES:
        raise InputError(f"{run.name}: `orbit_sense` is {orbit_sense!r}. Give {' or '.join(ORBIT_SENSES)}.")
    if orbit_sense == "anticlockwise":
        return replace(run, orbit_is_stated=True)
    if run.orbit_is_stated:
        raise InputError(
            f"{run.name}: its file states the orbit's axis, about which it turns anticlockwise. Leave "
            "`orbit_sense` out."
        )
    return replace(
        run,
        parameters=with_spins_reflected(run.parameters),
        metadata=with_spins_reflected(run.metadata),
        axes=None,  # a mirror acts on the modes in the frame of the spins
        orbit_is_stated=True,
        remarks=(*run.remarks, _REFLECTED),
    )


def in_standard_sense(runs: list[AnyRun]) -> list[AnyRun]:
    """Conjugate the runs whose phase rises, without cutting a smooth family in two at the threshold.

    `runs` is changed in place, so that a large catalog is never in memory twice.
    """
    senses = [-run.rotation_sense if run.mirrored else run.rotation_sense for run in runs]  # as stored
    one_family = min(senses) > -_SOMEWHAT_ROTATING
    any_rises = max(senses) >= _CLEARLY_ROTATING
    for index, sense in enumerate(senses):
        if runs[index].mirrored != (any_rises and (one_family or sense > _SOMEWHAT_ROTATING)):
            runs[index] = conjugated(runs[index])
    return runs


def conjugated(run: AnyRun) -> AnyRun:
    """The run as if its file had held the conjugate modes. Its spins stay."""
    remarks = [remark for remark in run.remarks if remark not in (_CONJUGATED, _OTHER_READING)]
    if not run.mirrored:
        in_doubt = not run.orbit_is_stated and has_spin({**run.metadata, **run.parameters})
        remarks += [_CONJUGATED, _OTHER_READING] if in_doubt else [_CONJUGATED]
    read = run.at_radius
    run = run.with_conjugate_modes(
        mirrored=not run.mirrored,
        remarks=tuple(remarks),
        at_radius=None if read is None else lambda radius: conjugated(read(radius)),
    )
    if run.axes is None:
        return run
    # The convention belongs to the file's frame: turn back, conjugate, and turn again.
    turned = in_frame(run.modes, run.axes @ _MIRROR @ run.axes.T @ _MIRROR)
    return replace(run, modes={mode: turned[mode] for mode in run.modes})
