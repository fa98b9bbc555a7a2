"""Progress of long steps. The library announces them; the command line decides how to show them."""

import logging

LOGGER = logging.getLogger("wavesmith.progress")


def announce(step: str) -> None:
    LOGGER.info(step)
