"""The runs of a sweep. Each is one `irl train`, in a process that can fail by itself."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from multiprocessing.pool import ThreadPool
from pathlib import Path
from tempfile import TemporaryDirectory

from irl_nodes.demos.finding import find_bags
from irl_nodes.runs.assets import write_setup
from irl_nodes.runs.folder import RECORD
from irl_nodes.sweep.parcels import Parcel, pack
from irl_sim.errors import IrlError
from irl_sim.robot import load_robot
from irl_sim.task import load_task

CORES = 2  # that one training run uses
INPUTS = "inputs.sha256"


@dataclass(frozen=True)
class Subject:
    """A task with its demonstrations, and what all of its runs have in common."""

    task: str
    robot: str
    bags: tuple[Path, ...]
    flags: tuple[str, ...]

    @property
    def name(self) -> str:
        return Path(self.task).stem

    def files(self) -> Iterator[tuple[Path, Path]]:
        """Each file of the bags, and its place in a copy that keeps them apart and in order."""
        for number, bag in enumerate(self.bags):
            for file in [bag] if bag.is_file() else sorted(filter(Path.is_file, bag.iterdir())):
                yield file, Path(f"{number:05}", bag.resolve().name, file.relative_to(bag))

    def setup(self) -> Parcel:
        """The task and the robot, with every file that they name."""
        with TemporaryDirectory() as scratch:
            write_setup(load_task(self.task), load_robot(self.robot), Path(scratch))
            return pack(Path(scratch))

    def fingerprint(self) -> str:
        """Bags may be large, so they go by their size and date."""
        bags = [(place, file.stat().st_size, file.stat().st_mtime) for file, place in self.files()]
        inputs = sorted(self.setup().items()), self.flags, bags
        return hashlib.sha256(repr(inputs).encode()).hexdigest()


@dataclass(frozen=True)
class Trial:
    subject: Subject
    algo: str
    seed: int
    out: Path

    def __str__(self) -> str:
        return f"{self.subject.name}, {self.algo}, seed {self.seed}"

    @property
    def is_done(self) -> bool:
        return (self.out / RECORD).is_file()

    @property
    def log(self) -> Path:
        return self.out.with_suffix(".log")

    @property
    def flags(self) -> list[str]:
        return ["--algo", self.algo, "--seed", str(self.seed), *self.subject.flags]


def subjects_of(
    tasks: Sequence[str], paths: Sequence[Path], robot: str, flags: Sequence[str]
) -> list[Subject]:
    """A task is `TASK=BAGS`, or else it learns from `paths`."""
    subjects = []
    for words in tasks:
        task, _, own = (words, "", "") if Path(words).is_file() else words.partition("=")
        if not (own or paths):
            raise IrlError(f"{task} has no demonstrations; give bags, or write --task {task}=BAGS")
        bags = find_bags([Path(own).expanduser()] if own else paths)
        subjects.append(Subject(task, robot, tuple(bags), tuple(flags)))
    if len({subject.name for subject in subjects}) < len(subjects):
        raise IrlError("two tasks have the same name; give their files different ones")
    return subjects


def plan(
    subjects: Sequence[Subject], algos: Sequence[str], seeds: Sequence[int], out: Path
) -> list[Trial]:
    """Runs that are in `out` already count as done, but only if they had the same inputs."""
    prints = {out / subject.name / INPUTS: subject.fingerprint() for subject in subjects}
    for file, fingerprint in prints.items():
        has_runs = any(file.parent.glob(f"*/*/{RECORD}"))
        if has_runs and not (file.is_file() and file.read_text() == fingerprint):
            raise IrlError(
                f"{file.parent} holds runs of other bags, flags, or task or robot files; "
                "choose another --out"
            )
    for (file, fingerprint), algo in product(prints.items(), algos):
        (file.parent / algo).mkdir(parents=True, exist_ok=True)
        file.write_text(fingerprint)
    return [
        Trial(subject, algo, seed, out / subject.name / algo / f"seed_{seed}")
        for seed, subject, algo in product(seeds, subjects, algos)
    ]


def train(arguments: Sequence[str | Path], folder: Path | None = None) -> str:
    """Returns all that it printed.

    It is in a session of its own, or Ctrl-C would make it save an unfinished run that passes for
    done. If we die, so does it, at the next line that it cannot print.
    """
    command = [sys.executable, "-m", "irl_nodes", "train", *arguments]
    done = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, encoding="utf-8", errors="replace", start_new_session=True,
    )  # fmt: skip
    return done.stdout + f"error: ended by signal {-done.returncode}\n" * (done.returncode < 0)


def run_here(trials: Sequence[Trial], jobs: int | None) -> Iterator[tuple[Trial, str]]:
    """Each trial as it ends, with what it printed."""

    def run(trial: Trial) -> tuple[Trial, str]:
        subject = trial.subject
        setup = ["--task", subject.task, "--robot", subject.robot, "--out", str(trial.out)]
        return trial, train([*setup, *trial.flags, "--", *subject.bags])

    with ThreadPool(jobs or max(1, len(os.sched_getaffinity(0)) // CORES)) as pool:
        yield from pool.imap_unordered(run, trials)
