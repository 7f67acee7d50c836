from dataclasses import replace

import numpy as np
import pytest
from helpers import perform
from scipy.spatial.transform import Rotation

from irl_nodes.runs.lifting import LiftFirst
from irl_sim.task import load_task

STACK = load_task("stack")
UP_AND_ON, UP_AND_AWAY, DOWN_AND_ON = (0.1, 0, 0.1), (-0.1, 0, 0.1), (0.1, 0, -0.1)


def share(aside, above, twist, untracked=("bottom",), held=True, yaw=0):
    """With the top cube's centre this far (m) before and above the bottom one's."""
    positions = np.array([[0.5 - aside, 0, 0.025 + above], [0.5, 0, 0.025]])
    rotations = Rotation.from_euler("z", [[0], [yaw]], degrees=True).as_matrix()
    state = replace(perform("stack", 0)[0], positions=positions, rotations=rotations)
    state = replace(state, held=np.array([held, False]))
    return LiftFirst(STACK.with_untracked(untracked))(state, np.array(twist))


def test_a_low_load_slows_and_then_stops_short_of_an_unseen_object():
    assert [share(aside, 0.03, UP_AND_ON) for aside in (0.2, 0.085, 0.06)] == pytest.approx(
        [1, 0.5, 0]
    )


def test_a_turned_object_reaches_further():
    assert share(0.075, 0.03, UP_AND_ON, yaw=45) == 0 < share(0.075, 0.03, UP_AND_ON)


@pytest.mark.parametrize(
    "case",
    [
        (0.06, 0.07, UP_AND_ON),
        (0.06, 0.03, UP_AND_AWAY),
        (0.06, 0.03, DOWN_AND_ON),
        (0.01, 0.05, UP_AND_ON),
        (0.06, 0.03, UP_AND_ON, ()),
        (0.06, 0.03, UP_AND_ON, ("bottom",), False),
    ],
    ids=["high enough", "leaving", "set down beside", "on top", "tracked", "empty hand"],
)
def test_nothing_else_is_held_back(case):
    assert share(*case) == 1
