"""How large an input may be. Each limit lies well above what users bring; see docs/formats.md."""

MOST_SAMPLES_PER_MODE = 5_000_000
MOST_SAMPLES_PER_CATALOG = 500_000_000  # over all runs and modes: 8 GB
MOST_RUNS = 20_000
MOST_TABLE_COLUMNS = 500
MOST_TABLE_BYTES = 32 * 2**20  # also for metadata files
MOST_TEXT_BYTES = 2 * 2**30
MOST_DETECTOR_SAMPLES = 2**27  # 8192 s at 16,384 Hz
