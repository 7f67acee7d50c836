"""The run folder. It is written whole or not at all, and opening one runs none of its contents."""

import csv
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from irl_nodes.policy import Policy
from irl_nodes.runs.assets import write_setup
from irl_nodes.runs.record import Record
from irl_sim import files
from irl_sim.actions import Actions
from irl_sim.errors import IrlError
from irl_sim.observation import Observer
from irl_sim.robot import Robot, load_robot
from irl_sim.state import Reading
from irl_sim.task import Task, load_task

RECORD, POLICY, EXPORTED = "run.yaml", "policy.safetensors", "policy.onnx"
HISTORY, SHOWN, REPORT = "history.csv", "shown.safetensors", "report.html"
MOST_SHOWN, READING = 10, list(Reading.__dataclass_fields__)
OURS = re.compile(
    r"(run|task|robot)\.yaml|(history|path)\.csv|assets/\d+_.*"
    r"|(policy|cloned|shown|iteration_\d+)\.safetensors|policy\.onnx|report\.html"
)


@dataclass(frozen=True)
class Run:
    task: Task
    robot: Robot
    policy: Policy
    record: Record


def load_run(path: str | Path) -> Run:
    path = Path(path).expanduser()
    if not path.exists():
        raise IrlError(f"{path} does not exist; give a folder that `irl train --out` wrote")
    for name in (RECORD, "task.yaml", "robot.yaml", POLICY):
        if not (path / name).is_file():
            raise IrlError(f"{path} has no {name}; give a folder that `irl train --out` wrote")
    record = files.read(Record, path / RECORD)
    task, robot = load_task(path / "task.yaml"), load_robot(path / "robot.yaml")
    try:
        policy = Policy.from_tensors(load_file(path / POLICY))
    except (SafetensorError, KeyError, ValueError) as error:
        raise IrlError(f"{path / POLICY} is damaged: {error}") from None
    observer = Observer(task, robot)
    if record.version == 1 and "turns" in observer.columns:
        policy = _blind_to_more(policy, observer.size - observer.columns["turns"].start)
    if policy.sizes != (observer.size, Actions(task, robot).size):
        raise IrlError(
            f"the policy in {path} was trained for other objects or axes than task.yaml's"
        )
    return Run(task, robot, policy, record)


def _blind_to_more(policy: Policy, columns: int) -> Policy:
    """Version 1 did not observe how objects are turned. Those columns come last."""
    first, *rest = policy.weights
    return replace(policy, weights=[np.pad(first, [(0, columns), (0, 0)]), *rest])


def load_history(path: Path) -> dict[str, np.ndarray]:
    """Each column of the history by its heading. A run need not have one."""
    if not (path / HISTORY).is_file():
        return {}
    with (path / HISTORY).open(newline="", encoding="utf-8-sig") as table:
        rows = list(csv.DictReader(table))
    try:
        return {
            key: np.array([row[key] or "nan" for row in rows], float)
            for key in rows[0].keys() - {"hit_hard"}
        }
    except (ValueError, IndexError) as error:
        raise IrlError(f"{path / HISTORY} is damaged: {error}") from None


def load_shown(path: Path) -> list[Reading]:
    """The demonstrations that a run keeps for its report, one `STEP` apart, if any."""
    if not (path / SHOWN).is_file():
        return []
    try:
        named = {key: value.astype(float) for key, value in load_file(path / SHOWN).items()}
        count = len(named) // len(READING)
        return [Reading(*(named[f"{k}.{key}"] for key in READING)) for k in range(count)]
    except (SafetensorError, KeyError) as error:
        raise IrlError(f"{path / SHOWN} is damaged: {error}") from None


def load_policy(run: str | Path) -> Policy:
    """The policy in a run folder. Its `act(observation)` fits the task's Gymnasium environment."""
    return load_run(run).policy


def require_room(
    path: Path, overwrite: bool, advice: str = "choose another --out, or add --overwrite"
) -> None:
    """Check before training that a run can be saved at `path`."""
    if (path / RECORD).is_file():
        if not overwrite:
            raise IrlError(f"{path} already holds a run; {advice}")
    elif path.exists() and (path.is_file() or any(path.iterdir())):
        raise IrlError(f"{path} exists and is not a run; choose a new or empty folder for --out")
    try:
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise IrlError(f"cannot write to {path.parent}: {error.strerror}") from None


def save_run(
    path: Path,
    run: Run,
    others: dict[str, Policy],
    history: list[dict[str, Any]],
    overwrite: bool,
    shown: Sequence[Reading] = (),
) -> Path:
    """Returns where the run went: beside `path`, if something else has taken that meanwhile."""
    target = path.resolve()
    with tempfile.TemporaryDirectory(prefix=".run_", dir=target.parent) as scratch:
        staged = Path(scratch) / "new"
        staged.mkdir()
        write_setup(run.task, run.robot, staged)
        files.write(run.record.model_dump(mode="json", exclude_none=True), staged / RECORD)
        for name, policy in {"policy": run.policy, **others}.items():
            (staged / f"{name}.safetensors").write_bytes(save(policy.tensors()))
        kept = {
            f"{k}.{key}": np.ascontiguousarray(getattr(episode, key), np.float32)
            for k, episode in enumerate(shown[:MOST_SHOWN])
            for key in READING
        }
        (staged / SHOWN).write_bytes(save(kept))
        with (staged / HISTORY).open("w", newline="", encoding="utf-8") as table:
            writer = csv.DictWriter(table, list(history[-1]))
            writer.writeheader()
            writer.writerows(history)
        if overwrite and (target / RECORD).is_file():
            # Whatever the user has put in the old run, such as saved rollouts, stays.
            for file in sorted(target.rglob("*")):
                relative = file.relative_to(target)
                if not (
                    (file.is_dir() and not file.is_symlink()) or OURS.fullmatch(relative.as_posix())
                ):
                    (staged / relative).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(file, staged / relative, follow_symlinks=False)
            target.rename(Path(scratch) / "old")
        name = target.name
        for number in count(2):
            if not target.exists() or (target.is_dir() and not any(target.iterdir())):
                break
            path = target = target.with_name(f"{name}_{number}")
        staged.replace(target)
    return path
