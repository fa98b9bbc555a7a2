import numpy as np
import pytest
from catalog.sample_files import TIMES, strain

import wavesmith as ws

SOUND = {"name": "a", "times": TIMES, "modes": {(2, 2): strain()}, "quantity": "strain"}


def test_a_run_is_a_copy_in_double_precision():
    times, series = TIMES.astype(np.float32), strain().astype(np.complex64)
    run = ws.Run.from_arrays("a", times, {(np.int64(2), 2): series}, "strain", {"q": 2, "adm_mass": 1.5})
    series[:] = 0
    assert (run.times.dtype, run.modes[2, 2].dtype) == (float, complex)
    np.testing.assert_allclose(run.modes[2, 2], strain(), atol=1e-8)
    assert (run.parameters, run.metadata) == ({"q": 2.0}, {"adm_mass": 1.5})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"times": TIMES[::-1]}, "times that rise"),
        ({"times": TIMES + 0j}, "real numbers"),
        ({"times": TIMES[1:]}, "1000 samples for 999 times"),
        ({"modes": {}}, "no modes"),
        ({"modes": strain()}, "no modes"),
        ({"modes": {(2, 3): strain()}}, "no mode"),
        ({"modes": {"22": strain()}}, "no mode"),
        ({"modes": {(2, 2): [strain()]}}, "one-dimensional"),
        ({"quantity": "h"}, "psi4"),
        ({"parameters": {"q": np.nan}}, "finite number"),
        ({"parameters": {"mass_ratio": 0.5}}, "Write 2"),
        ({"metadata": {"adm_mass": -1}}, "positive"),
    ],
)
def test_bad_arrays(change, cause):
    with pytest.raises(ws.InputError, match=cause):
        ws.Run.from_arrays(**SOUND | change)


def test_a_catalog_from_runs():
    catalog = ws.Catalog.from_runs(
        ws.Run(f"q{q}", list(TIMES), {(2, 2): strain() / q}, "strain", parameters={"q": q, "chi1z": q * 1e-9})
        for q in (1, 2, 3)
    )
    assert [run.parameters for run in catalog.without("q2")] == [{"q": 1}, {"q": 3}]
    with pytest.raises(ws.InputError, match="no run named 'q4'"):
        catalog.without("q4")
    with pytest.raises(ws.InputError, match="2 runs are named 'q1'"):
        ws.Catalog.from_runs([catalog[0], catalog["q1"]])
    with pytest.raises(ws.InputError, match="one run or more"):
        ws.Catalog.from_runs([])
