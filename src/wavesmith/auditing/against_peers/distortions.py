"""The distortions that the comparison with other runs looks for, and their names.

A distortion is a size times a profile in time, a hump or a ramp, added to ln |h| or to the phase.
"""

from dataclasses import dataclass

import numpy as np

from wavesmith._util.arrays import RealArray
from wavesmith.auditing import thresholds as limits
from wavesmith.waveform.resampling import ramp

_PAPER_KINDS = ("merger-peak", "initial-merger", "lazy-ringdown")


@dataclass(frozen=True, eq=False)
class Profile:
    values: RealArray  # (time,), from 0 to 1
    start: float
    end: float
    stays: bool  # a ramp, and no hump

    def is_named(self, size: float, in_phase: bool) -> bool:
        """Whether it is one of the WALDO paper's kinds."""
        return self.describe(size, in_phase)[0] in _PAPER_KINDS

    def describe(self, size: float, in_phase: bool) -> tuple[str, str]:
        """The kind of fault, and the predicate of a sentence about the mode."""
        centre, when = 0.5 * (self.start + self.end), f"between {self.start:.0f} and {self.end:.0f} M"
        lazy = size > 0 and centre > (2 if self.stays or in_phase else 12) and self.start < 30
        if in_phase:
            verb = "falls behind" if size > 0 else "runs ahead of"
            what = f"{verb} its expected phase by {abs(size):.2f} rad {when}"
            return ("lazy-ringdown", f"rings down late: it {what}") if lazy else ("phase-slip", what)
        side = "above" if size > 0 else "below"
        what = f"{abs(np.expm1(size)):.0%} {side} what the other runs predict {when}"
        if lazy:
            return "lazy-ringdown", f"starts to decay late: it moves {what}"
        if self.stays:
            return "amplitude-shift", f"moves {what}"
        if -12 < centre <= 12 and size > 0:
            return "merger-peak", f"peaks {what}"
        return "initial-merger" if -90 < centre <= -12 else "local-distortion", f"lies {what}"


@dataclass(frozen=True, eq=False)
class Distortion:
    profile: Profile
    size: float
    score: float
    in_phase: bool


def least_size(profile: Profile, in_phase: bool) -> float:
    """The smallest that is worth a finding."""
    return limits.LEAST_SLIP_RAD if in_phase else limits.LEAST_RAMP if profile.stays else limits.LEAST_HUMP


def profiles_on(times: RealArray, step: float) -> list[Profile]:
    """Round humps, flat-topped ones and ramps of several widths, wherever they have a margin."""
    profiles = []
    for width in step * np.array([1.2, 1.8, 2.7, 4.0]):
        margin = 2 * (width + step)
        for centre in np.arange(times[0] + margin, times[-1] - margin, width / 2):
            hump = np.exp(-0.5 * ((times - centre) / width) ** 2)
            profiles.append(Profile(hump, centre - 2 * width, centre + 2 * width, False))
            if width > 1.5 * step:
                flat_top = ramp(1.5 - 0.8 * np.abs(times - centre) / width)
                profiles.append(Profile(flat_top, centre - 2 * width, centre + 2 * width, False))
    for width in step * np.array([3.0, 6.0, 9.0, 13.0]):
        for start in np.arange(times[0] + 5 * step, times[-1] - width - 5 * step, width / 5):
            profiles.append(Profile(ramp((times - start) / width), start, start + width, True))
    return profiles
