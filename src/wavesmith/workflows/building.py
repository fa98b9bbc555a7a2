"""`build`: audit the catalog, then fit what is sound."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from wavesmith.catalog.collection import Catalog
from wavesmith.catalog.opening import open_catalog
from wavesmith.extras import require
from wavesmith.parallel import own_threads
from wavesmith.surrogate.fitting import fit_model
from wavesmith.surrogate.model import Model
from wavesmith.surrogate.preparation import prepare
from wavesmith.surrogate.settings import NETWORKS, Settings
from wavesmith.waveform.modes import Mode


def build(
    catalog: Catalog | str | Path,
    method: str = "auto",
    *,
    modes: Sequence[Mode] | None = None,
    window: tuple[float, float] | None = None,
    parameters: Sequence[str] | None = None,
    periodic: Mapping[str, float] | None = None,
    exclude: Sequence[str] = (),
    **settings: Any,
) -> Model:
    chosen = Settings(method, **settings)
    if method in NETWORKS:
        require("torch", "neural", f"--method {method}")
    catalog = catalog if isinstance(catalog, Catalog) else open_catalog(catalog)
    catalog = catalog.without(*exclude)
    with own_threads():
        training, space = prepare(catalog, method, modes, window, parameters, periodic)
        return fit_model(catalog, training, space, chosen)
