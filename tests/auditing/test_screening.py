from dataclasses import replace

import numpy as np
import pytest

import wavesmith as ws
from wavesmith.auditing.screening import doubted_runs
from wavesmith.auditing.selecting import select_runs
from wavesmith.catalog.standin.families import equal_mass_strain, unequal_mass_strain
from wavesmith.surrogate.prepare.request import BuildRequest

TIMES = np.arange(-250.0, 150.0, 0.5)


def dropped(catalog, *request):
    return select_runs(catalog, BuildRequest(*request)).left_out


def bump(centre):
    return lambda times, series: series * (1 + 0.3 / np.cosh((times - centre) / 4))


def collisions(waveforms, parameters):
    runs = [
        ws.Run(f"run{index}", TIMES, modes, "strain", parameters=values, metadata={"field_mass": 1.0})
        for index, (modes, values) in enumerate(zip(waveforms, parameters, strict=True))
    ]
    return ws.Catalog(tuple(runs))


def test_a_healthy_catalog_loses_no_run(stand_in, binaries):
    assert dropped(stand_in, None, None) == {}
    assert doubted_runs(binaries, None, None) == {}


@pytest.mark.parametrize(
    "change",
    [
        bump(0),
        lambda times, series: 1.4 * series,
        lambda times, series: np.where(times > -20, -series, series),
        lambda times, series: np.where(abs(times + 10) < 1, np.nan, series),
        lambda times, series: series + 0.05 * abs(series).max() * np.sin(times**2),
    ],
    ids=["bump", "scale", "sign", "nan", "noise"],
)
def test_one_corrupt_run_is_named_and_its_neighbours_are_not(stand_in, changed, change):
    found = dropped(changed(stand_in, "eco30", change), [(2, 2), (2, 0)], (-100, 100))
    assert list(found) == ["eco30"]
    assert found["eco30"].endswith(".")


def test_only_the_modes_and_window_of_the_fit_count(binaries, changed):
    catalog = changed(binaries, "a07", bump(-45), [(3, 3)])
    assert list(doubted_runs(catalog, [(3, 3)], (-100, 50))) == ["a07"]
    assert list(doubted_runs(catalog, [(3, -3)], None)) == ["a07"]
    assert doubted_runs(catalog, [(2, 2)], None) == {}
    assert doubted_runs(catalog, [(3, 3)], (0, 50)) == {}


@pytest.mark.parametrize("count", [4, 7, 20, 90])
def test_fringes_and_near_nulls_are_no_fault(count):
    points = np.random.default_rng(count).uniform(0.8, 0.93, (count, 2))
    waveforms = [unequal_mass_strain(TIMES, *point) for point in points]
    assert dropped(collisions(waveforms, [{"omega1": a, "omega2": b} for a, b in points])) == {}


@pytest.mark.parametrize("mode", [(2, 0), (2, 2)])
def test_head_on_collisions_with_one_real_mode_are_screened(mode, changed):
    omegas = np.linspace(0.8, 0.93, 25)
    waveforms = [{mode: equal_mass_strain(TIMES, omega)[2, 0]} for omega in omegas]
    catalog = collisions(waveforms, [{"omega": omega} for omega in omegas])
    assert dropped(catalog) == {}
    assert list(dropped(changed(catalog, "run9", bump(0)))) == ["run9"]


def test_a_run_at_the_edge_is_kept_however_hard_it_is_to_predict(stand_in, changed):
    assert dropped(changed(stand_in, "eco59", lambda times, series: 1.6 * series)) == {}


def test_lengths_and_orientations_may_differ(binaries):
    random, runs = np.random.default_rng(1), []
    for run in binaries:
        kept, angle = slice(random.integers(900), -random.integers(1, 100)), random.uniform(0, 6)
        modes = {mode: series[kept] * np.exp(1j * mode[1] * angle) for mode, series in run.modes.items()}
        runs.append(replace(run, times=run.times[kept] + random.uniform(0, 3000), modes=modes))
    assert doubted_runs(ws.Catalog(tuple(runs))) == {}


@pytest.mark.parametrize(
    "name", ["sxs-nonspinning", "gatech-nonspinning", "gatech-precessing", "boson-stars"]
)
def test_no_real_run_is_dropped(data, name):
    catalog = ws.open_catalog(data / "catalogs" / name)
    if name == "boson-stars":  # their files state no parameter that varies
        catalog = ws.Catalog(tuple(replace(run, parameters={"x": x / 4}) for x, run in enumerate(catalog)))
    for left_out in ([], *([name] for name in catalog.names[::4])):
        assert select_runs(catalog, BuildRequest(exclude=left_out)).left_out == {}
