"""What the audit and `build` make of one healthy catalog, and of the same with faults planted."""

from collections import Counter

import numpy as np

import wavesmith as ws
from benchmarks.audit.trials import plant, verdicts
from benchmarks.exotic.catalogs import Healthy
from wavesmith.auditing.selecting import select_runs
from wavesmith.surrogate.fit.auto import fit_auto
from wavesmith.surrogate.held_out import amplitude_error
from wavesmith.surrogate.prepare.alignment import condition
from wavesmith.surrogate.prepare.preparation import prepare
from wavesmith.surrogate.prepare.request import BuildRequest
from wavesmith.surrogate.prepare.trust import transform_for
from wavesmith.waveform.modes import power
from wavesmith.waveform.resampling import STEP_M

_SPOILT, _TIMES_WORSE = 1e-4, 3.0


def left_alone(healthy: Healthy) -> Counter:
    """`cut` is the largest share of a run's power that the model's window and its taper lose."""
    catalog = healthy.catalog
    selection = select_runs(catalog, BuildRequest())
    training = condition(selection.runs, list(catalog[0].parameters))
    # An inspiral's taper lies below the trusted frequency, and is not taken for signal.
    taper = 1.0 if training.inspiral else transform_for(training).taper
    heard = np.gradient(training.modes[2, 2], STEP_M, axis=1) if training.stepped else training.modes[2, 2]
    kept = power(heard * taper) * STEP_M
    cut = 1 - kept / [healthy.energies[name] for name in training.names]
    return Counter(
        catalogs=1,
        runs=len(catalog),
        flagged=len(ws.audit(catalog).runs),
        dropped=len(selection.left_out),
        cut=max(cut.max(), 0),
    )


def with_faults(healthy: Healthy, seed: int) -> Counter:
    """A fault in a tenth of the runs."""
    catalog = healthy.catalog
    faulty, planted = plant(catalog, max(1, round(len(catalog) / 10)), seed)
    findings, selection = ws.audit(faulty), select_runs(faulty, BuildRequest())
    counts = Counter(
        planted=len(planted),
        found=sum(verdict.found for verdict in verdicts(planted, findings)),
        healthy=len(catalog) - len(planted),
        healthy_flagged=len(set(findings.runs) - set(planted)),
        healthy_dropped=len(set(selection.left_out) - set(planted)),
    )
    for name, fault in planted.items():
        if name in selection.left_out:
            counts["faulty_dropped"] += 1
        elif missed := spoilage(catalog, faulty[name], fault.mode or (2, 2)):
            counts["spoilers_kept"] += 1
            counts["spoilers_doubted"] += name in selection.doubted
            counts["spoilers_over_1e-3"] += missed > 1e-3
            counts["spoilers_over_1e-2"] += missed > 1e-2
    return counts


def spoilage(catalog: ws.Catalog, faulty: ws.Run, mode: tuple[int, int]) -> float:
    """How far a model with the faulty run misses the healthy one, if clearly more than one with neither."""
    truth = condition(catalog, list(faulty.parameters))
    row = truth.names.index(faulty.name)
    others = catalog.without(faulty.name)

    def missed(runs: ws.Catalog) -> float:
        training, space = prepare(runs, BuildRequest())
        fit = fit_auto(training.only(mode), space, [np.arange(len(training.points))])[0].waveforms
        series = np.interp(truth.times, training.times, fit(truth.points[[row]])[mode][0], left=0, right=0)
        expected = truth.modes[mode][row]
        return ws.mismatch(series, expected) + amplitude_error(series, expected) ** 2 / 2

    with_it = missed(ws.Catalog((*others, faulty)))
    return float(with_it) if with_it > _SPOILT and with_it > _TIMES_WORSE * missed(others) else 0.0
