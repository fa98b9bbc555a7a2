from dataclasses import replace

import numpy as np
import pytest

import wavesmith as ws
from wavesmith.auditing.measures.survey import survey_of
from wavesmith.auditing.waldo.dataset import dataset_of, warped_grid
from wavesmith.report.audit import write_audit

torch = pytest.importorskip("torch")


@pytest.fixture(scope="module")
def few(binaries):
    return ws.Catalog(tuple(replace(run, modes={(2, 2): run.modes[2, 2]}) for run in binaries.runs[:10]))


def test_the_grid_is_the_papers():
    mapped = np.tanh(5e-4 * (np.linspace(-1700, 100, 2048) + 1700 + 500))
    assert warped_grid(-1700, 100) == pytest.approx(np.interp(mapped, mapped[[0, -1]], [-1700, 100]))


def test_the_data_are_six_modes_on_the_shared_span_over_the_highest_peak(binaries):
    data = dataset_of(survey_of(binaries.runs[:5]))
    assert data.waveforms.shape == (30, 2048)
    assert abs(data.waveforms).max() == pytest.approx(1)
    assert data.scale == pytest.approx(max(abs(run.modes[2, 2]).max() for run in binaries.runs[:5]), rel=1e-3)
    assert -900 < data.times[0] < -600
    assert data.times[-1] == pytest.approx(100)


def test_the_network_has_the_papers_layers():
    from wavesmith.auditing.waldo.unet import UNet

    encoder = [(2, 32), (32, 64), (64, 128), (128, 256), (256, 512)]
    decoder = 2 * [(512, 256), (256, 128), (128, 64), (64, 32)]
    expected = sum(3 * inputs * outputs + outputs for inputs, outputs in encoder + decoder) + 32 * 2 + 2
    network = UNet()
    assert sum(weights.numel() for weights in network.parameters()) == expected
    assert network(100 * torch.ones(1, 2, 64)).abs().max() <= 1


def test_training_resumes_to_the_same_network(few, tmp_path):
    unbroken = ws.audit(few, "waldo", epochs=2)
    ws.audit(few, "waldo", epochs=1, checkpoint=tmp_path / "state.pt")
    resumed = ws.audit(few, "waldo", epochs=2, checkpoint=tmp_path / "state.pt")
    losses = unbroken.details["training_losses"]
    assert resumed.details["training_losses"] == pytest.approx(losses)
    assert losses[1] < losses[0]
    # With nothing left to train, the saved epochs are what it has.
    assert (
        ws.audit(few, "waldo", epochs=1, checkpoint=tmp_path / "state.pt").details["settings"]["epochs"] == 2
    )


def test_quantile_region_retraining_folds_and_noise(few, tmp_path):
    inside = {run.name for run in few if run.parameters["mass_ratio"] <= 3}
    options = {"epochs": 1, "quantile": 0.7, "folds": 2, "retrain": True, "noise_test": True}
    findings = ws.audit(few, "waldo", where={"mass_ratio": (1, 3)}, **options)
    scores = findings.histograms["mismatch of (2,2)"].scores
    assert set(scores) == inside != set(few.names)
    assert set(findings.runs) == {
        name for name in scores if scores[name] > np.quantile(list(scores.values()), 0.7)
    }
    assert len(findings.details["retrained_without"]) == len(findings.runs)
    assert len(findings.details["validation_losses"]) == 2
    shares = [row["share_flagged"] for row in findings.details["noise_test"]]
    assert shares[0] > shares[-1]
    assert "The U-Net" in write_audit(findings, tmp_path).read_text()


def test_a_file_of_the_users_is_not_taken_for_a_checkpoint(few, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ws.InputError, match=r"notes\.txt.*not a checkpoint"):
        ws.audit(few, "waldo", epochs=1, checkpoint=tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "mine"
