"""The robot profile: model, limits, and the names that its ROS driver uses. SI units."""

from functools import cached_property
from pathlib import Path
from typing import Literal
from xml.etree.ElementTree import Element

import numpy as np
import pybullet_data
from pydantic import (
    Field,
    PositiveFloat,
    ValidationInfo,
    field_validator,
    model_validator,
)

from irl_sim import files
from irl_sim.files import RosName, Section
from irl_sim.kinematics import Chain
from irl_sim.state import Reading
from irl_sim.urdf import PACKAGE, find, read_model

BUNDLED = "pybullet_data://"
MAX_TOOL_SPEED = 0.25
OPEN = 0.93  # share of the gripper's width above which it counts as open
STOPPED = 0.2  # share of the gripper's speed below which its fingers count as still


class Joint(Section):
    lower: float
    upper: float
    velocity: PositiveFloat
    acceleration: PositiveFloat
    effort: PositiveFloat
    home: float

    @model_validator(mode="after")
    def _home_within_limits(self) -> "Joint":
        if not self.lower <= self.home <= self.upper:
            raise ValueError("home must lie between lower and upper")
        return self


class Gripper(Section):
    """Two parallel fingers. `closed` and `open` are positions of `joint`; `mimics` copy it.

    `width` is the gap between open fingers, `speed` the rate at which it changes, and `force` what
    each finger's motor exerts. `footprint` is the hand's size along x and y, seen from above at the
    home pose. They open along the tool's `axis`. A `generic` gripper is simulated as two sliding
    fingers. With an action as its `interface`, `controller` is the action's name. It closes to
    `grasp_width`, where "object" means that of the task's narrowest loose object.
    """

    controller: RosName
    interface: Literal["trajectory", "forward", "gripper_command", "parallel_gripper_command"] = (
        "trajectory"
    )
    joint: str
    joint_states: RosName | None = None  # if the gripper has a topic of its own
    mimics: tuple[str, ...] = ()
    closed: float
    open: float
    width: PositiveFloat
    grasp_width: float | Literal["object"] = 0.0
    speed: PositiveFloat
    force: PositiveFloat
    footprint: tuple[PositiveFloat, PositiveFloat] = (0.1, 0.2)
    generic: bool = False
    axis: Literal["x", "y"] = "y"

    @model_validator(mode="after")
    def _travels(self) -> "Gripper":
        if self.open == self.closed:
            raise ValueError("open and closed must differ")
        if not (self.grasp_width == "object" or 0 <= float(self.grasp_width) < self.width):
            raise ValueError("grasp_width must be less than width, and not negative")
        return self

    def opening(self, position: np.ndarray) -> np.ndarray:
        """The gap between the fingers (m) at a joint position."""
        return (position - self.closed) / (self.open - self.closed) * self.width

    def across(self, rotation: np.ndarray) -> np.ndarray:
        """The direction (..., 3) along which the fingers close, given the tool's rotation."""
        return rotation[..., "xy".index(self.axis)]

    def is_open(self, opening: np.ndarray) -> np.ndarray:
        """What fingers at rest were last told: those that stopped on something are closing."""
        return opening > OPEN * self.width

    def was_told_to_open(self, opening: np.ndarray, rate: np.ndarray) -> np.ndarray:
        """The same for fingers that may be on their way, at `rate` (m/s)."""
        return np.where(np.abs(rate) < STOPPED * self.speed, self.is_open(opening), rate > 0)

    def closing_to(self, narrowest: float) -> float:
        """The gap (m) to ask for in a grasp, given the width of the task's narrowest object."""
        fitting = narrowest if narrowest < OPEN * self.width else 0.0
        return fitting if self.grasp_width == "object" else float(self.grasp_width)

    def position(self, opening: float) -> float:
        """The joint position at which the fingers are `opening` metres apart."""
        return self.closed + opening / self.width * (self.open - self.closed)


# Stands in for a bare flange, so that states have one shape. It has no joint to read or command.
NO_GRIPPER = Gripper(
    controller="none",
    joint="",
    closed=0,
    open=1,
    width=0.08,
    speed=0.1,
    force=1,
    footprint=(0.1, 0.1),
)


class Wrench(Section):
    """The most force (N) and torque (N m) that the arm may report at its tool."""

    topic: RosName = "wrench"
    force: PositiveFloat = 40.0
    torque: PositiveFloat = 8.0


