"""How large an input may be. Each limit lies well above what users bring; see docs/formats.md."""

import os

from wavesmith._util.errors import InputError

MOST_SAMPLES_PER_MODE = 5_000_000
MOST_SAMPLES_PER_RUN = 50_000_000  # over all its modes: 800 MB
MOST_ELL = 64
MOST_RUNS = 20_000
MOST_TABLE_COLUMNS = 500
MOST_TABLE_BYTES = 32 * 2**20  # also for metadata files
MOST_TEXT_BYTES = 2 * 2**30
MOST_DETECTOR_SAMPLES = 2**27  # 8192 s at 16,384 Hz
_MOST_OF_MEMORY = 0.7  # for a catalog's modes


def check_run_size(where: object, samples: float, modes: int) -> None:
    if not (samples <= MOST_SAMPLES_PER_MODE and samples * modes <= MOST_SAMPLES_PER_RUN):
        raise InputError(
            f"{where}: has {modes:,} modes of {samples:,.0f} samples. The limits are "
            f"{MOST_SAMPLES_PER_MODE:,} a mode and {MOST_SAMPLES_PER_RUN:,} a run. Thin it or cut it."
        )


def check_ell(where: object, ell: int) -> None:
    if ell > MOST_ELL:
        raise InputError(f"{where}: has modes with l = {ell}, and the limit is {MOST_ELL}. Leave them out.")


def check_run_count(where: object, runs: int) -> None:
    if runs > MOST_RUNS:
        raise InputError(f"{where}: has more than the limit of {MOST_RUNS:,} runs. Split it.")


def check_fits_in_memory(where: object, needed_bytes: float) -> None:
    memory_bytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if needed_bytes > _MOST_OF_MEMORY * memory_bytes:
        raise InputError(
            f"{where}: its runs need about {needed_bytes / 1e9:,.1f} GB, and this machine has "
            f"{memory_bytes / 1e9:,.1f} GB. List fewer runs, or read fewer modes."
        )
