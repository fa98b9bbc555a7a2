"""Each kernel's bytes and operations, against the ceilings that this machine reaches on plain NumPy work.

The floor is the longer of the two times. Only the bulk arithmetic is counted, so no floor is too high.
"""

import math

import numpy as np
from scipy.fft import next_fast_len

import wavesmith as ws
from benchmarks.common import GW190521
from benchmarks.speed.peers import SOURCE
from benchmarks.speed.timing import duration, fill, header, in_turns, row, size
from wavesmith._util.parallel import own_threads, thread_count
from wavesmith.inference.analysis.engine import FIRST_AIM
from wavesmith.inference.analysis.scan import scan_prior
from wavesmith.inference.analysis.target import TabulatedTarget
from wavesmith.inference.priors import Prior
from wavesmith.likelihood.overlaps.correlator import Correlator
from wavesmith.likelihood.overlaps.linear_form import LinearForm
from wavesmith.likelihood.overlaps.tables import build_tables
from wavesmith.waveform.fft_plans import fast_size

_CACHE, _USED = "reading the cache, one core", "filling used memory, all cores"
_DOUBLE, _SINGLE = "double precision, one core", "single precision, one core"


def measure(inputs):
    with own_threads():
        ceilings = _ceilings()
        header("Ceiling", "Measured")
        for name, rate in ceilings.items():
            row(name, f"{rate / 1e9:.0f} {'GFlop/s' if 'precision' in name else 'GB/s'}")
        header("Kernel", "Bytes", "Flops", "Floor", "Time", "Floor over time")
        for kernels in (_surrogate_kernels, _inference_kernels):
            for title, function, calls, cores, (moved, road), (flops, unit) in kernels(inputs):
                floor_s = max(moved / ceilings[road], flops / ceilings[unit] / cores)
                [seconds] = in_turns(function, calls=calls)
                cells = (
                    size(moved),
                    f"{flops:.1e}",
                    duration(floor_s),
                    duration(seconds),
                    f"{floor_s / seconds:.0%}",
                )
                row(title, *cells)


def _ceilings():
    small, used = np.ones(75_000), np.ones(18_000_000)  # the sizes of one point's basis, and of a large batch
    matrix = np.ones((1000, 1000))
    single = matrix.astype(np.float32)

    products = in_turns(lambda: matrix @ matrix, lambda: single @ single, calls=3)
    return {
        _CACHE: small.nbytes / in_turns(lambda: small.dot(small), calls=2000)[0],
        _USED: used.nbytes / in_turns(lambda: fill(used), calls=5)[0],
        **{
            name: 2 * len(matrix) ** 3 / seconds
            for name, seconds in zip((_DOUBLE, _SINGLE), products, strict=True)
        },
    }


def _surrogate_kernels(inputs):
    """Each is its title, function, calls a timing, cores, bytes and their road, and flops and their unit."""
    model, cores = ws.load_model(inputs.model("svd")), thread_count()
    # (2,2) has ten complex vectors and (2,0) ten real ones, all zero before -100 M. Three modes come out.
    samples, heard = len(model.times), int((model.times >= -100).sum())
    basis, out, flops = 30 * heard * 8, 3 * samples * 16, 10 * (8 + 2) * heard
    yield (
        "`modes`, one point",
        lambda: model.modes(omega=0.88),
        1000,
        1,
        (basis + out, _CACHE),
        (flops, _DOUBLE),
    )

    frequencies, padded = np.arange(4097) / 8, fast_size(5 * samples) // 5  # thinned by 5 at this mass
    moved = basis + 2 * 16 * (samples + padded + len(frequencies))
    flops += 5 * padded * math.log2(padded) + 2 * 22 * len(frequencies)

    def polarizations():
        return model.polarizations(frequencies, **SOURCE, omega=0.88)

    yield "`polarizations`, 8 s at 1024 Hz", polarizations, 200, 1, (moved, _CACHE), (flops, _DOUBLE)

    rows, padded = (
        model.modes(omega=np.linspace(0.8, 0.93, 1000))[2, 2],
        next_fast_len(2 * samples, real=True),
    )
    work = (2 * rows.nbytes, _USED), (1000 * 3 * 5 * padded * math.log2(padded), _DOUBLE)
    yield "`mismatch`, 1,000 pairs", lambda: ws.mismatch(rows, rows[::-1]), 1, cores, *work


def _inference_kernels(inputs):
    model = ws.load_model(inputs.model("stand-in"))
    result = ws.infer(model, **GW190521)
    network, prior = result.network, Prior.chosen(model.space, {"total_mass": result.settings["mass"]})
    scan = scan_prior(model, network, prior, only_trusted=False)
    region, snr, detectors = scan.region(scan.bound.max()), result.best_snr, len(network.detectors)
    tables = build_tables(model, network, prior, scan.frame, region, snr, FIRST_AIM)
    _, _, times, vectors = tables.with_data.shape

    mass, form = region.masses[0], LinearForm.of(model, prior, network, region.masses, 0.25 * FIRST_AIM / snr)
    correlator = Correlator.of(form, network, mass, np.zeros(detectors), tables.step_s, times, True)
    basis = form.at_mass(network.frequencies_hz, mass)
    matrices = correlator.gathering.size + detectors * correlator.phases.size
    flops = 2 * form.size * (matrices + detectors * basis.size)
    work = (4 * matrices + basis.nbytes + form.spectra.coefficients.nbytes, _CACHE), (flops, _SINGLE)
    yield "the tables' overlaps at one mass", lambda: correlator.at_mass(mass), 100, 1, *work

    target, random = TabulatedTarget(tables, scan.frame, prior, region, snr), np.random.default_rng(0)
    shares = random.random((3000, target.group_size, target.dimensions))
    wanted = np.ones(shares.shape[:2], bool)
    # Sixteen nodes in mass and time for the data, and four in mass for half of the norm's matrix.
    numbers = wanted.size * detectors * vectors * (16 + 2 * vectors / target.group_size)
    title = f"{wanted.size:,} likelihoods, each summed over phase and distance"
    yield (
        title,
        lambda: target.evaluate(shares, wanted, random),
        5,
        1,
        (4 * numbers, _CACHE),
        (3 * numbers, _SINGLE),
    )
