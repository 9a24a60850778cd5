"""Gradient steps, and the moving averages of weights that target networks use."""

import copy
from typing import Any

import torch
from torch import Tensor, nn


class Descent:
    """`torch.optim.AdamW` on one network. Gradients are computed for that network alone, whatever the loss involves."""

    def __init__(self, network: nn.Module, learning_rate: float, weight_decay: float = 0.0) -> None:
        self._parameters = list(network.parameters())
        self._optimizer = torch.optim.AdamW(self._parameters, learning_rate, weight_decay=weight_decay, fused=True)

    def optimises(self, network: nn.Module) -> bool:
        """Return whether any of `network`'s parameters is among those that this updates."""
        return not set(self._parameters).isdisjoint(network.parameters())

    def set_learning_rate(self, learning_rate: float) -> None:
        """Use `learning_rate` from the next step on."""
        self._optimizer.param_groups[0]["lr"] = learning_rate

    def minimise(self, loss: Tensor) -> float:
        """Take one gradient step on `loss`, and return its value before the step."""
        # A parameter that `loss` does not use gets a zero gradient, so that weight decay still applies to it.
        gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        for parameter, gradient in zip(self._parameters, gradients, strict=True):
            parameter.grad = gradient.contiguous()  # the fused step needs the parameter's memory layout
        self._optimizer.step()
        return loss.item()

    def state_dict(self) -> dict[str, Any]:
        """Return the optimizer's state."""
        return self._optimizer.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore the moments, step counts and learning rate. Raises ValueError if they are another network's."""
        moments = {}
        for index, saved in state["state"].items():
            shapes = {name: saved[name].shape for name in ("exp_avg", "exp_avg_sq")}
            if set(shapes.values()) != {self._parameters[index].shape}:  # the fused step does not check this
                raise ValueError(f"parameter {index} has shape {self._parameters[index].shape}, but got {shapes}")
            # Stored parameters may share one `step` tensor, which a step would increment once for each of them.
            moments[index] = {name: saved[name].contiguous() for name in shapes} | {"step": saved["step"].clone()}
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})
        self.set_learning_rate(state["param_groups"][0]["lr"])


def make_target_network[ModuleT: nn.Module](network: ModuleT) -> ModuleT:
    """Return a copy of `network` whose parameters take no gradients."""
    return copy.deepcopy(network).requires_grad_(False)


@torch.no_grad()
def soft_update(target: nn.Module, source: nn.Module, tau: float) -> None:
    """Polyak averaging: set each parameter of `target` to (1 - tau) * target + tau * source."""
    for target_parameter, parameter in zip(target.parameters(), source.parameters(), strict=True):
        target_parameter.lerp_(parameter, tau)
