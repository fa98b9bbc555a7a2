"""From a numerical-relativity catalog to a gravitational-wave posterior: read, audit, build, infer, weigh.

The public names are imported on first use, so that `import wavesmith` and `--help` stay instant.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOME_OF = {
    "InputError": "_util.errors",
    "Catalog": "catalog.collection",
    "Run": "catalog.run",
    "open_catalog": "catalog.opening",
    "open_run": "catalog.opening",
    "write_stand_in": "catalog.standin.writer",
    "mismatch": "waveform.mismatches",
    "audit": "auditing.catalog_audit",
    "Model": "surrogate.model",
    "load_model": "surrogate.model_file",
    "build": "commands.build",
    "suggest": "surrogate.suggestions",
    "compare": "commands.compare",
    "recover": "commands.recovery.campaign",
    "Result": "inference.result",
    "infer": "commands.infer",
    "weigh": "commands.weighing.command",
    "Weighing": "inference.weighing.outcome",
    "load_weighing": "inference.weighing.outcome",
    "figures": "report.all_figures",
    "sky_area": "inference.diagnostics.sky_area",
    "bayes_factor": "inference.weighing.comparison",
    "Strain": "detector.files.strain",
    "Spectrum": "detector.files.psd",
    "load_result": "inference.result",
}

__all__ = list(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'wavesmith' has no attribute {name!r}")
    return getattr(import_module(f"wavesmith.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
