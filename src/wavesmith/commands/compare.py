"""`compare`: the Proca paper's study of its architectures (sections II.3 to V.1), with `auto` beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from wavesmith._util.errors import InputError
from wavesmith._util.extras import require
from wavesmith._util.parallel import own_threads
from wavesmith._util.progress import announce
from wavesmith._util.storage import SUMMARY_NAME, check_output_folder, write_json
from wavesmith.auditing.selecting import select_runs
from wavesmith.catalog.collection import Catalog, as_names
from wavesmith.commands.build import opened
from wavesmith.commands.repeating import command_line
from wavesmith.surrogate.domain import ParameterSpace
from wavesmith.surrogate.fit.fitting import fit_subsets
from wavesmith.surrogate.fit.settings import METHODS, NETWORKS, Settings
from wavesmith.surrogate.fit.validation import Split, hold_out, interleaved_splits
from wavesmith.surrogate.held_out import HeldOut
from wavesmith.surrogate.model import Waveforms
from wavesmith.surrogate.prepare.preparation import prepare
from wavesmith.surrogate.prepare.request import BuildRequest
from wavesmith.surrogate.prepare.training_set import TrainingSet
from wavesmith.surrogate.published import ENCODERS
from wavesmith.surrogate.published.decoding import DecodedModes
from wavesmith.waveform.modes import Mode, label

FORMAT_VERSION = 1
_TEST_SHARE, _FOLDS = 0.2, 5


@dataclass(frozen=True, eq=False)
class Study:
    """`summary` is what summary.json holds. The rest is what the page draws its examples from."""

    summary: dict[str, Any]
    paper_training: TrainingSet
    paper_fit: Waveforms
    example: int  # a test run


def compare(
    catalog: Catalog | str | Path,
    *,
    networks: bool = False,
    sweeps: bool = True,
    epochs: int | None = None,
    seed: int = 0,
    modes: Sequence[Mode] | None = None,
    window: tuple[float, float] | None = None,
    keep: Sequence[str] = (),
    exclude: Sequence[str] = (),
    parameters: Sequence[str] | None = None,
    radius: float | str | None = None,
    output: str | Path | None = None,
) -> Study:
    """An 80/20 split of the runs, 5-fold cross-validation and sweeps on the 80%, then the final test."""
    if networks:
        require("torch", "neural", "--networks")
    elif epochs is not None:
        raise InputError("--epochs is for --networks only.")
    if output is not None:
        check_output_folder(Path(output), "comparison")
    keep, exclude, parameters = as_names(keep), as_names(exclude), as_names(parameters)

    methods, fits = {}, {}
    with own_threads():
        request = BuildRequest(modes, window, keep, exclude, parameters)
        selection = select_runs(opened(catalog, radius), request)
        runs = selection.runs
        # `auto` gets the paper's window too, so that all methods face the same noise.
        training, space = prepare(runs, request, "svd")
        split = _test_split(runs, training, space, seed)
        coarser = prepare(runs, request, NETWORKS[0])[0] if networks else training
        for method in (each for each in METHODS if networks or each not in NETWORKS):
            announce(f"Comparing: {method}")
            settings = Settings(method, seed=seed)
            if epochs is not None and method in NETWORKS:
                settings = replace(settings, epochs=epochs)
            on_grid = coarser if method in NETWORKS else training
            methods[method], fits[method] = _study(on_grid, space, split, settings, sweeps)

    options = {
        "networks": networks,
        "no-sweeps": not sweeps,
        "epochs": epochs,
        "seed": seed,
        "modes": [f"{ell},{m}" for ell, m in modes or ()],
        "window": window and tuple(window),
        "keep": keep,
        "exclude": exclude,
        "parameters": ",".join(parameters) or None,
        "radius": radius,
    }
    remarks = [*runs.remarks, *training.caveats, *training.remarks]
    summary = {
        "kind": "comparison",
        "catalog": str(runs.path or ""),
        "synthetic": runs.synthetic,
        "seed": seed,
        "parameters": list(space.names),
        "dominant_mode": label(training.dominant),
        "training_runs": [training.names[run] for run in split.fitted],
        "test_runs": [training.names[run] for run in split.tested],
        "remarks": [*selection.remarks, *selection.caveats(space), *remarks],
        "command": command_line("compare", [runs.path or "CATALOG"], output, options),
        "methods": methods,
    }
    middle = np.linalg.norm(space.to_unit(training.points[split.tested]) - 0.5, axis=1).argmin()
    study = Study(summary, training, fits["svd"], int(split.tested[middle]))
    if output is not None:
        from wavesmith.report.method_study import write_report

        announce("Drawing the report")
        write_json(Path(output) / SUMMARY_NAME, FORMAT_VERSION, summary)
        write_report(summary, study.paper_training, study.paper_fit, study.example, Path(output))
    return study


def _test_split(catalog: Catalog, training: TrainingSet, space: ParameterSpace, seed: int) -> Split:
    """Whole runs are drawn, so that a run's modes stay together."""
    count, least = len(training.points), 6 + len(space.names)
    if count < least:
        raise InputError(
            f"{catalog.title}: has {count} runs, and a test set and 5 folds need {least}. "
            "`wavesmith build` cross-validates fewer."
        )
    shuffled = np.random.default_rng(seed).permutation(count)
    tested, fitted = np.split(shuffled, [round(_TEST_SHARE * count)])
    return Split(np.sort(fitted), np.sort(tested))


