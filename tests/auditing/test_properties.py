"""The numerical parts against independent answers, and what must hold for any input."""

import json
from dataclasses import replace

import lal
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import wavesmith as ws
from benchmarks.audit.planting import SIZES, with_fault
from wavesmith.auditing.against_peers.basis import measure
from wavesmith.auditing.measures.binaries import spin_summary
from wavesmith.auditing.measures.lagrange import interpolated, surprise
from wavesmith.auditing.screening import doubted_runs
from wavesmith.waveform.frames.coprecessing import coprecessing, find_frame, halves

seeds = st.integers(0, 2**32 - 1)


@pytest.fixture(scope="module")
def catalog_of(binaries):
    """Hypothesis prints a test's arguments, and would print a catalog's every array."""
    return lambda: binaries


@given(st.floats(0.05, 1.4), st.floats(0, 6.28))
@example(1.39, 0.0)
@example(1.4, 0.7)
def test_the_tilt_undoes_a_rotation_by_lals_wigner_matrices(beta, alpha):
    phase, modes = np.linspace(0, 9, 40), {}
    for ell, amplitude in ((2, 0.3), (3, 0.05), (4, 0.01)):
        top = amplitude * np.exp(-1j * ell * phase)
        for m in (ell, ell - 1, 1 - ell, -ell):
            plus, minus = (lal.WignerDMatrix(ell, m, sign * ell, alpha, beta, 0.0) for sign in (1, -1))
            modes[ell, m] = plus * top + minus * (-1) ** ell * top.conj()
    frame = find_frame(modes, list(modes), slice(None))
    trusted = frame.trusted
    assert trusted.mean() > 0.7
    assert abs(frame.tilt[trusted]) == pytest.approx(np.tan(beta / 2), abs=0.01)
    assert abs(coprecessing(3, halves(modes, (3, 3))[0], frame.tilt))[trusted] == pytest.approx(
        0.05, rel=0.05
    )


@given(seeds)
def test_stencils_are_exact_for_a_quintic_on_uneven_times(seed):
    random = np.random.default_rng(seed)
    times = np.cumsum(random.uniform(0.02, 0.06, 40))
    quintic = np.polynomial.Polynomial(random.standard_normal(6))
    wanted = random.uniform(times[0], times[-1], 20)
    assert interpolated(times, quintic(times), wanted) == pytest.approx(quintic(wanted), abs=1e-9)
    assert surprise(times, quintic(times)) == pytest.approx(0, abs=1e-9)


@settings(max_examples=10)
@given(seeds, st.floats(0.1, 0.5))
def test_a_distortion_is_measured_at_its_size_among_curves_that_vary_far_more(seed, size):
    random, position = np.random.default_rng(seed), np.linspace(-1, 1, 60)
    curves = random.standard_normal((40, 4)) @ np.vander(position, 4).T + 1e-3 * random.standard_normal(
        (40, 60)
    )
    template = np.exp(-((position / 0.1) ** 2))
    curves[:6] += size * template
    found = measure(curves, np.ones(40, bool), template[None], np.ones((1, 60)), 0.7)
    assert found.sizes[:, 0] == pytest.approx([size] * 6 + [0] * 34, abs=0.01)


@settings(max_examples=5)
@given(st.floats(0, 6.28), st.floats(-5000, 5000), seeds)
def test_findings_do_not_depend_on_orientation_the_zero_of_time_or_order(catalog_of, angle, shift, seed):
    binaries = catalog_of()
    runs = [
        with_fault(binaries[0], "initial-merger", (3, 3), 0.3, np.random.default_rng(1)),
        *binaries.runs[1:15],
    ]
    modes = {mode: series * np.exp(1j * mode[1] * angle) for mode, series in runs[0].modes.items()}
    moved = [replace(runs[0], times=runs[0].times + shift, modes=modes), *runs[1:]]
    np.random.default_rng(seed).shuffle(moved)
    (before,), (after,) = ws.audit(ws.Catalog(tuple(runs))), ws.audit(ws.Catalog(tuple(moved)))
    assert (after.run, after.mode, after.kind) == (before.run, before.mode, before.kind)
    assert after.score == pytest.approx(before.score, rel=0.15)


@pytest.mark.parametrize("kind", SIZES)
def test_every_planted_kind_is_found_and_keeps_mirror_symmetry(binaries, kind):
    mode = {"rippled-ringdown": (2, 2), "dephased-inspiral": (2, 1)}.get(kind, (3, 3))
    run = with_fault(binaries["a30"], kind, mode, SIZES[kind][1], np.random.default_rng(3))
    np.testing.assert_allclose(
        run.modes[mode], (-1) ** mode[0] * run.modes[mode[0], -mode[1]].conj(), atol=1e-7
    )
    assert ws.audit(run, reference=ws.Catalog(binaries.runs[:25])).runs == ["a30"]


MANGLES = {
    "zeros": lambda h, random: 0 * h,
    "constant": lambda h, random: 0 * h + 0.1,
    "noise": lambda h, random: random.standard_normal(len(h)) + 0j,
    "nan": lambda h, random: h * np.nan,
    "blown up": lambda h, random: h * np.exp(np.linspace(0, 300, len(h))),
    "tiny": lambda h, random: h * 1e-21,
    "reversed": lambda h, random: h[::-1],
    "real": lambda h, random: h.real + 0j,
    "whole": lambda h, random: h,
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=40)
@given(
    st.sampled_from(list(MANGLES)),
    st.integers(0, 2058),
    st.integers(2, 2060),
    st.sampled_from([1, 4, 30]),
    seeds,
)
def test_any_run_gives_valid_findings_and_spares_its_peers(catalog_of, mangle, start, length, step, seed):
    binaries, random = catalog_of(), np.random.default_rng(seed)
    run, kept = binaries[int(random.integers(10, 80))], slice(start, start + length * step, step)
    modes = {
        mode: (MANGLES[mangle](h, random) if random.random() < 0.7 else h)[kept]
        for mode, h in run.modes.items()
    }
    catalog = ws.Catalog((*binaries.runs[:8], replace(run, times=run.times[kept], modes=modes)))
    findings = ws.audit(catalog)
    json.dumps([finding.as_record() for finding in findings], allow_nan=False)
    assert all(finding.start <= finding.end for finding in findings)
    assert set(doubted_runs(catalog)) <= {run.name}


def test_effective_and_precessing_spin(make_run):
    """Schmidt's definition: max(A1 S1, A2 S2) / (A1 m1^2), with A1 = 2 + 3 m2 / (2 m1)."""
    summary = spin_summary(make_run("run", 2.0, [0.1, 0.0, 0.3, 0.0, 0.8, -0.3]))
    assert summary["chi_eff"] == pytest.approx(0.1)
    assert summary["chi_p"] == pytest.approx(5 * 0.8 / 9 / (2.75 * 4 / 9))
