"""Section IV, the monolithic network: fully connected layers from the parameters to the waveform."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from wavesmith._util.arrays import ComplexArray, RealArray
from wavesmith.surrogate.published.encoder import TRAINING, Encoder, Encodings, Hyperparameters, Trials


@dataclass(frozen=True, eq=False)
class DenseDecoder:
    weights: tuple[RealArray, ...]  # (in, out), with GELU between them; the output is Re, then Im
    biases: tuple[RealArray, ...]

    def __call__(self, latent: RealArray) -> ComplexArray:
        from scipy.special import ndtr  # slow to import, and only this model needs it

        signal = latent @ self.weights[0] + self.biases[0]
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            signal = (signal * ndtr(signal)) @ weight + bias
        real, imaginary = np.hsplit(signal, 2)
        return real + 1j * imaginary

    def describe(self) -> str:
        return "monolithic network"


def network(inputs: int, samples: int, trial: Hyperparameters) -> Any:
    from torch import nn

    sizes = [inputs, *[64] * (1 + trial.extra_layers), 256, 512, 2 * samples]
    return nn.Sequential(*[layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.GELU())][:-1])


def exported(dense: Any) -> DenseDecoder:
    weights = tuple(layer.weight.detach().numpy().T.copy() for layer in dense[::2])
    return DenseDecoder(weights, tuple(layer.bias.detach().numpy() for layer in dense[::2]))


def _encode(rows: ComplexArray, inputs: RealArray, trials: Trials, title: str) -> Encodings:
    from wavesmith.surrogate.published.training import tensor, trained

    untrained = partial(network, inputs.shape[1], rows.shape[1])
    targets = tensor(np.hstack([rows.real, rows.imag]))
    for trial in trials:
        yield None, exported(trained(untrained, tensor(inputs), targets, trial, title))


_STORED = ("dense-decoder", DenseDecoder, "weights biases")
ENCODER = Encoder(_encode, _STORED, ("extra_layers", *TRAINING), range(4), neural=True)
