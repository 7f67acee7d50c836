"""Collision checks for an arm that is about to move."""

from itertools import combinations, product

import numpy as np

from irl_sim.robot import Robot
from irl_sim.shadow import Shadow
from irl_sim.task import Task

SELF_MARGIN, SCENE_MARGIN = 0.005, 0.002  # m that links keep from each other, and from the rest


class Clearance:
    """Whether the arm keeps clear of itself, the table and fixtures.

    A pair is measured again only when the joints have moved enough to use up its last distance.
    """

    def __init__(self, task: Task, robot: Robot) -> None:
        shadow = self._shadow = Shadow(task, robot)
        shadow.pose(robot.per_joint("home"))
        # Links that meet at a joint always touch, and some that are close to one do at home too.
        own = [
            (a, b)
            for a, b in combinations(sorted(shadow.links, key=shadow.depth), 2)
            if shadow.depth(b) - shadow.depth(a) > 1
            and (shadow.depth(b) - shadow.depth(a) > 3 or shadow.distance(a, b) > 2 * SELF_MARGIN)
        ]
        # What only turns on the base is as high above the table as it will ever be.
        scene = [
            (obstacle, link)
            for (obstacle, name), link in product(shadow.obstacles.items(), shadow.links)
            if shadow.depth(link) > (name not in task.objects)
        ]
        self._pairs = own + scene
        self._margins = np.repeat([SELF_MARGIN, SCENE_MARGIN], [len(own), len(scene)])
        joints = np.arange(shadow.joint_count)
        self._levers = np.array(
            [shadow.levers(b) * (joints >= shadow.depth(a)) for a, b in self._pairs]
        )
        self._measured_at = np.zeros_like(self._levers)
        self._distances = np.full(len(self._pairs), -np.inf)
        self._placed: dict[str, list[float]] = {}

    def place(self, name: str, pose: np.ndarray) -> None:
        """A fixture, at a position and quaternion."""
        if self._placed.get(name) != (given := pose.tolist()):
            self._placed[name] = given
            self._shadow.place(name, pose)
            self._distances[
                [self._shadow.obstacles.get(a) == name for a, _ in self._pairs]
            ] = -np.inf

    def room(self, joints: np.ndarray) -> np.ndarray:
        """Each pair's distance less its margin (m): exact if negative, else a lower bound."""
        room = self._distances - self._margins
        room -= (self._levers * np.abs(joints - self._measured_at)).sum(1)
        if len(doubtful := np.flatnonzero(room < 0)):
            self._shadow.pose(joints)
            self._distances[doubtful] = [self._shadow.distance(*self._pairs[k]) for k in doubtful]
            self._measured_at[doubtful] = joints
            room[doubtful] = self._distances[doubtful] - self._margins[doubtful]
        return room

    def obstacle(self, before: np.ndarray, after: np.ndarray) -> str | None:
        """What this change of joints would hit. From inside a margin it may go out, or along."""
        room = self.room(after)
        if room.min() >= 0:
            return None
        worse = np.flatnonzero(room < np.minimum(self.room(before), 0) - 1e-7)
        if not len(worse):
            return None
        return "{1} would hit {0}".format(*map(self._shadow.name, self._pairs[worse[0]]))
