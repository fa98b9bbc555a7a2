"""A catalog's runs on one time grid, as every method takes them."""

import math
from dataclasses import dataclass, replace

from wavesmith._util.arrays import ComplexArray, IndexArray, RealArray
from wavesmith.waveform.modes import Mode, Quantity, labels, partner, rotated
from wavesmith.waveform.resampling import resampled

BRIEF_SPAN_M = (-100.0, 150.0)  # all that the Proca paper keeps of a head-on merger


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """`modes` has one row for each run. A mode's -m partner is absent where symmetry implies it."""

    names: tuple[str, ...]
    points: RealArray  # one row for each run, one column for each parameter
    peaks: RealArray  # where t = 0 lies on each run's own axis
    times: RealArray
    modes: dict[Mode, ComplexArray]
    quantity: Quantity
    dominant: Mode
    inspiral: bool
    brief: bool  # each run is one burst, within `BRIEF_SPAN_M`
    stepped: bool  # modes with m != 0 end on a memory step too, as after a flyby
    simulated_from: float = -math.inf  # in M; before it, the shorter inspirals are a fitted chirp
    remarks: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()  # these follow the model into its results

    def subset(self, runs: IndexArray) -> TrainingSet:
        return replace(
            self,
            names=tuple(self.names[run] for run in runs),
            points=self.points[runs],
            peaks=self.peaks[runs],
            modes={mode: rows[runs] for mode, rows in self.modes.items()},
        )

    def rotated(self, angles_rad: RealArray) -> TrainingSet:
        return replace(
            self, modes={mode: rotated(mode, rows, angles_rad) for mode, rows in self.modes.items()}
        )

    def centred_on(self, peaks: RealArray) -> TrainingSet:
        times = self.times + (peaks - self.peaks)[:, None]
        return replace(
            self,
            peaks=peaks,
            modes={mode: resampled(self.times, rows, times) for mode, rows in self.modes.items()},
        )

    def only(self, mode: Mode) -> TrainingSet:
        return replace(self, modes={mode: self.modes[mode]}, dominant=mode)

    def remarking(self, remark: str) -> TrainingSet:
        return replace(self, remarks=(*self.remarks, remark))


def without_modes(training: TrainingSet, unwanted: set[Mode], reason: str) -> TrainingSet:
    # A mode that stays would otherwise imply its missing partner by symmetry.
    unwanted = {mode for mode in unwanted if partner(mode) in unwanted or partner(mode) not in training.modes}
    if not unwanted:
        return training
    kept = {mode: rows for mode, rows in training.modes.items() if mode not in unwanted}
    return replace(training, modes=kept).remarking(f"Left out {labels(unwanted)}: {reason}.")
