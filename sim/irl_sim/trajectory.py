"""Joint trajectories as ros2_control's joint_trajectory_controller accepts and follows them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BPoly


@dataclass(frozen=True)
class Waypoint:
    time: float  # s from the trajectory's start
    positions: Sequence[float]
    velocities: Sequence[float] = ()
    accelerations: Sequence[float] = ()


class Trajectory:
    """Runs from the `measured` positions at time `now` through the waypoints, then holds.

    A `stamp` of 0 means now. Raises ValueError for what the real controller rejects, and also for
    values that are not finite, which the real one would pass on to the arm.
    """

    def __init__(
        self,
        joints: Sequence[str],
        measured: Sequence[float],
        now: float,
        names: Sequence[str],
        points: Sequence[Waypoint],
        stamp: float = 0.0,
    ) -> None:
        if sorted(names) != sorted(joints):
            raise ValueError(f"it must name exactly the joints {', '.join(joints)}")
        if not points:
            raise ValueError("it is empty")
        times = (stamp or now) + np.array([point.time for point in points])
        if (np.diff(times) <= 0).any():
            raise ValueError("its times do not increase")
        if stamp and times[-1] < now:
            raise ValueError("it ends in the past")
        if np.any(points[-1].velocities):
            raise ValueError("its last velocity is not zero")
        order = [list(names).index(joint) for joint in joints]
        knots = [_derivatives(point, order) for point in points]
        self._end = knots[-1][0]
        ahead = np.flatnonzero(times > now)
        self._times = np.append(now, times[ahead])
        at_rest = np.zeros_like(knots[0])
        at_rest[0] = measured
        self._knots = [at_rest, *(knots[index] for index in ahead)]

    def at(self, time: float) -> np.ndarray:
        """Linear between positions, cubic with velocities, quintic with accelerations too."""
        if time >= self._times[-1]:
            return self._end
        index = int(np.searchsorted(self._times, time, side="right")) - 1
        (begin, end), (a, b) = self._times[index : index + 2], self._knots[index : index + 2]
        known = min(len(a), len(b))
        if known == 1:
            return a[0] + (b[0] - a[0]) * (time - begin) / (end - begin)
        return BPoly.from_derivatives([begin, end], [a[:known], b[:known]])(time)


def _derivatives(point: Waypoint, order: list[int]) -> np.ndarray:
    rows = [point.positions]
    for higher in (point.velocities, point.accelerations):
        if not len(higher):
            break
        rows.append(higher)
    if any(len(row) != len(order) for row in rows):
        raise ValueError("a point does not have one value for each joint")
    if not np.isfinite(rows).all():
        raise ValueError("it holds a value that is not finite")
    return np.array(rows)[:, order]
