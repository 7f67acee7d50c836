"""A path for the tool to follow, and how far along it the tool has got."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from irl_sim.kinematics import turn_between
from irl_sim.state import STEP

LEVER = 0.12  # m that a radian counts for when poses are compared: 10° for 2 cm
AS_LENGTHS = np.repeat([1, LEVER], 3)  # for an offset and a turn side by side
KEEPING_UP = 0.02  # m
LOOKAHEAD = 8  # steps
# A tool that is this much (m) nearer to the middle of the path than to its start joins it there.
JOINING = 0.06
COLUMNS = ["x", "y", "z", "qx", "qy", "qz", "qw", "open"]


def pose_points(position: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    """Poses as points (..., 12), whose distances (m) count turning too."""
    turn = rotation.reshape(*position.shape[:-1], 9) * (LEVER / np.sqrt(2))
    return np.concatenate([position, turn], -1)


@dataclass(frozen=True, eq=False)
class ToolPath:
    """Poses one `STEP` apart in the base frame. Progress is an index into them."""

    positions: np.ndarray  # (T, 3)
    rotations: np.ndarray  # (T, 3, 3)
    is_open: np.ndarray  # (T,), what the gripper is told
    joints: dict[str, np.ndarray]  # (T,) each: how the arm that showed it stood

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def points(self) -> np.ndarray:
        return pose_points(self.positions, self.rotations)

    @cached_property
    def twists(self) -> np.ndarray:
        """From each pose to the next, (T, 6) in m/s and rad/s."""
        turns = turn_between(self.rotations[:-1], self.rotations[1:])
        return np.vstack([np.hstack([np.diff(self.positions, axis=0), turns]) / STEP, np.zeros(6)])

    @cached_property
    def arrival(self) -> int:
        """The step from which the path stays at its end, with the gripper as it is there."""
        away = np.linalg.norm(self.points - self.points[-1], axis=-1) > 2 * KEEPING_UP
        return int(np.flatnonzero(away | (self.is_open != self.is_open[-1])).max(initial=-1)) + 1

    def ahead(self, progress: np.ndarray, steps: np.ndarray | int) -> np.ndarray:
        return np.minimum(progress + steps, len(self) - 1)

    def join(self, position: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """The progress of a tool that starts at this pose."""
        gaps = np.linalg.norm(pose_points(position, rotation)[..., None, :] - self.points, axis=-1)
        return np.where(gaps[..., 0] > gaps.min(-1) + JOINING, gaps.argmin(-1), 0)

    def advance(
        self, progress: np.ndarray, position: np.ndarray, rotation: np.ndarray
    ) -> np.ndarray:
        """Progress one step later. It waits for a tool that is held back or pushed away.

        It never outruns the path's own pace, so a wait on the path is waited out.
        """
        window = self.points[self.ahead(np.asarray(progress)[..., None], np.arange(LOOKAHEAD))]
        gaps = np.linalg.norm(pose_points(position, rotation)[..., None, :] - window, axis=-1)
        return self.ahead(progress, (gaps[..., 1] < KEEPING_UP) | (gaps.argmin(-1) > 0))

    def save(self, file: Path) -> None:
        turns = Rotation.from_matrix(self.rotations).as_quat()
        table = np.column_stack([self.positions, turns, self.is_open, *self.joints.values()])
        header = ",".join([*COLUMNS, *self.joints])
        np.savetxt(file, table, "%.17g", ",", header=header, comments="", encoding="utf-8")

    @classmethod
    def load(cls, file: Path) -> "ToolPath":
        header, *rows = file.read_text(encoding="utf-8-sig").splitlines() or [""]
        names = header.split(",")
        if names[: len(COLUMNS)] != COLUMNS or len(rows) < 2:
            raise ValueError(f"{file} must have the columns {', '.join(COLUMNS)} and two rows")
        table = np.loadtxt(rows, delimiter=",")
        if table.shape[1:] != (len(names),) or not np.isfinite(table).all():
            raise ValueError(f"{file} must have a finite number in each column")
        joints = dict(zip(names[len(COLUMNS) :], table.T[len(COLUMNS) :], strict=True))
        rotations = Rotation.from_quat(table[:, 3:7]).as_matrix()
        return cls(table[:, :3], rotations, table[:, 7] > 0.5, joints)
