"""Passes weights from a training thread to an acting thread without a lock."""

import copy
from collections.abc import Iterable

from torch import Tensor, nn


class WeightSnapshots:
    """`copies` maps each trained network to a copy that only the acting thread reads and writes."""

    def __init__(self, networks: Iterable[nn.Module]) -> None:
        self.copies = {network: copy.deepcopy(network).requires_grad_(False) for network in networks}
        self._published: list[dict[str, Tensor]] = []  # replaced whole, and never modified
        self._loaded = self._published

    def publish_weights(self) -> None:
        """Take a snapshot of the trained networks. Call this between updates, in the thread that makes them."""
        self._published = [copy.deepcopy(network.state_dict()) for network in self.copies]

    def refresh_copies(self) -> None:
        """Load the newest snapshot into `copies`, in place. Call this between actions, in the acting thread."""
        if (snapshot := self._published) is not self._loaded:
            for network, weights in zip(self.copies.values(), snapshot, strict=True):
                network.load_state_dict(weights)
            self._loaded = snapshot
