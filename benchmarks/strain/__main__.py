"""The rates of the verdicts, and the conditioning under a sweep of scenarios.

    python -m benchmarks.strain [SECTION ...] [--first N] [--count N] [--models DIR]

It prints a line for each case, and then the section's totals. All sections take about 40 minutes of one core.
"""

import argparse
import tempfile
import time
from collections import Counter
from functools import cache, partial
from pathlib import Path

import numpy as np

import wavesmith as ws
from benchmarks.common import DATA
from benchmarks.strain import psd_bias, scenarios, verdicts

_BUILDS = {
    "head-on": lambda folder: ws.build(ws.write_stand_in(folder / "stand-in")),
    "black holes": lambda _: ws.build(DATA / "catalogs/sxs-nonspinning"),
    "spinning": lambda _: ws.build(approximant="IMRPhenomTHM"),
    "light": lambda _: ws.build(
        approximant="IMRPhenomTHM", mass_ratio=(1, 3), spin=(0, 0.4), modes=[(2, 2)], window=(-20000, 90)
    ),
}


class Models:
    """Each is built when it is first asked for, and kept in `folder`."""

    def __init__(self, folder):
        self.folder, self.loaded = folder, cache(ws.load_model)

    def __getitem__(self, kind):
        file = self.folder / f"{kind}.h5"
        if not file.exists():
            _BUILDS[kind](self.folder).save(file)
        return self.loaded(file)


def attempted(title, analysis):
    """The result, or None after a refusal. Any other error ends the benchmark."""
    start = time.process_time()
    try:
        result = analysis()
    except ws.InputError as error:
        print(f"{title}: refused: {error}", flush=True)
        return None
    each = "; ".join(
        f"{name} SNR {d['snr']:.1f} ln B {d['log_bayes_factor']:.1f} left {d['residual_sigma']:.1f} sigma"
        for name, d in result.detectors.items()
    )
    print(
        f"{title}: {result.verdict}{'' if result.converged else ' (not converged)'}; "
        f"ln B {result.log_bayes_factor:.1f}; {each}; {time.process_time() - start:.1f} s",
        flush=True,
    )
    return result


def count_verdicts(cases):
    """`cases` holds a group, a title and an analysis."""
    counts = {}
    for group, title, analysis in cases:
        result = attempted(f"{group}, {title}", analysis)
        counts.setdefault(group, Counter())[result.verdict if result else "refused"] += 1
    for group, counted in counts.items():
        print(f"Total, {group}: {dict(counted.most_common())} of {counted.total()}")


def on_real_strain(cases, models, share):
    count_verdicts(
        (kind, f"{event} at {gps}", partial(verdicts.on_real_strain, models, kind, event, gps))
        for kind, event, gps in cases[share]
    )


def on_signals(models, share):
    count_verdicts(
        (
            f"{verdicts.KINDS[seed % 2]} in {'real' if seed // 2 % 2 else 'Gaussian'} noise",
            f"seed {seed}",
            partial(verdicts.on_simulated_signal, models, seed),
        )
        for seed in _seeds(share, 200)
    )


def on_scenarios(models, share):
    counted = Counter()
    for seed in _seeds(share, 500):
        with tempfile.TemporaryDirectory() as folder:
            drawn = scenarios.scenario(seed, models["head-on"], Path(folder))
            result = attempted(
                f"seed {seed}", partial(ws.infer, models[drawn.kind], **drawn.data, samples=1000)
            )
        held = result is not None and scenarios.holds_true_mass(result, drawn.truth)
        counted.update(
            ["scenarios", result.verdict if result else "refused", *["true mass in the 99% interval"] * held]
        )
        if not held:
            print(f"  missed a mass of {drawn.truth['total_mass']:.1f}: {drawn.kind}, {drawn.drawn}")
    print(f"Total: {dict(counted.most_common())}")


def on_psds(_, share):
    for rates_hz in psd_bias.RATES_HZ:
        for duration_s in (24, 68):
            ratios = [psd_bias.psd_ratio(*rates_hz, duration_s, seed) for seed in _seeds(share, 30)]
            print(
                f"Made at {rates_hz[0]} Hz, held at {rates_hz[1]} Hz, {duration_s} s: "
                f"{np.mean(ratios):.4f} +/- {np.std(ratios) / np.sqrt(len(ratios)):.4f}"
            )


def _seeds(share, count):
    return range(share.start, share.stop or count)


SECTIONS = {
    "transients": lambda *given: on_real_strain(verdicts.transient_cases(), *given),
    "events": lambda *given: on_real_strain(verdicts.event_cases(), *given),
    "noise": lambda *given: on_real_strain(verdicts.noise_cases(300), *given),
    "signals": on_signals,
    "scenarios": on_scenarios,
    "psd": on_psds,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}; default: all"
    )
    parser.add_argument("--first", type=int, default=0, help="the first case or seed")
    parser.add_argument("--count", type=int, help="how many; default: all")
    parser.add_argument("--models", type=Path, metavar="DIR", help="keep the models here between runs")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section {unknown.pop()}")
    share = slice(options.first, options.count and options.first + options.count)
    with tempfile.TemporaryDirectory() as folder:
        for name in options.sections or SECTIONS:
            print(f"\n### {name.capitalize()}", flush=True)
            SECTIONS[name](Models(options.models or Path(folder)), share)


if __name__ == "__main__":
    main()
