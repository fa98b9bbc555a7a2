"""Section III.3: seven convolutions each halve the series, and their mirror image restores it."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.surrogate.published.encoder import TRAINING, Encoder, Encodings, Hyperparameters, Trials

_HALVINGS = 7


@dataclass(frozen=True, eq=False)
class ConvolutionDecoder:
    """Transposed convolutions with ReLU between them; batch normalisation is folded into the weights."""

    weights: tuple[RealArray, ...]  # (in, tap, out); after the first, 4 taps with stride 2 and padding 1
    biases: tuple[RealArray, ...]

    def __call__(self, latent: RealArray) -> ComplexArray:
        signal = np.tensordot(latent.astype(np.float32), self.weights[0], 1) + self.biases[0]
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            taps = np.tensordot(np.maximum(signal, 0), weight, 1)  # point, time, tap, channel
            taps[:, 1:, 1] += taps[:, :-1, 3]
            taps[:, :-1, 2] += taps[:, 1:, 0]
            signal = taps[:, :, 1:3].reshape(len(latent), 2 * taps.shape[1], len(bias)) + bias
        return signal.astype(float).view(complex)[..., 0]

    def describe(self) -> str:
        return f"latent space of {len(self.weights[0])}"


def network(samples: int, trial: Hyperparameters) -> Any:
    """The encoder, then the decoder, in PyTorch."""
    from torch import nn

    channels = [trial.filters * 2**level for level in range(_HALVINGS)]
    shortest = samples // 2**_HALVINGS
    encoder: list[nn.Module] = [nn.Conv1d(2, channels[0], 4, 2, 1), nn.LeakyReLU(0.2)]
    for narrow, wide in pairwise(channels):
        encoder += [nn.Conv1d(narrow, wide, 4, 2, 1, bias=False), nn.BatchNorm1d(wide), nn.LeakyReLU(0.2)]
    encoder.append(nn.Conv1d(channels[-1], trial.latent_size, shortest))
    decoder: list[nn.Module] = [nn.ConvTranspose1d(trial.latent_size, channels[-1], shortest)]
    for wide, narrow in pairwise([*reversed(channels), 2]):
        decoder += [nn.BatchNorm1d(wide), nn.ReLU(), nn.ConvTranspose1d(wide, narrow, 4, 2, 1)]
    for layer in encoder + decoder:
        if isinstance(layer, nn.Conv1d | nn.ConvTranspose1d):
            nn.init.normal_(layer.weight, 0.0, 0.02)  # as is usual for this architecture
    return nn.Sequential(nn.Sequential(*encoder), nn.Sequential(*decoder))


def exported(decoder: Any) -> ConvolutionDecoder:
    from torch.nn.utils import fuse_conv_bn_eval

    pairs = zip(decoder[:-1:3], decoder[1::3], strict=True)
    layers = [*(fuse_conv_bn_eval(*pair, transpose=True) for pair in pairs), decoder[-1]]
    weights = tuple(layer.weight.detach().numpy().transpose(0, 2, 1).copy() for layer in layers)
    return ConvolutionDecoder(weights, tuple(layer.bias.detach().numpy() for layer in layers))


def _encode(rows: ComplexArray, inputs: RealArray, trials: Trials, title: str) -> Encodings:
    from wavesmith.surrogate.published.training import tensor, trained

    waveforms = tensor(np.stack([rows.real, rows.imag], axis=1))
    for trial in trials:
        encoder, decoder = trained(partial(network, rows.shape[1]), waveforms, waveforms, trial, title)
        yield encoder(waveforms)[..., 0].detach().double().numpy(), exported(decoder)


_STORED = ("convolution-decoder", ConvolutionDecoder, "weights biases")
ENCODER = Encoder(_encode, _STORED, ("latent_size", "filters", *TRAINING), range(1, 5), neural=True)
