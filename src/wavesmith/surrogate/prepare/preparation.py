"""From a catalog to an oriented training set and its parameter space: what every method starts from."""

import re
from collections.abc import Mapping

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith._util.errors import InputError
from wavesmith._util.progress import announce
from wavesmith.catalog.collection import Catalog
from wavesmith.surrogate.domain import MOST_HULL_AXES, ParameterSpace
from wavesmith.surrogate.fit.auto import log_evidence, prediction_error
from wavesmith.surrogate.prepare.alignment import condition, merge_repeats
from wavesmith.surrogate.prepare.orientation import burst_angle_choices, inspiral_angles
from wavesmith.surrogate.prepare.request import BuildRequest
from wavesmith.surrogate.prepare.training_set import TrainingSet
from wavesmith.surrogate.published.paper import paper_grid, without_early_junk
from wavesmith.waveform.modes import power

_ANGLE_NAME = re.compile(r"phase|phi|angle|azimuth", re.IGNORECASE)
_RUNS_FOR_TRIALS = 120
_FAR_BETTER = 3.0


def prepare(
    catalog: Catalog, request: BuildRequest, method: str = "auto"
) -> tuple[TrainingSet, ParameterSpace]:
    names = request.parameters_of(catalog)
    training, space = aligned_runs(catalog, names, request, method)
    training = merge_repeats(training)
    # With many parameters, a few held-out runs can pass by luck where the model fails.
    least = len(names) + 2 if len(names) <= MOST_HULL_AXES else 3 * len(names)
    if len(training.points) < least:
        raise InputError(
            f"{catalog.title}: has {len(training.points)} distinct points. A model over {', '.join(names)} "
            f"needs {least} or more. Add runs, or choose fewer with --parameters."
        )
    if request.periodic is None:
        space = _with_periods_found(_sample(training), space, training.points)
        for name, period in space.periods.items():
            training = training.remarking(f"{name} is taken as periodic, with period {period:.6g}.")
    return training, space


def aligned_runs(
    catalog: Catalog, names: list[str], request: BuildRequest, method: str = "auto"
) -> tuple[TrainingSet, ParameterSpace]:
    """One row for each run, over the parameters `names`."""
    announce("Aligning the runs")
    modes, window, periodic = request.modes, request.window, request.periodic
    if method == "auto":
        training = condition(catalog, names, modes, window)
    else:
        training = condition(catalog, names, modes, window, paper_grid(method, window is not None))
        if window is None and training.brief:
            without_early_junk(training)
    _check_periods(catalog, names, training.points, periodic or {})
    space = ParameterSpace.around(names, training.points, periodic or {})
    return _aligned(training, space, retime=method == "auto"), space


def _sample(training: TrainingSet) -> TrainingSet:
    """Enough runs to settle a yes or a no."""
    return training.subset(
        np.sort(np.random.default_rng(0).permutation(len(training.points))[:_RUNS_FOR_TRIALS])
    )


def _aligned(training: TrainingSet, space: ParameterSpace, retime: bool) -> TrainingSet:
    """For bursts, the measured peaks and the stored orientation stand unless others predict far better."""
    unit_points = space.embedded(training.points)
    if training.inspiral and training.dominant[1]:
        return training.rotated(
            inspiral_angles(training.times, training.modes, training.dominant, unit_points)
        )
    timings = [training]
    if retime and (peaks := _smooth_peaks(training, unit_points)) is not None:
        timings.append(
            training.centred_on(peaks).remarking("The peak jumps between runs, so t = 0 follows its trend.")
        )
    choices = [(each, angles) for each in timings for angles in burst_angle_choices(each.modes, unit_points)]
    if len(choices) == 1:
        return training
    # The loudest mode that turns is the judge.
    judge = max(training.modes, key=lambda mode: (mode[1] != 0, np.abs(training.modes[mode]).sum()))
    errors = [
        prediction_error(_sample(each.only(judge).rotated(angles)), space)
        * _FAR_BETTER ** (int(angles.any()) + (each is not training))
        for each, angles in choices
    ]
    best, angles = choices[int(np.argmin(errors))]
    return (
        best.rotated(angles).remarking("The runs were rotated about z to line up.") if angles.any() else best
    )


def _smooth_peaks(training: TrainingSet, unit_points: RealArray) -> RealArray | None:
    """The trend of the peak's time over the parameters, where the runs' own clocks show one.

    Near a null between fringes even a Gaussian's centre moves abruptly, while the waveform does not.
    """
    linear = np.column_stack([np.ones(len(unit_points)), unit_points])
    rows, columns = np.triu_indices(linear.shape[1])
    design = linear[:, rows] * linear[:, columns] if len(linear) > 4 * len(rows) else linear
    loudness = np.sqrt(power(training.modes[training.dominant]))
    trend = design @ np.linalg.lstsq(design * loudness[:, None], training.peaks * loudness)[0]
    return trend if 0.5 < np.abs(trend - training.peaks).max() < 20 else None


def _with_periods_found(sample: TrainingSet, space: ParameterSpace, points: RealArray) -> ParameterSpace:
    """Close a parameter into a circle where its runs go round one, and the waveforms bear that out."""
    for name, values in zip(space.names, points.T, strict=True):
        gaps = np.diff(np.unique(values))
        for period in (2 * np.pi, 360.0):
            closing_gap = period - np.ptp(values)
            in_one_turn = values.max() <= (period if values.min() >= 0 else period / 2) * 1.001
            if not (in_one_turn and -1e-3 * period < closing_gap < max(1.5 * gaps.max(), period / 8)):
                continue
            closed = ParameterSpace.around(space.names, points, space.periods | {name: period})
            needed = -10.0 if _ANGLE_NAME.search(name) else 10.0
            if log_evidence(sample, closed) - log_evidence(sample, space) > needed:
                space = closed
    return space


def _check_periods(
    catalog: Catalog, names: list[str], points: RealArray, periods: Mapping[str, float]
) -> None:
    for name, period in periods.items():
        if name not in names or not np.ptp(points[:, names.index(name)]) <= period * 1.001 < np.inf:
            raise InputError(
                f"{catalog.title}: --periodic {name}={period:g} must name one of {', '.join(names)}, "
                "with a period no shorter than its range."
            )
