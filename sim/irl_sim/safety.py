"""The safety layer, through which every command to an arm passes."""

import math
from collections import deque
from copy import copy
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from irl_sim.clearance import Clearance
from irl_sim.controller import JOINT_LEAD, Controller
from irl_sim.errors import IrlError
from irl_sim.robot import Robot
from irl_sim.state import CONTROL_PERIOD
from irl_sim.task import Task

LOST = 2.0  # times the controller's lead; beyond that, something else has moved the arm
SAG = 0.4  # times the lead, by which an arm at rest may miss its target
HALTING, ARRIVED = 1.5, 2e-3  # times the lead, and rad
# The arm is stuck if it lags by this share of the lead for so long (s) without gaining this (m).
STUCK_SHARE, STUCK_SECONDS, STUCK_GAIN = 0.75, 1.5, 0.005
# The arm keeps its Jacobian's smallest singular value above this, and in one step uses up at most
# this share of what is left.
SINGULAR, SINGULAR_APPROACH = 0.02, 0.12
NEAR_SINGULAR = "it is near a singular pose"
SLIP = 3e-4  # m past a wall of the workspace, which sliding along it takes
SLOW_TOOL, SLOW_JOINTS = 0.08, 0.3  # m/s and rad/s, for moves in joint space


class Unsafe(IrlError):
    """The arm must hold, for the reason given."""


@dataclass(frozen=True)
class Command:
    """Joint targets, and the time to take from where the arm was measured.

    `limited` says what kept it from the motion that was asked for, other than the plain limits.
    """

    joints: np.ndarray
    seconds: float
    limited: str | None = None


