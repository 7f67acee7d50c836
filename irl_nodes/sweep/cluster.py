"""Trials on a Ray cluster, whose computers need irl_nodes installed but share no files with us."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from irl_nodes.runs.assets import write_setup
from irl_nodes.sweep.trials import CORES, Subject, Trial, train
from irl_sim.errors import IrlError
from irl_sim.robot import load_robot
from irl_sim.task import load_task

RETRIES = 3  # of a trial whose worker or computer has died

# A folder's files, by their paths within it.
Parcel = dict[Path, bytes]


def run_on_ray(trials: Sequence[Trial], address: str) -> Iterator[tuple[Trial, str]]:
    """Each trial as it ends, with what it printed."""
    try:
        import ray
    except ImportError:
        raise IrlError(
            '--ray needs Ray; run `pip install ".[ray]"` in the irl_nodes folder'
        ) from None
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise IrlError(f"cannot reach a Ray cluster at {address}: {error}") from None
    try:
        largest = max((node["Resources"].get("CPU", 0) for node in ray.nodes()), default=0)
        remote = ray.remote(num_cpus=min(CORES, largest or CORES), max_retries=RETRIES)(
            _train_there
        )
        inputs = {subject: ray.put(_inputs(subject)) for subject in {t.subject for t in trials}}
        waiting = {remote.remote(inputs[trial.subject], trial.flags): trial for trial in trials}
        while waiting:
            (ready,), _ = ray.wait(list(waiting))
            trial = waiting.pop(ready)
            try:
                printed, run = ray.get(ready)
            except ray.exceptions.RayError as error:
                printed, run = f"{error}\n", {}
            if run:
                with TemporaryDirectory(prefix=".run_", dir=trial.out.parent) as scratch:
                    _unpack(run, Path(scratch, "run")).replace(trial.out)
            yield trial, printed
    finally:
        ray.shutdown()


def _inputs(subject: Subject) -> Parcel:
    with TemporaryDirectory() as scratch:
        write_setup(load_task(subject.task), load_robot(subject.robot), Path(scratch))
        bags = {"bags" / place: file.read_bytes() for file, place in subject.files()}
        return _pack(Path(scratch)) | bags


def _train_there(inputs: Parcel, flags: list[str]) -> tuple[str, Parcel]:
    with TemporaryDirectory() as scratch:
        folder = _unpack(inputs, Path(scratch))
        setup = ["--task", "task.yaml", "--robot", "robot.yaml", "--out", "run"]
        return train(["bags", *setup, *flags], folder), _pack(folder / "run")


def _pack(folder: Path) -> Parcel:
    return {
        file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()
    }


def _unpack(parcel: Parcel, folder: Path) -> Path:
    for place, content in parcel.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (folder / place).write_bytes(content)
    return folder
