"""The task file: what is on the table, how the tool may move, and what counts as done.

Lengths are metres in the robot's base frame, except that z in regions is height above the table.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal
from unicodedata import combining, normalize

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    ValidationInfo,
    field_validator,
    model_validator,
)

from irl_sim import files
from irl_sim.calls import Call
from irl_sim.errors import IrlError, unknown
from irl_sim.files import FileBeside, RosName, Section
from irl_sim.path import ToolPath
from irl_sim.state import STEP
from irl_sim.success import TESTS

TOOL, ROLES = "tool", ("load", "base")
MOST_OBJECTS = 8
LONGEST_TIME_LIMIT = 300  # s
TRAY_WALL = 0.01  # m, and its floor
Axis = Literal["x", "y", "z", "roll", "pitch", "yaw"]
AXES: tuple[Axis, ...] = ("x", "y", "z", "roll", "pitch", "yaw")


def _as_pair(value: Any) -> Any:
    return (value, value) if isinstance(value, int | float) else value


def _ordered(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] > pair[1]:
        raise ValueError("write the lower bound first")
    return pair


Range = Annotated[tuple[float, float], BeforeValidator(_as_pair), AfterValidator(_ordered)]


def _one_word(name: str) -> str:
    if not (name.isidentifier() and name[0].isalpha()):
        raise ValueError("a name is one word of letters, digits and _, with a letter first")
    return name


def in_ascii(name: str) -> str:
    """A name as ROS takes it in a topic: without accents, and with codes for other letters."""
    letters = (letter for letter in normalize("NFKD", name) if not combining(letter))
    return "".join(letter if letter.isascii() else f"u{ord(letter):04x}" for letter in letters)


Name = Annotated[str, AfterValidator(_one_word)]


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
    """An object. `size` is its bounding box. A `tray` is a box that is open at the top, and a
    `point` a place that nothing can touch."""

    shape: Literal["box", "cylinder", "tray", "mesh", "point"]
    start: Placement
    size: tuple[PositiveFloat, PositiveFloat, PositiveFloat] | None = None
    mesh: FileBeside | None = None
    mass: PositiveFloat = 0.05
    friction: PositiveFloat = 1.0
    fixed: bool = False
    tracked: bool = True
    topic: RosName | None = None  # where its pose is, if not on objects/<name>/pose
    frame: str | None = None  # or the frame in /tf that is its centre

    @model_validator(mode="after")
    def _complete(self) -> "Body":
        if (self.shape == "point") != (self.size is None):
            raise ValueError("every shape but a point needs size: [x, y, z], and a point has none")
        if (self.shape == "mesh") != (self.mesh is not None):
            raise ValueError("shape: mesh and the key mesh (an OBJ or STL file) go together")
        if self.topic and self.frame:
            raise ValueError("a pose comes from a topic or from a frame, not from both")
        if self.shape == "cylinder" and self.extent[0] != self.extent[1]:
            raise ValueError("a cylinder's size is [diameter, diameter, height]")
        if self.shape == "tray" and min(np.divide(self.extent, [2, 2, 1])) <= TRAY_WALL:
            raise ValueError(f"a tray's size must leave room within walls of {TRAY_WALL} m")
        return self

    @property
    def extent(self) -> tuple[float, float, float]:
        return self.size or (0.0, 0.0, 0.0)

    @property
    def movable(self) -> bool:
        return self.shape != "point" and not self.fixed

    @property
    def is_fixture(self) -> bool:
        return self.shape != "point" and self.fixed

    @property
    def surface(self) -> float:
        """How far above its centre is the face on which other things rest."""
        half = self.extent[2] / 2
        return TRAY_WALL - half if self.shape == "tray" else half

    @property
    def symmetry(self) -> int:
        """How often in a full turn two fingers find it the same; 0 if always."""
        if self.shape in ("cylinder", "point"):
            return 0
        return 4 if self.shape != "mesh" and self.extent[0] == self.extent[1] else 2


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


class Move(Section):
    """One object put on another."""

    load: str
    base: str

    @property
    def roles(self) -> dict[str, str]:
        return dict(zip(ROLES, (self.load, self.base), strict=True))


class Task(Section):
    """A task file. Arrays over objects follow the order of `objects`.

    Training fits the `path` of a motion to the demonstrations.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    version: Literal[1] = 1
    name: str
    time_limit: float = Field(ge=1, le=LONGEST_TIME_LIMIT)
    table: Table = Table()
    tool: Tool = Tool()
    objects: dict[Name, Body] = Field(default_factory=dict, max_length=MOST_OBJECTS)
    moves: tuple[Move, ...] = Field(default=(), max_length=8)
    path: ToolPath | None = Field(default=None, exclude=True)
    features: tuple[str, ...] = Field(default=(), max_length=64)
    success: tuple[str, ...] = Field(min_length=1, max_length=64)

    @field_validator("path", mode="before")
    @classmethod
    def _read_path(cls, file: Any, info: ValidationInfo) -> ToolPath:
        return ToolPath.load(files.beside_file(Path(str(file)), info))

    @field_validator("features")
    @classmethod
    def _find_files(cls, lines: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        return tuple(
            f"{files.beside_file(Path(call.file), info)}:{call}" if call.file else str(call)
            for call in map(Call.parse, lines)
        )

    @model_validator(mode="after")
    def _consistent(self) -> "Task":
        for name in set(self.objects) & {TOOL, *(ROLES if self.moves else ())}:
            raise ValueError(f"no object can be called '{name}'")
        if len(set(map(in_ascii, self.objects))) < len(self.objects):
            raise ValueError("objects: two would have the same topic; rename one")
        solids = [name for name, body in self.objects.items() if body.size]
        for name in (name for move in self.moves for name in move.roles.values()):
            if name not in solids:
                raise ValueError(f"moves: {unknown('solid object', name, solids)}")
        if self.is_motion and self.fixtures != self.names:
            raise ValueError(
                "a path and ends_as_shown are for a motion, which has no objects but fixed solids"
            )
        for line in self.success:
            Call.parse(line).bind("success test", TESTS, [TOOL, *self.objects])
        return self

    @property
    def names(self) -> list[str]:
        return list(self.objects)

    @property
    def is_motion(self) -> bool:
        ends_as_shown = any("ends_as_shown" in line for line in self.success)
        return ends_as_shown or bool(self.path) or not self.objects

    @property
    def fixtures(self) -> list[str]:
        return [name for name, body in self.objects.items() if body.is_fixture]

    @property
    def narrowest(self) -> float:
        """The width (m) of the narrowest loose object, or 0."""
        return min(
            (min(body.extent[:2]) for body in self.objects.values() if body.movable), default=0
        )

    @property
    def needs_fingers(self) -> bool:
        """Whether the fingers' position must be known. Otherwise it can be assumed."""
        return self.tool.gripper == "free" and bool(self.path or not self.is_motion)

    @property
    def assumed_opening(self) -> float:
        """As a share of the widest. A hand that is not known to be open may hold something."""
        return float(self.tool.gripper == "open")

    @property
    def repeats(self) -> int:
        return len(self.moves) or 1

    @property
    def steps(self) -> int:
        """Of a policy, until the time limit."""
        return round(self.time_limit / STEP)

    @property
    def table_height(self) -> float:
        return self.table.position[2]

    @property
    def sizes(self) -> np.ndarray:
        return np.array([body.extent for body in self.objects.values()]).reshape(-1, 3)

    def rise(self, top: str, bottom: str) -> float:
        """From the centre of `bottom` up to that of `top` when it rests there."""
        below, above = self.objects.get(bottom), self.objects.get(top)
        return (below.surface if below else 0.0) + (above.extent[2] / 2 if above else 0.0)

    def seat(self, top: str, bottom: str) -> float:
        """From the table up to the underside of `top` on `bottom`, after any earlier moves."""
        heights = dict(zip(self.names, self.sizes[:, 2].tolist(), strict=True))
        floors = {name: body.start.z[0] for name, body in self.objects.items()}
        pairs = [(move.load, move.base) for move in self.moves] + [(top, bottom)]
        for load, base in pairs[: pairs.index((top, bottom)) + 1]:
            halves = (heights.get(base, 0) - heights.get(load, 0)) / 2
            floors[load] = floors.get(base, 0) + self.rise(load, base) + halves
        return floors[top]

    @property
    def movable(self) -> np.ndarray:
        return np.array([body.movable for body in self.objects.values()], bool)

    @property
    def untracked(self) -> frozenset[str]:
        return frozenset(name for name, body in self.objects.items() if not body.tracked)

    def fixed_pose(self, name: str) -> list[float] | None:
        """Position and quaternion, for a fixture or untracked object that starts in one place."""
        body = self.objects[name]
        low, high = body.start.bounds
        if (body.tracked and not body.fixed) or (low != high).any() or np.ptp(body.start.yaw):
            return None
        return self.standing_at(name, low[0], low[1], low[2], body.start.yaw[0])

    def standing_at(self, name: str, x: float, y: float, height: float, yaw: float) -> list[float]:
        """The pose of an object whose underside is `height` above the table, turned in degrees."""
        z, half = self.table_height + height + self.objects[name].extent[2] / 2, np.radians(yaw) / 2
        return [x, y, z, 0.0, 0.0, np.sin(half), np.cos(half)]

    def with_untracked(self, names: Collection[str]) -> "Task":
        """The same task, but with these objects' poses given once."""
        for name in set(names) - set(self.objects):
            raise IrlError(unknown("object", name, self.objects))
        objects = {
            name: body.model_copy(update={"tracked": body.tracked and name not in names})
            for name, body in self.objects.items()
        }
        return self.model_copy(update={"objects": objects})

    def pose_topic(self, name: str) -> str:
        return self.objects[name].topic or f"objects/{in_ascii(name)}/pose"

    def in_base_frame(self, region: Region) -> np.ndarray:
        """A region's lower and upper corner, (2, 3), with the table's height added."""
        return region.bounds + np.array([0.0, 0.0, self.table_height])


def load_task(task: "str | Path | Task") -> Task:
    """Open a built-in task by name, or a YAML file."""
    if isinstance(task, Task):
        return task
    path = files.locate("task", task)
    return files.read(Task, path, name=path.stem)
