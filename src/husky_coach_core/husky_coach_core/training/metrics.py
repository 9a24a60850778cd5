"""A run's metrics: one row for each validation, as `metrics.csv` and as TensorBoard events."""

import csv
import io
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from husky_coach_core.common.errors import InputError
from husky_coach_core.common.files import read_input, write_atomic

METRICS_FILE = "metrics.csv"
EVENTS_FILE = "events.out.tfevents.husky_coach"
MAX_METRICS_BYTES = 100_000_000
Row = dict[str, float]


class Metrics:
    """Both files are rewritten from the checkpointed rows, so a resumed run repeats and loses none."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self._times: list[float] = []
        self._sums: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])

    def observe(self, values: Mapping[str, float], prefix: str = "") -> None:
        """Accumulate `values`. The next row holds the mean of each, under `prefix` and its name."""
        for name, value in values.items():
            total = self._sums[prefix + name]
            total[0] += float(value)
            total[1] += 1

    def add_row(self, values: Row) -> None:
        """Append a row of `values` and of the means observed since the last row."""
        self.rows.append(values | {name: total / count for name, (total, count) in sorted(self._sums.copy().items())})
        self._times.append(time.time())
        self._sums.clear()

    def write(self, directory: Path) -> None:
        """Replace the CSV file and the TensorBoard file in `directory`."""
        table = io.StringIO()
        writer = csv.DictWriter(table, list({name: None for row in self.rows for name in row}), lineterminator="\n")
        writer.writeheader()
        writer.writerows({name: round(value, 6) for name, value in row.items()} for row in self.rows)
        write_atomic(directory / METRICS_FILE, table.getvalue())

        events = io.BytesIO()
        records = RecordWriter(events)
        records.write(Event(file_version="brain.Event:2").SerializeToString())
        for row, timestamp in zip(self.rows, self._times, strict=True):
            values = [Summary.Value(tag=name, simple_value=value) for name, value in row.items() if name != "step"]
            records.write(
                Event(wall_time=timestamp, step=int(row["step"]), summary=Summary(value=values)).SerializeToString()
            )
        write_atomic(directory / EVENTS_FILE, events.getvalue())

    def state_dict(self) -> dict[str, Any]:
        """Return the rows, their timestamps and the sums for the next row."""
        return {"rows": self.rows, "times": self._times, "sums": dict(self._sums)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore what `state_dict` returned."""
        self.rows, self._times = state["rows"], state["times"]
        self._sums.update(state["sums"])


def read_metrics(directory: Path) -> list[Row]:
    """Return the rows of the run's `metrics.csv`."""
    path = directory / METRICS_FILE
    content = read_input(path, MAX_METRICS_BYTES)
    try:
        table = csv.DictReader(content.decode("utf-8-sig").splitlines())
        rows = [{name: float(value) for name, value in row.items() if value} for row in table]
    except (ValueError, TypeError, csv.Error) as error:
        raise InputError(f"{path}: not the table of numbers that training wrote") from error
    return [row for row in rows if row]
