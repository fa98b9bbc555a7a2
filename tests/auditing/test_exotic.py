"""Odd families stay whole, and faults in them are found. `python -m benchmarks.exotic` has the full count."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from pulses import TIMES, family, pulse

import wavesmith as ws
from benchmarks.audit.trials import plant
from benchmarks.exotic.catalogs import SPANS, healthy
from benchmarks.exotic.further import outspirals
from benchmarks.exotic.known import long_lived_remnants
from benchmarks.exotic.last import disruptions
from benchmarks.exotic.later import bounces, flybys
from benchmarks.exotic.trials import left_alone
from wavesmith.auditing.measures.binaries import objects_of
from wavesmith.auditing.selecting import select_runs
from wavesmith.surrogate.prepare.request import BuildRequest


def test_healthy_families_lose_nothing_and_their_faults_are_found():
    counts = Counter()
    for index, kind in enumerate(SPANS):
        sample = healthy(kind, 200 + index, most_runs=24)
        own = left_alone(sample)
        assert not own["dropped"] and own["cut"] < 0.01, sample.description
        faulty, planted = plant(sample.catalog, 2, index)
        counts.update(own, planted=len(planted), found=len(planted.keys() & set(ws.audit(faulty).runs)))
    assert counts["flagged"] <= 0.03 * counts["runs"]  # small catalogs are the hardest
    assert counts["found"] >= 0.8 * counts["planted"]


def test_a_passage_that_nears_the_merger_is_physics():
    catalog = family(lambda x: pulse(0, 0.35, 18, 0.48) + pulse(-70 - 250 * x**2, 0.17, 22, 0.2), 30)
    assert ws.audit(catalog) == []


@pytest.mark.parametrize(("faulty", "found"), [([3, 17, 26, 41, 52], True), (range(20, 45), False)])
def test_a_shared_hump_is_a_fault_if_scattered_and_physics_if_it_grows_smoothly(
    stand_in, changed, faulty, found
):
    catalog, sizes = stand_in, np.full(5, 0.2) if found else 0.2 * np.hanning(25)
    for index, size in zip(faulty, sizes, strict=True):
        catalog = changed(
            catalog,
            stand_in[index].name,
            lambda t, h, size=size: h * (1 + size / np.cosh(t / 4) ** 2),
            [(2, 2)],
        )
    assert set(ws.audit(catalog).runs) == ({stand_in[index].name for index in faulty} if found else set())


def test_a_run_that_stops_before_its_echo_is_found():
    catalog = family(lambda x: pulse(0, 0.3, 14, 0.5) + pulse(170 + 20 * x, 0.15, 14, 0.45), 12)
    run, kept = catalog[5], catalog[5].times < 90
    cut = replace(run, times=run.times[kept], modes={(2, 2): run.modes[2, 2][kept]})
    findings = ws.audit(ws.Catalog((*catalog.without(run.name), cut)))
    assert [(each.run, each.kind) for each in findings] == [(run.name, "missing-tail")]


def test_a_leak_is_found_in_a_run_that_precesses(binaries):
    modes = dict(binaries["p15"].modes)
    share = 0.15 * np.linalg.norm(modes[2, 1]) / np.linalg.norm(modes[2, 2])
    for sign in (1, -1):
        modes[2, sign] = modes[2, sign] + share * modes[2, 2 * sign]
    found = ws.audit(replace(binaries["p15"], modes=modes), reference=binaries.without("p15"))
    assert (found[0].kind, found[0].mode) == ("dephased-inspiral", (2, 1))


@pytest.mark.parametrize(
    ("described", "objects"),
    [
        ({"omega0": 0.0156, "remnant_spin": 0.69}, "black holes"),
        ({"omega": 0.02, "remnant_spin": 0.69}, "black holes"),
        ({"omega0": 0.0156}, "unknown"),
        ({"lambda": 1.2, "object_types": "BHBH"}, "black holes"),
        ({"omega": 0.85, "remnant_spin": 0.3}, "matter"),
        ({"omega1": 0.8, "omega2": 0.9}, "matter"),
    ],
)
def test_an_orbital_frequency_does_not_make_matter(binaries, described, objects):
    assert objects_of(replace(binaries[0], metadata=described)) == objects


@pytest.mark.parametrize("noise", [0, 3e-5])
def test_a_silent_run_stays_at_a_null_and_goes_elsewhere(noise):
    def fringes(x, failed=-1):
        hiss = noise * np.random.default_rng(round(100 * x)).standard_normal(len(TIMES))
        return np.cos(np.pi * x) * pulse(0, 0.3, 20, 0.45) * (x != failed) + hiss

    findings = ws.audit(family(lambda x: fringes(x, 0.25), 13))
    assert [each.run for each in findings if each.kind == "silent"] == ["run003"]
    model = ws.build(family(fringes, 13))
    assert not model.provenance["left_out"]
    assert model.modes(x=0.54)[2, 2][model.times == 0] == pytest.approx(0.3 * np.cos(0.54 * np.pi), rel=0.02)
    assert list(ws.build(family(lambda x: fringes(x, 0.25), 13)).provenance["left_out"]) == ["run003"]


def test_an_echo_that_starts_sharply_is_no_step():
    def echoing(x):
        since = np.maximum(TIMES - 50 - 100 * x, 0)
        return pulse(0, 0.3, 15, 0.5) + 0.1 * np.exp(-since / 12) * np.sin(0.5 * since)

    catalog = family(echoing, 13)
    assert not {each.kind for each in ws.audit(catalog)} & {
        "step",
        "spike",
        "noise-burst",
        "rippled-ringdown",
    }
    assert not ws.build(catalog).provenance["left_out"]


@pytest.mark.parametrize(("dimensions", "count"), [(7, 90), (15, 60), (30, 20)])
def test_many_parameters_are_audited(dimensions, count):
    random = np.random.default_rng(dimensions)
    mixing = random.dirichlet(np.ones(dimensions), 3)
    runs = []
    for index, point in enumerate(random.random((count, dimensions))):
        x, y, z = mixing @ point
        series = pulse(0, 0.3 + 0.1 * x, 18 + 6 * y, 0.4 + 0.1 * z)
        series = series * (1 + 0.3 * (index == 5) / np.cosh(TIMES / 4) ** 2)
        parameters = {f"p{axis}": value for axis, value in enumerate(point)}
        runs.append(ws.Run(f"run{index}", TIMES, {(2, 2): series}, "strain", parameters=parameters))
    assert ws.audit(ws.Catalog(tuple(runs))).runs == ["run5"]


def test_a_brief_fault_in_a_real_mode_is_found():
    sample = healthy(bounces, 1006)
    faulty, planted = plant(sample.catalog, 3, 1006, ["merger-peak", "initial-merger", "lazy-ringdown"])
    assert set(ws.audit(faulty).runs) == set(planted)


@pytest.mark.parametrize(("kind", "seed"), [(flybys, 1004), (disruptions, 1003)])
def test_a_quick_change_along_one_parameter_is_physics(kind, seed):
    assert ws.audit(healthy(kind, seed).catalog) == []


def test_a_fault_is_dropped_where_it_harms_its_neighbours_only_at_its_own_time():
    faulty, planted = plant(healthy(long_lived_remnants, 1002).catalog, 2, 1002)
    left_out = select_runs(faulty, BuildRequest()).left_out
    assert left_out.keys() <= planted.keys() and "errors at that time" in " ".join(left_out.values())


def test_a_signal_that_outlasts_a_ringdown_is_not_taken_for_noise():
    faulty, planted = plant(healthy(outspirals, 4005).catalog, 3, 4005)
    assert {fault.mode for fault in planted.values()} >= {(2, 2), (3, 3)}
    assert set(ws.audit(faulty).runs) == set(planted)


@pytest.mark.parametrize(("carriers", "flagged"), [([6], ["run006"]), (range(6, 13), [])])
def test_a_tone_that_no_neighbour_has_is_doubted_and_kept(carriers, flagged):
    def ringing(x):
        return pulse(0, 0.3, 60, 0.5 + 0.05 * x) + pulse(20, 0.005, 25, -0.5) * (round(12 * x) in carriers)

    catalog = family(ringing, 13)
    assert [(each.run, each.kind) for each in ws.audit(catalog)] == [(run, "stray-power") for run in flagged]
    assert not select_runs(catalog, BuildRequest()).left_out
