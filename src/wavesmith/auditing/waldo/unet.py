"""The paper's U-Net."""

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, max_pool1d, relu

_LEVELS = (32, 64, 128, 256)
_MIDDLE = 512
_CHANNELS = 2  # the real and the imaginary part


def _convolution(inputs: int, outputs: int) -> nn.Conv1d:
    return nn.Conv1d(inputs, outputs, kernel_size=3, padding="same")


class UNet(nn.Module):
    """Maps a batch of shape (waveforms, 2, samples) to its reproduction."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(map(_convolution, (_CHANNELS, *_LEVELS), _LEVELS, strict=False))
        self.middle = _convolution(_LEVELS[-1], _MIDDLE)
        self.up = nn.ModuleList(_convolution(2 * filters, filters) for filters in reversed(_LEVELS))
        self.joined = nn.ModuleList(_convolution(2 * filters, filters) for filters in reversed(_LEVELS))
        self.output = nn.Conv1d(_LEVELS[0], _CHANNELS, kernel_size=1)
        # The paper names no initialisation. Glorot's suits a network that ends in tanh.
        for layer in self.modules():
            if isinstance(layer, nn.Conv1d) and layer.bias is not None:
                nn.init.xavier_uniform_(layer.weight)
                nn.init.zeros_(layer.bias)

    def forward(self, series: Tensor) -> Tensor:
        skipped = []
        for convolution in self.down:
            skipped.append(relu(convolution(series)))
            series = max_pool1d(skipped[-1], 2)
        series = self.middle(series)
        for up, joined in zip(self.up, self.joined, strict=True):
            series = relu(up(interpolate(series, scale_factor=2)))
            series = relu(joined(torch.cat([skipped.pop(), series], dim=1)))
        return torch.tanh(self.output(series))
