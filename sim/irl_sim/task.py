"""The task file: what is on the table, how the tool may move, and what counts as done.

Lengths are metres in the robot's base frame, except that z in regions is height above the table.
"""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from irl_sim import files
from irl_sim.calls import Call
from irl_sim.files import FileBeside, Section
from irl_sim.success import TESTS

TOOL = "tool"
Axis = Literal["x", "y", "z", "roll", "pitch", "yaw"]
AXES: tuple[Axis, ...] = ("x", "y", "z", "roll", "pitch", "yaw")


def _as_pair(value: Any) -> Any:
    return (value, value) if isinstance(value, int | float) else value


def _ordered(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError("write the lower bound first")
    return pair


Range = Annotated[tuple[float, float], BeforeValidator(_as_pair), AfterValidator(_ordered)]
# Names become parts of topics, so they follow ROS's rule.
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]


class Region(Section):
    """A box. Each side is a range or one number."""

    x: Range
    y: Range
    z: Range = (0.0, 0.0)

    @property
    def bounds(self) -> np.ndarray:
        """Lower and upper corner, (2, 3)."""
        return np.array([self.x, self.y, self.z]).T


class Placement(Region):
    """Where the middle of an object's underside starts, and its turn about z in degrees."""

    yaw: Range = (0.0, 0.0)


class Body(Section):
    """An object. `size` is its bounding box; a `point` is a place that nothing can touch."""

    shape: Literal["box", "cylinder", "mesh", "point"]
    start: Placement
    size: tuple[PositiveFloat, PositiveFloat, PositiveFloat] | None = None
    mesh: FileBeside | None = None
    mass: PositiveFloat = 0.05
    friction: PositiveFloat = 1.0
    fixed: bool = False
    tracked: bool = True

    @model_validator(mode="after")
    def _complete(self) -> "Body":
        if (self.shape == "point") != (self.size is None):
            raise ValueError("every shape but a point needs size: [x, y, z], and a point has none")
        if (self.shape == "mesh") != (self.mesh is not None):
            raise ValueError("shape: mesh and the key mesh (an OBJ or STL file) go together")
        if self.shape == "cylinder" and self.extent[0] != self.extent[1]:
            raise ValueError("a cylinder's size is [diameter, diameter, height]")
        return self

    @property
    def extent(self) -> tuple[float, float, float]:
        return self.size or (0.0, 0.0, 0.0)

    @property
    def movable(self) -> bool:
        return self.shape != "point" and not self.fixed


class Table(Section):
    """`position` is the middle of its top."""

    position: tuple[float, float, float] = (0.6, 0.0, 0.0)
    size: tuple[PositiveFloat, PositiveFloat] = (0.9, 1.2)


class Tool(Section):
    """The axes that actions move; the others are held at the home orientation and mid-start."""

    axes: tuple[Axis, ...] = Field(default=("x", "y", "z"), min_length=1)
    gripper: Literal["free", "open", "closed"] = "free"
    start: Region = Region(x=(0.3, 0.6), y=(-0.1, 0.1), z=(0.25, 0.5))
    workspace: Region = Region(x=(0.25, 0.75), y=(-0.45, 0.45), z=(0.015, 0.6))

    @model_validator(mode="after")
    def _possible(self) -> "Tool":
        if set(self.axes) & set(AXES[3:]) not in (set(), {"yaw"}, set(AXES[3:])):
            raise ValueError("axes may free no rotation, yaw alone, or roll, pitch and yaw")
        start, workspace = self.start.bounds, self.workspace.bounds
        if (start[0] < workspace[0]).any() or (start[1] > workspace[1]).any():
            raise ValueError("start must lie inside workspace")
        return self

    @property
    def free(self) -> np.ndarray:
        """Which of a twist's six components are free."""
        return np.array([axis in self.axes for axis in AXES])


class Task(Section):
    """A task file. Arrays over objects follow the order of `objects`."""

    version: Literal[1] = 1
    name: str
    time_limit: float = Field(ge=1, le=300)
    table: Table = Table()
    tool: Tool = Tool()
    objects: dict[Name, Body] = Field(min_length=1, max_length=8)
    features: tuple[str, ...] = Field(default=(), max_length=64)
    success: tuple[str, ...] = Field(min_length=1, max_length=64)

    @field_validator("features")
    @classmethod
    def _find_files(cls, lines: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        return tuple(
            f"{files.beside_file(Path(call.file), info)}:{call}" if call.file else str(call)
            for call in map(Call.parse, lines)
        )

    @model_validator(mode="after")
    def _consistent(self) -> "Task":
        if TOOL in self.objects:
            raise ValueError(f"no object can be called '{TOOL}'")
        for line in self.success:
            Call.parse(line).bind("success test", TESTS, [TOOL, *self.objects])
        return self

    @property
    def names(self) -> list[str]:
        return list(self.objects)

    @property
    def table_height(self) -> float:
        return self.table.position[2]

    @property
    def sizes(self) -> np.ndarray:
        return np.array([body.extent for body in self.objects.values()])

    @property
    def movable(self) -> np.ndarray:
        return np.array([body.movable for body in self.objects.values()])

    @cached_property
    def untracked(self) -> frozenset[str]:
        return frozenset(name for name, body in self.objects.items() if not body.tracked)

    def in_base_frame(self, region: Region) -> np.ndarray:
        """A region's lower and upper corner, (2, 3), with the table's height added."""
        return region.bounds + np.array([0.0, 0.0, self.table_height])


def load_task(task: "str | Path | Task") -> Task:
    """Open a built-in task by name, or a YAML file."""
    if isinstance(task, Task):
        return task
    path = files.locate("task", task)
    return files.read(Task, path, name=path.stem)
