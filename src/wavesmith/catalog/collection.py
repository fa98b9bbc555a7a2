"""A set of simulations."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from wavesmith._util.errors import InputError
from wavesmith.catalog.conventions.assembly import checked_runs
from wavesmith.catalog.run import Run
from wavesmith.waveform.modes import Mode


@dataclass(frozen=True, eq=False, repr=False)
class Catalog:
    runs: tuple[Run, ...]
    path: Path | None = None

    @classmethod
    def from_runs(cls, runs: Iterable[Run]) -> Catalog:
        """A catalog of checked copies of `runs`, all with one sense of rotation and one overall sign."""
        return cls(checked_runs(runs))

    def __iter__(self) -> Iterator[Run]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def __getitem__(self, key: int | str) -> Run:
        """A run by its position or its name. The name of a file may go without its .h5."""
        if not isinstance(key, str):
            return self.runs[key]
        names = self.names
        for name in (key, f"{key}.h5"):
            if name in names:
                return self.runs[names.index(name)]
        raise InputError(f"{self.title} has no run named {key!r}. Its runs: {abridged(names)}.")

    def __repr__(self) -> str:
        return f"Catalog({self.title!r}, {len(self)} runs{', synthetic' if self.synthetic else ''})"

    @property
    def title(self) -> str:
        return str(self.path) if self.path else "the catalog"

    @property
    def names(self) -> list[str]:
        return [run.name for run in self]

    @property
    def synthetic(self) -> bool:
        return any(run.synthetic for run in self)

    @property
    def shared_modes(self) -> list[Mode]:
        return sorted(set.intersection(*(set(run.modes) for run in self))) if self.runs else []

    @property
    def remarks(self) -> tuple[str, ...]:
        """Sentences on what was assumed or changed on reading, each once, after the runs that it concerns."""
        concerned: dict[str, list[str]] = {}
        for run in self:
            for remark in run.remarks:
                concerned.setdefault(remark, []).append(run.name)
        return tuple(
            f"{'Every run' if len(names) == len(self) > 1 else abridged(names, 4)}: {remark}"
            for remark, names in concerned.items()
        )

    def without(self, *names: str) -> Catalog:
        """The same catalog, less those runs."""
        unwanted = {self[name].name for name in names}
        return replace(self, runs=tuple(run for run in self if run.name not in unwanted))


def as_names(names: str | Iterable[str] | None) -> list[str]:
    """One name may come without a list, and is then not a list of letters."""
    return [names] if isinstance(names, str) else [] if names is None else list(names)


def abridged(names: list[str], most: int = 8) -> str:
    """Names for a message, cut short where there are many."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
