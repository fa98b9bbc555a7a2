"""From what the user names to the two sides of a contest."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wavesmith._util.errors import InputError
from wavesmith._util.storage import MODEL_SIGNATURE, check_replaceable
from wavesmith.inference.black_holes.hypothesis import BlackHoles
from wavesmith.inference.choosing import hypothesis_for, names_approximant
from wavesmith.inference.hypotheses import Hypothesis, Surrogate
from wavesmith.surrogate.model import Model
from wavesmith.surrogate.model_file import is_model

DEFAULT_RIVAL = "IMRPhenomXPHM"
BUILT_NAME = "model.h5"


@dataclass(frozen=True, eq=False)
class Sides:
    model: Hypothesis
    rivals: list[Hypothesis]
    remarks: list[str]  # on how a catalog became the model

    @classmethod
    def of(
        cls,
        model: Any,
        rivals: Any,
        parameters: Sequence[str] | None,
        f_ref_hz: float | None,
        folder: Path | None,
    ) -> Sides:
        """A model that is built from a catalog is saved in `folder`."""
        named = [DEFAULT_RIVAL, *([rivals] if isinstance(rivals, str | Path | Model) else rivals)]
        distinct = {str(each) if isinstance(each, str | Path) else id(each): each for each in named}.values()
        theirs = [
            hypothesis_for(each, None, f_ref_hz if names_approximant(each) else None) for each in distinct
        ]
        assert isinstance(theirs[0], BlackHoles)
        if names_approximant(model):
            raise InputError(f"{model} is an approximant. Give your own model or catalog, and it as --rival.")
        if isinstance(model, Model) or (isinstance(model, str | Path) and is_model(Path(model))):
            return cls(hypothesis_for(model, parameters), theirs, [])
        ours, remarks = _from_runs(model, parameters, folder and folder / BUILT_NAME)
        return cls(ours, theirs, remarks)


def _from_runs(
    given: Any, parameters: Sequence[str] | None, file: Path | None
) -> tuple[Hypothesis, list[str]]:
    """A model where the runs make a good one; otherwise those of them that are sound, as they are."""
    from wavesmith.auditing.screening import doubted_runs, is_broken  # slow to import, with the readers
    from wavesmith.catalog.opening import as_catalog
    from wavesmith.commands.build import build

    catalog = as_catalog(given)
    if file:
        check_replaceable(file, MODEL_SIGNATURE)
    try:
        model = build(catalog, parameters=parameters)
    except InputError as error:
        cause = f"they make no model: {str(error).removeprefix(f'{catalog.path}: ')}"
        left_out = {name: each.message for name, each in doubted_runs(catalog).items() if is_broken(each)}
    else:
        if not model.too_poor:
            if file:
                model.save(file)
            return Surrogate(model, file), []
        cause, left_out = "a model of them would be too poor to use.", model.provenance["left_out"]
    remarks = [
        f"The runs are used as they are, since {cause}",
        *(f"Left out {name}: {why}" for name, why in left_out.items()),
    ]
    return hypothesis_for(catalog.without(*left_out), parameters), remarks
