"""Which detector a file says that it belongs to."""

import re
from pathlib import Path

from wavesmith._util.errors import InputError

_SITES = {"hanford": "H1", "lho": "H1", "livingston": "L1", "llo": "L1", "virgo": "V1"}
# A small v1 is a version, unless it comes first. LIGO-Virgo is a collaboration.
_MENTION = re.compile(
    r"(?<![A-Za-z0-9])([HLVKGhlk]1|H2|^v1|(?i:hanford|lho|livingston|llo|(?<!ligo.)virgo(?!.collab)))"
    r"(?![a-z0-9])"
)
_OFFICIAL_NAME = re.compile(r"[A-Z]-([A-Z]\d)_")  # H-H1_LOSC_4_V1-..., where V1 is a version


def detectors_in(text: str) -> list[str]:
    """The detectors that `text` mentions, in order."""
    return list(dict.fromkeys(_SITES.get(word.lower(), word.upper()) for word in _MENTION.findall(text)))


def check_detector(path: Path, detector: str, description: str = "") -> None:
    """Refuse a file of another detector. Its own `description` counts for more than its name."""
    official = _OFFICIAL_NAME.match(path.name)
    if named := detectors_in(description):
        evidence, mend = "it says that it holds", f"Give {detector} its own file."
    else:
        named = [official[1]] if official else detectors_in(path.name)
        evidence, mend = "its name says that it holds", f"Give {detector} its own file, or rename a copy."
    if named and detector not in named:
        raise InputError(f"{path}: given for {detector}, but {evidence} data of {', '.join(named)}. {mend}")
