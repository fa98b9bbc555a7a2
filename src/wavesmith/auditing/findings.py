"""What an audit returns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, overload

from wavesmith._util.arrays import RealArray
from wavesmith._util.storage import FINDINGS_NAME, write_json
from wavesmith.catalog.collection import Catalog
from wavesmith.waveform.modes import Mode

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Curve:
    """What a check looked at, beside what it expected. Each array is (time,), in M from the peak."""

    times: RealArray
    observed: RealArray
    expected: RealArray | None = None
    label: str = "amplitude"
    logarithmic: bool = False


@dataclass(frozen=True)
class Finding:
    """One fault. `start` and `end` are in M from the peak; `mode` is None where the whole run is at fault.

    A mode stands for its -m partner too. `score` is the fault's size over the largest size that would
    have passed, so it is 1 or more. A finding is not `decisive` where a healthy run could give it too:
    at the edge of the range, or as one of two runs that disagree.
    """

    run: str
    mode: Mode | None
    kind: str
    start: float
    end: float
    score: float
    message: str
    curve: Curve | None = field(default=None, repr=False, compare=False)
    decisive: bool = True

    def overlaps(self, start: float, end: float) -> bool:
        return self.start <= end and start <= self.end

    def as_record(self) -> dict[str, Any]:
        return {
            "run": self.run,
            "mode": None if self.mode is None else list(self.mode),
            "kind": self.kind,
            "start": round(float(self.start), 2),
            "end": round(float(self.end), 2),
            "score": float(f"{self.score:.4g}"),
            "message": self.message,
            "decisive": self.decisive,
        }


@dataclass(frozen=True)
class CheckResult:
    """One check's findings, and the highest score of each run that it could judge."""

    findings: list[Finding] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)

    def __add__(self, other: CheckResult) -> CheckResult:
        """The results of one check on two sets of runs, or of two ways to make it."""
        higher = {name: max(score, self.scores.get(name, 0.0)) for name, score in other.scores.items()}
        return CheckResult(self.findings + other.findings, self.scores | higher)

    def relative_to(self, allowed: Mapping[str, float]) -> CheckResult:
        """With each run's scores over what it is `allowed`."""
        findings = (replace(each, score=each.score / allowed[each.run]) for each in self.findings)
        scores = {name: score / allowed[name] for name, score in self.scores.items()}
        return CheckResult([each for each in findings if each.score >= 1], scores)

    @classmethod
    def of(cls, candidates: Iterable[Finding]) -> CheckResult:
        """From everything that a check scored, whether it passed or not."""
        findings: list[Finding] = []
        scores: dict[str, float] = {}
        for candidate in candidates:
            scores[candidate.run] = max(float(candidate.score), scores.get(candidate.run, 0.0))
            findings += [candidate] if candidate.score >= 1 else []
        return cls(findings, scores)


@dataclass(frozen=True, eq=False)
class Histogram:
    """A check's score for each run, and the score above which it flags one."""

    scores: Mapping[str, float]
    threshold: float = 1.0


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Sequence[Finding]):
    """A list of findings, worst first, with what is needed to report them."""

    items: tuple[Finding, ...]
    catalog: Catalog
    method: str
    histograms: Mapping[str, Histogram]
    reference: Catalog | None = None
    notes: tuple[str, ...] = ()  # what could not be checked
    details: Mapping[str, Any] = field(default_factory=dict)  # the method's settings and measurements

    @overload
    def __getitem__(self, index: int) -> Finding: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Finding]: ...
    def __getitem__(self, index: int | slice) -> Finding | Sequence[Finding]:
        return self.items[index]

    def __len__(self) -> int:
        return len(self.items)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"Findings({self.summary})"

    @property
    def runs(self) -> list[str]:
        """The flagged runs, worst first."""
        return list(dict.fromkeys(finding.run for finding in self))

    @property
    def synthetic(self) -> bool:
        return self.catalog.synthetic or (self.reference is not None and self.reference.synthetic)

    @property
    def summary(self) -> str:
        runs = f"{len(self.catalog)} run{'s' * (len(self.catalog) != 1)}"
        if not self.items:
            return f"No findings in {runs}"
        return f"{len(self)} finding{'s' * (len(self) != 1)} in {len(self.runs)} of {runs}"

    def write_json(self, folder: Path) -> Path:
        content = {
            "catalog": self.catalog.title,
            "reference": None if self.reference is None else self.reference.title,
            "method": self.method,
            "synthetic": self.synthetic,
            "runs": len(self.catalog),
            "notes": list(self.notes),
            **self.details,
            "findings": [finding.as_record() for finding in self],
        }
        write_json(folder / FINDINGS_NAME, FORMAT_VERSION, content)
        return folder / FINDINGS_NAME
