"""`modes`, `polarizations` and `mismatch`, which are for Python only. Each call is at a new point."""

from functools import partial
from itertools import cycle

import numpy as np
from pycbc.filter import optimized_match
from pycbc.types import TimeSeries

import wavesmith as ws
from benchmarks.speed.peers import SOURCE, PaperRecipe, arby_models
from benchmarks.speed.timing import allocated_bytes, duration, header, in_turns, row, size
from wavesmith.catalog.approximants import approximant_catalog


def measure(inputs):
    header("Call", "Time", "Allocated", "Fastest peer", "Its time over ours")
    phenom = PaperRecipe(approximant_catalog("IMRPhenomTHM", spin=(0.3, 0.3)), [(2, 2), (3, 3)], (-1410, 90))
    for name, title, recipe in (
        ("svd", "stand-in, `svd`", inputs.recipe),
        ("stand-in", "stand-in, `auto`", inputs.recipe),
        ("phenom, 3001 samples", "IMRPhenomTHM, `auto`", phenom),
    ):
        model = ws.load_model(inputs.model(name))
        _modes(model, f"{title}, two modes of {len(model.times)} samples", recipe)
    for name, title in (("svd", "`svd`"), ("stand-in", "`auto`")):
        for seconds, rate_hz, calls in ((8, 1024, 200), (128, 4096, 3)):
            model, frequencies = (
                ws.load_model(inputs.model(name)),
                np.fft.rfftfreq(seconds * rate_hz, 1 / rate_hz),
            )
            ours, theirs = (
                partial(_polarizations, each, frequencies, _values(model)) for each in (model, inputs.recipe)
            )
            _row(
                f"`polarizations`, {title}, {seconds} s at {rate_hz} Hz",
                ours,
                {"resample and FFT": theirs},
                calls,
            )
    for name in ("stand-in", "sxs-nonspinning"):
        _mismatch(ws.load_model(inputs.model(name)))


def _values(model):
    [span] = model.parameters.values()
    return cycle(np.random.default_rng(0).uniform(*span, 1000).tolist())


def _polarizations(model, frequencies, omegas):
    return model.polarizations(frequencies, **SOURCE, omega=next(omegas))


def _modes(model, title, recipe):
    [name], roms = model.parameters, arby_models(recipe.training)

    def by_arby(value):
        parts = [rom.surrogate(value) for rom in roms]
        pairs = zip(parts[::2], parts[1::2], strict=True) if recipe.training.inspiral else ()
        return [amplitude * np.exp(1j * phase) for amplitude, phase in pairs] or parts

    values = _values(model)
    peers = {"`interp1d`": lambda: recipe.modes(next(values)), "arby": lambda: by_arby(next(values))}
    _row(f"`modes`, {title}, one point", lambda: model.modes(**{name: next(values)}), peers, 1000)


def _mismatch(model):
    """PyCBC gets the real parts only, padded to a power of two beforehand."""
    [(name, span)] = model.parameters.items()
    first, second = (model.modes(**{name: np.linspace(*ends, 1000)})[2, 2] for ends in (span, span[::-1]))
    padding = 2 ** int(np.ceil(np.log2(2 * len(model.times)))) - len(model.times)
    pairs = [
        [TimeSeries(np.pad(each.real, (0, padding)), 0.5) for each in pair]
        for pair in zip(first, second, strict=True)
    ]
    peers = {"PyCBC": lambda: [optimized_match(*pair) for pair in pairs]}
    _row(
        f"`mismatch`, 1,000 pairs of {len(model.times)} samples",
        lambda: ws.mismatch(first, second),
        peers,
        1,
        3,
    )


def _row(title, ours, peers, calls, repeats=9):
    ours_s, *theirs_s = in_turns(ours, *peers.values(), calls=calls, repeats=repeats)
    peer_s, peer = min(zip(theirs_s, peers, strict=True))
    row(
        title,
        duration(ours_s),
        size(allocated_bytes(ours)),
        f"{peer}, {duration(peer_s)}",
        f"{peer_s / ours_s:.3g}",
    )
