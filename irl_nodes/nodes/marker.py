"""marker_node: the table, the objects and the tool's recent path on `markers`, for RViz."""

from collections import deque
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Vector3
from scipy.spatial.transform import Rotation
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from irl_nodes.nodes.base import REAL, RUN, WARN, IrlNode
from irl_nodes.nodes.poses import pose_message
from irl_nodes.nodes.process import run
from irl_nodes.nodes.sensors import Sensors
from irl_sim.bodies import TABLE_COLOUR, colour_of, slabs
from irl_sim.state import STEP, State

TRAIL = 20.0  # s
JUMP = 0.1  # m in one step, as when the simulator is reset
BALL, LINE, BOARD = 0.03, 0.004, 0.02  # m
TRAIL_COLOUR, PATH_COLOUR = (0.1, 0.45, 0.9), (0.5, 0.5, 0.5)
SHAPES = {"box": Marker.CUBE, "cylinder": Marker.CYLINDER, "point": Marker.SPHERE}


class MarkerNode(IrlNode):
    """Objects are drawn where a policy takes them to be, and vanish when that is not known."""

    NAME = "markers"
    PARAMETERS = RUN | REAL

    def __init__(self, **node_options: Any) -> None:
        super().__init__(**node_options)
        self._task, robot = self.task_and_robot()
        # Without a stamp, RViz takes the latest transform, whichever clock it runs on.
        self._header = Header(frame_id=robot.base_frame)
        self._sensors = Sensors(self, self._task, robot)
        self._trail: deque[np.ndarray] = deque(maxlen=round(TRAIL / STEP))
        self._publisher = self.publisher(MarkerArray, "markers")
        self.every(STEP, self._step)

    def _step(self) -> None:
        problem = self._sensors.problem()
        self.report(f"waiting: {problem}", WARN) if problem else self.report("publishing")
        state = None if problem else self._sensors.state()
        if state is not None:
            if self._trail and np.linalg.norm(state.tool - self._trail[-1]) > JUMP:
                self._trail.clear()
            self._trail.append(state.tool)
        if self._publisher.get_subscription_count():
            things = [] if state is None else self._objects(state)
            markers = [Marker(action=Marker.DELETEALL), *self._backdrop(), *things]
            self._publisher.publish(MarkerArray(markers=markers))

    def _backdrop(self) -> list[Marker]:
        table, path = self._task.table, self._task.path
        board = self._marker("table", Marker.CUBE, TABLE_COLOUR, [*table.size, BOARD])
        self._place(board, np.subtract(table.position, [0, 0, BOARD / 2]), np.eye(3))
        lines = {"tool path": (list(self._trail), TRAIL_COLOUR)}
        if path:
            lines["demonstrated path"] = list(path.positions), PATH_COLOUR
        markers = [board]
        for name, (points, colour) in lines.items():
            if len(points) > 1:
                markers.append(self._marker(name, Marker.LINE_STRIP, colour, [LINE, 0, 0]))
                markers[-1].points = [Point(x=x, y=y, z=z) for x, y, z in np.array(points).tolist()]
        return markers

    def _objects(self, state: State) -> list[Marker]:
        markers = []
        for k, (name, body) in enumerate(self._task.objects.items()):
            parts = [(np.zeros(3), np.array(body.size or [BALL] * 3))]
            if body.shape == "tray":
                parts = list(zip(*slabs(body), strict=True))
            for number, (offset, size) in enumerate(parts):
                kind = SHAPES.get(body.shape, Marker.CUBE)
                marker = self._marker(f"objects/{name}", kind, colour_of(body, k), size)
                if body.mesh:
                    marker.type, marker.mesh_resource = Marker.MESH_RESOURCE, body.mesh.as_uri()
                    marker.scale = Vector3(x=1.0, y=1.0, z=1.0)
                marker.id, turn = number, state.rotations[k]
                self._place(marker, state.positions[k] + turn @ offset, turn)
                markers.append(marker)
        return markers

    def _marker(self, name: str, kind: int, colour: tuple[float, ...], size: Any) -> Marker:
        (x, y, z), (r, g, b) = map(float, size), colour
        scale, color = Vector3(x=x, y=y, z=z), ColorRGBA(r=r, g=g, b=b, a=1.0)
        return Marker(header=self._header, ns=name, type=kind, scale=scale, color=color)

    def _place(self, marker: Marker, position: np.ndarray, rotation: np.ndarray) -> None:
        turn = Rotation.from_matrix(rotation).as_quat()
        marker.pose = pose_message(self._header, [*position, *turn]).pose


def main() -> None:
    run(MarkerNode)
