"""Published methods: the four architectures of Luna et al., arXiv:2404.01395, whose words are used here.

`paper` centres and scales each run, and hands the rows to an `encoder`, which returns their latent
coordinates and a decoder. A translator interpolates those coordinates, and `decoding` undoes the centring.
Each method is one module with an `ENCODER`, named below; the networks share `training`.
"""

from importlib import import_module

from wavesmith.surrogate.published.encoder import Encoder

_NAMES = ("svd", "eim", "autoencoder", "mlp")
ENCODERS: dict[str, Encoder] = {name: import_module(f"{__name__}.{name}").ENCODER for name in _NAMES}
