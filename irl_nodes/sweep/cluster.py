"""Trials on a Ray cluster, whose computers need irl_nodes installed but share no files with us."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from irl_nodes.sweep.parcels import Parcel, pack, unpack
from irl_nodes.sweep.trials import CORES, Subject, Trial, train
from irl_sim.errors import IrlError

RETRIES = 3  # of a trial whose worker or computer has died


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
                    unpack(run, Path(scratch, "run")).replace(trial.out)
            yield trial, printed
    finally:
        ray.shutdown()


def _inputs(subject: Subject) -> Parcel:
    return subject.setup() | {"bags" / place: file.read_bytes() for file, place in subject.files()}


def _train_there(inputs: Parcel, flags: list[str]) -> tuple[str, Parcel]:
    with TemporaryDirectory() as scratch:
        folder = unpack(inputs, Path(scratch))
        setup = ["--task", "task.yaml", "--robot", "robot.yaml", "--out", "run"]
        return train(["bags", *setup, *flags], folder), pack(folder / "run")
