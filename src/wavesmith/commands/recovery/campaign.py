"""`recover`: inject a catalog's own waveforms, and recover each with the surrogate (Proca paper, V.2)."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wavesmith._util.errors import InputError
from wavesmith._util.storage import SUMMARY_NAME, check_output_folder, write_json
from wavesmith.catalog.collection import Catalog
from wavesmith.catalog.run import Run
from wavesmith.commands.build import opened, rebuilt_without
from wavesmith.commands.recovery.coverage import edges_reached, holds_truth, truth_on_edge_remarks
from wavesmith.commands.repeating import command_line, file_options
from wavesmith.commands.resuming import arrays_of, resumed, task_key
from wavesmith.detector.geometry import detector
from wavesmith.detector.network import Network
from wavesmith.detector.observation import as_spectra, describe_inputs
from wavesmith.inference.analysis.engine import DEFAULT_SAMPLES
from wavesmith.inference.distributions import PriorChoice
from wavesmith.inference.hypotheses import Surrogate
from wavesmith.inference.planning import default_masses, plan_segment
from wavesmith.inference.priors import Prior
from wavesmith.inference.simulation import MODEL_CURVES, inject, model_spectra, silent_network, with_noise
from wavesmith.inference.summary import completed, versions
from wavesmith.likelihood.overlaps.exact import sample_at
from wavesmith.sources.single_run import source_of
from wavesmith.surrogate.fit.fitting import derived_columns
from wavesmith.surrogate.model import Model
from wavesmith.surrogate.model_file import fingerprint, load_model
from wavesmith.surrogate.prepare.alignment import check_units

FORMAT_VERSION = 1
TRIGGER_GPS = 1242442967.4
# A generic view, from a part of the sky that all three detectors hear at that time.
ANGLES = {"theta_jn": 0.8, "phase": 1.0, "psi": 0.5, "ra": 3.3, "dec": 0.6}
_KEPT = (
    "verdict",
    "parameters",
    "best_fit",
    "log_bayes_factor",
    "log_bayes_factor_error",
    "best_snr",
    "converged",
    "remarks",
)


def recover(
    model: Model | str | Path,
    catalog: Catalog | str | Path,
    *,
    psd: Mapping[str, Any] | None = None,
    mass_injected: float = 250.0,
    snr: float = 15.0,
    injections: int = 30,
    noise: bool = False,
    rebuild: bool = False,
    mass: PriorChoice | None = None,
    distance: PriorChoice | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    output: str | Path | None = None,
) -> dict[str, Any]:
    """Returns what summary.json holds. With `output`, a campaign that was cut short goes on where it was.

    `mass_injected` is in the detector frame. With `rebuild`, each run is recovered by a model without it.
    """
    folder = None if output is None else Path(output)
    if folder:
        check_output_folder(folder, "campaign")
    if not (0 < mass_injected < np.inf and 0 < snr <= 1000 and injections > 0 and seed >= 0):
        raise InputError(
            "--mass-injected, --snr (up to 1000) and --injections must be positive, and --seed not negative."
        )
    model_path = None if isinstance(model, Model) else str(Path(model).absolute())
    model = model if isinstance(model, Model) else load_model(model)
    catalog = opened(catalog, None if isinstance(catalog, Catalog) else model.provenance["options"]["radius"])
    runs = _runs_to_inject(model, catalog, injections, rebuild)

    psd = {name.upper(): given for name, given in (psd or {}).items()}
    for name in psd:
        detector(name)
    duration_s = plan_segment([model], None, None, None).duration_s
    network = silent_network(as_spectra(psd) or model_spectra(), TRIGGER_GPS, duration_s)
    lightest, heaviest = default_masses([model], network)
    choices = {"total_mass": mass or (min(lightest, mass_injected / 2), max(heaviest, 2 * mass_injected))}
    prior = Prior.chosen(model.space, choices | ({"luminosity_distance": distance} if distance else {}))
    source = {"total_mass": float(mass_injected), "geocent_time": TRIGGER_GPS, **ANGLES}
    settings = {
        "model_sha256": fingerprint(model),
        "psd": describe_inputs(psd) or MODEL_CURVES,
        "injected": source,
        "snr": float(snr),
        "noise": "gaussian" if noise else "zero",
        "rebuild": rebuild,
        "duration": duration_s,
        "band": list(network.band_hz),
        "priors": {name: each.described() for name, each in prior.by_name().items()},
        "seed": seed,
    }

    others = [array for run in (catalog if rebuild else ()) for array in arrays_of(run)]
    keys = {
        task_key(
            [settings, run.name, dict(run.parameters), dict(run.metadata)],
            [network.psd, *arrays_of(run), *others],
        ): run
        for run in runs
    }
    tasks = {
        key: partial(
            _recover_one, model, run, catalog if rebuild else None, network, prior, source, snr, noise, seed
        )
        for key, run in keys.items()
    }
    outcomes = resumed(tasks, folder and folder / "injections", "injections", workers, scheduler)
    done = {key: {"run": keys[key].name, **outcome} for key, outcome in outcomes.items()}

    finished = [done[key] for key in keys if "error" not in done[key]]
    options = {
        "psd": file_options(describe_inputs(psd)),
        "mass-injected": mass_injected,
        "snr": snr,
        "injections": injections,
        "noise": noise,
        "rebuild": rebuild,
        "mass": (prior.mass.lower, prior.mass.upper),
        "distance": (prior.distance.lower, prior.distance.upper),
        "seed": seed,
    }
    summary = {
        "kind": "campaign",
        "synthetic": True,  # the detector data always are
        "synthetic_catalog": model.synthetic or catalog.synthetic,
        "model_parameters": list(model.space.names),
        "remarks": [*model.caveats, *truth_on_edge_remarks(finished)],
        "coverage": _coverage(finished),
        "injections": finished,
        "failed": [done[key] for key in keys if "error" in done[key]],
        "settings": settings,
        "versions": versions(),
        "command": command_line(
            "recover", [model_path or "MODEL", catalog.path or "CATALOG"], output, options
        ),
    }
    if folder:
        from wavesmith.report.campaign import write_report

        write_json(folder / SUMMARY_NAME, FORMAT_VERSION, summary)
        write_report(summary, folder)
    return summary


def _runs_to_inject(model: Model, catalog: Catalog, most: int, rebuild: bool) -> list[Run]:
    """Spread evenly over those inside the model's range, less any that its audit found faulty."""
    check_units(catalog)
    names = model.space.names
    if lacking := [
        name for name in names if not all(name in run.parameters or name in run.metadata for run in catalog)
    ]:
        raise InputError(
            f"{catalog.title}: has no column {lacking[0]}, which the model needs. "
            "Use the model's own catalog."
        )
    points = np.array([list(_point(model, run).values()) for run in catalog])
    usable = model.space.contains(points) & [run.name not in model.provenance["left_out"] for run in catalog]
    if rebuild and not set(model.provenance["runs"]) <= set(catalog.names):
        raise InputError(f"{catalog.title}: lacks runs of the model, and --rebuild needs them all.")
    # A run on the edge tests the model less, and a model built without it ends short of it.
    unit = model.space.to_unit(points)[:, ~model.space.periodic]
    interior = usable & (np.abs(unit - 0.5) < 0.5 - 1e-9).all(axis=1) & (model.space.depth(points) > 1e-9)
    usable = interior if rebuild or interior.sum() >= most else usable
    indices = [index for index in np.lexsort(points.T[::-1]).tolist() if usable[index]]
    if not indices:
        raise InputError(
            f"{catalog.title}: none of its runs lies inside the model's range. Use the model's own catalog."
        )
    return [
        catalog[indices[at]] for at in np.unique(np.linspace(0, len(indices) - 1, most).round().astype(int))
    ]


