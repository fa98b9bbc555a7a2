"""The default method: every family of checks, over runs that are one another's peers or have a reference."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from wavesmith._util.parallel import own_threads
from wavesmith._util.progress import announce
from wavesmith._util.robust import usual
from wavesmith.auditing.against_itself.integrity import check_integrity, no_merger, no_signal
from wavesmith.auditing.against_itself.repeats import check_radii, check_repeats
from wavesmith.auditing.against_itself.roughness import check_roughness
from wavesmith.auditing.against_peers.choice import by_remnant, compare_shapes
from wavesmith.auditing.against_peers.parameters import check_parameters
from wavesmith.auditing.against_physics.ringdown import check_ringdown
from wavesmith.auditing.against_physics.symmetry import check_symmetry
from wavesmith.auditing.findings import Outcome
from wavesmith.auditing.measures.survey import survey_of
from wavesmith.auditing.measures.traces import is_traceable
from wavesmith.catalog.run import Run, bridged
from wavesmith.waveform.landmarks.locating import silent_runs

INTEGRITY = "integrity"


def run_checks(runs: Sequence[Run], reference: Sequence[Run] | None, radii: bool) -> dict[str, Outcome]:
    """The outcome of each family of checks. `radii` reads every run once more, at another radius."""
    outcomes: dict[str, Outcome] = defaultdict(lambda: Outcome([], {}))
    silent = {
        run.name for run, flag in zip(runs, silent_runs([bridged(run) for run in runs]), strict=True) if flag
    }
    unusable = [run for run in runs if run.name in silent or not is_traceable(run)]
    outcomes[INTEGRITY] = Outcome([no_signal(run, run.name in silent) for run in unusable], {})
    runs = [run for run in runs if run.name not in silent]
    # Strain and psi4 have different shapes, so each is compared with its like.
    for quantity in sorted({run.quantity for run in runs}):
        judged, peers = (
            [run for run in group if run.quantity == quantity and is_traceable(run)]
            for group in (runs, reference or ())
        )
        if judged:
            with own_threads():
                found = _of_one_quantity(judged, peers if reference else None, radii)
            for family, outcome in found.items():
                outcomes[family] += outcome
    return dict(outcomes)


def _of_one_quantity(runs: list[Run], reference: list[Run] | None, radii: bool) -> dict[str, Outcome]:
    announce(f"Aligning {len(runs)} runs")
    survey = survey_of(runs, reference)
    levels = np.array([trace.final_level for trace in survey.traces])
    normal = np.maximum(usual(levels, survey.peers), survey.neighbourhood.shared(levels))
    unmerged = list(map(no_merger, survey.traces, normal))
    findings = [*check_integrity(survey), *filter(None, unmerged[: len(runs)])]
    outcomes = {INTEGRITY: Outcome(findings, {})}
    survey = survey.without(np.array([finding is not None for finding in unmerged]))
    if not survey.judged.any():
        return outcomes
    # Bursts fade at any pace, so no line parts those that ring on from the rest.
    inspirals = any(trace.marks.inspirals for trace in survey.traces)
    for family, check in {
        "steps and noise": by_remnant(check_roughness) if inspirals else check_roughness,
        "ringdown": check_ringdown,
        "symmetry": check_symmetry,
        "shape": compare_shapes,
        "parameters": by_remnant(check_parameters),
        "repeats": lambda survey: check_repeats(survey, _suspicions(outcomes)),
        **({"radii": check_radii} if radii else {}),
    }.items():
        announce(f"Checking {family}")
        outcomes[family] = check(survey)
    return outcomes


def _suspicions(outcomes: dict[str, Outcome]) -> dict[str, float]:
    """How badly each run fits its parameters; without bound for one that another check has flagged."""
    flagged = {finding.run for outcome in outcomes.values() for finding in outcome.findings}
    return outcomes["parameters"].scores | dict.fromkeys(flagged, np.inf)