class ToolLimits(Section):
    """`lead` is how far the commanded tool point may run ahead of the measured one."""

    speed: float = Field(default=MAX_TOOL_SPEED, gt=0, le=MAX_TOOL_SPEED)
    acceleration: PositiveFloat = 2.5
    turn_speed: PositiveFloat = 1.0
    lead: PositiveFloat = 0.03

    @property
    def twist(self) -> np.ndarray:
        """The limit for each of a twist's six components."""
        return np.repeat([self.speed, self.turn_speed], 3)


class Robot(Section):
    """A robot profile. Arrays over joints follow the order of `joints`, base to tool."""

    version: Literal[1] = 1
    name: str
    urdf: str
    rename: dict[str, str] = Field(default_factory=dict)  # starts of the model's names
    base_frame: str
    tool_link: str
    tool_length: float = Field(default=0.0, ge=0)  # from there to the tool point, along its z
    tool_offset: tuple[float, float, float] = (0.0, 0.0, 0.0)  # and this much besides
    controller: RosName
    interface: Literal["trajectory", "forward"] = "trajectory"
    joint_states: RosName = "joint_states"
    joints: dict[str, Joint] = Field(min_length=1)
    gripper: Gripper = NO_GRIPPER
    wrench: Wrench = Wrench()
    tool: ToolLimits = ToolLimits()

    @field_validator("urdf")
    @classmethod
    def _find_urdf(cls, urdf: str, info: ValidationInfo) -> str:
        if urdf.startswith(PACKAGE):
            if not (found := find(urdf, (info.context or {}).get("folder", Path()))):
                raise ValueError(f"{urdf} is not found; source the workspace that has its package")
            return str(found.resolve())
        return urdf if urdf.startswith(BUNDLED) else str(files.beside_file(Path(urdf), info))

    @model_validator(mode="after")
    def _fits_model(self) -> "Robot":
        if self.gripper.generic and self.tool_length < 0.06:
            raise ValueError("a generic gripper needs a tool_length of at least 0.06")
        if self.chain.names != list(self.joints):
            raise ValueError(f"joints must be, in this order: {', '.join(self.chain.names)}")
        return self

    @property
    def urdf_path(self) -> Path:
        return Path(self.urdf.replace(BUNDLED, f"{pybullet_data.getDataPath()}/"))

    def beyond_limits(self, joints: np.ndarray) -> np.ndarray:
        """How far each joint is outside its range."""
        return np.abs(joints - joints.clip(*self.joint_limits))

    def model(self) -> Element:
        return read_model(self.urdf_path, self.rename)

    @cached_property
    def chain(self) -> Chain:
        offset = np.add(self.tool_offset, [0, 0, self.tool_length])
        return Chain(self.model(), self.base_frame, self.tool_link, offset)

    @property
    def finger_joints(self) -> list[str]:
        return [self.gripper.joint, *self.gripper.mimics] if self.gripper.joint else []

    @property
    def state_names(self) -> list[str]:
        """The joints that a state is read from: the arm's, then the gripper's."""
        return [*self.joints, *self.finger_joints[:1]]

    @property
    def state_topics(self) -> list[str]:
        return list(
            dict.fromkeys([self.joint_states, self.gripper.joint_states or self.joint_states])
        )

    def named_positions(self, reading: Reading) -> dict[str, float]:
        """Every joint's position in one reading, as a driver would report it."""
        finger = self.gripper.position(float(reading.opening))
        arm = dict(zip(self.joints, reading.joints.tolist(), strict=True))
        return arm | dict.fromkeys(self.finger_joints, finger)

    @property
    def joint_limits(self) -> np.ndarray:
        """Lower and upper, (2, J)."""
        return np.array([self.per_joint("lower"), self.per_joint("upper")])

    def per_joint(self, key: str) -> np.ndarray:
        """One key of `Joint`, such as "home", for every joint."""
        return np.array([getattr(joint, key) for joint in self.joints.values()])


def load_robot(robot: "str | Path | Robot") -> Robot:
    """Open a built-in robot by name, or a YAML file."""
    if isinstance(robot, Robot):
        return robot
    path = files.locate("robot", robot)
    return files.read(Robot, path, name=path.stem)
