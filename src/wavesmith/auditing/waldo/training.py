"""Training the U-Net to reproduce waveforms: mean squared error, Adagrad at 1e-3."""

import hashlib
import time
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import mse_loss

from wavesmith._util.arrays import ComplexArray
from wavesmith._util.neural import seeded, training_device
from wavesmith._util.progress import announce
from wavesmith.auditing.waldo.checkpoints import Checkpoint
from wavesmith.auditing.waldo.configuration import Configuration
from wavesmith.auditing.waldo.unet import UNet

PAPER_EPOCHS = 500
_LEARNING_RATE = 1e-3
_WAVEFORMS_WITHOUT_GPU = 2000  # over all epochs: a few minutes
_SAVE_EVERY_S = 30.0
_ROWS_PER_BATCH = 16


@dataclass(frozen=True, eq=False)
class Trained:
    network: UNet
    losses: list[float]  # the mean over each epoch

    def reproduce(self, waveforms: ComplexArray) -> ComplexArray:
        device = training_device()
        with torch.inference_mode():
            batches = [
                self.network(batch.to(device)).cpu() for batch in _channels(waveforms).split(_ROWS_PER_BATCH)
            ]
        channels = torch.cat(batches).numpy()
        return channels[:, 0] + 1j * channels[:, 1]

    def loss(self, waveforms: ComplexArray) -> float:
        return float(np.mean(np.abs(self.reproduce(waveforms) - waveforms) ** 2) / 2)


def default_epochs(waveforms: int) -> int:
    if training_device().type != "cpu":
        return PAPER_EPOCHS
    return int(np.clip(_WAVEFORMS_WITHOUT_GPU // waveforms, 1, PAPER_EPOCHS))


def train(waveforms: ComplexArray, settings: Configuration, stage: str) -> Trained:
    """Training that resumes from a checkpoint gives the network that unbroken training would."""
    epochs, device = settings.epochs or default_epochs(len(waveforms)), training_device()
    checkpoint = Checkpoint(settings.checkpoint)
    fingerprint = f"{hashlib.sha256(waveforms.tobytes()).hexdigest()} {settings.seed} {settings.batch_size}"
    examples = _channels(waveforms).to(device)
    with seeded(settings.seed):
        network = UNet().to(device)
        optimiser = torch.optim.Adagrad(network.parameters(), lr=_LEARNING_RATE)
        losses: list[float] = []
        if (state := checkpoint.load(stage, fingerprint)) is not None:
            network.load_state_dict(state["network"])
            optimiser.load_state_dict(state["optimiser"])
            losses = state["losses"]
        saved_at = time.monotonic()
        for epoch in range(len(losses), epochs):
            announce(f"Training the U-Net ({stage}): epoch {epoch + 1} of {epochs}")
            order = torch.from_numpy(np.random.default_rng([settings.seed, epoch]).permutation(len(examples)))
            losses.append(_one_epoch(network, optimiser, examples[order].split(settings.batch_size)))
            if epoch == epochs - 1 or time.monotonic() - saved_at > _SAVE_EVERY_S:
                state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
                checkpoint.save(stage, fingerprint, state | {"losses": losses})
                saved_at = time.monotonic()
    return Trained(network.eval(), losses)


def _one_epoch(network: UNet, optimiser: torch.optim.Optimizer, batches: tuple[torch.Tensor, ...]) -> float:
    losses = []
    for batch in batches:
        optimiser.zero_grad()
        loss = mse_loss(network(batch), batch)
        loss.backward()
        optimiser.step()
        losses.append(loss.detach())
    return float(torch.stack(losses).mean())


def _channels(waveforms: ComplexArray) -> torch.Tensor:
    return torch.from_numpy(np.stack([waveforms.real, waveforms.imag], axis=1).astype(np.float32))
