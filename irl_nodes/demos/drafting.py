"""A first task file from demonstrations: what is on the table, where, and what becomes of it."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from irl_nodes.demos.finding import find_bags
from irl_nodes.demos.grasps import THINNEST, common_grasps
from irl_nodes.demos.regions import region_of, tool_section
from irl_nodes.demos.retiming import seconds_at_limit
from irl_nodes.demos.sighting import find_objects, watch_all
from irl_sim.robot import Robot
from irl_sim.task import LONGEST_TIME_LIMIT, TOOL, TRAY_WALL, Task

MOVED, ARRIVED, LEVEL = 0.03, 0.06, 0.02  # m
USUAL_SIZE, TRAY_WIDTH = 0.05, 0.16  # m
SCALES = 0.2, 0.06, 0.02  # m


class Draft:
    """`described` holds the task file's keys, and `doubts` what was guessed, by the keys to it."""

    def __init__(self, paths: Sequence[Path], robot: Robot, table: float | None) -> None:
        bags = find_bags(paths)
        self._robot, self._sources = robot, find_objects(bags, robot)
        self._episodes, self.left_out = watch_all(bags, self._sources, robot)
        self._names, self.doubts = list(self._sources), dict[tuple[str, ...], str]()
        self._starts = np.array([states.positions[0] for states in self._episodes])
        self._ends = np.array([states.positions[-1] for states in self._episodes])
        self._grasps = common_grasps(self._episodes, robot)
        for k, grasps in self._grasps.items():
            self._ends[:, k] = np.median([grasp.end for grasp in grasps.values()], axis=0)
            self._ends[list(grasps), k] = [grasp.end for grasp in grasps.values()]
        travel = np.median(np.linalg.norm(self._ends - self._starts, axis=-1), axis=0)
        self._pushed = [k for k, way in enumerate(travel) if way > MOVED and k not in self._grasps]
        self._table = self._table_height() if table is None else table
        if table is None:
            self.doubts["table",] = "its height is a guess; measure it"
        self._tool = tool_section(self._episodes, self._table, bool(self._grasps), table is None)
        self._objects = {name: self._body(k) for k, name in enumerate(self._names)}
        self._features, self._success, self._moves = list[str](), list[str](), list[Any]()
        for k in self._grasps:
            self._carry(k)
        for k in self._pushed:
            self._push(k)
        if not self._success:
            self._reach()

    @property
    def described(self) -> dict[str, Any]:
        described = {
            "version": 1,
            "time_limit": 1,
            "table": {"position": [0.6, 0.0, round(self._table, 3)]},
            "tool": self._tool,
            "objects": self._objects,
            "moves": self._moves,
            "features": list(dict.fromkeys(self._features)),
            "success": self._success,
        }
        if len(self._moves) == len(self._grasps) > 1:
            described["features"] = self._picking("load") + self._putting("load", "base")
        else:
            del described["moves"]
        task = Task.model_validate(described | {"name": "draft"})
        seconds = [
            seconds_at_limit(states.tool, states.tool_rotation, task, self._robot).sum()
            for states in self._episodes
        ]
        limit = ceil(1.5 * np.median(seconds) + 3 + 3 * len(self._grasps))
        return described | {"time_limit": min(limit, LONGEST_TIME_LIMIT)}

    def _width(self, k: int) -> float:
        # Fingers that catch a cube askew stand wider.
        widths = [grasp.width for grasp in self._grasps.get(k, {}).values()]
        return float(np.quantile(widths, 0.2)) if widths else USUAL_SIZE

    def _table_height(self) -> float:
        """Under the lowest thing that is moved, if that is a cube."""
        heights = np.median(self._starts[..., 2], axis=0)
        lowest = min(
            (heights[k] - self._width(k) / 2 for k in [*self._grasps, *self._pushed]), default=0.0
        )
        return 0.0 if -LEVEL < lowest < THINNEST else float(lowest)

    def _body(self, k: int, solid: float | None = None) -> dict[str, Any]:
        """A box if it is moved or has a `solid` width, and else a point."""
        name, places = self._names[k], self._starts[:, k] - [0, 0, self._table]
        still = all(np.ptp(states.positions[:, k], axis=0).max() == 0 for states in self._episodes)
        given_once = {"tracked": False} if still and (k in self._grasps or solid) else {}
        if not (solid or k in self._grasps or k in self._pushed):
            self.doubts["objects", name] = (
                "never moved, so taken for a place; if solid, give shape and size"
            )
            return {"shape": "point", "start": region_of(places), **self._sources[name]}
        width, height = solid or self._width(k), 2 * float(np.median(places[:, 2]))
        height = height if THINNEST < height < 4 * width else width
        self.doubts["objects", name] = "its size is " + (
            "from the grasp" if k in self._grasps else "a guess"
        )
        places[:, 2] = np.median(places[:, 2]) - height / 2
        turns = np.array([states.rotations[0, k, :2, 0] for states in self._episodes])
        yaws = np.degrees(np.angle((turns @ [1, 1j]) ** 4) / 4)
        return {
            "shape": "box",
            "size": [round(side, 3) for side in (width, width, height)],
            "start": region_of(places) | {"yaw": [round(yaws.min()), round(yaws.max())]},
            **given_once,
            **self._sources[name],
        }

    def _target(self, ends: np.ndarray, but: int | None = None) -> tuple[str, np.ndarray]:
        """What `ends` are always near, and their offsets from it; or else a new, fixed goal."""
        offsets = ends[:, None] - self._ends
        misses = np.median(np.linalg.norm(offsets, axis=-1), axis=0)
        # What is moved later and ends on top of this is no place to put it.
        order = [*self._grasps, *self._pushed]
        misses[order[order.index(but) :] if but is not None else []] = np.inf
        if misses.min() < ARRIVED + (self._width(but) if but is not None else 0):
            return self._names[misses.argmin()], offsets[:, misses.argmin()]
        name = f"goal_of_{self._names[but] if but is not None else TOOL}"
        middle = np.median(ends, axis=0)
        start = dict(zip("xyz", (middle - [0, 0, self._table]).round(3).tolist(), strict=True))
        self._objects[name] = {"shape": "point", "start": start, "tracked": False}
        self.doubts["objects", name] = (
            "no pose in the bags is near the end, so this is where that usually is"
        )
        return name, ends - middle

    def _carry(self, k: int) -> None:
        name, grasps = self._names[k], self._grasps[k].values()
        place, offsets = self._target(self._ends[:, k], but=k)
        lets_go = np.mean([grasp.released for grasp in grasps]) > 0.5
        self._features += self._picking(name)
        if not lets_go:
            self._features += [f"carried_near({name}, {place}, {scale})" for scale in SCALES]
            self._success.append(f"near({name}, {place}, {_tolerance(offsets, 0.03)})")
            return
        if self._objects[place]["shape"] == "point" and place in self._names:
            self._make_solid(self._names.index(place), k)
        if self._objects[place]["shape"] == "point":
            self._features += [f"near({name}, {place}, {scale})" for scale in SCALES]
            self._features.append(f"left_at({name}, {place}, 0.03)")
            self._success.append(f"near({name}, {place}, {_tolerance(offsets, 0.03)})")
        else:
            self._moves.append({"load": name, "base": place})
            self._features += self._putting(name, place)
            self._success.append(f"rests_on({name}, {place})")
        self._success.append(f"released({name})")

    def _make_solid(self, base: int, load: int) -> None:
        """A load that is left above the table stands on the base or in it, going by its centre."""
        name, half = self._names[base], self._objects[self._names[load]]["size"][2] / 2
        underside, centre = np.median(self._ends[:, [load, base], 2], axis=0) - [half, 0]
        seat = underside - self._table
        if seat > 1.5 * TRAY_WALL and underside > centre + TRAY_WALL:
            self._objects[name] = self._body(base, solid=self._width(load))
        elif seat > TRAY_WALL / 2 and underside < centre + TRAY_WALL / 2:
            size = [
                TRAY_WIDTH,
                TRAY_WIDTH,
                round(max(2 * float(centre - self._table), 2 * TRAY_WALL), 3),
            ]
            body = self._body(base, solid=TRAY_WIDTH)
            body["start"]["z"] = 0.0
            self._objects[name] = body | {"shape": "tray", "size": size, "fixed": True}
            self.doubts["objects", name] = "taken for a tray, as the load ends in it; of what size?"

    def _push(self, k: int) -> None:
        name, (place, offsets) = self._names[k], self._target(self._ends[:, k], but=k)
        self._features += [f"behind({name}, {place}, {scale})" for scale in SCALES[:2]]
        self._features += [f"pushed_near({name}, {place}, {scale})" for scale in SCALES]
        self._success.append(f"near({name}, {place}, {_tolerance(offsets, 0.04)})")

    def _reach(self) -> None:
        place, offsets = self._target(np.array([states.tool[-1] for states in self._episodes]))
        self._features += [f"near(tool, {place}, {scale})" for scale in SCALES]
        self._success.append(f"near(tool, {place}, {_tolerance(offsets, 0.02)})")

    def _picking(self, name: str) -> list[str]:
        squaring = [f"square_to({name})"] * ("yaw" in self._tool["axes"])
        nearing = [f"near(tool, {name}, {scale})" for scale in SCALES[:2]]
        return [*nearing, *squaring, f"ready_to_grasp({name})", f"held({name})"]

    def _putting(self, load: str, base: str) -> list[str]:
        """Lifting is no merit if the load is to end up low, in a tray."""
        low = any(self._objects[move["base"]]["shape"] == "tray" for move in self._moves)
        stacking = [f"on_top({load}, {base}, {scale})" for scale in SCALES]
        return [*[f"lifted({load}, 0.05)"] * (not low), *stacking, f"left_on({load}, {base}, 0.02)"]


def _tolerance(offsets: np.ndarray, least: float) -> float:
    return max(least, ceil(100 * np.quantile(np.linalg.norm(offsets, axis=-1), 0.8)) / 100)
