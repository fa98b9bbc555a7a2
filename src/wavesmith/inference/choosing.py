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
    """A file or folder of that name goes before an approximant. The readers and LAL are slow to import."""
    path = Path(given) if isinstance(given, str | Path) else None
    if path and path.name == str(path) and not path.suffix and not _holds_runs(path):
        from wavesmith.sources.approximant import approximant_names, similar_approximants

        if path.name in approximant_names():
            from wavesmith.inference.black_holes.hypothesis import BlackHoles

            if parameters:
                raise InputError("--parameters is for inference on a catalog. An approximant has its own.")
            return BlackHoles(path.name, f_ref_hz)
        if not path.exists() and (near := similar_approximants(path.name)):
            raise InputError(
                f"{path}: is neither a file nor one of LAL's approximants for black holes. "
                f"The nearest are {', '.join(near)}."
            )
    if f_ref_hz is not None:
        raise InputError("--f-ref is for an approximant. A model's parameters are those of its runs.")
    if isinstance(given, Model) or (path and is_model(path)):
        if parameters:
            raise InputError("--parameters is for inference on a catalog. A model already has its own.")
        return Surrogate(load_model(path) if path else given, path)
    from wavesmith.inference.run_hypothesis import Simulations

    return Simulations.of(path or given, parameters)


def _holds_runs(path: Path) -> bool:
    """People name the folder of a result after its approximant."""
    return path.is_file() or (path.is_dir() and any(path.iterdir()) and not (path / SUMMARY_NAME).exists())
