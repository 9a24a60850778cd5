"""Tracks people and other moving objects."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from husky_coach_core.common.jit import kernel
from husky_coach_core.sensing.beams import CONFIRMED, NO_ECHO, Beams, locate_beam
from husky_coach_core.sensing.obstacle_layer import ObstacleArrays, ObstacleLayer, get_first_hit_time

TRACKING_RANGE = 7.0  # metres
MIN_UPDATE_INTERVAL = 0.09  # seconds; faster updates add noise to velocities and no information
REFERENCE_AGE = 0.55  # seconds: a cluster has moved if a scan this old saw through it
MAX_CLUSTER_SIZE = 0.65  # metres across a leg, two legs or a torso
ASSOCIATION_RADIUS = 0.55  # metres from a body's predicted centre to a leg in mid-stride
BODY_RADIUS = 0.25  # metres from that centre within which any cluster belongs to the body
MAX_STRIDE = 0.75  # metres between two legs
MIN_SEPARATION = 0.35  # metres between two people
LEG_WIDTHS, STANCE_WIDTHS = (0.085, 0.135), (0.14, 0.4)  # metres, for recognising a person who has not moved yet
MERGED_LEGS_WIDTH = 0.22  # a wider cluster can be one leg partly behind the other
MIN_LEG_SCORE, MAX_LEG_SCORE = 2, 12  # net updates in which both clusters had a leg's width
LEG_RANGE = 4.0  # metres within which a cluster's width can be measured well enough for that
NEW_CELL_AGE = 0.7  # seconds; an older cell belongs to the background, or to a leg that stands
COAST_DURATION = 0.9  # seconds for which a track outlives its last detection
OCCLUSION_DURATION = 8.0  # the same for one that stands hidden
MIN_DISPLACEMENT, PROBATION = 0.3, 1.5  # a track that covers fewer metres in these first seconds was noise
MEASUREMENT_VARIANCE, ACCELERATION_VARIANCE = 0.07**2, 1.2**2
WALKING_SPEED = 0.2  # m/s
LEG_REACH = 0.3  # metres from a track's centre within which that track accounts for a leg
LEG_DRIFT = 0.08  # metres by which the cluster of a leg that stands can shift between updates


class Cluster(NamedTuple):
    """A small group of returns. `position` is a complex number in the odometry frame."""

    position: complex
    has_moved: bool  # an earlier scan saw through it
    width: float  # NaN where it is too far away to measure
    first_hit_time: float

    @property
    def is_leg(self) -> bool:
        return LEG_WIDTHS[0] < self.width < LEG_WIDTHS[1]


@dataclass
class Track:
    """A constant-velocity Kalman filter. Positions and velocities are complex numbers in the odometry frame."""

    position: complex
    start_position: complex
    start_time: float
    detection_time: float
    walking_time: float  # when it last moved at WALKING_SPEED or more
    velocity: complex = 0j
    covariance: tuple[float, float, float] = (0.15**2, 0.0, 1.0)  # of position, both and velocity; equal on both axes
    occlusion_time: float = math.nan  # when it was last hidden while its legs were still in the grid
    leg_score: int | None = None  # for a track that began at a pair of legs: the evidence that they are legs
    has_moved: bool = False  # by MIN_DISPLACEMENT

    @property
    def is_reported(self) -> bool:
        return self.has_moved or self.leg_score is None or self.leg_score >= MIN_LEG_SCORE

    def is_valid(self, timestamp: float) -> bool:
        """A track that has neither moved nor kept looking like legs was noise."""
        if self.has_moved:
            return True
        if self.leg_score is None:
            return self.detection_time == timestamp and timestamp - self.start_time < PROBATION
        return self.leg_score >= 0

    def get_distance(self, cluster: Cluster) -> float:
        return abs(cluster.position - self.position)

    def accepts(self, cluster: Cluster, timestamp: float) -> bool:
        """The background, such as a post that a person walks past, must not capture the track."""
        is_new = cluster.has_moved or timestamp - cluster.first_hit_time < NEW_CELL_AGE
        return self.get_distance(cluster) < (ASSOCIATION_RADIUS if is_new else BODY_RADIUS)

    def predict(self, dt: float) -> None:
        (pp, pv, vv), noise = self.covariance, ACCELERATION_VARIANCE
        self.position += self.velocity * dt
        self.covariance = (
            pp + 2 * pv * dt + vv * dt**2 + noise * dt**4 / 4,
            pv + vv * dt + noise * dt**3 / 2,
            vv + noise * dt**2,
        )

    def correct(self, legs: list[Cluster], timestamp: float) -> None:
        (pp, pv, vv), residual = self.covariance, _compute_centre([leg.position for leg in legs]) - self.position
        total = pp + MEASUREMENT_VARIANCE
        self.position, self.velocity = self.position + pp / total * residual, self.velocity + pv / total * residual
        self.covariance = pp - pp * pp / total, pv - pp * pv / total, vv - pv * pv / total
        self.detection_time = timestamp
        if self.leg_score is None or any(leg.has_moved for leg in legs):  # a track can slide along a row of posts
            self.has_moved |= abs(self.position - self.start_position) > MIN_DISPLACEMENT
        if self.leg_score is not None:
            is_post = any(LEG_WIDTHS[1] <= leg.width < MERGED_LEGS_WIDTH for leg in legs)
            change = -2 if is_post else int(sum(leg.is_leg for leg in legs) > 1)
            self.leg_score = min(self.leg_score + change, MAX_LEG_SCORE)
        if abs(self.velocity) >= WALKING_SPEED:
            self.walking_time = timestamp


class ObstacleTracker:
    """A track starts where a small cluster appears in free space, or at a pair of legs. It goes on after they stop."""

    def __init__(self, obstacles: ObstacleLayer) -> None:
        self._obstacles = obstacles
        self._tracks: list[Track] = []
        self._legs: dict[complex, float] = {}  # of people who have walked, tracked or not, and when each last moved
        self._history: deque[tuple[float, Sequence[Beams]]] = deque()

    def update(self, scans: Sequence[Beams], timestamp: float) -> None:
        """`scans` holds the latest scan of each lidar."""
        history = self._history
        if history and (dt := timestamp - history[-1][0]) < MIN_UPDATE_INTERVAL:
            return
        while len(history) > 1 and timestamp - history[1][0] >= REFERENCE_AGE:
            history.popleft()
        if history:
            for track in self._tracks:
                track.predict(dt)
            clusters = [
                _find_clusters(scan, reference, self._obstacles.arrays)
                for scan, reference in zip(scans, history[0][1], strict=True)
            ]
            rows = np.concatenate(clusters).tolist()
            found = [Cluster(complex(x, y), moved > 0, width, time) for x, y, moved, width, time in rows]
            self._associate(found, timestamp)
            times = {cluster.position: self._get_step_time(cluster, timestamp) for cluster in found}
            self._legs = {position: time for position, time in times.items() if time is not None}
        history.append((timestamp, scans))

    def get_tracks(self, timestamp: float) -> NDArray[np.float64]:
        """Rows of x, y, vx, vy and the seconds spent standing, at `timestamp`."""
        rows = []
        for track in self._tracks:
            if track.is_reported:
                velocity = track.velocity
                position = track.position + velocity * (timestamp - self._history[-1][0])
                rows.append(
                    (position.real, position.imag, velocity.real, velocity.imag, timestamp - track.walking_time)
                )
        # Where people meet, a track can go off with the wrong legs. Those left behind count as someone who stands.
        for leg, step_time in self._legs.items():
            if all(abs(complex(x, y) - leg) > LEG_REACH for x, y, *_ in rows):
                rows.append((leg.real, leg.imag, 0.0, 0.0, timestamp - step_time))
        return np.array(rows, np.float64).reshape(-1, 5)

    def clear(self) -> None:
        self._tracks.clear()
        self._legs.clear()
        self._history.clear()

    def _get_step_time(self, cluster: Cluster, timestamp: float) -> float | None:
        """When it appeared near someone who walks, if it has stood since; None if it is no known leg."""
        if cluster.has_moved and any(t.has_moved and t.get_distance(cluster) < MAX_STRIDE for t in self._tracks):
            return timestamp
        return next((time for leg, time in self._legs.items() if abs(leg - cluster.position) < LEG_DRIFT), None)

    def _associate(self, clusters: list[Cluster], timestamp: float) -> None:
        """Gives each track the legs that fit it best, and starts tracks from the clusters that are left."""
        tracks, self._tracks = self._tracks, []
        unassigned = [cluster for cluster in clusters if any(track.accepts(cluster, timestamp) for track in tracks)]
        assigned: set[Cluster] = set()
        for track in sorted(tracks, key=lambda track: min(map(track.get_distance, unassigned), default=0.0)):
            candidates = [
                cluster for cluster in unassigned if cluster not in assigned and track.accepts(cluster, timestamp)
            ]
            if legs := _select_legs(candidates, track.position):
                assigned.update(legs)
                track.correct(legs, timestamp)
            elif abs(track.velocity) < 2 * WALKING_SPEED and self._is_occupied(track.position):
                track.velocity, track.occlusion_time = 0j, timestamp  # it stands behind someone else
            is_duplicate = any(abs(other.position - track.position) < MIN_SEPARATION for other in self._tracks)
            duration = OCCLUSION_DURATION if track.occlusion_time == timestamp else COAST_DURATION
            if track.is_valid(timestamp) and not is_duplicate and timestamp - track.detection_time <= duration:
                self._tracks.append(track)
        remaining = [cluster for cluster in clusters if cluster not in assigned]
        for cluster in remaining:
            if not (cluster.has_moved or cluster.is_leg):
                continue
            reach = MAX_STRIDE if cluster.has_moved else STANCE_WIDTHS[1]
            alike = (other for other in remaining if (other.has_moved if cluster.has_moved else other.is_leg))
            positions = [other.position for other in alike if abs(other.position - cluster.position) < reach]
            centre = _compute_centre(positions)
            if any(abs(track.position - centre) < MIN_SEPARATION for track in self._tracks):
                continue
            if cluster.has_moved:
                self._tracks.append(Track(centre, centre, timestamp, timestamp, timestamp))
            elif self._is_standing_person(centre, cluster.position):
                self._tracks.append(Track(centre, centre, timestamp, timestamp, -math.inf, leg_score=0))

    def _is_occupied(self, centre: complex) -> bool:
        points = self._obstacles.get_points(centre.real, centre.imag, BODY_RADIUS)[:, :2] @ (1, 1j)
        return bool((abs(points - centre) < BODY_RADIUS).any())

    def _is_standing_person(self, centre: complex, leg: complex) -> bool:
        """Whether `leg` is one of a pair around `centre`, with nothing else where the body would be."""
        if not STANCE_WIDTHS[0] < 2 * abs(leg - centre) < STANCE_WIDTHS[1]:
            return False
        points = self._obstacles.get_points(centre.real, centre.imag, MIN_SEPARATION)[:, :2] @ (1, 1j)
        leg_distances = np.minimum(abs(points - leg), abs(points - (2 * centre - leg)))
        return not ((abs(points - centre) < MIN_SEPARATION) & (leg_distances > LEG_WIDTHS[1])).any()


def _select_legs(candidates: list[Cluster], centre: complex) -> list[Cluster]:
    """The clusters of the one body that is nearest to `centre`. Two lidars can each report the same leg."""
    pairs = [(a, b) for a in candidates for b in candidates if abs(a.position - b.position) < MAX_STRIDE]
    if not pairs:
        return []
    a, b = min(
        pairs,
        key=lambda pair: (
            abs((pair[0].position + pair[1].position) / 2 - centre) - 0.3 * abs(pair[0].position - pair[1].position)
        ),
    )
    return [other for other in candidates if min(abs(other.position - leg.position) for leg in (a, b)) < LEG_WIDTHS[1]]


def _compute_centre(legs: list[complex]) -> complex:
    """Midway between the two clusters furthest apart, so that a leg which two lidars see does not count twice."""
    _, centre = max(((abs(a - b), (a + b) / 2) for a in legs for b in legs), key=lambda pair: pair[0])
    return centre


@kernel
def _find_clusters(scan: Beams, reference: Beams, obstacles: ObstacleArrays) -> NDArray[np.float64]:
    """Rows of x, y, and the other fields of `Cluster`. It has moved if `reference` saw through it."""
    endpoints, hits = scan.endpoints, np.flatnonzero((scan.kinds == CONFIRMED) & (scan.ranges < TRACKING_RANGE + 1))
    clusters, count, start = np.empty((len(hits), 5)), 0, 0
    for end in range(len(hits)):
        last, following = hits[end], hits[min(end + 1, len(hits) - 1)]
        step = math.hypot(endpoints[following, 0] - endpoints[last, 0], endpoints[following, 1] - endpoints[last, 1])
        if following != last and step < 0.05 + 3 * scan.ranges[last] * abs(scan.projection.angle_increment):
            continue
        first, middle, start = hits[start], hits[(start + end) // 2], end + 1
        size = math.hypot(endpoints[last, 0] - endpoints[first, 0], endpoints[last, 1] - endpoints[first, 1])
        if size > MAX_CLUSTER_SIZE or scan.ranges[middle] > TRACKING_RANGE:
            continue
        x, y = endpoints[middle, 0], endpoints[middle, 1]
        depth = size / 2 / scan.ranges[middle]  # the lidar sees only the near side of a round object
        clusters[count, 0], clusters[count, 1] = (
            x + depth * (x - scan.projection.x),
            y + depth * (y - scan.projection.y),
        )
        width = size + scan.ranges[middle] * abs(scan.projection.angle_increment)
        clusters[count, 2], clusters[count, 4] = _is_seen_through(reference, x, y), get_first_hit_time(obstacles, x, y)
        clusters[count, 3] = width if scan.ranges[middle] < LEG_RANGE else math.nan
        count += 1
    return clusters[:count]


@kernel
def _is_seen_through(scan: Beams, x: float, y: float) -> bool:
    """Whether every valid beam near (x, y) ends well beyond it. The tolerances allow for errors in the pose."""
    index, distance = locate_beam(scan.projection, x, y)
    half_span = 1 + (0.04 / max(distance, 0.1) + 0.008) / abs(scan.projection.angle_increment)
    valid_count = 0
    for beam in range(max(int(index - half_span + 0.5), 0), min(int(index + half_span + 1), len(scan.ranges))):
        if scan.kinds[beam] >= NO_ECHO:
            if scan.ranges[beam] < distance + 0.12:
                return False
            valid_count += 1
    return valid_count > half_span
