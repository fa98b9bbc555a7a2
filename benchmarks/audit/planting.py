"""Planting faults in healthy runs, to measure what an audit finds.

Place, width and profile are drawn at random. A fault goes into a mode and its -m partner alike.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.catalog.run import Run
from wavesmith.waveform.landmarks.locating import find_landmarks
from wavesmith.waveform.modes import Mode, partner, partner_series
from wavesmith.waveform.resampling import ramp

# From the smallest to the largest that is planted by default.
SIZES = {
    "merger-peak": (0.1, 0.3),  # of the mode's local amplitude
    "initial-merger": (0.1, 0.3),
    "lazy-ringdown": (3.0, 6.0),  # M of delay
    "asymptotic-ringdown": (0.02, 0.05),  # of the mode's peak
    "short-ringdown": (45.0, 15.0),  # M after the peak
    "rippled-ringdown": (0.1, 0.3),
    "dephased-inspiral": (0.1, 0.3),
    "step": (0.1, 0.3),
    "noise-burst": (0.02, 0.05),  # of the mode's peak
    "gap": (5.0, 20.0),  # M
    "not-finite": (1.0, 5.0),  # M
}


@dataclass(frozen=True)
class _Site:
    run: Run
    mode: Mode
    times: RealArray  # M from the peak
    size: float
    random: np.random.Generator

    @property
    def peak(self) -> float:
        return float(np.abs(self.run.modes[self.mode][self.times > -50]).max())

    def somewhere(self) -> float:
        """A time between the junk and the merger; in bursts, any at which the mode is heard."""
        marks = find_landmarks([self.run])[0]
        if not marks.inspirals:
            heard = np.abs(self.run.modes[self.mode]) > 0.05 * self.peak
            heard &= (self.run.times > marks.junk_ends + 5) & (self.times < self.times[-1] - 25)
            return float(self.random.choice(self.times[heard]))
        return self.random.uniform(min(self.times[0] + 320, -60), 0)

    def any_phase(self) -> complex:
        return complex(np.exp(2j * np.pi * self.random.random()))

    def changed(self, change: Callable[[ComplexArray], ComplexArray]) -> Run:
        """The partner gets the mirror image of the change, so that symmetry gives nothing away."""
        modes, other = dict(self.run.modes), partner(self.mode)
        modes[self.mode] = change(modes[self.mode])
        if other in modes and other != self.mode:
            modes[other] = partner_series(other, change(partner_series(other, modes[other])))
        return replace(self.run, modes=modes, at_radius=None)

    def scaled(self, factor: ComplexArray) -> Run:
        return self.changed(lambda series: series * factor)

    def added(self, extra: ComplexArray) -> Run:
        real = not self.run.modes[self.mode].imag.any()
        return self.changed(lambda series: series + (np.sqrt(2) * extra.real if real else extra))

    def only(self, kept: RealArray) -> Run:
        modes = {mode: series[kept] for mode, series in self.run.modes.items()}
        return replace(self.run, times=self.run.times[kept], modes=modes, at_radius=None)


def with_fault(run: Run, kind: str, mode: Mode, size: float, random: np.random.Generator) -> Run:
    """`run` with one fault of a kind in `SIZES`, whose comments give the unit of `size`."""
    late = run.times > run.merger().time - 40
    lowest = [series for (ell, _), series in run.modes.items() if ell == run.dominant_mode[0]]
    peak_time = run.times[np.argmax(late * sum(np.abs(series) ** 2 for series in lowest))]
    return _PLANT[kind](_Site(run, mode, run.times - peak_time, size, random))


def _hump(site: _Site, centre: float) -> RealArray:
    """A Gaussian, a raised cosine or a flat-topped hump, 7 to 16 M wide at half its height."""
    distance = np.abs(site.times - centre) / site.random.uniform(7, 16)
    profiles = (0.5 ** (4 * distance**2), ramp(1 - distance), ramp(1.5 - 2 * distance))
    return profiles[site.random.integers(3)]


def _merger_peak(site: _Site) -> Run:
    return site.scaled(1 + site.size * _hump(site, site.random.uniform(-4, 8)))


def _initial_merger(site: _Site) -> Run:
    return site.scaled(
        1 + site.random.choice([-1, 1]) * site.size * _hump(site, site.random.uniform(-55, -20))
    )


def _lazy_ringdown(site: _Site) -> Run:
    """The whole mode is delayed, or its amplitude alone."""
    onset, width = site.random.uniform(0, 10), site.random.uniform(10, 20)
    earlier = site.times - site.size * ramp((site.times - onset) / width)
    if site.random.random() < 0.5:
        return site.changed(lambda series: CubicSpline(site.times, series)(earlier))
    pair = [site.run.modes[mode] for mode in (site.mode, partner(site.mode)) if mode in site.run.modes]
    envelope = np.sqrt(_smoothed(site, (np.abs(pair) ** 2).sum(axis=0), 3.0)) + 1e-3 * site.peak
    return site.scaled(np.interp(earlier, site.times, envelope) / envelope)


def _asymptotic_ringdown(site: _Site) -> Run:
    """A constant is added, or a ringing that does not decay."""
    onset = ramp((site.times - site.random.uniform(5, 30)) / 20)
    frequency = site.random.choice([0.0, 0.27 * site.mode[0]])
    return site.added(site.size * site.peak * onset * site.any_phase() * np.exp(-1j * frequency * site.times))


def _rippled_ringdown(site: _Site) -> Run:
    """The amplitude is modulated, or a second tone beats against the mode."""
    wave = site.any_phase() * np.exp(2j * np.pi * site.times / site.random.uniform(8, 25))
    onset = ramp((site.times - site.random.uniform(0, 15)) / 10)
    return site.scaled(1 + site.size * onset * (wave.real if site.random.random() < 0.5 else wave))


def _dephased_inspiral(site: _Site) -> Run:
    """A steady or growing leak from (2,2), whose size is given against the mode's in the inspiral."""
    source, inspiral = site.run.modes[2, 2], (site.times > site.times[0] + 300) & (site.times < -100)
    growth = (site.times - site.times[0]) ** site.random.integers(2)
    leak = source * growth * ramp(-site.times / 50 if site.random.random() < 0.5 else np.ones(1))
    scale = np.abs(site.run.modes[site.mode][inspiral]).mean() / np.abs(leak[inspiral]).mean()
    return site.added(site.size * scale * site.any_phase() * leak)


