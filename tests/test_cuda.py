"""Training on a GPU, against the same training on the CPU."""

from dataclasses import replace

import numpy as np
import pytest
from generated import catalog_of, fit_all, head_on

import wavesmith as ws

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")

NETWORKS = {"mlp": {}, "autoencoder": {"filters": 2}}


@pytest.fixture(scope="module")
def catalog():
    return catalog_of(head_on, np.linspace(0.85, 0.9, 12))


@pytest.fixture(scope="module")
def few(stand_in):
    return ws.Catalog(tuple(replace(run, modes={(2, 2): run.modes[2, 2]}) for run in stand_in.runs[:10]))


def modes(catalog, method, epochs):
    model = fit_all(catalog, method, modes=[(2, 2)], epochs=epochs, seed=1, **NETWORKS[method])
    return model.modes(omega=0.87)[2, 2]


@pytest.mark.parametrize("method", NETWORKS)
def test_a_seed_repeats_the_training_and_leaves_the_callers_state(catalog, method):
    states, allocations = (torch.get_rng_state(), torch.cuda.get_rng_state()), torch.cuda.memory_stats()
    assert np.array_equal(modes(catalog, method, 30), modes(catalog, method, 30))
    assert all(map(torch.equal, states, (torch.get_rng_state(), torch.cuda.get_rng_state()), strict=False))
    assert torch.cuda.memory_stats()["allocation.all.allocated"] > allocations["allocation.all.allocated"]


@pytest.mark.parametrize("method", NETWORKS)
def test_the_first_steps_are_those_of_the_cpu(catalog, method, monkeypatch):
    on_gpu = modes(catalog, method, 2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert np.abs(modes(catalog, method, 2) - on_gpu).max() < 0.02 * np.abs(on_gpu).max()


def test_the_unet_repeats_and_its_checkpoint_moves_between_devices(few, tmp_path, monkeypatch):
    def losses(epochs, **options):
        return ws.audit(few, "waldo", epochs=epochs, **options).details["training_losses"]

    unbroken = losses(3)
    assert losses(3) == unbroken
    losses(1, checkpoint=tmp_path / "state.pt")
    with monkeypatch.context() as patch:
        patch.setattr(torch.cuda, "is_available", lambda: False)
        losses(2, checkpoint=tmp_path / "state.pt")
    assert losses(3, checkpoint=tmp_path / "state.pt") == pytest.approx(unbroken, rel=0.02)


def test_the_unet_judges_in_full_single_precision(few, monkeypatch, tmp_path):
    def scores():
        findings = ws.audit(few, "waldo", epochs=30, checkpoint=tmp_path / "state.pt")
        return findings.histograms["mismatch of (2,2)"].scores

    on_gpu = scores()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert on_gpu == pytest.approx(scores(), rel=1e-4)
