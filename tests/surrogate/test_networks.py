import sys

import numpy as np
import pytest
from generated import analysed, catalog_of, fit_all, head_on, injected

import wavesmith as ws
from wavesmith.surrogate.fit.settings import Settings
from wavesmith.surrogate.published import autoencoder, mlp

SMALL = {
    "mlp": {"epochs": 150},
    "autoencoder": {"epochs": 120, "filters": 2, "batch_size": 3, "learning_rate": 1e-2},
}


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_the_layers_are_the_papers(torch):
    encoder, decoder = autoencoder.network(512, Settings("autoencoder"))
    widths = [
        [layer.out_channels for layer in each if hasattr(layer, "out_channels")]
        for each in (encoder, decoder)
    ]
    assert widths == [[16, 32, 64, 128, 256, 512, 1024, 2], [1024, 512, 256, 128, 64, 32, 16, 2]]
    assert encoder(torch.zeros(3, 2, 512)).shape == (3, 2, 1)
    assert [layer.out_features for layer in mlp.network(1, 512, Settings("mlp"))[::2]] == [
        64,
        64,
        256,
        512,
        1024,
    ]


def test_numpy_evaluates_the_networks_as_torch_does(torch):
    torch.manual_seed(0)
    features = torch.randn(5, 2)
    decoder, dense = (
        autoencoder.network(512, Settings("autoencoder", filters=2))[1],
        mlp.network(2, 512, Settings("mlp")),
    )
    decoder(features[..., None])  # gives the batch normalisation statistics of its own
    expected = decoder.eval()(features[..., None]).detach().numpy()
    np.testing.assert_allclose(
        autoencoder.exported(decoder)(features.numpy()), expected[:, 0] + 1j * expected[:, 1], atol=1e-5
    )
    expected = dense(features).detach().numpy()
    np.testing.assert_allclose(
        mlp.exported(dense)(features.numpy()), expected[:, :512] + 1j * expected[:, 512:], atol=1e-6
    )


@pytest.mark.parametrize("method", SMALL)
def test_a_network_is_trained_saved_and_used_without_torch(torch, method, tmp_path, monkeypatch):
    catalog = catalog_of(head_on, np.linspace(0.85, 0.9, 12))
    fit_all(catalog, method, modes=[(2, 2)], **SMALL[method]).save(tmp_path / "model.h5")
    monkeypatch.setitem(sys.modules, "torch", None)
    model = ws.load_model(tmp_path / "model.h5")
    assert model.held_out.judged((2, 2)).max() < 0.1  # small and briefly trained; untrained gives 0.9
    outcome = analysed(model, injected(model, 15, omega=0.87)[0], samples=500)
    assert outcome.converged and np.quantile(outcome.samples["total_mass"], 0.05) < 250 < np.quantile(
        outcome.samples["total_mass"], 0.95
    )


def test_training_follows_the_seed(torch):
    catalog = catalog_of(head_on, np.linspace(0.85, 0.9, 6))
    first, again, other = (
        fit_all(catalog, "mlp", epochs=3, seed=seed).modes(omega=0.87)[2, 2] for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_without_torch_the_install_command_is_given(stand_in, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ws.InputError, match=r'pip install "\.\[neural\]"'):
        ws.build(stand_in, "autoencoder")


def test_the_monolithic_network_meets_the_papers_bar(torch, stand_in):
    assert ws.build(stand_in, "mlp", modes=[(2, 2)]).held_out.judged((2, 2)).max() < 1e-3
