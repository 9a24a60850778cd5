"""Multilayer perceptrons."""

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn


def build_mlp(input_size: int, hidden_sizes: Sequence[int], output_size: int) -> nn.Sequential:
    """Return a network with ReLU layers of `hidden_sizes` units and a linear output."""
    layers: list[nn.Module] = []
    for fan_in, fan_out in itertools.pairwise((input_size, *hidden_sizes)):
        layers += nn.Linear(fan_in, fan_out), nn.ReLU(inplace=True)
    return nn.Sequential(*layers, nn.Linear(hidden_sizes[-1], output_size))


def apply_to_columns(layer: nn.Linear, columns: Tensor) -> Tensor:
    """Apply `layer` to a matrix of shape (input, batch), which is faster than (batch, input) for a narrow layer."""
    return torch.addmm(layer.bias[:, None], layer.weight, columns)
