"""Optional dependencies."""

from importlib.util import find_spec

from wavesmith._util.errors import InputError


def require(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise InputError(
            f"{purpose} needs {module}, which is not installed. "
            f'In the wavesmith checkout, run: pip install ".[{extra}]" (it installs wavesmith[{extra}]).'
        )