def _step(site: _Site) -> Run:
    """A jump in amplitude, in phase or in both, which stays."""
    return site.scaled(np.where(site.times > site.somewhere(), np.exp(site.size * site.any_phase()), 1))


def _noise_burst(site: _Site) -> Run:
    noise = np.array([1, 1j]) @ site.random.standard_normal((2, len(site.times)))
    noise = _smoothed(site, noise, site.random.choice([0.01, 0.7]))
    envelope = ramp(2 - 4 * np.abs(site.times - site.somewhere()) / site.random.uniform(20, 100))
    return site.added(site.size * site.peak * envelope * noise / noise.std())


def _smoothed(site: _Site, series: ComplexArray, width_m: float) -> ComplexArray:
    step_m = np.median(np.diff(site.times[np.abs(site.times) < 50]))
    return gaussian_filter1d(series, width_m / step_m, mode="nearest")


def _stretch(site: _Site) -> RealArray:
    start = site.times[np.searchsorted(site.times, site.somewhere())]
    return (site.times >= start) & (site.times < start + site.size)


_PLANT: dict[str, Callable[[_Site], Run]] = {
    "merger-peak": _merger_peak,
    "initial-merger": _initial_merger,
    "lazy-ringdown": _lazy_ringdown,
    "asymptotic-ringdown": _asymptotic_ringdown,
    "short-ringdown": lambda site: site.only(site.times < site.size),
    "rippled-ringdown": _rippled_ringdown,
    "dephased-inspiral": _dephased_inspiral,
    "step": _step,
    "noise-burst": _noise_burst,
    "gap": lambda site: site.only(~_stretch(site)),
    "not-finite": lambda site: site.scaled(np.where(_stretch(site), np.nan, 1.0)),
}
