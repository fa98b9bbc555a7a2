"""`build`: audit the catalog, then fit what is sound."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wavesmith._util.errors import InputError
from wavesmith._util.extras import require
from wavesmith._util.parallel import own_threads
from wavesmith.auditing.selecting import Selection, select_runs
from wavesmith.catalog.approximants import DEFAULT_START_M, approximant_catalog
from wavesmith.catalog.collection import Catalog, as_names
from wavesmith.catalog.opening import open_catalog
from wavesmith.surrogate.fit.fitting import fit_model
from wavesmith.surrogate.fit.settings import NETWORKS, Settings
from wavesmith.surrogate.model import Model
from wavesmith.surrogate.prepare.preparation import prepare
from wavesmith.surrogate.prepare.request import BuildRequest
from wavesmith.waveform.modes import Mode


def build(
    catalog: Catalog | str | Path | None = None,
    method: str = "auto",
    *,
    modes: Sequence[Mode] | None = None,
    window: tuple[float, float] | None = None,
    keep: Sequence[str] = (),
    exclude: Sequence[str] = (),
    parameters: Sequence[str] | None = None,
    periodic: Mapping[str, float] | None = None,
    radius: float | str | None = None,
    approximant: str | None = None,
    mass_ratio: tuple[float, float] | None = None,
    spin: tuple[float, float] | None = None,
    **settings: Any,
) -> Model:
    """Fit a surrogate. docs/surrogates.md explains every keyword; `settings` are those of `Settings`.

    `window` is in M from the peak. Runs that are broken or spoil the fit are left out, unless in `keep`.
    """
    chosen = Settings.given(method, settings)
    keep, exclude, parameters = as_names(keep), as_names(exclude), as_names(parameters)
    if method in NETWORKS:
        require("torch", "neural", f"--method {method}")
    if (catalog is None) == (approximant is None) or (approximant is None and (mass_ratio or spin)):
        raise InputError("Give either a catalog, or --approximant with its --mass-ratio and --spin.")
    remarks = []
    request = BuildRequest(modes, window, keep, exclude, parameters, periodic)
    with own_threads():
        if approximant is None:
            selection = select_runs(opened(catalog, radius), request)
        else:
            given = {"--keep": keep, "--exclude": exclude, "--radius": radius is not None}
            if unused := [option for option, value in given.items() if value]:
                raise InputError(
                    f"{unused[0]} is for a catalog of simulations, not for --approximant. Drop it."
                )
            window = window or (DEFAULT_START_M, 90.0)
            runs = approximant_catalog(approximant, mass_ratio, spin, window[0])
            selection = Selection(runs, {}, {}, runs)
            request = replace(request, window=window)
            remarks.append(
                f"Made from {approximant}, with equal spins along the orbit's axis. It does not precess."
            )
        training, space = prepare(selection.runs, request, method)
        model = fit_model(selection.runs, training, space, chosen)
    options: dict[str, Any] = {
        "modes": [list(mode) for mode in modes] if modes else None,
        "window": request.window and list(request.window),
        "keep": keep,
        "exclude": exclude,
        "radius": radius,
        "approximant": approximant,
    }
    provenance = model.provenance | {
        "left_out": selection.left_out,
        "doubted": selection.doubted,
        "lost_range": selection.lost_range(space),
        "caveats": [*selection.caveats(space), *model.provenance["caveats"]],
        "options": options,
    }
    return replace(model, remarks=(*remarks, *selection.remarks, *model.remarks), provenance=provenance)


def rebuilt_without(model: Model, catalog: Catalog, name: str) -> Model:
    """`model` built again, as it was, from those of its runs that `catalog` has, less one."""
    runs = [run for run in catalog if run.name in model.provenance["runs"] and run.name != name]
    options = model.provenance["options"]
    return build(
        replace(catalog, runs=tuple(runs)),
        model.method,
        modes=options["modes"] and [(ell, m) for ell, m in options["modes"]],
        window=options["window"],
        keep=[run.name for run in runs],
        parameters=model.space.names,
        periodic=model.space.periods,
        **model.provenance["settings"],
    )


def opened(catalog: Any, radius: Any) -> Catalog:
    if not isinstance(catalog, Catalog):
        return open_catalog(catalog, radius)
    if radius is not None:
        raise InputError("The radius is chosen when a catalog is opened: pass it to open_catalog.")
    return catalog
