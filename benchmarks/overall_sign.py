"""How the overall sign comes out in generated families: left alone where healthy, and mended where mixed.

python -m benchmarks.overall_sign [SEEDS [KIND ...]]
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

import wavesmith as ws
from wavesmith.waveform.modes import power

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from catalog.sign_families import FAMILIES, catalog_of, family, signs_in

FIRST_SEED = 3000  # the rules were set on lower seeds, and mended on the first ten
SPOILT = 0.05  # of the norm: a mismatch of about 1e-3


def model_error(catalog, clean):
    """The worst relative error at a run, over all modes at once, after the best rotation about z."""
    models = [ws.build(each, keep=each.names) for each in (catalog, clean)]
    points = {name: np.array([run.parameters[name] for run in clean]) for name in models[1].parameters}
    first, second = (model.modes(**points) for model in models)
    angles = np.linspace(0, 2 * np.pi, 2000)[:, None]
    norm = sum(power(rows) for rows in second.values())
    # A sign that all runs share is no mixture.
    overlap = sum(np.vecdot(second[mode], first[mode]) * np.exp(1j * mode[1] * angles) for mode in second)
    missed = (
        sum(power(rows) for rows in first.values()) + norm - 2 * np.stack([overlap, -overlap]).real.max(1)
    )
    return float(np.sqrt(np.abs(missed / norm).max(axis=1).min()))


def outcome(members, signs):
    try:
        catalog = catalog_of(members, signs)
    except ws.InputError:
        return "refused"
    found = signs_in(catalog, members)
    told = ", doubted" * any("could not be checked" in remark for remark in catalog.remarks)
    if len(set(found)) == 1:
        return ("negated" if found[0] < 0 and min(signs) > 0 else "one sign") + told
    if told or min(signs) > 0:
        return "two signs" + told
    spoilt = model_error(catalog, catalog_of(members, [1] * len(members))) > SPOILT
    return "two signs, " + ("spoilt" if spoilt else "harmless")


def measure(kind, seeds):
    healthy, mixed = Counter(), Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        members, random = family(kind, seed), np.random.default_rng([seed, 1])
        count = len(members)
        healthy[outcome(members, [1] * count)] += 1
        one, any_half = np.arange(count) == random.integers(count), random.random(count) < 0.5
        for negated in (one, any_half, [point["x"] > 0.5 for *_, point in members]):
            mixed[outcome(members, np.where(negated, -1, 1))] += 1
    print(f"{kind}: healthy {dict(healthy)}; mixed {dict(mixed)}", flush=True)


if __name__ == "__main__":
    for name in sys.argv[2:] or FAMILIES:
        measure(name, int(sys.argv[1]) if sys.argv[1:] else 40)