def _point(model: Model, run: Run) -> dict[str, float]:
    # A column that is constant in a small catalog is not among its runs' parameters.
    return {name: float({**run.metadata, **run.parameters}[name]) for name in model.space.names}


def _recover_one(
    model: Model,
    run: Run,
    rebuild_from: Catalog | None,
    network: Network,
    prior: Prior,
    source: dict[str, float],
    snr: float,
    noise: bool,
    seed: int,
) -> dict[str, Any]:
    # Seeds follow from the run's name, so neither the order nor the number of workers matters.
    random = np.random.default_rng([seed, *run.name.encode()])
    if rebuild_from is not None:
        model = rebuilt_without(model, rebuild_from, run.name)
    data, truth = inject(source_of(run), with_noise(network, random) if noise else network, source, snr)
    result = Surrogate(model).test(
        data, prior.by_name(), int(random.integers(2**62)), False, DEFAULT_SAMPLES, {}
    )
    own = {name: np.array([value]) for name, value in _point(model, run).items()}
    own |= derived_columns(Catalog((run,)), model.space)
    truth = sample_at(completed({name: np.array([value]) for name, value in truth.items()}, own), 0)
    return {
        "truth": truth,
        "on_edge": edges_reached(model, prior, truth, result.posterior),
        **{key: result.summary[key] for key in _KEPT},
        "f_min": result.settings["f_min"],
    }


def _coverage(injections: list[dict[str, Any]]) -> dict[str, int]:
    """How many 90% intervals hold the truth. Angles are left out: a model's zero of phase is its own."""
    names = [
        name
        for name in (injections[0]["truth"] if injections else ())
        if name not in ANGLES and name in injections[0]["parameters"]
    ]
    return {name: sum(holds_truth(each, name) for each in injections) for name in names}
