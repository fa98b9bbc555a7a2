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
from wavesmith.surrogate.fit.exact_fits import interpolate
from wavesmith.surrogate.fit.settings import NETWORKS, Settings
from wavesmith.surrogate.fit.validation import hold_out, noise_modes, splits_for
from wavesmith.surrogate.model import MASS_PRODUCT, Model, Waveforms
from wavesmith.surrogate.prepare.training_set import TrainingSet, without_modes
from wavesmith.surrogate.prepare.trust import lowest_trusted_mf, transform_for
from wavesmith.surrogate.published.paper import fit_paper
from wavesmith.surrogate.uncertainty import Uncertainty
from wavesmith.waveform.modes import power


def fit_subsets(
    training: TrainingSet, space: ParameterSpace, subsets: Sequence[IndexArray], trials: Sequence[Settings]
) -> list[Sequence[Waveforms]]:
    """For each of `trials`, which are of one method, a fit to each subset of the runs."""
    if trials[0].method == "auto":
        return [[fit.waveforms for fit in fit_auto(training, space, subsets)]] * len(trials)
    return list(fit_paper(training, space, subsets, trials))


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
        by_mode = ("mismatches", "amplitude_errors", "residuals")
        held_out = replace(held_out, **{name: _among(getattr(held_out, name), training) for name in by_mode})
    else:
        [[waveforms, *others]] = fit_paper(training, space, subsets, [settings])
        held_out = hold_out(training, space, splits, others)
        whole = fit_auto(training.only(training.dominant), space, [everything])[0]

    transform = transform_for(training)
    few_runs = [catalog[training.names[index]] for index in {0, len(everything) // 2, len(everything) - 1}]
    derived = derived_columns(replace(catalog, runs=tuple(catalog[name] for name in training.names)), space)
    columns, tests = list(derived.values()), [split.tested for split in splits]
    uncertainty = Uncertainty(space, training.points, whole.processes, settings.method == "auto").calibrated(
        held_out, training.dominant, tests, power(training.modes[training.dominant])
    )
    return Model(
        method=settings.method,
        space=space,
        transform=transform,
        dominant_mode=training.dominant,
        fitted_modes=tuple(sorted(training.modes)),
        waveforms=waveforms,
        lowest_trusted_mf=lowest_trusted_mf(training, transform, few_runs),
        derived_names=tuple(derived),
        derived_values=interpolate(space, training.points, np.column_stack(columns)) if columns else None,
        held_out=held_out,
        uncertainty=uncertainty,
        synthetic=catalog.synthetic,
        remarks=training.remarks,
        provenance=_provenance(catalog, training, settings),
    )


def _among(by_mode: dict[Any, Any], training: TrainingSet) -> Any:
    return {mode: value for mode, value in by_mode.items() if mode in training.modes}


def derived_columns(fitted: Catalog, space: ParameterSpace) -> dict[str, RealArray]:
    """What the runs say of themselves beyond their parameters, to be carried into results."""
    varying = varying_columns(fitted).items()
    columns = {posterior_name(name): values for name, values in varying if name not in space.names}
    stated = [run.metadata for run in fitted]
    if all("adm_mass" in each and "field_mass" in each for each in stated):
        columns[MASS_PRODUCT] = np.array([each["adm_mass"] * each["field_mass"] for each in stated])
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
