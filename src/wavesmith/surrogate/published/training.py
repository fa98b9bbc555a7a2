"""Training a network by Adam on the mean squared error. Importing this needs the `neural` extra."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from wavesmith._util.arrays import RealArray
from wavesmith._util.neural import seeded, training_device
from wavesmith._util.progress import announce
from wavesmith.surrogate.published.encoder import Hyperparameters

_COOLING_SHARE, _FROZEN_SHARE = 0.5, 0.1  # of the epochs


def tensor(values: RealArray) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)


def trained(untrained: Callable, inputs: Tensor, targets: Tensor, trial: Hyperparameters, title: str) -> Any:
    """`untrained(trial)` makes the network, under the seed. It comes back on the CPU, ready to evaluate."""
    with seeded(trial.seed):
        return _train(untrained(trial), inputs, targets, trial, title)


def _train(network: nn.Module, inputs: Tensor, targets: Tensor, trial: Hyperparameters, title: str) -> Any:
    """At a constant rate the last step's jitter decides the error, so the rate falls to zero at the end.

    By then the batch statistics are frozen at those of all runs, which is what evaluation uses.
    """
    device = training_device()
    network.to(device).train()
    inputs, targets = inputs.to(device), targets.to(device)
    optimiser = torch.optim.Adam(network.parameters(), trial.learning_rate, trial.adam_betas, fused=True)
    batches = -(-len(inputs) // trial.batch_size)
    for epoch in range(trial.epochs):
        remaining = 1 - epoch / trial.epochs
        optimiser.param_groups[0]["lr"] = trial.learning_rate * min(remaining / _COOLING_SHARE, 1.0) ** 2
        if network.training and (remaining <= _FROZEN_SHARE or epoch == trial.epochs - 1):
            torch.optim.swa_utils.update_bn([inputs], network)
            network.eval()
        for batch in torch.randperm(len(inputs)).tensor_split(batches):
            optimiser.zero_grad()
            loss = nn.functional.mse_loss(network(inputs[batch]), targets[batch])
            loss.backward()
            optimiser.step()
        announce(f"Training {title} on {device}: epoch {epoch + 1} of {trial.epochs}, loss {loss.item():.1e}")
    return network.cpu()
