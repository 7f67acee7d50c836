"""φ as a task file lists it, from the library and from the user's own Python files."""

import inspect
import runpy
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from irl_nodes.features.expectations import Features
from irl_nodes.features.library import LIBRARY
from irl_sim.actions import Actions
from irl_sim.calls import Call
from irl_sim.errors import IrlError
from irl_sim.observation import Observer
from irl_sim.robot import Robot
from irl_sim.scene import Scene
from irl_sim.task import AXES, ROLES, TOOL, Task


def task_features(task: Task, robot: Robot) -> Features:
    """The task's features, not yet normalised. This runs the Python files that the task names."""
    observer, calls = Observer(task, robot), [Call.parse(line) for line in task.features]
    own = {file: _functions_in(file) for file in {call.file for call in calls} if file}
    try:
        functions = [_bound(call, own[call.file] if call.file else LIBRARY, task) for call in calls]
    except ValueError as error:
        raise IrlError(f"task {task.name}: {error}") from None

    def compute(observations: np.ndarray, actions: np.ndarray) -> np.ndarray:
        scene = Scene(observer, observations, actions)
        values = np.empty((len(observations), len(calls)), np.float32)
        for column, (call, function) in enumerate(zip(calls, functions, strict=True)):
            try:
                values[:, column] = function(scene)
            except Exception as error:
                raise IrlError(f"feature {call} of task {task.name} failed: {error}") from None
            if not np.isfinite(values[:, column]).all():
                raise IrlError(f"feature {call} of task {task.name} is not always finite")
        return values

    # A feature that cannot work is reported now, not after the bags have been read.
    with np.errstate(all="ignore"):
        probe = np.linspace(0.1, 0.9, 2 * observer.size, dtype=np.float32).reshape(2, -1)
        compute(probe, np.full((2, Actions(task, robot).size), 0.5, np.float32))
    from_library = np.array([call.file is None for call in calls], bool)
    return Features(compute, [str(call) for call in calls], from_library)


def _bound(
    call: Call, library: Mapping[str, Callable[..., np.ndarray]], task: Task
) -> Callable[[Scene], np.ndarray]:
    """A feature of `load` or `base` is that of the move at hand, and full for each finished move.

    So finishing a move never costs reward, whatever the weights.
    """
    names = [TOOL, *(AXES if task.is_motion else task.objects)]
    if not task.moves or set(call.arguments).isdisjoint(ROLES):
        return call.bind("feature", library, names)
    cast = [tuple(move.roles.get(word, word) for word in call.arguments) for move in task.moves]
    each = [replace(call, arguments=words).bind("feature", library, names) for words in cast]

    def staged(scene: Scene) -> np.ndarray:
        move = scene.move
        return (move + np.choose(move, [function(scene) for function in each])) / len(each)

    return staged


def _functions_in(file: str) -> dict[str, Callable[..., np.ndarray]]:
    try:
        defined = runpy.run_path(file)
    except Exception as error:
        raise IrlError(f"cannot load the features in {file}: {error!r}") from None
    return {name: value for name, value in defined.items() if inspect.isfunction(value)}
