"""A copy of the scene that is posed instead of simulated, to measure and to draw."""

from functools import cached_property
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from irl_sim.bullet import Client, pybullet
from irl_sim.robot import Robot
from irl_sim.state import UNSET, Reading
from irl_sim.task import Task
from irl_sim.world import World

FAR = 0.15  # m beyond which distances are not measured

Part = tuple[int, int]  # a body, and its link or −1


def outline(bullet: Client, body: int, link: int) -> np.ndarray:
    """Points (N, 3) whose convex hull is a link's collision shape, in the frame of `pose_of`."""
    points = (
        [np.reshape(bullet.getMeshData(body, link)[1], (-1, 3))]
        if _has_mesh(bullet, body, link)
        else []
    )
    for *_, kind, size, _, position, turn in bullet.getCollisionShapeData(body, link):
        if kind == pybullet.GEOM_BOX:
            corners = np.array(list(product((-0.5, 0.5), repeat=3))) * size
        elif kind != pybullet.GEOM_MESH:  # a sphere, cylinder or capsule: all drawn as cylinders
            length, radius = (2 * size[0], size[0]) if kind == pybullet.GEOM_SPHERE else size[:2]
            rim = radius * np.exp(2j * np.pi * np.arange(16) / 16)
            corners = np.array([(p.real, p.imag, z * length) for p in rim for z in (-0.5, 0.5)])
        else:
            continue
        points.append(Rotation.from_quat(turn).apply(corners) + position)
    return np.vstack([np.empty((0, 3)), *points])


def pose_of(bullet: Client, body: int, link: int) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The position and quaternion of a link's centre of mass."""
    if link < 0:
        return bullet.getBasePositionAndOrientation(body)
    return bullet.getLinkState(body, link, computeForwardKinematics=True)[:2]


def _has_mesh(bullet: Client, body: int, link: int) -> bool:
    return any(shape[2] == pybullet.GEOM_MESH for shape in bullet.getCollisionShapeData(body, link))


class Shadow(World):
    """Its fingers are wide open unless it is `reset`."""

    def __init__(self, task: Task, robot: Robot) -> None:
        super().__init__(task, robot)
        self._home, bullet = robot.per_joint("home"), self._bullet
        self.joint_count = len(self._home)
        links = range(-1, bullet.getNumJoints(self._arm))
        self._outlines = {(self._arm, k): outline(bullet, self._arm, k) for k in links}
        self.links = [part for part, points in self._outlines.items() if len(points)]
        for finger in self._fingers:
            bullet.resetJointState(self._arm, finger, self._gripper.open)
        # Listed fixtures that are nowhere yet must not be in the way.
        for number in self._objects:
            bullet.resetBasePositionAndOrientation(number, [0, 0, -100], [0, 0, 0, 1])
        self.obstacles = {(self._table, -1): "the table"} | {
            (number, -1): name
            for number, (name, body) in zip(self._objects, task.objects.items(), strict=True)
            if body.is_fixture
        }

    def place(self, name: str, pose: np.ndarray) -> None:
        """An object, at a position and quaternion."""
        number = self._objects[self._task.names.index(name)]
        self._bullet.resetBasePositionAndOrientation(number, pose[:3], pose[3:] + UNSET)

    def distance(self, a: Part, b: Part) -> float:
        """Negative where they overlap, and at most `FAR`."""
        points = self._bullet.getClosestPoints(a[0], b[0], FAR, a[1], b[1])
        return min((point[8] for point in points), default=FAR)

    def above_table(self, joints: np.ndarray) -> float:
        """How far (m) the table could rise before it met a link that the arm can lift."""
        self.pose(joints)
        lifted = [link for link in self.links if self.depth(link) > 1]
        near = [link for link in lifted if self.distance(link, (self._table, -1)) < FAR / 2]
        lowest = min((self.points(link)[:, 2].min() for link in near), default=np.inf)
        return float(lowest - self._task.table_height)

    def points(self, link: Part) -> np.ndarray:
        """A link's outline in the base frame."""
        position, turn = pose_of(self._bullet, *link)
        return Rotation.from_quat(turn).apply(self._outlines[link]) + position

    def name(self, part: Part) -> str:
        if part in self.obstacles:
            return self.obstacles[part]
        if part[1] < 0:
            return self._bullet.getBodyInfo(self._arm)[0].decode()
        return self._bullet.getJointInfo(*part)[12].decode()

    def depth(self, part: Part) -> int:
        """How many of the arm's joints move it."""
        link = part[1] if part[0] == self._arm else -1
        while link >= 0 and link not in self._joints:
            link = self._bullet.getJointInfo(self._arm, link)[16]
        return self._joints.index(link) + 1 if link >= 0 else 0

    def levers(self, link: Part) -> np.ndarray:
        """For each joint, a bound on how far (m) one unit of it can move any point of the link."""
        depth, bullet = self.depth(link), self._bullet
        levers = np.zeros(self.joint_count)
        if depth:
            states = bullet.getLinkStates(
                self._arm, self._joints[:depth], computeForwardKinematics=True
            )
            pivots = np.array([state[4] for state in states])
            spans = np.linalg.norm(np.diff(pivots, axis=0), axis=1)
            beyond = np.linalg.norm(self.points(link) - pivots[-1], axis=1).max()
            levers[:depth] = np.cumsum(np.append(spans, beyond)[::-1])[::-1]
        kinds = [bullet.getJointInfo(self._arm, joint)[2] for joint in self._joints[:depth]]
        # A sliding joint moves things one to one, and may lengthen every lever before it.
        return levers + (np.arange(self.joint_count) < depth) * (pybullet.JOINT_PRISMATIC in kinds)

    @cached_property
    def drawn(self) -> dict[Part, np.ndarray]:
        """The outline of everything that has one: the table, each object, then the links."""
        things = [(number, -1) for number in (self._table, *self._objects)]
        outlines = {part: outline(self._bullet, *part) for part in things}
        return outlines | {link: self._outlines[link] for link in self.links}

    def poses_at(self, reading: Reading) -> list[list[float]]:
        """A position and quaternion for each of `drawn`."""
        self.reset(reading)
        return [
            [*position, *turn] for position, turn in (pose_of(self._bullet, *p) for p in self.drawn)
        ]
