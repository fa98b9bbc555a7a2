import json
from dataclasses import replace

import numpy as np
import pytest
from generated import catalog_of, head_on

import wavesmith as ws


@pytest.fixture(scope="module")
def study(stand_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("comparison")
    ws.compare(stand_in, output=folder)
    return json.loads((folder / "summary.json").read_text())


def test_the_split_and_the_folds_are_the_papers(study):
    assert (len(study["training_runs"]), len(study["test_runs"])) == (47, 12)
    for method in study["methods"].values():
        assert sorted(row["run"] for row in method["cross_validation"]) == study["training_runs"]
        assert {row["fold"] for row in method["cross_validation"]} == {1, 2, 3, 4, 5}
        assert [row["run"] for row in method["cross_validation"] if row["extrapolated"]] == [
            study["training_runs"][at] for at in (0, -1)
        ]
        assert all(set(row["mismatch"]) == {"(2,0)", "(2,2)"} for row in method["test"])


def test_every_method_meets_the_papers_bar_and_the_sweep_levels_off(study):
    assert all(method["test_summary"]["(2,2)"]["worst"] < 1e-3 for method in study["methods"].values())
    means = study["methods"]["svd"]["sweep"]["mean_mismatch"]
    assert means[0] > 100 * means[4] and means[11] > means[6] / 2


def test_the_test_runs_take_no_part_in_the_cross_validation():
    catalog = catalog_of(head_on, np.linspace(0.8, 0.93, 15))
    first = ws.compare(catalog, sweeps=False, keep=catalog.names).summary
    odd = first["test_runs"][0]
    changed = replace(
        catalog, runs=tuple(replace(run, modes=head_on(0.865)) if run.name == odd else run for run in catalog)
    )
    second = ws.compare(changed, sweeps=False, keep=catalog.names).summary
    for name in ("svd", "eim"):
        assert first["methods"][name]["cross_validation"] == second["methods"][name]["cross_validation"]
        assert first["methods"][name]["test"][0] != second["methods"][name]["test"][0]


def test_networks_join_the_study(tmp_path):
    pytest.importorskip("torch")
    catalog = catalog_of(head_on, np.linspace(0.8, 0.93, 8))
    summary = ws.compare(
        catalog, networks=True, epochs=1, modes=[(2, 2)], keep=catalog.names, output=tmp_path
    ).summary
    assert summary["methods"]["mlp"]["sweep"]["values"] == [0, 1, 2, 3]
    assert np.shape(summary["methods"]["autoencoder"]["latent"]) == (6, 2)
    assert "figure 8" in (tmp_path / "report.html").read_text()
