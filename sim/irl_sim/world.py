"""One arm, its table and its objects in PyBullet. Objects are held by friction alone."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from irl_sim.bodies import add_model, add_object, add_table, joint_numbers
from irl_sim.bullet import Client, pybullet
from irl_sim.errors import IrlError, unknown
from irl_sim.generic_gripper import FINGERS, add_generic_gripper
from irl_sim.pacing import Pacer
from irl_sim.robot import Robot
from irl_sim.state import CONTROL_PERIOD, Reading
from irl_sim.task import Task

PHYSICS_RATE = 120.0
SOLVER_PASSES = 20
# Fingers squeeze with this many times the heaviest object's weight, if the gripper can. With much
# more, the solver's few passes leave them sinking into a light object, which then squirts out.
SQUEEZE = 10.0
GRAVITY = 9.81
DYNAMIC, STATIC = 1, 2  # Bullet's collision groups


class World:
    """Advances `period` seconds at a time. Only a `visible` world can be rendered in full.

    Physics runs at `PHYSICS_RATE`, less what the `Pacer` saves, or throughout at a given rate (Hz).
    """

    def __init__(
        self,
        task: Task,
        robot: Robot,
        period: float = CONTROL_PERIOD,
        physics_rate: float | None = None,
        visible: bool = False,
    ) -> None:
        if task.needs_fingers and not robot.finger_joints:
            raise IrlError(
                f"{task.name} uses a gripper, and {robot.name} has none; add one to its profile, "
                "or set the task's tool.gripper to closed"
            )
        self._task, self._gripper, self._period = task, robot.gripper, period
        self._finger_speed = robot.gripper.speed
        self._efforts = robot.per_joint("effort").tolist()
        self._speeds = robot.per_joint("velocity").tolist()
        heaviest = max((body.mass for body in task.objects.values() if body.movable), default=1.0)
        self._squeeze = min(robot.gripper.force, SQUEEZE * GRAVITY * heaviest)
        self._bullet = bullet = Client()
        bullet.setGravity(0, 0, -GRAVITY)
        # Not Bullet's own numSubSteps, which multiplies every motor's force limit.
        self._substeps = max(1, round(period * (physics_rate or PHYSICS_RATE)))
        self._paced = physics_rate is None
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=period / self._substeps,
            numSolverIterations=SOLVER_PASSES,
            deterministicOverlappingPairs=1,
        )
        self._load_arm(robot, visible)
        self._table = add_table(bullet, task.table)
        self._objects = [
            add_object(bullet, body, index) for index, body in enumerate(task.objects.values())
        ]
        bodies = list(zip(self._objects, task.objects.values(), strict=True))
        self._fixed = [self._table, *(n for n, body in bodies if body.is_fixture)]
        loose = [number for number, body in bodies if body.movable]
        self._pacer = Pacer(bullet, self._arm, self._fixed, loose, period)

    def reset(self, start: Reading) -> None:
        """Put everything at rest as in `start`. Nothing of the previous episode remains."""
        bullet = self._bullet
        self.pose(start.joints)
        self._finger = self._gripper.position(float(start.opening))
        for finger in self._fingers:
            bullet.resetJointState(self._arm, finger, self._finger, 0)
        turns = Rotation.from_matrix(start.rotations).as_quat()
        for number, position, turn in zip(self._objects, start.positions, turns, strict=True):
            bullet.resetBasePositionAndOrientation(number, position, turn)
        # Setting a filter drops a body's cached contacts, which would colour the next episode.
        bullet.setCollisionFilterGroupMask(self._table, -1, STATIC, ~STATIC)
        for number, body in zip(self._objects, self._task.objects.values(), strict=True):
            group, mask = (DYNAMIC, -1) if body.movable else (STATIC, ~STATIC)
            bullet.setCollisionFilterGroupMask(number, -1, group, mask)
        self.grip(float(self._gripper.is_open(start.opening)) * self._gripper.width)
        self._sense_joints()

    def pose(self, joints: np.ndarray) -> None:
        """Put the arm's joints somewhere at once, at rest."""
        self.joints = joints.tolist()
        self._pacer.disturb()
        self._bullet.resetJointStatesMultiDof(
            self._arm, self._joints, joints[:, None].tolist(), [[0.0]] * len(joints)
        )

    def vary(self, mass: float, friction: float, gripper_speed: float) -> None:
        """Scale these, from what the task and the profile say."""
        self._finger_speed = self._gripper.speed * gripper_speed
        for number, body in zip(self._objects, self._task.objects.values(), strict=True):
            if body.movable:
                self._bullet.changeDynamics(
                    number, -1, mass=body.mass * mass, lateralFriction=body.friction * friction
                )

    def grip(self, opening: float) -> None:
        """Send the fingers towards a gap (m), at their own speed and force."""
        gripper, share = self._gripper, self._finger_speed / self._gripper.width
        self._pacer.disturb()
        for finger in self._fingers:
            self._bullet.setJointMotorControl2(
                self._arm,
                finger,
                pybullet.POSITION_CONTROL,
                targetPosition=gripper.position(opening),
                positionGain=0.5,
                force=self._squeeze,
                maxVelocity=share * abs(gripper.open - gripper.closed),
            )

    def step(self, targets: Sequence[float]) -> None:
        """Drive the joints in a straight line, to arrive at `targets` at the end of the period."""
        rates = [
            max(-limit, min(limit, (target - position) / self._period))
            for target, position, limit in zip(targets, self.joints, self._speeds, strict=True)
        ]
        substeps = self._substeps
        if self._paced:
            travel = self._gripper.open - self._gripper.closed
            substeps = self._pacer.substeps(substeps, rates, self._finger / travel)
        if substeps:
            self._simulate(rates, substeps)
        else:
            self._glide(rates)

    def impact(self) -> float:
        """The force (N) with which the arm now presses on the table and on fixed objects."""
        contacts = self._bullet.getContactPoints(self._arm)
        return sum(contact[9] for contact in contacts if contact[2] in self._fixed)

    def render(self, width: int = 480, height: int = 360) -> np.ndarray:
        """An RGB picture from in front of the table, (height, width, 3)."""
        centre = [0.4, 0.0, self._task.table_height + 0.23]
        view = pybullet.computeViewMatrixFromYawPitchRoll(centre, 1.35, 60, -22, 0, 2)
        projection = pybullet.computeProjectionMatrixFOV(45, width / height, 0.1, 4)
        pixels = self._bullet.getCameraImage(
            width, height, view, projection, flags=pybullet.ER_NO_SEGMENTATION_MASK
        )[2]
        return np.asarray(pixels, np.uint8).reshape(height, width, 4)[..., :3]

    def close(self) -> None:
        self._bullet.close()

    def _simulate(self, rates: Sequence[float], substeps: int) -> None:
        """With fewer steps than usual, the period's whole move is made in those."""
        self._bullet.setJointMotorControlArray(
            self._arm,
            self._joints,
            pybullet.VELOCITY_CONTROL,
            targetVelocities=[rate * self._substeps / substeps for rate in rates],
            forces=self._efforts,
        )
        for _ in range(substeps):
            self._bullet.stepSimulation()
        self._sense_joints()

    def _glide(self, rates: Sequence[float]) -> None:
        """What motors do when nothing is in their way."""
        self.joints = [
            at + rate * self._period for at, rate in zip(self.joints, rates, strict=True)
        ]
        self._bullet.resetJointStatesMultiDof(
            self._arm, self._joints, [[at] for at in self.joints], [[rate] for rate in rates]
        )
        self._bullet.performCollisionDetection()

    def _sense_joints(self) -> None:
        states = self._bullet.getJointStates(self._arm, self._joints + self._fingers)
        positions = [state[0] for state in states]
        self.joints, fingers = positions[: len(self._joints)], positions[len(self._joints) :]
        if fingers:
            self._finger = sum(fingers) / len(fingers)

    def _load_arm(self, robot: Robot, visible: bool) -> None:
        bullet = self._bullet
        model, gripper = robot.model(), robot.gripper
        if gripper.generic:
            add_generic_gripper(
                model, robot.tool_link, robot.tool_offset, robot.tool_length,
                gripper.width, gripper.footprint, gripper.axis,
            )  # fmt: skip
            sliding = {
                "joint": FINGERS[0],
                "mimics": FINGERS[1:],
                "closed": 0,
                "open": gripper.width / 2,
            }
            self._gripper = gripper.model_copy(update=sliding)
        self._arm = add_model(bullet, model, robot.chain.root, visible)
        numbers = joint_numbers(bullet, self._arm)
        fingers = [self._gripper.joint, *self._gripper.mimics] if gripper.joint else []
        for name in fingers:
            if name not in numbers:
                raise IrlError(f"{robot.name}: {unknown('gripper joint', name, numbers)}")
        self._joints = [numbers[name] for name in robot.joints]
        self._fingers = [numbers[name] for name in fingers]
        for finger in self._fingers:
            # Rubber pads. The anchor keeps a held object from creeping.
            bullet.changeDynamics(
                self._arm, finger, lateralFriction=1.0, spinningFriction=0.1,
                contactStiffness=30000, contactDamping=1000, frictionAnchor=1,
            )  # fmt: skip
        for mimic in self._fingers[1:]:
            # Without a gear, two equal forces would let a held object wander sideways.
            gear = bullet.createConstraint(
                self._arm, self._fingers[0], self._arm, mimic,
                pybullet.JOINT_GEAR, [1, 0, 0], [0, 0, 0], [0, 0, 0],
            )  # fmt: skip
            bullet.changeConstraint(gear, gearRatio=-1, erp=0.5, maxForce=5 * self._squeeze)

    @staticmethod
    def read(worlds: Sequence["World"]) -> Reading:
        """What sensors would give in each world, stacked."""
        poses = [
            world._bullet.getBasePositionAndOrientation(body)
            for world in worlds
            for body in world._objects
        ]
        turns = Rotation.from_quat(np.reshape([pose[1] for pose in poses], (-1, 4))).as_matrix()
        shape = len(worlds), len(worlds[0]._objects), 3
        return Reading(
            np.array([world.joints for world in worlds]),
            worlds[0]._gripper.opening(np.array([world._finger for world in worlds])),
            np.array([pose[0] for pose in poses]).reshape(shape),
            turns.reshape(*shape, 3),
        )
