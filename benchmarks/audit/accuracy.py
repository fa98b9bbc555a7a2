"""How many planted faults each method finds, and how many clean runs it flags.

    python -m benchmarks.audit.accuracy --data ../shared/data --cache CACHE [phenom] [eob] [surrogate] [real]

The waveforms take 10 minutes to generate, and are kept in CACHE. Thresholds were set on seeds below 200.
"""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import wavesmith as ws
from benchmarks.audit.families import model_catalog, surrogate_catalog
from benchmarks.audit.planting import SIZES
from benchmarks.audit.trials import PAPER_KINDS, Verdict, plant, verdicts

REAL = ("sxs-nonspinning", "gatech-nonspinning", "gatech-precessing", "boson-stars")
FIRST_SEED = 1000


def share(rows: Sequence[Verdict], field: str = "found") -> str:
    count = sum(getattr(row, field) for row in rows)
    return f"{count}/{len(rows)} ({count / len(rows):.1%})" if rows else "-"


def trial(catalog: ws.Catalog, faults: int, seeds: range, title: str, **options: object) -> list[Verdict]:
    """Prints one line. A finding that the untouched catalog has too is a false alarm, and finds nothing."""
    before = () if options else ws.audit(catalog)
    rows, alarms, clean = [], 0, 0
    for seed in seeds:
        faulty, planted = plant(catalog, faults, seed)
        findings = ws.audit(faulty, **options)
        rows += verdicts(planted, findings, before)
        alarms, clean = alarms + len(set(findings.runs) - set(planted)), clean + len(catalog) - len(planted)
    print(
        f"{title}: found {share(rows)}, right mode {share(rows, 'right_mode')}, "
        f"right kind {share(rows, 'right_kind')}, the paper's kinds found "
        f"{share([row for row in rows if row.fault.kind in PAPER_KINDS])}, "
        f"clean runs flagged {alarms}/{clean} ({alarms / clean:.2%})",
        flush=True,
    )
    if options:
        middles = [np.median(list(histogram.scores.values())) for histogram in findings.histograms.values()]
        print(f"  median mismatch of each mode: {min(middles):.1e} to {max(middles):.1e}")
    else:
        print(f"  untouched: {before.summary}")
    return rows


def by_kind(rows: Sequence[Verdict]) -> None:
    print("  kind | found | right kind | found in the smallest, middle and largest third of sizes")
    for kind in (*SIZES, "all"):
        same = [row for row in rows if kind in (row.fault.kind, "all")]
        thirds = [share([row for row in same if int(3 * row.fault.position) == third]) for third in range(3)]
        print("  " + " | ".join([kind, share(same), share(same, "right_kind"), *thirds]), flush=True)


def models(catalog: ws.Catalog, faults: int, seeds: int, epochs: int, title: str) -> None:
    if seeds:
        by_kind(trial(catalog, faults, range(FIRST_SEED, FIRST_SEED + seeds), f"{title}, auto"))
    first = range(FIRST_SEED, FIRST_SEED + 1)
    trial(catalog, faults, first, f"{title}, auto, first seed")
    if epochs:
        by_kind(trial(catalog, faults, first, f"{title}, waldo, first seed", method="waldo", epochs=epochs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["phenom", "eob", "surrogate", "real"])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=1, help="of the U-Net; 0 leaves it out")
    parser.add_argument("--seeds", type=int, default=5, help="for 1338 runs; 300 runs get twice as many")
    arguments = parser.parse_args()
    table = arguments.data / "sxs-waldo-parameters.csv"
    if "phenom" in arguments.parts:
        catalog = model_catalog("IMRPhenomTPHM", table, arguments.cache, None, remnant=True)
        models(catalog, 132, arguments.seeds, arguments.epochs, "IMRPhenomTPHM")
    if "eob" in arguments.parts:
        catalog = model_catalog("SEOBNRv4PHM", table, arguments.cache, 300, remnant=False)
        models(catalog, 33, 2 * arguments.seeds, arguments.epochs, "SEOBNRv4PHM")
    if "surrogate" in arguments.parts:
        os.environ["LAL_DATA_PATH"] = str(arguments.data / "models")
        for title, points in (("at SXS's points", table), ("at random points", None)):
            seeds = range(FIRST_SEED, FIRST_SEED + 2 * arguments.seeds)
            by_kind(trial(surrogate_catalog(arguments.cache, points), 33, seeds, f"NRSur7dq2 {title}"))
    if "real" in arguments.parts:
        pooled = []
        for name in REAL:
            catalog = ws.open_catalog(arguments.data / "catalogs" / name)
            # Eleven faults for each run, one at a time.
            rows = trial(catalog, 1, range(FIRST_SEED, FIRST_SEED + 11 * len(catalog)), name)
            by_kind(rows)
            pooled += rows
        print(f"all real catalogs: found {share(pooled)}, right mode {share(pooled, 'right_mode')}")


if __name__ == "__main__":
    main()
