from itertools import product

import numpy as np
import pytest
from scipy.stats import qmc

import wavesmith as ws
from wavesmith.catalog.parameters import choose_parameters

OMEGA = np.linspace(0.8, 0.93, 12)
SCATTERED = np.random.default_rng(1).uniform(size=(3, 12))


def catalog_of(metadata=None, **columns):
    points = [
        dict(zip(columns, map(float, point), strict=True)) for point in zip(*columns.values(), strict=True)
    ]
    return ws.Catalog(
        tuple(
            ws.Run(f"run{index}", np.arange(2.0), {}, "psi4", parameters=point, metadata=metadata or {})
            for index, point in enumerate(points)
        )
    )


@pytest.mark.parametrize(
    "columns",
    [
        {"mass_ratio": [1, 2, 3, 4, 5]},
        {"separation": [8, 9, 10, 11, 12]},
        {"mass_ratio": np.arange(1, 13), "spin": SCATTERED[0]},
        {"mass_ratio": [1, 2, 3, 1, 1], "spin": [0, 0, 0, 0.3, 0.6]},
        {"mass_ratio": [1, 1, 2, 2], "spin": [0, 0.5, 0, 0.5]},
        dict(zip("abc", np.transpose(list(product([1, 2, 3], [0, 1], [-0.5, 0, 0.5]))), strict=True)),
        dict(zip("ab", np.transpose([(a, b) for a in range(5) for b in range(a + 1)]), strict=True)),
        {"field_amplitude": OMEGA, "mass1": SCATTERED[0], "admixture": SCATTERED[1]},
    ],
    ids=["counting", "whole numbers", "mixed", "cross", "corners", "grid", "triangle", "similar names"],
)
def test_honest_designs_pass(columns):
    assert choose_parameters(catalog_of(**columns)) == list(columns)


@pytest.mark.parametrize(("runs", "dimensions"), [(8, 2), (10, 3), (20, 2), (20, 4), (60, 7)])
def test_scattered_designs_pass(runs, dimensions):
    names = list("abcdefg"[:dimensions])
    for seed in range(20):
        points = qmc.LatinHypercube(dimensions, seed=seed).random(runs)
        assert choose_parameters(catalog_of(**dict(zip(names, points.T, strict=True)))) == names


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"run": SCATTERED[0].argsort()}, "`run` looks like a run number"),
        ({"eco": SCATTERED[0].argsort() + 1}, "`eco` looks like a run number"),
        ({"eco": np.delete(np.arange(101, 115), [3, 7])[SCATTERED[0].argsort()]}, "run number"),
        ({"slurm": (SCATTERED[0] * 1e6 + 4e6) // 1}, "run number"),
        ({"adm_mas": SCATTERED[0]}, "`adm_mas` looks like `adm_mass`"),
        ({"amd_mass": SCATTERED[0]}, "looks like `adm_mass`"),
        ({"adm mass": SCATTERED[0]}, "looks like `adm_mass`"),
        ({"m_adm": SCATTERED[0]}, "looks like `adm_mass`"),
        ({"final_spin": SCATTERED[0]}, "looks like `remnant_spin`"),
        ({"compactness": np.exp(-40 * OMEGA)}, "follow from one another"),
        ({"charge": (OMEGA - 0.86) ** 2}, "follow from one another"),
        ({"phase": SCATTERED[0]}, "say to nr_phase"),
        ({"log_prior": SCATTERED[0]}, "say to nr_log_prior"),
        ({"mass_1_source": SCATTERED[0]}, "say to nr_mass_1_source"),
        ({"spin 1": SCATTERED[0]}, "say to spin_1"),
        ({"lambda": SCATTERED[0]}, "say to nr_lambda"),
    ],
)
def test_doubtful_columns_are_refused(columns, cause):
    with pytest.raises(ws.InputError, match=cause):
        choose_parameters(catalog_of(omega=OMEGA, **columns))


def test_a_column_that_follows_from_two_others():
    first, second = SCATTERED[:2]
    catalog = catalog_of(chi1z=first, chi2z=second, chi_eff=(first + second) / 2)
    with pytest.raises(ws.InputError, match=r"follows from the other columns.*--parameters"):
        choose_parameters(catalog)
    assert choose_parameters(catalog, ["Chi1z", "chi2z"]) == ["chi1z", "chi2z"]
    with pytest.raises(ws.InputError, match="Choose --parameters from chi1z, chi2z, chi_eff"):
        choose_parameters(catalog, ["omega"])


def test_a_misspelt_constant_is_not_ignored():
    with pytest.raises(ws.InputError, match="`feild_mass` looks like `field_mass`"):
        choose_parameters(catalog_of({"feild_mass": 1.0}, omega=OMEGA))


def test_real_designs_pass(data):
    table = np.genfromtxt(data / "sxs-waldo-parameters.csv", delimiter=",", names=True)
    names = ["mass_ratio", *(f"chi{body}{axis}" for body in "12" for axis in "xyz")]
    assert choose_parameters(catalog_of(**{name: table[name] for name in names})) == names
    precessing = ws.open_catalog(data / "catalogs/gatech-precessing")
    assert choose_parameters(precessing) == ["mass_ratio", "spin", "tilt_deg"]
