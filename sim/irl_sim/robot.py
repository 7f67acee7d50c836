"""The robot profile: model, limits, and the names that its ROS driver uses. SI units."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pybullet_data
from pydantic import (
    Field,
    PositiveFloat,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from irl_sim import files
from irl_sim.files import Section
from irl_sim.kinematics import Chain
from irl_sim.state import Reading

BUNDLED = "pybullet_data://"
MAX_TOOL_SPEED = 0.25
OPEN = 0.93  # share of the gripper's width above which it counts as open


RosName = Annotated[
    str, StringConstraints(pattern=r"^/?[A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*$")
]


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

    `width` is the gap between open fingers, `speed` the rate at which it changes, and `force`
    what each finger's motor exerts. `footprint` is the hand's size along x and y, seen from above
    at the home pose. A `generic` gripper is missing from the URDF, and is added for the simulator.
    """

    controller: RosName
    joint: str
    joint_states: RosName | None = None  # if the gripper has a topic of its own
    mimics: tuple[str, ...] = ()
    closed: float
    open: float
    width: PositiveFloat
    speed: PositiveFloat
    force: PositiveFloat
    footprint: tuple[PositiveFloat, PositiveFloat] = (0.1, 0.2)
    generic: bool = False

    @model_validator(mode="after")
    def _travels(self) -> "Gripper":
        if self.open == self.closed:
            raise ValueError("open and closed must differ")
        return self

    def opening(self, position: np.ndarray) -> np.ndarray:
        """The gap between the fingers (m) at a joint position."""
        return (position - self.closed) / (self.open - self.closed) * self.width

    def is_open(self, opening: np.ndarray) -> np.ndarray:
        """What fingers at rest were last told: those that stopped on something are closing."""
        return opening > OPEN * self.width

    def position(self, opening: float) -> float:
        """The joint position at which the fingers are `opening` metres apart."""
        return self.closed + opening / self.width * (self.open - self.closed)


class ToolLimits(Section):
    """`lead` is how far the commanded tool point may run ahead of the measured one."""

    speed: float = Field(default=MAX_TOOL_SPEED, gt=0, le=MAX_TOOL_SPEED)
    acceleration: PositiveFloat = 2.5
    turn_speed: PositiveFloat = 1.0
    lead: PositiveFloat = 0.03


class Robot(Section):
    """A robot profile. Arrays over joints follow the order of `joints`, base to tool."""

    version: Literal[1] = 1
    name: str
    urdf: str
    base_frame: str
    tool_link: str
    tool_length: float = Field(default=0.0, ge=0)  # from there to the tool point, along its z
    controller: RosName
    joint_states: RosName = "joint_states"
    joints: dict[str, Joint] = Field(min_length=1)
    gripper: Gripper
    tool: ToolLimits = ToolLimits()

    @field_validator("urdf")
    @classmethod
    def _find_urdf(cls, urdf: str, info: ValidationInfo) -> str:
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

    @cached_property
    def chain(self) -> Chain:
        return Chain(self.urdf_path, self.base_frame, self.tool_link, self.tool_length)

    @property
    def state_names(self) -> list[str]:
        """The joints that a state is read from: the arm's, then the gripper's."""
        return [*self.joints, self.gripper.joint]

    @property
    def state_topics(self) -> list[str]:
        return list(
            dict.fromkeys([self.joint_states, self.gripper.joint_states or self.joint_states])
        )

    def named_positions(self, reading: Reading) -> dict[str, float]:
        """Every joint's position in one reading, as a driver would report it."""
        finger = self.gripper.position(float(reading.opening))
        arm = dict(zip(self.joints, reading.joints.tolist(), strict=True))
        return arm | dict.fromkeys([self.gripper.joint, *self.gripper.mimics], finger)

    def per_joint(self, key: str) -> np.ndarray:
        """One key of `Joint`, such as "home", for every joint."""
        return np.array([getattr(joint, key) for joint in self.joints.values()])


def load_robot(robot: "str | Path | Robot") -> Robot:
    """Open a built-in robot by name, or a YAML file."""
    if isinstance(robot, Robot):
        return robot
    path = files.locate("robot", robot)
    return files.read(Robot, path, name=path.stem)
