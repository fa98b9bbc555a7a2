"""What must not be a finding."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import wavesmith as ws


def every_run(catalog, change):
    """`change(run, random)` gives the modes to replace."""
    random = np.random.default_rng(2)
    return ws.Catalog(tuple(replace(run, modes={**run.modes, **change(run, random)}) for run in catalog))


def test_clean_catalogs_have_no_findings(binaries, stand_in):
    assert ws.audit(binaries) == []
    assert ws.audit(stand_in) == []


@pytest.mark.parametrize(
    "is_stored",
    [lambda mode: mode == (2, 2), lambda mode: mode[1] > 0, lambda mode: mode[0] == abs(mode[1])],
    ids=["(2,2) alone", "no partners", "no (l,l-1)"],
)
def test_precession_is_no_fault_when_no_frame_can_be_had(binaries, is_stored):
    runs = [
        replace(run, modes={mode: run.modes[mode] for mode in filter(is_stored, run.modes)})
        for run in binaries
    ]
    assert ws.audit(ws.Catalog(tuple(runs))) == []


def test_junk_in_some_runs_is_no_fault(binaries):
    def junk(run, random):
        burst = 0.1 * np.exp(-(((run.times + 880) / 15) ** 2)) * np.cos(run.times) * (random.random() < 0.1)
        return {mode: series + burst for mode, series in run.modes.items()}

    assert ws.audit(every_run(binaries, junk)) == []


def test_memory_in_some_runs_is_no_fault(binaries):
    def memory(run, random):
        return {(2, 0): (0.03 + 0.07 * expit(run.times / 12)) * (random.random() < 0.2) + 0j}

    assert ws.audit(every_run(binaries, memory)) == []


def test_a_shared_noise_floor_is_no_fault_nor_are_modes_that_vanish_into_it(binaries, make_run):
    def noise(run, random):
        return {
            mode: series + 1e-4 * random.standard_normal(len(series)) for mode, series in run.modes.items()
        }

    assert ws.audit(every_run([*binaries, make_run("equal", 1.0, [0.0] * 6)], noise)) == []


def test_a_star_that_rings_on_is_not_held_to_a_black_holes_rules(binaries):
    def rings_on(run, random):
        tail = 0.12 * expit(run.times / 4) * np.exp(-0.3j * run.times) * (1 + 0.3 * np.sin(run.times / 4))
        return {(2, 2): run.modes[2, 2] + tail, (2, -2): run.modes[2, -2] + tail.conj()}

    stars = every_run(binaries.runs[:3], rings_on)
    as_stars = [replace(run, metadata={"lambda1": 400.0}) for run in stars]
    as_holes = [replace(run, metadata={"object_types": "BHBH"}) for run in stars]
    assert ws.audit(ws.Catalog(tuple(as_stars))) == []
    assert {
        each.run for each in ws.audit(ws.Catalog(tuple(as_holes))) if each.kind == "asymptotic-ringdown"
    } == set(stars.names)


@pytest.mark.parametrize("name", ["sxs-nonspinning", "gatech-nonspinning"])
def test_clean_real_catalogs_have_no_findings_until_one_is_planted(data, changed, name):
    catalog = ws.open_catalog(data / "catalogs" / name)
    assert ws.audit(catalog) == []
    faulty = changed(catalog, catalog.names[5], lambda t, h: h * (1 + 0.15 / np.cosh((t + 40) / 4)), [(2, 2)])
    assert ws.audit(faulty).runs == [catalog.names[5]]
