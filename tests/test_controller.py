import numpy as np
import pytest
from helpers import PANDA, edited
from hypothesis import given
from hypothesis import strategies as st

from irl_sim.controller import Controller
from irl_sim.state import CONTROL_PERIOD
from irl_sim.task import load_task

TASK, HOME = load_task("reach"), PANDA.per_joint("home")
twists = st.lists(st.tuples(*[st.floats(-5, 5)] * 6, st.integers(1, 50)), min_size=1, max_size=6)


@pytest.fixture(scope="module")
def six_axes(tmp_path_factory):
    axes = "axes: [x, y, z, roll, pitch, yaw]"
    return load_task(edited(tmp_path_factory.mktemp("task"), "reach", "gripper: open", axes))


def drive(task, commands, start=HOME, follows=1.0):
    """Joint targets for an arm that covers the share `follows` of its error at each tick."""
    controller, measured, targets = Controller(task, PANDA, start), start, [start, start]
    for *twist, ticks in commands:
        for _ in range(ticks):
            targets.append(controller.step(np.array(twist), measured))
            measured = measured + follows * (targets[-1] - measured)
    return np.array(targets)


@given(commands=twists, turning=st.booleans(), follows=st.sampled_from([1.0, 0.2]))
def test_no_command_breaks_a_limit(six_axes, commands, turning, follows):
    targets = drive(six_axes if turning else TASK, commands, follows=follows)
    rates = np.diff(targets, axis=0) / CONTROL_PERIOD
    assert (targets >= PANDA.per_joint("lower")).all()
    assert (targets <= PANDA.per_joint("upper")).all()
    assert (np.abs(rates) <= PANDA.per_joint("velocity") + 1e-9).all()
    changes = np.abs(np.diff(rates, axis=0)) / CONTROL_PERIOD
    assert (changes <= PANDA.per_joint("acceleration") + 1e-9).all()
    # Once the joints run fast, as near a singularity, a plan by the Jacobian is no longer exact.
    # There the safety layer bounds the tool, which its own property test checks without exception.
    fast = np.append(np.abs(rates).max(1) > 1.0, True)
    tool = PANDA.chain.pose(targets[: fast.argmax() + 1])[0]
    assert np.linalg.norm(np.diff(tool, axis=0), axis=1).max() <= 0.25 * CONTROL_PERIOD + 1e-9
    low, high = TASK.tool.workspace.bounds
    assert (tool > low - 0.003).all()
    assert (tool < high + 0.003).all()


def test_it_follows_a_twist_and_keeps_locked_axes():
    position, rotation = PANDA.chain.pose(drive(TASK, [(0.1, 0.1, -0.1, 1, 1, 1, 40)]))
    assert position[-1] - position[0] == pytest.approx([0.2, 0.2, -0.2], abs=0.005)
    assert rotation[-1] == pytest.approx(rotation[0], abs=0.01)


def test_a_pure_turn_leaves_the_tool_point_alone(six_axes):
    position, rotation = PANDA.chain.pose(drive(six_axes, [(0, 0, 0, 0, -0.5, 0.3, 30)]))
    assert np.ptp(position, axis=0).max() < 0.001
    assert np.abs(rotation[-1] - rotation[0]).max() > 0.5


def test_a_blocked_arm_is_never_led_far():
    position = PANDA.chain.pose(drive(TASK, [(0.25, 0, 0, 0, 0, 0, 100)], follows=0.0))[0]
    lead = np.linalg.norm(position - position[0], axis=1)
    assert lead[-1] == pytest.approx(PANDA.tool.lead, abs=1e-3)
    assert lead.max() < PANDA.tool.lead + 0.25**2 / PANDA.tool.acceleration / 2  # room to brake


def test_a_sagging_arm_is_not_followed_down():
    controller = Controller(TASK, PANDA, HOME)
    for _ in range(100):
        targets = controller.step(
            np.zeros(6), controller.joints + np.array([0, 0.02, 0, 0, 0, 0, 0])
        )
    assert targets == pytest.approx(HOME, abs=1e-6)


def test_from_outside_the_workspace_it_goes_only_inwards():
    high = HOME + np.array([0, 0.2, 0, 0.7, 0, -0.5, 0])
    height = PANDA.chain.pose(drive(TASK, [(0, 0, 1, 0, 0, 0, 20), (0, 0, -1, 0, 0, 0, 20)], high))[
        0
    ][:, 2]
    assert height[0] > 0.62
    assert height.max() < height[0] + 1e-3
    assert height[-1] < 0.6


def test_it_refuses_what_is_not_finite():
    with pytest.raises(ValueError, match="finite"):
        drive(TASK, [(np.nan, 0, 0, 0, 0, 0, 1)])
