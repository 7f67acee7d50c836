"""Where the objects are now, from their topics, from `/tf` or from the task file."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from std_msgs.msg import Header

from irl_nodes.demos.frames import Frames, links_in, pose_values, rotations
from irl_nodes.demos.series import Series
from irl_nodes.nodes.base import IrlNode, seconds
from irl_sim.robot import Robot
from irl_sim.task import Task

POSE_TIMEOUT = 0.5  # s of silence, on the steady clock, after which a tracked pose is stale
ONCE = np.zeros(1)


def pose_message(header: Header, values: Sequence[float]) -> PoseStamped:
    """From a position and a quaternion."""
    x, y, z, *turn = map(float, values)
    orientation = Quaternion(**dict(zip("xyzw", turn, strict=True)))
    return PoseStamped(
        header=header, pose=Pose(position=Point(x=x, y=y, z=z), orientation=orientation)
    )


@dataclass(frozen=True)
class Sighting:
    values: tuple[float, ...]
    frame: str
    heard: float  # infinite for what never goes stale


class Poses:
    """The poses of the named objects in the base frame.

    A fixture's pose that has not been streaming counts as given once, whatever the task says, and
    with `lenient` so does any other.
    """

    def __init__(
        self,
        node: IrlNode,
        task: Task,
        robot: Robot,
        names: Sequence[str],
        listen: Callable[..., Any] | None = None,
        lenient: bool = False,
    ) -> None:
        self._node, self._task, self._base, self.names = node, task, robot.base_frame, names
        self._listen, self._lenient = listen or node.listen, names if lenient else task.fixtures
        self._untracked = task.untracked
        self._seen: dict[str, Sighting] = {}
        self._last: dict[str, tuple[Any, float]] = {}
        self._streaming: set[str] = set()
        self._placed: set[str] = set()
        self._frames, self._linked = Frames(), dict[str, float]()
        self._stamps: dict[str, float] = {}
        self._tf: bool | None = None  # whether /tf can be heard, once that has been needed
        for name in names:
            if typed := task.fixed_pose(name):
                self._seen[name] = Sighting(tuple(typed), self._base, math.inf)
            if task.objects[name].frame:
                self._hear_tf()
            once = name in self._lenient or name in self._untracked
            callback = partial(self.on_pose, name)
            self._listen(PoseStamped, task.pose_topic(name), callback, latched_too=once)

    def problem(self, among: Sequence[str] | None = None) -> str | None:
        for name in self.names if among is None else among:
            if isinstance(found := self.locate(name), str):
                return found
        return None

    def of(self, name: str) -> np.ndarray | None:
        """Position and quaternion, if they can be trusted."""
        return None if isinstance(found := self.locate(name), str) else np.array(found)

    def every(self) -> tuple[np.ndarray, np.ndarray]:
        """Positions and rotation matrices. Call it only while there is no `problem`."""
        values = np.array([self.locate(name, fresh=False) for name in self.names]).reshape(-1, 7)
        return values[:, :3], rotations(values[:, 3:]).as_matrix()

    def newly_placed(self) -> np.ndarray:
        """Which untracked objects have been given another pose since the last call."""
        placed, self._placed = self._placed, set()
        return np.array([name in placed for name in self.names], bool)

    def on_transforms(self, message: Any, static: bool = False) -> None:
        for parent, child, header, values in links_in(message):
            stamp, last = seconds(header.stamp), self._stamps.get(child)
            self._stamps[child] = stamp
            if all(map(math.isfinite, values)) and (static or not stamp or stamp != last):
                self._frames.links[child] = parent, Series(ONCE, np.array([values]))
                self._linked[child] = math.inf if static else self._node.steady()

    def locate(self, name: str, fresh: bool = True) -> Sequence[float] | str:
        """The pose, or why there is none."""
        topic, frame = self._task.pose_topic(name), self._task.objects[name].frame
        now = self._node.steady() if fresh else -math.inf
        seen = Sighting((0, 0, 0, 0, 0, 0, 1), frame, math.inf) if frame else self._seen.get(name)
        if seen is None:
            return f"no pose on {self._node.full_name(topic)}"
        if not all(map(math.isfinite, seen.values)):
            return f"the pose of {name} is not finite"
        if now - seen.heard > POSE_TIMEOUT:
            return f"{self._node.full_name(topic)} is stale"
        if self._frames.is_same(seen.frame, self._base):
            return seen.values
        route = self._frames.route(seen.frame, self._base)
        if route is None:
            why = "/tf does not link the two" if self._tf else "tf2_msgs is not installed"
            return (
                f"the pose of {name} is in the frame {seen.frame}, not in {self._base}, and {why}"
            )
        for link in route[0] + route[1]:
            if now - self._linked[link] > POSE_TIMEOUT:
                return f"the frame {link}, which the pose of {name} needs, is stale"
        converted = self._frames.convert(
            Series(ONCE, np.array([seen.values])), seen.frame, self._base
        )
        assert converted
        return converted.values[0].tolist()

    def on_pose(self, name: str, message: PoseStamped) -> None:
        values = pose_values(message.pose.position, message.pose.orientation)
        frame, now = message.header.frame_id.lstrip("/") or self._base, self._node.steady()
        # A latched publisher's messages come twice, which is no stream.
        said = values, message.header.stamp
        last, heard = self._last.get(name, (None, -math.inf))
        if said != last and now - heard < POSE_TIMEOUT:
            self._streaming.add(name)
        self._last[name] = said, now
        once = name in self._untracked or (name in self._lenient and name not in self._streaming)
        if name in self._untracked and (last is None or values != last[0]):
            self._placed.add(name)
        # A tracker that has lost its object may go on repeating the last message.
        frozen = said == last and seconds(message.header.stamp) and self._task.objects[name].movable
        if once or not frozen:
            self._seen[name] = Sighting(values, frame, math.inf if once else now)
        if frame != self._base:
            self._hear_tf()

    def _hear_tf(self) -> None:
        if self._tf is not None:
            return
        try:
            from tf2_msgs.msg import TFMessage
        except ImportError:
            self._tf = False
            return
        self._tf = True
        self._listen(TFMessage, "/tf", self.on_transforms, depth=100)
        static = partial(self.on_transforms, static=True)
        self._listen(TFMessage, "/tf_static", static, depth=100, latched_too=True)
