"""`auto`: for each mode, the representation, basis and regression that best predict runs left out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wavesmith._util.arrays import IndexArray, RealArray
from wavesmith._util.parallel import thread_map
from wavesmith._util.progress import announce
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.expansions import ExpandedMode, ExpandedModes, Expansion, as_complex
from wavesmith.surrogate.fit.regression import KernelBank, Regression
from wavesmith.surrogate.fit.representations import Components, Representation, representations
from wavesmith.surrogate.interpolants import RadialKernel
from wavesmith.surrogate.prepare.training_set import TrainingSet
from wavesmith.surrogate.uncertainty import GaussianProcess
from wavesmith.waveform.modes import Mode, label, power


@dataclass(frozen=True, eq=False)
class _FittedPart:
    components: Components
    regression: Regression

    @property
    def useful(self) -> IndexArray:
        """A component that the other runs cannot predict is noise, and leaves the basis."""
        predictable = power(self.regression.residuals.T) < power(self.components.values.T)
        predictable[: self.components.shift_count + 1] = True
        return np.flatnonzero(predictable)

    def expansion(self) -> Expansion:
        return Expansion(*self.components.mean_and_basis(self.useful), self.regression.columns(self.useful))

    def left_out(self) -> RealArray:
        """Each run's thinned series, as the other runs predict it."""
        values, shifts = self.components.values, self.components.shift_count
        predicted = np.hstack([values[:, :shifts], (values - self.regression.residuals)[:, shifts:]])
        mean, basis = self.components.mean_and_basis(self.useful, thinned=True)
        return mean + predicted[:, self.useful] @ basis


@dataclass(frozen=True, eq=False)
class AutoFit:
    waveforms: ExpandedModes
    processes: tuple[GaussianProcess, ...]  # how uncertain the dominant mode is


def fit_auto(training: TrainingSet, space: ParameterSpace, subsets: Sequence[IndexArray]) -> list[AutoFit]:
    """One independent fit for each subset of the runs. They share only the work done run by run."""
    dominant = training.dominant
    unit_points = space.embedded(training.points)
    forms = representations(training, dominant, unit_points, orbital_phase=None)
    banks = thread_map(lambda runs: _bank_for(space, training.points, forms, runs), subsets)
    orbital_phase = forms[-1].parts[1].rows / dominant[1] if dominant[1] and len(forms) > 1 else None

    fitted: list[dict[Mode, ExpandedMode]] = [{} for _ in subsets]
    processes = []
    for mode in sorted(training.modes, key=lambda mode: mode != dominant):
        announce(f"Fitting mode {label(mode)}")
        if mode != dominant:
            forms = representations(training, mode, unit_points, orbital_phase if mode[1] else None)
        for modes, bank, runs in zip(fitted, banks, subsets, strict=True):
            has_orbit = mode != dominant and len(modes[dominant].parts) == 2
            form, parts = _choose([form for form in forms if has_orbit or not form.co_orbital], bank, runs)
            modes[mode] = ExpandedMode(tuple(part.expansion() for part in parts), form.co_orbital)
            if mode == dominant:
                processes.append(_processes(parts))
    return [AutoFit(ExpandedModes(dominant, each), own) for each, own in zip(fitted, processes, strict=True)]


def prediction_error(training: TrainingSet, space: ParameterSpace) -> float:
    return _typical(prediction_errors(training, space))


def prediction_errors(training: TrainingSet, space: ParameterSpace) -> RealArray:
    """The share of the dominant mode's power that a fit misses in each run left out; NaN if silent."""
    runs = np.arange(len(training.points))
    forms = representations(training, training.dominant, space.embedded(training.points), None)
    return _errors(_choose(forms, _bank_for(space, training.points, forms, runs), runs)[1])


def log_evidence(training: TrainingSet, space: ParameterSpace) -> float:
    """How well the geometry of `space` explains the dominant mode, to compare with another."""
    runs = np.arange(len(training.points))
    forms = representations(training, training.dominant, space.embedded(training.points), None)
    columns = [Components.of(form.parts[0], runs).values for form in forms]
    bank = KernelBank.suited_to(space, training.points, columns)
    return sum(bank.log_evidence(values) for values in columns)


def _bank_for(
    space: ParameterSpace, points: RealArray, forms: list[Representation], runs: IndexArray
) -> KernelBank:
    examples = (Components.of(part, runs).values for form in forms for part in form.parts)
    return KernelBank.suited_to(space, points[runs], examples)


def _choose(
    forms: list[Representation], bank: KernelBank, runs: IndexArray
) -> tuple[Representation, list[_FittedPart]]:
    def fitted(form: Representation) -> tuple[Representation, list[_FittedPart]]:
        components = [Components.of(part, runs) for part in form.parts]
        return form, [_FittedPart(each, bank.regress(each.values)) for each in components]

    return min(map(fitted, forms), key=lambda fit: _typical(_errors(fit[1])))


def _errors(parts: list[_FittedPart]) -> RealArray:
    truth = as_complex([part.components.thinned_rows for part in parts])
    missed = power(as_complex([part.left_out() for part in parts]) - truth)
    return missed / np.where(power(truth) > 0, power(truth), np.nan)


def _typical(errors: RealArray) -> float:
    """The geometric mean over the runs, so that those at the edges do not decide alone."""
    return float(np.exp(np.nanmean(np.log(errors + 1e-30)))) if np.isfinite(errors).any() else 0.0


def _processes(parts: list[_FittedPart]) -> tuple[GaussianProcess, ...]:
    """The variances of all components that a mismatch sees, summed where they share a process."""
    variances: dict[tuple[RadialKernel, float], float] = defaultdict(float)
    for part in parts:
        fit, components = part.regression, part.components
        for column in range(components.shift_count, len(fit.kernels)):
            key = (fit.kernels[column], float(fit.noise_ratios[column]))
            variances[key] += float(fit.variances[column]) * components.part.stride
    return tuple(GaussianProcess(kernel, noise, variance) for (kernel, noise), variance in variances.items())
