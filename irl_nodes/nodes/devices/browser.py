"""A 3D page of the live arm and objects, with a handle to drag."""

import math
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from irl_nodes.demos.frames import rotations
from irl_nodes.nodes.devices.server import Server
from irl_nodes.nodes.poses import Poses
from irl_nodes.nodes.steering import INPUT_TIMEOUT
from irl_sim.bodies import TABLE_COLOUR, colour_of
from irl_sim.controller import shorten
from irl_sim.files import Section
from irl_sim.perception import Perception
from irl_sim.shadow import Shadow
from irl_sim.state import CONTROL_PERIOD, Reading, State

if TYPE_CHECKING:
    from irl_nodes.nodes.operator import OperatorNode

GAIN = 4.0  # 1/s, from the handle's lead to the tool's speed
ARM_COLOUR = (0.86, 0.87, 0.9)
MARKER = 0.015 * np.vstack([np.eye(3), -np.eye(3)])  # stands for a point
NOWHERE = np.array([0, 0, -100, 0, 0, 0, 1.0])
Word = Literal["gripper", "start", "keep", "discard", "redo", "enable", "home", "stop", "go"]


class Drag(Section):
    """How far (m, rotation vector) the handle is from where the tool was when drag `id` began.

    A negative `id` says that it has been let go.
    """

    id: int
    shift: tuple[float, float, float]
    turn: tuple[float, float, float]


class Request(Section):
    shapes: bool = False
    drag: Drag | None = None
    command: Word | None = None


class Page:
    """The server's threads only leave requests and take the latest view. The node does the rest."""

    def __init__(self, node: "OperatorNode") -> None:
        self._node, task = node, node.task
        self._shadow, self._perception = Shadow(task, node.robot), Perception(task, node.robot)
        self._poses = Poses(node, task, node.robot, task.names, lenient=True)
        self._commands: SimpleQueue[str] = SimpleQueue()
        self._drag: tuple[Drag | None, float] = None, -math.inf
        self._anchor: tuple[int, State] | None = None
        self._state: State | None = None
        self._steering = False
        self._shapes, self._view = self._describe(), dict[str, Any]()
        self._server = Server(node.options["port"], self._exchange)
        node.every(CONTROL_PERIOD, self._tick)
        # Not through the log, which the whole network can read on /rosout.
        print(f"Open {self._server.url}", flush=True)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _exchange(self, body: bytes) -> dict[str, Any]:
        request, now = Request.model_validate_json(body), self._node.steady()
        # A second tab that only watches must not cancel the drag of the first.
        if request.drag:
            self._drag = request.drag, now
        if request.command:
            self._commands.put(request.command)
        return self._shapes if request.shapes else self._view

    def _tick(self) -> None:
        node = self._node
        while not self._commands.empty():
            word = self._commands.get()
            node.toggle_gripper() if word == "gripper" else node.command(word)
        problem = node.joints.problem()
        view = {
            "summary": node.summary,
            "recording": node.recording,
            "status": node.status,
            "warning": problem or self._poses.problem() or node.warning,
        }
        if not problem:
            state = self._sense()
            view |= {"poses": self._shadow.poses_at(state), "tool": state.tool.tolist()}
            self._steer(state)
        self._view = view

    def _sense(self) -> State:
        joints, known = self._node.joints, [self._poses.of(name) for name in self._poses.names]
        poses = np.reshape([NOWHERE if pose is None else pose for pose in known], (-1, 7))
        reading = Reading(
            joints.arm, joints.opening, poses[:, :3], rotations(poses[:, 3:]).as_matrix()
        )
        previous = None if self._poses.newly_placed().any() else self._state
        self._state = self._perception.update(reading, previous, CONTROL_PERIOD)
        return self._state

    def _steer(self, state: State) -> None:
        """The arm follows the handle while it is held, and stops where it is when it is let go."""
        node, (drag, heard) = self._node, self._drag
        if drag is None or drag.id < 0 or node.steady() - heard > INPUT_TIMEOUT or node.busy:
            if self._steering:
                node.steer(np.zeros(6))
            self._steering = False
            return
        if not self._anchor or self._anchor[0] != drag.id:
            self._anchor = drag.id, state
        start, tool, self._steering = self._anchor[1], node.robot.tool, True
        shift = start.tool + np.clip(drag.shift, -2, 2) - state.tool
        so_far = Rotation.from_matrix(state.tool_rotation @ start.tool_rotation.T)
        turn = (Rotation.from_rotvec(np.clip(drag.turn, -7, 7)) * so_far.inv()).as_rotvec()
        wanted = np.array([shift / tool.speed, turn / tool.turn_speed])
        node.steer(shorten(GAIN * wanted, 1.0).ravel())

    def _describe(self) -> dict[str, Any]:
        task = self._node.task
        things = [("table", "", TABLE_COLOUR)] + [
            ("object", name, colour_of(body, k))
            for k, (name, body) in enumerate(task.objects.items())
        ]
        hollow = [name for name, body in task.objects.items() if body.shape in ("tray", "mesh")]
        shapes = []
        for index, outline in enumerate(self._shadow.drawn.values()):
            kind, name, colour = things[index] if index < len(things) else ("link", "", ARM_COLOUR)
            points = outline if len(outline) else MARKER
            hull = ConvexHull(points, qhull_options="QJ")
            shapes.append({
                "kind": kind, "name": name, "colour": colour, "points": points.round(4).tolist(),
                "hollow": name in hollow, "faces": hull.simplices.tolist(),
                "normals": hull.equations[:, :3].round(3).tolist(),
            })  # fmt: skip
        return {
            "shapes": shapes,
            "title": f"{task.name} on {self._node.robot.name}",
            "real": self._node.real,
            "deploying": bool(self._node.trained),
            "free": task.tool.free.tolist(),
            "gripper": task.tool.gripper == "free",
            "table": task.table_height,
        }
