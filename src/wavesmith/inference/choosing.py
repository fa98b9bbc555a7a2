"""From what a user names as the model to a hypothesis."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wavesmith._util.errors import InputError
from wavesmith._util.storage import SUMMARY_NAME
from wavesmith.inference.hypotheses import Hypothesis, Surrogate
from wavesmith.surrogate.model import Model
from wavesmith.surrogate.model_file import is_model, load_model


def hypothesis_for(given: Any, parameters: Sequence[str] | None, f_ref_hz: float | None = None) -> Hypothesis:
    """The readers and LAL's models are slow to import, so each is loaded only where it is named."""
    path = Path(given) if isinstance(given, str | Path) else None
    if names_approximant(given):
        from wavesmith.inference.black_holes.hypothesis import BlackHoles

        if parameters:
            raise InputError("--parameters is for inference on a catalog. An approximant has its own.")
        return BlackHoles(str(path), f_ref_hz)
    if f_ref_hz is not None:
        raise InputError("--f-ref is for an approximant. A model's parameters are those of its runs.")
    if isinstance(given, Model) or (path and is_model(path)):
        if parameters:
            raise InputError("--parameters is for inference on a catalog. A model already has its own.")
        return Surrogate(load_model(path) if path else given, path)
    from wavesmith.inference.run_hypothesis import Simulations

    return Simulations.of(path or given, parameters)


def names_approximant(given: Any) -> bool:
    """A file, or a folder of runs, goes before an approximant of that name."""
    if (
        not isinstance(given, str | Path)
        or (path := Path(given)).name != str(path)
        or path.suffix
        or _holds_runs(path)
    ):
        return False
    from wavesmith.sources.approximant import approximant_names, similar_approximants

    if (
        path.name not in approximant_names()
        and not path.exists()
        and (near := similar_approximants(path.name))
    ):
        raise InputError(
            f"{path}: is neither a file nor one of LAL's approximants for black holes. "
            f"The nearest are {', '.join(near)}."
        )
    return path.name in approximant_names()


def _holds_runs(path: Path) -> bool:
    """People name the folder of a result after its approximant."""
    return path.is_file() or (path.is_dir() and any(path.iterdir()) and not (path / SUMMARY_NAME).exists())
