"""Saving and restoring whatever a learner holds, so that no algorithm has to list its own state."""

from typing import Any

import numpy as np
import torch


class Stateful:
    """Its state is every attribute that is a number, a tensor, a NumPy generator or has a `state_dict`."""

    def state_dict(self) -> dict[str, Any]:
        """Return the state, keyed by attribute name. Renaming an attribute therefore needs a checkpoint migration."""
        state: dict[str, Any] = {}
        for name, value in vars(self).items():
            if hasattr(value, "state_dict"):
                state[name] = value.state_dict()
            elif isinstance(value, np.random.Generator):
                state[name] = value.bit_generator.state
            elif isinstance(value, np.ndarray):
                state[name] = torch.from_numpy(value)
            elif isinstance(value, np.number):
                state[name] = value.item()
            elif isinstance(value, int | float | torch.Tensor):
                state[name] = value
        return state

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore the result of `state_dict`. Tensors and modules are updated in place."""
        for name, saved in state.items():
            value = vars(self)[name]
            if hasattr(value, "load_state_dict"):
                value.load_state_dict(saved)
            elif isinstance(value, np.random.Generator):
                value.bit_generator.state = saved
            elif isinstance(value, np.ndarray):
                setattr(self, name, saved.numpy())
            elif isinstance(value, torch.Tensor):
                value.detach().copy_(saved)
            else:
                setattr(self, name, saved)
