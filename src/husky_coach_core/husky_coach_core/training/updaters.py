"""Runs a learner's updates: between steps, or in a background thread with `real_time`."""

import math
import threading
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from husky_coach_core.common.errors import DivergedError
from husky_coach_core.learners.base import Learner, Transition
from husky_coach_core.teachers.base import Correction
from husky_coach_core.training.metrics import Metrics
from husky_coach_core.training.weight_snapshots import WeightSnapshots

MAX_PENDING_REQUESTS = 64  # 13 s at 5 Hz, which covers the compilation of a kernel in the first update


class UpdateRequest(NamedTuple):
    """One step, and the corrections that arrived during it, each with the transition that it refers to."""

    transition: Transition
    corrections: Sequence[tuple[Transition, Correction]]


class SyncUpdater:
    """Learns from each request before `submit` returns, which makes a run reproducible."""

    def __init__(self, learner: Learner, metrics: Metrics) -> None:
        self._learner, self._metrics = learner, metrics

    def refresh_acting_weights(self) -> None:
        """Give `Learner.act` the newest weights. Here it reads the trained networks themselves."""

    def submit(self, request: UpdateRequest) -> None:
        """Record the request and update the learner. Raise DivergedError if a loss is not finite."""
        self._learner.record(request.transition)
        for transition, correction in request.corrections:
            self._learner.record_correction(transition, correction)
        losses = self._learner.update(request.transition.step)
        for name, value in losses.items():
            if not math.isfinite(value):
                raise DivergedError(f"{name} is {value}")
        self._metrics.observe(losses, "learner/")

    def wait_until_idle(self) -> None:
        """Return when no request is pending."""


class AsyncUpdater(SyncUpdater):
    """Learns in a background thread, so that a slow update never delays a command.

    When the queue is full, the oldest transition is dropped, and its corrections move to the next request.
    """

    def __init__(self, learner: Learner, metrics: Metrics) -> None:
        super().__init__(learner, metrics)
        self._snapshots = WeightSnapshots(learner.list_acting_networks())
        learner.acting_copies = self._snapshots.copies
        self._requests: deque[UpdateRequest] = deque()
        self._condition = threading.Condition()  # guards `_requests` and `_is_draining`; never held during an update
        self._is_draining = False
        self._worker: threading.Thread | None = None
        self._error: Exception | None = None

    def refresh_acting_weights(self) -> None:
        """Give `Learner.act` the weights of the last finished update."""
        if self._worker is None:  # a checkpoint or a starting policy may have replaced the weights
            self._snapshots.publish_weights()
        self._snapshots.refresh_copies()

    def submit(self, request: UpdateRequest) -> None:
        """Queue the request without waiting. Raise the exception of an earlier update, if there was one."""
        if self._error:
            raise self._error
        with self._condition:
            self._requests.append(request)
            if is_overflowing := len(self._requests) > MAX_PENDING_REQUESTS:
                dropped, oldest = self._requests.popleft(), self._requests[0]
                self._requests[0] = oldest._replace(corrections=[*dropped.corrections, *oldest.corrections])
            self._condition.notify()
        self._metrics.observe({"dropped": is_overflowing}, "training/")
        if self._worker is None:
            self._is_draining = False
            self._worker = threading.Thread(target=self._process_requests, name="learner", daemon=True)
            self._worker.start()

    def wait_until_idle(self) -> None:
        """Process every pending request, and end the thread. Raise the exception of an update, if there was one."""
        if self._worker:
            with self._condition:
                self._is_draining = True
                self._condition.notify()
            self._worker.join()
            self._worker = None
        if self._error:
            raise self._error

    def _process_requests(self) -> None:
        try:
            while request := self._wait_for_request():
                super().submit(request)
                self._snapshots.publish_weights()
        except Exception as error:  # raised again in the acting thread
            self._error = error

    def _wait_for_request(self) -> UpdateRequest | None:
        with self._condition:
            self._condition.wait_for(lambda: self._requests or self._is_draining)
            return self._requests.popleft() if self._requests else None
