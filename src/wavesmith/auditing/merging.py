"""One fault trips several checks. This keeps, for each fault, the finding that names it best."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from wavesmith.auditing import thresholds as limits
from wavesmith.auditing.findings import Finding
from wavesmith.waveform.modes import labels

# A kind explains those after it, where they overlap in time. Unlisted kinds come from the shape check.
_FIRST = (
    ("not-finite", "gap", "no-merger", "silent", "short-ringdown", "missing-tail"),
    ("step", "spike", "noise-burst"),
    ("asymptotic-ringdown",),
    ("dephased-inspiral", "mode-leakage"),
    ("rippled-ringdown",),
    ("duplicate", "impossible-metadata"),
)
_LAST = (
    ("parameter-mismatch",),
    ("mirror-asymmetry",),
    ("ringdown-frequency", "rough-patch", "stray-power"),
    ("resolution-disagreement", "radius-disagreement"),
)
_RANKS = {kind: rank for rank, kinds in enumerate((*_FIRST, (), *_LAST)) for kind in kinds}
_ALWAYS_KEPT = ("duplicate", "impossible-metadata", "short-ringdown")


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Worst first."""
    by_run = defaultdict(list)
    for finding in findings:
        by_run[finding.run].append(finding)
    kept = [finding for candidates in by_run.values() for finding in _of_one_run(candidates)]
    return sorted(kept, key=lambda finding: (-finding.score, finding.run, finding.start))


def _of_one_run(candidates: list[Finding]) -> list[Finding]:
    groups: list[list[Finding]] = []
    for finding in sorted(candidates, key=lambda each: (_RANKS.get(each.kind, len(_FIRST)), -each.score)):
        group = next((group for group in groups if _explains(group, finding)), None)
        if group is None:
            groups.append([finding])
        else:
            group.append(finding)
    return [_summary(group) for group in groups]


def _explains(group: list[Finding], finding: Finding) -> bool:
    first = group[0]
    if finding.kind in _ALWAYS_KEPT or first.kind == "impossible-metadata":
        return False
    near = (finding.start - limits.SAME_FAULT_WITHIN_M, finding.end + limits.SAME_FAULT_WITHIN_M)
    if not any(each.overlaps(*near) for each in group[:3]):
        return False
    if finding.kind == first.kind or first.mode is None or finding.mode is None:
        return True
    same_pair = (first.mode[0], abs(first.mode[1])) == (finding.mode[0], abs(finding.mode[1]))
    is_lesser = finding.score < limits.SIDE_EFFECT_BELOW * max(each.score for each in group)
    return same_pair or first.kind == "short-ringdown" or is_lesser


def _summary(group: list[Finding]) -> Finding:
    """The first finding, with the score of the worst, and with the other modes that have the same fault."""
    first = group[0]
    others = {each.mode for each in group if each.kind == first.kind and each.mode} - {first.mode}
    named = labels(others) if len(others) < 6 else f"{len(others)} other modes"
    also = f"; likewise {named}" if others else ""
    return replace(first, score=max(each.score for each in group), message=f"{first.message[:-1]}{also}.")