def _study(
    training: TrainingSet, space: ParameterSpace, split: Split, settings: Settings, sweeps: bool
) -> tuple[dict[str, Any], Waveforms]:
    folds = interleaved_splits(split.fitted, _FOLDS)
    dominant = training.only(training.dominant)

    [[fit]] = fit_subsets(training, space, [split.fitted], [settings])
    test = hold_out(training, space, [split], [fit])
    study: dict[str, Any] = {
        "settings": settings.in_use(),
        "test": _rows(test, space),
        "test_summary": {label(mode): _median_and_worst(test, mode) for mode in training.modes},
        "training": _rows(hold_out(dominant, space, [Split(split.fitted, split.fitted)], [fit]), space),
    }
    if settings.method == "autoencoder" and isinstance(fit, DecodedModes):
        study["latent"] = fit.modes[training.dominant].translator(training.points[split.fitted]).tolist()
    if not sweeps and settings.method in NETWORKS:
        return study, fit

    encoder = ENCODERS.get(settings.method) if sweeps else None
    setting, values = (encoder.hyperparameters[0], encoder.sweep) if encoder else ("", ())
    changes: list[dict[str, Any]] = [{setting: value} for value in values]
    swept = [replace(settings, **change) for change in changes]
    trials = list(dict.fromkeys([settings, *swept]))
    fits = fit_subsets(dominant, space, [fold.fitted for fold in folds], trials)
    # Taken from the end, so that each trial's fits are freed once they are tested.
    outcomes = {trial: hold_out(dominant, space, folds, fits.pop()) for trial in reversed(trials)}

    fold_of = {training.names[run]: number for number, fold in enumerate(folds, 1) for run in fold.tested}
    rows = _rows(outcomes[settings], space)
    study["cross_validation"] = [row | {"fold": fold_of[row["run"]]} for row in rows]
    if swept:
        means = [float(outcomes[trial].judged(training.dominant).mean()) for trial in swept]
        study["sweep"] = {"setting": setting, "values": list(values), "mean_mismatch": means}
    return study, fit


def _rows(held_out: HeldOut, space: ParameterSpace) -> list[dict[str, Any]]:
    return [
        {
            "run": name,
            "parameters": dict(zip(space.names, held_out.points[index].tolist(), strict=True)),
            "extrapolated": bool(held_out.extrapolated[index]),
            "mismatch": {
                label(mode): float(values[index])
                for mode, values in held_out.mismatches.items()
                if np.isfinite(values[index])
            },
        }
        for index, name in enumerate(held_out.names)
    ]


def _median_and_worst(held_out: HeldOut, mode: Mode) -> dict[str, float | None]:
    values = held_out.judged(mode)
    figures = (float(np.median(values)), float(values.max())) if len(values) else (None, None)
    return dict(zip(("median", "worst"), figures, strict=True))
