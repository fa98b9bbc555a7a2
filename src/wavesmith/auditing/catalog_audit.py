"""`audit`: from a catalog to its findings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wavesmith._util.errors import InputError
from wavesmith.auditing.automatic import run_checks
from wavesmith.auditing.findings import Findings, Histogram
from wavesmith.auditing.measures.binaries import spin_summary
from wavesmith.auditing.merging import merged
from wavesmith.auditing.waldo.configuration import Configuration
from wavesmith.auditing.waldo.detection import audit_as_published
from wavesmith.catalog.collection import Catalog, abridged
from wavesmith.catalog.opening import as_catalog
from wavesmith.catalog.run import Run

METHODS = ("auto", "waldo")
Runs = Catalog | Run | str | Path


def audit(
    catalog: Runs,
    method: str = "auto",
    *,
    reference: Runs | None = None,
    where: Mapping[str, tuple[float, float]] | None = None,
    quantile: float | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    folds: int | None = None,
    retrain: bool | None = None,
    noise_test: bool | None = None,
    checkpoint: str | Path | None = None,
    seed: int | None = None,
) -> Findings:
    """Find the faults in a catalog, or in one run. The result is a list of findings, worst first.

    The runs are judged against one another, or against `reference`. `where` limits the search to ranges
    of parameters, as in `{"mass_ratio": (1.1, 4)}`; the other runs still say what is normal. The options
    from `quantile` on belong to `method="waldo"`: docs/auditing.md explains them.
    """
    checkpoint = None if checkpoint is None else Path(checkpoint)
    given: dict[str, Any] = {"quantile": quantile, "epochs": epochs, "batch_size": batch_size, "folds": folds}
    given |= {"retrain": retrain, "noise_test": noise_test, "checkpoint": checkpoint, "seed": seed}
    options = {name: value for name, value in given.items() if value is not None}
    if method not in METHODS:
        raise InputError(f"There is no audit method {method!r}. Choose {' or '.join(METHODS)}.")
    if method == "auto" and options:
        raise InputError(
            f"{', '.join(options)}: only the waldo method takes this. Add --method waldo, or drop it."
        )
    catalog = _opened(catalog)
    reference = None if reference is None else _as_reference(_opened(reference), catalog)
    searched = _runs_within(catalog, where or {})
    if method == "waldo":
        return audit_as_published(catalog, reference, searched, Configuration(**options))
    return _automatic(catalog, reference, searched)


def _automatic(catalog: Catalog, reference: Catalog | None, searched: set[str]) -> Findings:
    results, _ = run_checks(catalog.runs, None if reference is None else reference.runs)
    findings = merged(each for result in results.values() for each in result.findings if each.run in searched)
    scores = {
        check: {name: score for name, score in result.scores.items() if name in searched}
        for check, result in results.items()
    }
    notes = list(catalog.remarks)
    wanted = {"shape": "compared in shape with other runs", "parameters": "predicted from parameters"}
    for check, what in wanted.items():
        left_out = [name for name in catalog.names if name in searched and name not in scores.get(check, {})]
        if left_out:
            notes.append(f"Not {what} (too few like them, too short, or too tilted): {abridged(left_out)}.")
    histograms = {check: Histogram(values) for check, values in scores.items() if values}
    details = {"searched": len(searched)}
    return Findings(tuple(findings), catalog, "auto", histograms, reference, tuple(notes), details)


def _runs_within(catalog: Catalog, ranges: Mapping[str, tuple[float, float]]) -> set[str]:
    """The names of the runs inside every range. `chi_eff` and `chi_p` are derived from spin vectors."""
    values = {run.name: {**spin_summary(run), **run.parameters} for run in catalog}
    known = sorted({name for each in values.values() for name in each})
    inside = set(values)
    for name, (lowest, highest) in ranges.items():
        if name not in known:
            raise InputError(
                f"{catalog.title}: has no parameter {name!r}. Choose from: {', '.join(known) or 'none'}."
            )
        inside = {run for run in inside if lowest <= values[run].get(name, float("nan")) <= highest}
        if not inside:
            raise InputError(
                f"{catalog.title}: no run has {name} from {lowest:g} to {highest:g}. Widen the range."
            )
    return inside


def _opened(runs: Runs) -> Catalog:
    catalog = as_catalog(runs)
    if not len(catalog):
        raise InputError(f"{catalog.title}: holds no runs, so there is nothing to audit.")
    if raw := [run.name for run in catalog if run.units != "M"]:
        raise InputError(
            f"{catalog.title}: the total mass of {abridged(raw)} is not known, and the audit works in M. "
            "List the runs in a catalog.csv with an `adm_mass` column."
        )
    return catalog


def _as_reference(reference: Catalog, catalog: Catalog) -> Catalog:
    """A run that is on trial has no say in what is normal."""
    for quantity in {run.quantity for run in catalog} - {run.quantity for run in reference}:
        raise InputError(
            f"{reference.title}: holds no {quantity}, so {catalog.title} cannot be judged against it. "
            f"Choose a reference that stores {quantity}."
        )
    on_trial = {_identity(run) for run in catalog}
    reference = reference.without(*(run.name for run in reference if _identity(run) in on_trial))
    if not len(reference):
        raise InputError(f"{reference.title}: holds only the runs on trial. Leave the reference out.")
    return reference


def _identity(run: Run) -> object:
    return id(run) if run.path is None else run.path.resolve()
