"""The default method: every check, over runs that are one another's peers or have a reference."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress

import numpy as np

from wavesmith._util.parallel import own_threads
from wavesmith._util.progress import announce
from wavesmith.auditing.against_itself.integrity import check_integrity, no_signal, without_merger
from wavesmith.auditing.against_itself.repeats import check_radii, check_repeats
from wavesmith.auditing.against_itself.roughness import check_roughness
from wavesmith.auditing.against_peers.parameter_mismatch import at_nulls, check_parameters
from wavesmith.auditing.against_peers.shapes import check_shapes
from wavesmith.auditing.against_peers.spectra import check_spectra
from wavesmith.auditing.against_physics.ringdown import check_ringdown
from wavesmith.auditing.against_physics.symmetry import check_symmetry
from wavesmith.auditing.findings import CheckResult
from wavesmith.auditing.measures.survey import Survey, survey_of
from wavesmith.auditing.measures.traces import is_traceable
from wavesmith.catalog.run import Run, bridged
from wavesmith.waveform.landmarks.locating import Landmarks, silent_runs

# They run in this order, on the runs that hold a merger. The name titles the check's histogram.
CHECKS: dict[str, Callable[[Survey], CheckResult]] = {
    "steps and noise": check_roughness,
    "ringdown": check_ringdown,
    "symmetry": check_symmetry,
    "shape": check_shapes,
    "parameters": check_parameters,
    "spectra": check_spectra,
    "repeats": check_repeats,
    "radii": check_radii,
}


def run_checks(
    runs: Sequence[Run], reference: Sequence[Run] | None = None, skipped: Collection[str] = ()
) -> tuple[dict[str, CheckResult], list[Landmarks]]:
    """The result of each check, and the landmarks of the runs that have a signal."""
    bridge = cache(bridged)
    mended = list(map(bridge, runs))
    is_silent = np.array(silent_runs(mended))
    silent = set(compress(runs, is_silent))
    nulls = set() if "nulls" in skipped else set(compress(mended, at_nulls(mended, is_silent)))
    usable = {run: None for run in runs if run not in silent and is_traceable(run)}
    results: dict[str, CheckResult] = defaultdict(CheckResult)
    empty = [run for run in runs if run not in usable and run not in nulls]
    results["integrity"] = CheckResult([no_signal(run, run in silent) for run in empty])
    marks = []
    # Strain and psi4 have different shapes, so each is compared with its like.
    for quantity in sorted({run.quantity for run in usable}):
        judged = [run for run in usable if run.quantity == quantity]
        peers = [run for run in reference or () if run.quantity == quantity and is_traceable(run)]
        announce(f"Aligning {len(judged)} runs")
        with own_threads():
            survey = survey_of(judged, peers if reference else None, bridge)
            for name, result in _checked(survey, skipped).items():
                results[name] += result
        marks += [trace.marks for _, trace in survey.on_trial()]
    return dict(results), marks


def _checked(survey: Survey, skipped: Collection[str]) -> dict[str, CheckResult]:
    unmerged = without_merger(survey)
    found = [finding for index, _ in survey.on_trial() if (finding := unmerged[index])]
    results = {"integrity": check_integrity(survey) + CheckResult(found)}
    survey = replace(survey.without(np.array([each is not None for each in unmerged])), results=results)
    for name, check in CHECKS.items():
        if name not in skipped and survey.judged.any():
            announce(f"Checking {name}")
            results[name] = check(survey)
    return results
