"""What the audit and `build` do to healthy exotic catalogs, and to faults planted in them. All are synthetic.

    python -m benchmarks.exotic [--catalogs 12] [--first-seed 4000] [FAMILY ...]

The rules were set on the families of `known`, and mended on `later`, `last` and `further`. Those of
`held_out` had no part in them.
"""

import argparse
from collections import Counter

from loky import get_reusable_executor

from benchmarks.exotic.catalogs import FURTHER, HELD_OUT, KNOWN, LAST, LATER, healthy
from benchmarks.exotic.trials import left_alone, with_faults
from wavesmith._util.parallel import single_threaded, thread_count


def trial(family, seed: int) -> Counter:
    with single_threaded():
        catalog = healthy(family, seed)
        counts = left_alone(catalog)
        if counts["dropped"] or counts["cut"] > 0.01:
            print(
                f"  {catalog.description}: dropped {counts['dropped']}, cut {counts['cut']:.1%}", flush=True
            )
        counts.update(with_faults(catalog, seed))
        return counts


def report(title: str, trials: list[Counter]) -> None:
    total = sum(trials, Counter())
    print(
        f"{title} | {total['catalogs']} | {total['runs']} | {total['dropped']} | "
        f"{total['flagged']} ({total['flagged'] / total['runs']:.2%}) | "
        f"{max(each['cut'] for each in trials):.2%} | "
        f"{total['found']}/{total['planted']} ({total['found'] / total['planted']:.1%}) | "
        f"{total['faulty_dropped']} | {total['spoilers_kept']} ({total['spoilers_doubted']}) | "
        f"{total['spoilers_over_1e-3']}, {total['spoilers_over_1e-2']} | "
        f"{total['healthy_flagged']}/{total['healthy']} | {total['healthy_dropped']}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--catalogs", type=int, default=12, help="of each family")
    parser.add_argument("--first-seed", type=int, default=4000)
    arguments = parser.parse_args()
    seeds, workers = (
        range(arguments.first_seed, arguments.first_seed + arguments.catalogs),
        get_reusable_executor(thread_count()),
    )
    print(
        "family | catalogs | runs | dropped | flagged | most power cut | faults found | "
        "faulty runs dropped | kept, but spoil the model (of those, doubted) | by over 1e-3, 1e-2 | "
        "healthy runs flagged beside them | dropped"
    )
    groups = {"known": KNOWN, "later": LATER, "last": LAST, "further": FURTHER, "held out": HELD_OUT}
    for title, families in groups.items():
        pooled = []
        for family in families:
            if family.__name__ in (arguments.families or [family.__name__]):
                trials = list(workers.map(trial, [family] * len(seeds), seeds))
                report(family.__name__, trials)
                pooled += trials
        if pooled:
            report(f"all {title}", pooled)


if __name__ == "__main__":
    main()
