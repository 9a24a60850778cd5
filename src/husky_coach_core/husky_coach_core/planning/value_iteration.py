"""Value iteration over a lattice of (x, y, heading), in sweeps whose rows are vectorised.

Values are 16-bit integers in arrays of (row, heading, column). On a lattice this dense, a few sweeps are several times
faster than Dijkstra's algorithm with any queue.
"""

import math

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.geometry import Floats
from husky_coach_core.planning.clearance_lattice import HEADING_COUNT, Levels

BORDER = 5  # impassable rows and columns, as many as the longest step
UNREACHABLE = 20_000  # a third of the range at most, so that sums do not overflow
UNITS_PER_CELL = 12  # the value of driving one cell forwards on open ground
MAX_SWEEPS = 12
_QUADRANT = [(4, 0), (5, 1), (5, 2), (3, 2), (3, 3), (2, 3), (2, 5), (1, 5)]
# For each heading, the step in columns and rows that comes nearest to it.
STEPS = np.array([(z.real, z.imag) for turn in (1, 1j, -1, -1j) for z in (turn * complex(*s) for s in _QUADRANT)], int)
STEP_COSTS = np.hypot(*STEPS.T) * UNITS_PER_CELL

Values = NDArray[np.uint16]


@kernel(inline="always")
def get_lattice_size(values: Values) -> tuple[int, int]:
    """The numbers of rows and columns, without the border."""
    return values.shape[0] - 2 * BORDER, values.shape[2] - 2 * BORDER


@kernel
def compute_state_costs(levels: Levels, penalties: Floats) -> Values:
    """The penalty for one step from each state."""
    costs = np.full((len(levels) + 2 * BORDER, HEADING_COUNT, levels.shape[1] + 2 * BORDER), UNREACHABLE, np.uint16)
    table = np.minimum(np.outer(STEP_COSTS, penalties), UNREACHABLE).astype(np.uint16)
    for row in range(len(levels)):
        for heading in range(HEADING_COUNT):
            for column in range(levels.shape[1]):
                costs[row + BORDER, heading, column + BORDER] = table[heading, levels[row, column, heading]]
    return costs


@kernel
def iterate_values(
    values: Values, costs: Values, turn_cost: int, step_factors: tuple[float, float], start: tuple[float, float, float]
) -> None:
    """Lowers `values`, which holds the terminal states' values, to the cost-to-go.

    The edges are a step forwards or in reverse, either with one heading's turn, and a turn on the spot. The sweeps
    end once a pair of them has left the value at `start`, a column, a row and a yaw, almost unchanged.
    """
    step_costs = np.minimum(np.outer(np.array(step_factors), STEP_COSTS), UNREACHABLE)
    row_count, column_count = get_lattice_size(values)
    flat_values, flat_costs, scratch = values.ravel(), costs.ravel(), np.empty(column_count, np.uint16)
    history = np.full(MAX_SWEEPS, np.inf)
    for sweep in range(MAX_SWEEPS):
        direction = 1 if sweep % 2 else -1
        for index in range(row_count):
            row = BORDER + (index if direction > 0 else row_count - 1 - index)
            for heading in range(HEADING_COUNT):
                for gear in range(2):
                    dx, dy = (1 - 2 * gear) * STEPS[heading, 0], (1 - 2 * gear) * STEPS[heading, 1]
                    if (dy or dx) * direction < 0 and step_costs[gear, heading] < UNREACHABLE:
                        cost = int(step_costs[gear, heading])
                        _relax_steps(flat_values, flat_costs, scratch, row, heading, dx, dy, cost, turn_cost)
            for turn in (1, -1):
                for step in range(HEADING_COUNT):  # the sweeps start at different headings, so that turns can wrap
                    heading = (turn * step + 11 * sweep) % HEADING_COUNT
                    _relax_turns(flat_values, flat_costs, column_count, row, heading, heading - turn, turn_cost)
        history[sweep] = interpolate_value(values, start[0], start[1], start[2], 0.0)
        if sweep >= 2 and history[sweep - 2] - history[sweep] < 2 * UNITS_PER_CELL:
            return


@kernel(inline="always")
def _get_offset(count: int, row: int, heading: int, dx: int) -> np.uint64:
    return np.uint64((row * HEADING_COUNT + heading % HEADING_COUNT) * (count + 2 * BORDER) + BORDER + dx)


@kernel(inline="always")
def _get_lower(a: int | np.uint16, b: int | np.uint16) -> np.uint16:
    return np.uint16(a) if np.uint16(a) < np.uint16(b) else np.uint16(b)


@kernel(inline="always")
def _relax_steps(
    values: Values, costs: Values, scratch: Values, row: int, heading: int, dx: int, dy: int, cost: int, turn_cost: int
) -> None:
    count = len(scratch)
    own, ahead = _get_offset(count, row, heading, 0), _get_offset(count, row + dy, heading, dx)
    left, right = _get_offset(count, row + dy, heading + 1, dx), _get_offset(count, row + dy, heading - 1, dx)
    curve_cost = np.uint16(max(turn_cost - cost, 0) + turn_cost // 4)
    for column in range(np.uint64(count)):
        curved = _get_lower(values[left + column], values[right + column]) + curve_cost
        scratch[column] = _get_lower(_get_lower(values[ahead + column], curved) + cost, UNREACHABLE)
    for column in range(np.uint64(count)):
        values[own + column] = _get_lower(values[own + column], scratch[column] + costs[own + column])
    if dy == 0:  # along a row, each state depends on one that was just updated
        for index in range(count):
            slot = own + np.uint64(index if dx < 0 else count - 1 - index)
            values[slot] = _get_lower(values[slot], values[slot + np.uint64(dx)] + cost + costs[slot])


@kernel(inline="always")
def _relax_turns(
    values: Values, costs: Values, count: int, row: int, heading: int, next_heading: int, turn_cost: int
) -> None:
    own, turned = _get_offset(count, row, heading, 0), _get_offset(count, row, next_heading, 0)
    for column in range(np.uint64(count)):
        values[own + column] = _get_lower(
            values[own + column], values[turned + column] + turn_cost + costs[own + column]
        )


@kernel(allocates=False)
def interpolate_value(values: Values, x: float, y: float, yaw: float, max_step: float) -> float:
    """The trilinear value at column `x` and row `y`. Outside the lattice it rises with the distance.

    Neighbours count as at most `max_step` worse than the best one. Larger differences come from the lattice's
    coarseness near obstacles, and a robot that followed them would stall between two states.
    """
    row_count, column_count = get_lattice_size(values)
    clamped_x, clamped_y = min(max(x, 0.0), column_count - 1.001), min(max(y, 0.0), row_count - 1.001)
    turns = yaw * (HEADING_COUNT / math.tau)
    column, row, heading = int(clamped_x), int(clamped_y), math.floor(turns)
    lowest, total = math.inf, 0.0
    for is_summing in (False, True):
        for corner in range(8):
            right, turned, up = corner & 1, corner >> 1 & 1, corner >> 2
            value = float(values[BORDER + row + up, (heading + turned) & (HEADING_COUNT - 1), BORDER + column + right])
            if is_summing:
                weight = (1 - abs(clamped_x - column - right)) * (1 - abs(clamped_y - row - up))
                total += weight * (1 - abs(turns - heading - turned)) * min(value, lowest + max_step)
            else:
                lowest = min(lowest, value)
    if lowest >= UNREACHABLE:
        return math.inf
    return total + 2 * UNITS_PER_CELL * math.sqrt((x - clamped_x) ** 2 + (y - clamped_y) ** 2)
