"""Training the Proca paper's two networks (sections III.3 and IV). Needs the `neural` extra."""

from itertools import pairwise

import numpy as np
import torch
from torch import nn

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith._util.neural import seeded, training_device
from wavesmith._util.progress import announce
from wavesmith.surrogate.fit.settings import Settings
from wavesmith.surrogate.published.decoders import ConvolutionDecoder, DenseDecoder

_HALVINGS = 7
_COOLING_SHARE, _FROZEN_SHARE = 0.5, 0.1  # of the epochs


def train_autoencoder(
    rows: ComplexArray, settings: Settings, title: str
) -> tuple[RealArray, ConvolutionDecoder]:
    """Each row's latent coordinates, and the decoder."""
    waveforms = torch.tensor(np.stack([rows.real, rows.imag], axis=1), dtype=torch.float32)
    with seeded(settings.seed):
        encoder, decoder = autoencoder(rows.shape[1], settings)
        _train(nn.Sequential(encoder, decoder), waveforms, waveforms, settings, title)
    with torch.no_grad():
        latent = encoder(waveforms)[..., 0].double().numpy()
    return latent, exported_decoder(decoder)


def train_dense(inputs: RealArray, rows: ComplexArray, settings: Settings, title: str) -> DenseDecoder:
    targets = torch.tensor(np.hstack([rows.real, rows.imag]), dtype=torch.float32)
    with seeded(settings.seed):
        network = dense_network(inputs.shape[1], rows.shape[1], settings)
        _train(network, torch.tensor(inputs, dtype=torch.float32), targets, settings, title)
    return exported_dense(network)


def autoencoder(samples: int, settings: Settings) -> tuple[nn.Sequential, nn.Sequential]:
    channels = [settings.filters * 2**level for level in range(_HALVINGS)]
    shortest = samples // 2**_HALVINGS
    encoder: list[nn.Module] = [nn.Conv1d(2, channels[0], 4, 2, 1), nn.LeakyReLU(0.2)]
    for narrow, wide in pairwise(channels):
        encoder += [nn.Conv1d(narrow, wide, 4, 2, 1, bias=False), nn.BatchNorm1d(wide), nn.LeakyReLU(0.2)]
    encoder.append(nn.Conv1d(channels[-1], settings.latent_size, shortest))
    decoder: list[nn.Module] = [nn.ConvTranspose1d(settings.latent_size, channels[-1], shortest)]
    for wide, narrow in pairwise([*reversed(channels), 2]):
        decoder += [nn.BatchNorm1d(wide), nn.ReLU(), nn.ConvTranspose1d(wide, narrow, 4, 2, 1)]
    for layer in encoder + decoder:
        if isinstance(layer, nn.Conv1d | nn.ConvTranspose1d):
            nn.init.normal_(layer.weight, 0.0, 0.02)  # as is usual for this architecture
    return nn.Sequential(*encoder), nn.Sequential(*decoder)


def dense_network(inputs: int, samples: int, settings: Settings) -> nn.Sequential:
    sizes = [inputs, *[64] * (1 + settings.extra_layers), 256, 512, 2 * samples]
    layers = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.GELU())]
    return nn.Sequential(*layers[:-1])


def exported_decoder(decoder: nn.Sequential) -> ConvolutionDecoder:
    layers = [layer for layer in decoder if isinstance(layer, nn.ConvTranspose1d)]
    norms = [layer for layer in decoder if isinstance(layer, nn.BatchNorm1d)]
    fused = [nn.utils.fuse_conv_bn_eval(*pair, transpose=True) for pair in zip(layers, norms, strict=False)]
    fused.append(layers[-1])
    weights = tuple(_array(layer.weight).transpose(0, 2, 1).copy() for layer in fused)
    return ConvolutionDecoder(weights, tuple(_array(layer.bias) for layer in fused))


def exported_dense(network: nn.Sequential) -> DenseDecoder:
    layers = [layer for layer in network if isinstance(layer, nn.Linear)]
    weights = tuple(_array(layer.weight).T.copy() for layer in layers)
    return DenseDecoder(weights, tuple(_array(layer.bias) for layer in layers))


def _array(tensor: torch.Tensor | None) -> RealArray:
    assert tensor is not None
    return tensor.detach().numpy()


def _train(
    network: nn.Module, inputs: torch.Tensor, targets: torch.Tensor, settings: Settings, title: str
) -> None:
    """Leaves the network on the CPU, ready to evaluate.

    At a constant rate the last step's jitter decides the error, so the rate falls to zero at the end.
    By then the batch statistics are frozen at those of all runs, which is what evaluation uses.
    """
    device = training_device()
    network.to(device).train()
    inputs, targets = inputs.to(device), targets.to(device)
    optimiser = torch.optim.Adam(
        network.parameters(), settings.learning_rate, settings.adam_betas, fused=True
    )
    batches = -(-len(inputs) // settings.batch_size)
    for epoch in range(settings.epochs):
        remaining = 1 - epoch / settings.epochs
        optimiser.param_groups[0]["lr"] = settings.learning_rate * min(remaining / _COOLING_SHARE, 1.0) ** 2
        if network.training and (remaining <= _FROZEN_SHARE or epoch == settings.epochs - 1):
            torch.optim.swa_utils.update_bn([inputs], network)
            network.eval()
        for batch in torch.randperm(len(inputs)).tensor_split(batches):
            optimiser.zero_grad()
            loss = nn.functional.mse_loss(network(inputs[batch]), targets[batch])
            loss.backward()
            optimiser.step()
        announce(
            f"Training {title} on {device}: epoch {epoch + 1} of {settings.epochs}, loss {loss.item():.1e}"
        )
    network.cpu()
