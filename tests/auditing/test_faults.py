"""Each fault is written here by hand, in a shape that neither the checks' templates nor the planter use."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from scipy.special import expit

import wavesmith as ws


def hump(size, centre):
    return lambda t, h: h * (1 + size / np.cosh((t - centre) / 4) ** 2)


def delayed(t, h):
    return np.interp(t - 4 * expit((t - 12) / 3), t, abs(h)) * np.exp(1j * np.angle(h))


def levelling(t, h):
    return h + 0.03 * abs(h).max() * expit((t - 25) / 4)


def noisy(t, h):
    return h + 0.03 * abs(h).max() * (abs(t + 300) < 25) * np.random.default_rng(0).standard_normal(len(t))


FAULTS = {  # run: kind, mode, a time inside the fault, the change
    "a01": ("merger-peak", (4, 4), 2, hump(0.2, 2)),
    "p01": ("merger-peak", (3, 2), 2, hump(0.2, 2)),
    "p02": ("merger-peak", (3, 3), 2, hump(0.2, 2)),
    "a02": ("initial-merger", (2, 1), -35, hump(-0.2, -35)),
    "p03": ("initial-merger", (2, 2), -35, hump(0.15, -35)),
    "p04": ("initial-merger", (4, 3), -50, hump(-0.2, -50)),
    "a03": ("lazy-ringdown", (4, 4), 20, delayed),
    "p05": ("lazy-ringdown", (3, 3), 20, lambda t, h: CubicSpline(t, h)(t - 4 * expit((t - 12) / 3))),
    "a04": ("asymptotic-ringdown", (3, 3), 90, levelling),
    "a05": ("rippled-ringdown", (2, 2), 30, lambda t, h: h * (1 + 0.15 * expit(t - 10) * np.sin(t / 2))),
    "p06": ("step", (4, 4), -400, lambda t, h: h * np.where(t > -400, np.exp(0.15j), 1)),
    "a06": ("spike", (2, 2), -200, lambda t, h: h * np.where(t == -200, 1.3, 1)),
    "p07": ("noise-burst", (2, 1), -300, noisy),
    "p08": ("not-finite", (3, 3), -120, lambda t, h: np.where(abs(t + 120) < 2, np.nan, h)),
    "a08": ("gap", (2, 2), -250, lambda t, h: np.where(abs(t + 250) < 6, 0, h)),
    "a09": ("local-distortion", (3, 3), -400, lambda t, h: h * (1 + 0.2 / np.cosh((t + 400) / 25) ** 2)),
}


def cut(catalog, name, kept):
    run = catalog[name]
    run = replace(
        run, times=run.times[kept], modes={mode: series[kept] for mode, series in run.modes.items()}
    )
    return replace(catalog, runs=tuple(run if each.name == name else each for each in catalog))


@pytest.fixture(scope="module")
def findings(binaries, changed):
    """One audit of a catalog in which a quarter of the runs are faulty."""
    catalog, times = binaries, binaries[0].times
    for name, (_, mode, _, change) in FAULTS.items():
        catalog = changed(catalog, name, change, [mode])
    modes = dict(catalog["a10"].modes)
    for sign in (1, -1):
        modes[2, sign] = modes[2, sign] + 0.2 * abs(modes[2, 1][900] / modes[2, 2][900]) * modes[2, 2 * sign]
    catalog = replace(
        catalog, runs=tuple(replace(run, modes=modes) if run.name == "a10" else run for run in catalog)
    )
    catalog = cut(cut(cut(catalog, "p10", times < 25), "p11", abs(times + 333) > 5), "a11", times < -40)
    return ws.audit(catalog)


@pytest.mark.parametrize(
    ("name", "kind", "mode", "time"),
    [
        *((name, *fault[:3]) for name, fault in FAULTS.items()),
        ("a10", "dephased-inspiral", (2, 1), -400),
        ("p10", "short-ringdown", (2, 2), 30),
        ("p11", "gap", None, -333),
        ("a11", "no-merger", None, -100),
    ],
)
def test_the_worst_finding_names_the_kind_the_mode_and_the_time(findings, name, kind, mode, time):
    found = next(finding for finding in findings if finding.run == name)
    assert (found.kind, found.mode) == (kind, mode)
    assert found.start <= time <= found.end
    assert found.score >= 1


def test_no_healthy_run_is_flagged_beside_them(findings):
    assert set(findings.runs) == {*FAULTS, "a10", "p10", "p11", "a11"}
    assert [finding.score for finding in findings] == sorted((each.score for each in findings), reverse=True)


def test_runs_with_the_same_fault_do_not_hide_each_other(binaries, changed):
    catalog, names = binaries, [f"a{index:02d}" for index in range(12)]
    for name in names:
        catalog = changed(catalog, name, hump(0.2, 2), [(4, 4)])
    assert sorted(ws.audit(catalog).runs) == names


def test_one_new_run_is_judged_against_a_reference(binaries, changed):
    faulty, reference = changed(binaries, "p20", hump(0.2, 2), [(4, 4)])["p20"], binaries.without("p20")
    assert [(each.kind, each.mode) for each in ws.audit(faulty, reference=reference)] == [
        ("merger-peak", (4, 4))
    ]
    assert ws.audit(binaries["p20"], reference=reference) == []
    alone = ws.audit(faulty)
    assert alone == []
    assert "Not compared in shape" in alone.notes[0]


def test_a_fault_in_one_sign_of_m_breaks_mirror_symmetry(binaries, changed):
    modes = {**binaries["a20"].modes, (3, -3): 1.2 * binaries["a20"].modes[3, -3]}
    found = ws.audit(replace(binaries["a20"], modes=modes), reference=binaries.without("a20"))
    assert ("mirror-asymmetry", (3, 3)) in [(each.kind, each.mode) for each in found]


@pytest.mark.parametrize(
    ("spin", "kinds"), [(0.6865, []), (0.9, ["ringdown-frequency"]), (1.2, ["impossible-metadata"])]
)
def test_the_remnant_must_fit_the_ringdown(make_run, spin, kinds):
    """Equal masses without spin leave a remnant of mass 0.9516 and spin 0.6865 (SXS:BBH:0001)."""
    run = replace(make_run("equal", 1.0, [0.0] * 6), metadata={"remnant_mass": 0.9516, "remnant_spin": spin})
    assert [finding.kind for finding in ws.audit(run)] == kinds


def test_wrong_parameters_are_found(stand_in, changed):
    found = ws.audit(changed(stand_in, "eco10", lambda t, h: h, parameters={"omega": 0.9011}))
    assert [(each.run, each.kind) for each in found] == [("eco10", "parameter-mismatch")]


def test_of_one_waveform_under_two_names_the_misfiled_one_is_blamed(stand_in):
    copy = replace(
        stand_in["eco10"], name="copy", parameters={"omega": 0.8301}, times=stand_in["eco10"].times + 7
    )
    found = ws.audit(replace(stand_in, runs=(*stand_in, replace(copy, at_radius=None))))
    assert found.runs == ["copy"]
    assert found[0].kind == "duplicate"
    assert "eco10" in found[0].message


@pytest.mark.parametrize(("factor", "kinds"), [(1.01, []), (1.15, ["resolution-disagreement"] * 2)])
def test_two_runs_at_one_point_are_a_fault_only_if_they_disagree(binaries, factor, kinds):
    low = replace(binaries["a00"], metadata={"resolution": "low"})
    modes = {mode: factor * series for mode, series in low.modes.items()}
    high = replace(low, name="high", modes=modes, metadata={"resolution": "high"})
    assert [finding.kind for finding in ws.audit(ws.Catalog((low, high)))] == kinds


def test_radii_must_agree(stand_in, changed):
    inner = stand_in["eco20"].at_radius(100.0)
    wrong = replace(inner, modes={mode: 1.3 * series for mode, series in inner.modes.items()})
    found = ws.audit(changed(stand_in, "eco20", lambda t, h: h, at_radius=lambda radius: wrong))
    assert [(each.run, each.kind) for each in found] == [("eco20", "radius-disagreement")]