class SafetyLayer:
    """The controller, with collision checks, damping near singularities and a watch on tracking."""

    def __init__(self, task: Task, robot: Robot) -> None:
        self.controller = Controller(task, robot, robot.per_joint("home"))
        self.clearance = Clearance(task, robot)
        self._chain, self._tool = robot.chain, robot.tool
        self._workspace = task.in_base_frame(task.tool.workspace)
        self._velocity = robot.per_joint("velocity")
        self._lagging: deque[np.ndarray] = deque(maxlen=round(STUCK_SECONDS / CONTROL_PERIOD))

    @property
    def is_behind(self) -> bool:
        """Whether the arm lagged by most of the lead at the last step."""
        return bool(self._lagging)

    def reset(self, measured: np.ndarray) -> None:
        """Continue from where the arm is, at rest."""
        _require_finite(measured, "a joint position")
        self.controller.reset(measured)
        self._lagging.clear()

    def rejoin(self, measured: np.ndarray) -> None:
        """Continue after a pause. A soft arm keeps its target, or it would sink every time."""
        _require_finite(measured, "a joint position")
        self.reset(measured if self._lag(measured)[0] > SAG else self.controller.joints)

    def step(self, twist: np.ndarray, measured: np.ndarray) -> Command:
        """The next command for a twist (m/s, rad/s in the base frame). Raises `Unsafe`."""
        _require_finite(twist, "the commanded motion")
        tool = self._watch(measured)
        before, twist = self.controller, twist.clip(-1e3, 1e3)
        after, limited = self._tried(twist, measured), None
        if (share := _unsingular_share(before, after)) < 1:
            limited, tried = NEAR_SINGULAR, before.jacobian @ (after.joints - before.joints)
            after = self._tried(tried / CONTROL_PERIOD * share, measured)
        # One step further is the room that it takes to brake.
        obstacle = self.clearance.obstacle(before.joints, 2 * after.joints - before.joints)
        if obstacle:
            limited, after = obstacle, self._tried(np.zeros(6), measured)
        after = self._within_bounds(before, after)
        obstacle = self.clearance.obstacle(before.joints, after.joints)
        if obstacle or (limited and _unsingular_share(before, after, 1.0) < 1):
            limited, after = obstacle or NEAR_SINGULAR, copy(before)
            after.reset(before.joints)
        self.controller = after
        return self._command(measured, tool, limited)

    def halt(self, measured: np.ndarray) -> Command | None:
        """What keeps an arm that lags from going on to its last target, if it needs anything.

        A reading far from that target may be wrong, and is then no place to send the arm.
        """
        lag, tool = self._lag(measured)
        if np.abs(measured - self.controller.joints).max() > ARRIVED and lag < HALTING:
            # A controller may go there from its last target, so it gets the time for that.
            return Command(measured, self._command(measured, tool, None).seconds)
        return None

    def plan(self, measured: np.ndarray, goal: np.ndarray) -> list[np.ndarray]:
        """A slow, straight way through joint space, one control period a point. Raises `Unsafe`."""
        shares = np.linspace(0, 1, 50)[:, None]
        tool = self._chain.pose(measured + shares * (goal - measured))[0]
        length = np.linalg.norm(np.diff(tool, axis=0), axis=1).max() * len(shares)
        slowest = np.minimum(SLOW_JOINTS, self._velocity)
        seconds = max(
            length / min(SLOW_TOOL, self._tool.speed), *np.abs(goal - measured) / slowest, 0.5
        )
        # Half a cosine starts and ends at rest, and peaks at π/2 times its mean speed.
        phases = np.linspace(0, np.pi, int(seconds * np.pi / 2 / CONTROL_PERIOD) + 2)
        way = measured + (1 - np.cos(phases))[:, None] / 2 * (goal - measured)
        for before, after in pairwise(way):
            if obstacle := self.clearance.obstacle(before, after):
                raise Unsafe(f"on the way there, {obstacle}")
        return list(way[1:])

    def follow(self, point: np.ndarray, measured: np.ndarray) -> Command | None:
        """The command for the next point of a `plan`, or None while the arm is catching up."""
        tool = self._watch(measured)
        if self.is_behind:
            return None
        if obstacle := self.clearance.obstacle(self.controller.joints, point):
            raise Unsafe(obstacle)
        self.controller.reset(point)
        return self._command(measured, tool, None)

    def _watch(self, measured: np.ndarray) -> np.ndarray:
        """The measured tool position, if the arm is following."""
        _require_finite(measured, "a joint position")
        lag, tool = self._lag(measured)
        if lag > LOST:
            raise Unsafe("the arm is far from where it was sent")
        if lag < STUCK_SHARE:
            self._lagging.clear()
            return tool
        self._lagging.append(np.append(tool, measured / 10))
        gained = np.linalg.norm(self._lagging[-1] - self._lagging[0])
        if len(self._lagging) == self._lagging.maxlen and gained < STUCK_GAIN:
            raise Unsafe("the arm does not follow its commands: it is blocked, or paused")
        return tool

    def _lag(self, measured: np.ndarray) -> tuple[float, np.ndarray]:
        """How far the arm is from its target, in leads, and where its tool is."""
        joint = np.abs(measured.clip(-1e6, 1e6) - self.controller.joints).max() / JOINT_LEAD
        tool = self._chain.pose(measured)[0]
        return max(np.linalg.norm(tool - self.controller.position) / self._tool.lead, joint), tool

    def _within_bounds(self, before: Controller, after: Controller) -> Controller:
        """The controller plans with the Jacobian. Here the step is checked as it comes out."""
        low, high = self._workspace
        low, high = np.minimum(low, before.reached) - SLIP, np.maximum(high, before.reached) + SLIP
        for share in (0.8, 0.5, 0.0):
            inside = ((low <= after.reached) & (after.reached <= high)).all()
            if (
                inside
                and math.dist(before.reached, after.reached) <= self._tool.speed * CONTROL_PERIOD
            ):
                break
            after.move_to(before.joints + share * (after.joints - before.joints))
        return after

    def _tried(self, twist: np.ndarray, measured: np.ndarray) -> Controller:
        controller = copy(self.controller)
        controller.step(twist, measured)
        return controller

    def _command(self, measured: np.ndarray, tool: np.ndarray, limited: str | None) -> Command:
        """An arm that has fallen behind is given the time to catch up within its speed limits."""
        target = self.controller
        seconds = max(
            CONTROL_PERIOD,
            float(np.linalg.norm(target.reached - tool)) / self._tool.speed,
            float((np.abs(target.joints - measured) / self._velocity).max()),
        )
        return Command(target.joints, seconds, limited)


def _unsingular_share(
    before: Controller, after: Controller, approach: float = SINGULAR_APPROACH
) -> float:
    """How much of a step may be taken. One that does not need the weak direction is free."""
    was, will_be = np.linalg.svd([before.jacobian, after.jacobian], compute_uv=False)[:, -1]
    allowed, step = approach * max(was - SINGULAR, 0) + 1e-9, after.joints - before.joints
    if was - will_be <= allowed:
        return 1.0
    weak = np.linalg.svd(before.jacobian, full_matrices=False)[2][-1]
    return allowed / (was - will_be) if abs(weak @ step) > np.linalg.norm(step) / 2 else 1.0


def _require_finite(values: np.ndarray, what: str) -> None:
    if not np.isfinite(values).all():
        raise Unsafe(f"{what} is not finite")
