"""The one path from a tool twist to joint targets, for teleoperation, training and deployment."""

import numpy as np

from irl_sim.kinematics import cross, joint_rates, turn_between
from irl_sim.postures import postures
from irl_sim.robot import Robot
from irl_sim.state import CONTROL_PERIOD
from irl_sim.task import Task

LOCK_GAIN = 4.0  # 1/s, pulls locked axes back
POSTURE_GAIN = 0.5  # 1/s, pulls spare joints towards home, or to how a motion was shown
JOINT_LEAD = 0.2  # rad that a joint's target may run ahead of it
# Joint space is curved, so a step comes out slightly longer than the Jacobian says, and more
# so while the tool turns.
SPEED_MARGIN, TURNING_MARGIN = 0.97, 0.15
# Motion that was not asked for needs this long (s) to a wall, unless it is slower than this (m/s).
STRAY_TIME, STRAY_SPEED = 0.3, 0.005


def shorten(vectors: np.ndarray, length: float | np.ndarray) -> np.ndarray:
    """Scale down the vectors that are longer than `length`."""
    norms = np.sqrt(np.square(vectors).sum(-1, keepdims=True))
    return vectors * (length / np.maximum(norms, length))


def _within(rates: np.ndarray, down: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Scale `rates` into [−down, up] as a whole, so that the tool keeps its direction."""
    allowed = np.where(rates > 0, up, down) / np.maximum(np.abs(rates), 1e-9)
    return rates * np.minimum(allowed.min(-1, keepdims=True), 1.0)


class Controller:
    """Integrates twists into joint targets within the joint, workspace, speed and acceleration
    limits. From outside a limit it never goes further out.

    The target is integrated rather than taken from the measurement, so a soft arm does not sag.
    Its lead over the measurement is bounded, so a slow or blocked arm is never sent a jump.
    """

    def __init__(self, task: Task, robot: Robot, joints: np.ndarray) -> None:
        self._chain, self._tool, self._free = robot.chain, robot.tool, task.tool.free
        self._lower, self._upper = robot.per_joint("lower"), robot.per_joint("upper")
        self._velocity = robot.per_joint("velocity")
        self._acceleration = robot.per_joint("acceleration")
        self._postures = postures(task, robot)
        self._workspace = task.in_base_frame(task.tool.workspace)
        self._locked_position = task.in_base_frame(task.tool.start).mean(0)
        self._locked_rotation = self._chain.pose(robot.per_joint("home"))[1]
        self.reset(joints)

    def reset(self, joints: np.ndarray) -> None:
        """Start at rest from measured joints, (..., J)."""
        self.move_to(joints)
        self._rates = np.zeros_like(self.joints)

    def move_to(self, joints: np.ndarray) -> None:
        """Go on from other joints, at the same speed."""
        self.joints = np.array(joints, dtype=float)
        self.position, self._rotation, self.jacobian = self._chain.pose_and_jacobian(self.joints)
        self.reached = self.position

    def step(self, twist: np.ndarray, measured: np.ndarray) -> np.ndarray:
        """Joint targets for one control period from now.

        `twist` is (..., 6) in m/s and rad/s in the base frame; `measured` holds the arm's joints.
        """
        if not (np.isfinite(twist).all() and np.isfinite(measured).all()):
            raise ValueError("the controller takes only finite twists and joint positions")
        position, rotation, jacobian = self.reached, self._rotation, self.jacobian
        current = (jacobian[..., :3, :] @ self._rates[..., None])[..., 0]
        linear = self._linear(twist[..., :3], current, self._chain.pose(measured)[0])
        # What the last step missed is made up now, or sliding along a wall would creep through it.
        linear = linear + (self.position - position) / CONTROL_PERIOD
        angular = self._angular(twist[..., 3:], rotation)
        turning = np.abs(angular * self._free[3:]).max(-1, keepdims=True) / self._tool.turn_speed
        linear = shorten(linear, self._tool.speed * (SPEED_MARGIN - TURNING_MARGIN * turning))
        wanted = np.concatenate([linear, angular], -1)
        # Spare joints move only with the tool, so that a zero twist is a standstill.
        pace = np.abs(linear).max(-1, keepdims=True) / self._tool.speed
        pace = np.maximum(pace, turning)
        nearest = np.square(self._postures - self.joints[..., None, :]).sum(-1).argmin(-1)
        posture = POSTURE_GAIN * pace * (self._postures[nearest] - self.joints)
        rates = self._without_straying(joint_rates(jacobian, wanted, posture), linear)
        self._rates = self._limited(rates, measured)
        step = self._rates * CONTROL_PERIOD
        self.joints = self.joints + step
        self.position = position + (jacobian[..., :3, :] @ step[..., None])[..., 0]
        self.reached, self._rotation, self.jacobian = self._chain.pose_and_jacobian(self.joints)
        return self.joints

    def misalignment(self, joints: np.ndarray) -> tuple[float, float]:
        """How far (m, rad) the locked axes would be pulled back from one set of joints."""
        position, rotation = self._chain.pose(joints)
        turn = rotation @ self._locked_rotation.T
        cosine = 1.0 if self._free[3] else turn[2, 2] if self._free[5] else (turn.trace() - 1) / 2
        distance = np.linalg.norm((position - self._locked_position)[~self._free[:3]])
        return float(distance), float(np.arccos(np.clip(cosine, -1, 1)))

    def _linear(self, wanted: np.ndarray, current: np.ndarray, measured: np.ndarray) -> np.ndarray:
        tool = self._tool
        wanted = np.where(
            self._free[:3], wanted, LOCK_GAIN * (self._locked_position - self.position)
        )
        lead = self.position + shorten(wanted, tool.speed) * CONTROL_PERIOD - measured
        wanted = (measured + shorten(lead, tool.lead) - self.position) / CONTROL_PERIOD
        below = np.minimum(self._workspace[0] - self.position, 0)
        above = np.maximum(self._workspace[1] - self.position, 0)
        braking = max(tool.speed / tool.acceleration, CONTROL_PERIOD)
        wanted = shorten(wanted, tool.speed).clip(below / braking, above / braking)
        wanted = current + shorten(wanted - current, tool.acceleration * CONTROL_PERIOD)
        return wanted.clip(below / CONTROL_PERIOD, above / CONTROL_PERIOD)

    def _angular(self, wanted: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        if not self._free[5]:
            wanted = LOCK_GAIN * turn_between(rotation, self._locked_rotation)
        elif not self._free[3]:
            # Up, as seen from the tool at home, is to stay up.
            tilt = cross(rotation @ self._locked_rotation[2], np.array([0.0, 0.0, 1.0]))
            wanted = LOCK_GAIN * tilt + wanted * self._free[3:]
        return shorten(wanted, self._tool.turn_speed)

    def _without_straying(self, rates: np.ndarray, linear: np.ndarray) -> np.ndarray:
        """A stretched arm moves in another direction than asked, which may lead out of bounds."""
        actual = (self.jacobian[..., :3, :] @ rates[..., None])[..., 0]
        wall = np.where(actual > 0, self._workspace[1], self._workspace[0])
        room = np.maximum(np.sign(actual) * (wall - self.position), 0) / STRAY_TIME
        allowed = np.maximum(room, np.sign(actual) * linear) + STRAY_SPEED
        return rates * np.minimum((allowed / (np.abs(actual) + 1e-12)).min(-1, keepdims=True), 1.0)

    def _limited(self, rates: np.ndarray, measured: np.ndarray) -> np.ndarray:
        down, up = (
            np.maximum(self.joints - self._lower, 0),
            np.maximum(self._upper - self.joints, 0),
        )
        braking = self._velocity / self._acceleration + CONTROL_PERIOD
        lead = self.joints - measured
        rates = _within(
            rates,
            np.minimum(down / braking, (JOINT_LEAD + lead) / CONTROL_PERIOD).clip(
                0, self._velocity
            ),
            np.minimum(up / braking, (JOINT_LEAD - lead) / CONTROL_PERIOD).clip(0, self._velocity),
        )
        change = self._acceleration * CONTROL_PERIOD
        rates = self._rates + _within(rates - self._rates, change, change)
        return rates.clip(-down / CONTROL_PERIOD, up / CONTROL_PERIOD)
