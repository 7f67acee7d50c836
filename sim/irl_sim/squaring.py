"""How objects are turned against the fingers, with their symmetry folded in."""

import numpy as np

from irl_sim.robot import Robot
from irl_sim.state import State
from irl_sim.task import Task


def turns_to_square(task: Task, robot: Robot, state: State) -> np.ndarray:
    """The least turn about z (rad) after which the fingers close across each object, (..., K).

    That is its narrow side, or any side of a square one: within ±90° or ±45°. Round things give 0.
    Level directions are complex numbers here, whose n-th power is the same for n turns of them.
    """
    across = robot.gripper.across(state.tool_rotation)
    fingers = across[..., 0] + 1j * across[..., 1]
    axes = state.rotations[..., 0, :] + 1j * state.rotations[..., 1, :]
    turns = np.zeros(axes.shape[:-1])
    for k, body in enumerate(task.objects.values()):
        if n := body.symmetry:
            # A cube may lie on any face. The axis that points up adds nothing to the sum.
            sides = axes[..., k, :] if n == 4 else axes[..., k, [np.argmin(body.extent[:2])]]
            turns[..., k] = np.angle((sides**n).sum(-1) * fingers.conj() ** n) / n
    return turns
