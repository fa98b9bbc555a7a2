"""Fitting a prepared catalog by one method, testing the fit, and assembling the `Model`."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from wavesmith import __version__
from wavesmith._util.arrays import IndexArray, RealArray
from wavesmith.catalog.collection import Catalog
from wavesmith.catalog.parameters import posterior_name, varying_columns
from wavesmith.catalog.radius import radius_spread
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.fit.auto import fit_auto
from wavesmith.surrogate.fit.interpolation import interpolate
from wavesmith.surrogate.fit.settings import NETWORKS, Settings
from wavesmith.surrogate.fit.validation import Split, hold_out, noise_modes, splits_for
from wavesmith.surrogate.held_out import HeldOut
from wavesmith.surrogate.model import MASS_PRODUCT, Model, Waveforms
from wavesmith.surrogate.prepare.training_set import TrainingSet, without_modes
from wavesmith.surrogate.prepare.trust import lowest_trusted_mf, transform_for
from wavesmith.surrogate.published.paper import fit_paper
from wavesmith.surrogate.uncertainty import Process, Uncertainty, calibrating
from wavesmith.waveform.modes import power


def fit_subsets(
    training: TrainingSet, space: ParameterSpace, subsets: Sequence[IndexArray], trials: Sequence[Settings]
) -> list[Sequence[Waveforms]]:
    """For each of `trials`, which are of one method, a fit to each subset of the runs."""
    if trials[0].method == "auto":
        return [[fit.waveforms for fit in fit_auto(training, space, subsets)]] * len(trials)
    fits = fit_paper(training, space, [(runs, settings) for settings in trials for runs in subsets])
    return [fits[start : start + len(subsets)] for start in range(0, len(fits), len(subsets))]


def fit_model(catalog: Catalog, training: TrainingSet, space: ParameterSpace, settings: Settings) -> Model:
    everything = np.arange(len(training.points))
    splits = splits_for(training.points, slow_to_fit=settings.method in NETWORKS)
    subsets = [everything] + [split.fitted for split in splits]
    waveforms: Waveforms
    if settings.method == "auto":
        whole, *partial = fit_auto(training, space, subsets)
        held_out = hold_out(training, space, splits, [fit.waveforms for fit in partial])
        training = without_modes(training, noise_modes(training, held_out), "only noise")
        waveforms = replace(whole.waveforms, modes=_among(whole.waveforms.modes, training))
        held_out = replace(
            held_out,
            mismatches=_among(held_out.mismatches, training),
            amplitude_errors=_among(held_out.amplitude_errors, training),
            residuals=_among(held_out.residuals, training),
        )
    else:
        waveforms, *others = fit_paper(training, space, [(runs, settings) for runs in subsets])
        held_out = hold_out(training, space, splits, others)
        whole = fit_auto(training.only(training.dominant), space, [everything])[0]

    transform = transform_for(training)
    few_runs = [catalog[training.names[index]] for index in {0, len(everything) // 2, len(everything) - 1}]
    derived = derived_columns(replace(catalog, runs=tuple(catalog[name] for name in training.names)), space)
    return Model(
        method=settings.method,
        space=space,
        transform=transform,
        dominant_mode=training.dominant,
        fitted_modes=tuple(sorted(training.modes)),
        waveforms=waveforms,
        lowest_trusted_mf=lowest_trusted_mf(training, transform, few_runs),
        derived_names=tuple(derived),
        derived_values=interpolate(space, training.points, np.column_stack([*derived.values()]))
        if derived
        else None,
        held_out=held_out,
        uncertainty=_uncertainty(
            training, space, splits, held_out, whole.processes, settings.method == "auto"
        ),
        synthetic=catalog.synthetic,
        remarks=training.remarks,
        provenance=_provenance(catalog, training, settings),
    )


def _among(by_mode: dict[Any, Any], training: TrainingSet) -> dict[Any, Any]:
    return {mode: value for mode, value in by_mode.items() if mode in training.modes}


def _uncertainty(
    training: TrainingSet,
    space: ParameterSpace,
    splits: Sequence[Split],
    held_out: HeldOut,
    processes: tuple[Process, ...],
    is_auto: bool,
) -> Uncertainty:
    usable = calibrating(held_out, training.dominant, is_auto)
    mismatches = np.where(usable, held_out.mismatches[training.dominant], np.nan)
    powers = power(training.modes[training.dominant])
    return Uncertainty.calibrated(
        space, training.points, processes, is_auto, [split.tested for split in splits], mismatches, powers
    )


def derived_columns(fitted: Catalog, space: ParameterSpace) -> dict[str, RealArray]:
    """What the runs say of themselves beyond their parameters, to be carried into results."""
    columns = {
        posterior_name(name): values
        for name, values in varying_columns(fitted).items()
        if name not in space.names
    }
    if all("adm_mass" in run.metadata and "field_mass" in run.metadata for run in fitted):
        columns[MASS_PRODUCT] = np.array(
            [run.metadata["adm_mass"] * run.metadata["field_mass"] for run in fitted]
        )
    return columns


def _provenance(catalog: Catalog, training: TrainingSet, settings: Settings) -> dict[str, Any]:
    digest = hashlib.sha256()
    for run in sorted(catalog, key=lambda run: run.name):
        for series in (run.times, run.modes[run.dominant_mode]):
            digest.update(series.tobytes())
    return {
        "wavesmith_version": __version__,
        "built_utc": datetime.now(UTC).isoformat(timespec="seconds"),
        "catalog": str(catalog.path or ""),
        "waveforms_sha256": digest.hexdigest(),
        "runs": sorted(catalog.names),
        "mirrored_runs": sorted(run.name for run in catalog if run.mirrored),
        "radii": sorted({f"{run.radius:g}" for run in catalog if run.radius is not None}),
        "radius_spread": radius_spread(catalog[training.names[len(training.names) // 2]]),
        "settings": settings.in_use(),
        "caveats": [*catalog.remarks, *training.caveats],
    }
