import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np

from irl_sim import files
from irl_sim.actions import Actions
from irl_sim.env import ArmEnv
from irl_sim.operators import MANNERS, Operator
from irl_sim.robot import load_robot
from irl_sim.state import State

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
PANDA = load_robot("panda")
environment = cache(ArmEnv)


@cache
def perform(task, seed, manner="scripted", robot="panda", **style):
    """The states of one episode of a scripted operator."""
    env = environment(task, robot)
    env.reset(seed=seed, options={"steps": 10_000})
    operator = Operator(env.task, env.robot, MANNERS[manner], np.random.default_rng(seed), **style)
    states = [env.state]
    while command := operator.command(env.state):
        env.step(Actions(env.task, env.robot).encode(*command))
        states.append(env.state)
    return State.stack(states)


def irl(*arguments, check=True):
    done = subprocess.run([BIN / "irl", *map(str, arguments)], capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr
    return done


def edited(folder, name, old, new, kind="task"):
    """A copy of a built-in file with one change."""
    text = files.locate(kind, name).read_text()
    assert old in text
    path = folder / f"{name}.yaml"
    path.write_text(text.replace(old, new, 1), encoding="utf-8")
    return path
