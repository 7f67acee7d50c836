"""Poses from one frame into another, through the transforms of `/tf`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from irl_nodes.demos.series import Series
from irl_sim.state import UNSET


def pose_values(position: Any, orientation: Any) -> tuple[float, ...]:
    """A message's pose or transform as x, y, z and a quaternion x, y, z, w."""
    at, turn = position, orientation
    return at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w


def links_in(message: Any) -> Iterator[tuple[str, str, Any, tuple[float, ...]]]:
    """Each transform of a TFMessage: parent, child, header and `pose_values`."""
    for one in message.transforms:
        values = pose_values(one.transform.translation, one.transform.rotation)
        yield one.header.frame_id.lstrip("/"), one.child_frame_id.lstrip("/"), one.header, values


def is_named(full: str, name: str) -> bool:
    """Whether a topic or frame has this name, in any namespace."""
    return f"/{full}".endswith("/" + name.lstrip("/"))


def rotations(quaternions: np.ndarray) -> Rotation:
    """All zeros, as in a typed-in pose, means unturned."""
    return Rotation.from_quat(quaternions + UNSET)


class Frames:
    """`links` gives each frame's parent, and its poses in that parent over time."""

    def __init__(self) -> None:
        self.links: dict[str, tuple[str, Series]] = {}

    def find(self, name: str) -> str | None:
        """The frame of that name, with or without a namespace before it."""
        known = {*self.links, *(parent for parent, _ in self.links.values())}
        return min((f for f in known if is_named(f, name)), key=len, default=None)

    def is_same(self, frame: str, name: str) -> bool:
        """A name in a namespace counts as that name, unless `/tf` links it to exactly that."""
        if frame == name:
            return True
        return is_named(frame, name) and not (self.find(name) == name and self.route(frame, name))

    def route(self, source: str, target: str) -> tuple[list[str], list[str]] | None:
        """The frames from each of the two up to the nearest that they share, if they share one."""
        up, down = (self._ancestry(self.find(name) or name) for name in (source, target))
        shared = next((frame for frame in up if frame in down), None)
        return None if shared is None else (up[: up.index(shared)], down[: down.index(shared)])

    def origin(self, frame: str) -> Series:
        """A frame's pose in itself, whenever it or the nearest frame that carries it was seen."""
        seen = [self.links[one][1].times for one in self._ancestry(frame) if one in self.links]
        times = next((times for times in seen if len(times) > 1), seen[0])
        return Series(times, np.tile([0.0, 0, 0, 0, 0, 0, 1], (len(times), 1)))

    def convert(self, poses: Series, source: str, target: str) -> Series | None:
        if (route := self.route(source, target)) is None:
            return None
        position, rotation = poses.values[:, :3], rotations(poses.values[:, 3:])
        for frame in route[0]:
            offset, turn = self._link_at(frame, poses.times)
            position, rotation = offset + turn.apply(position), turn * rotation
        for frame in route[1][::-1]:
            offset, turn = self._link_at(frame, poses.times)
            position, rotation = turn.inv().apply(position - offset), turn.inv() * rotation
        return Series(poses.times, np.hstack([position, rotation.as_quat()]))

    def _ancestry(self, frame: str) -> list[str]:
        line = [frame]
        while line[-1] in self.links and self.links[line[-1]][0] not in line:
            line.append(self.links[line[-1]][0])
        return line

    def _link_at(self, frame: str, times: np.ndarray) -> tuple[np.ndarray, Rotation]:
        poses = self.links[frame][1]
        return poses.at(times)[:, :3], rotations(poses.nearest(times)[:, 3:])
