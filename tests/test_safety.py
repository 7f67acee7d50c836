from copy import copy
from functools import cache

import numpy as np
import pytest
from helpers import PANDA, edited, perform
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from irl_nodes.runs.anticipation import Anticipation
from irl_sim.clearance import Clearance
from irl_sim.controller import JOINT_LEAD
from irl_sim.homing import stops_on_the_way_home
from irl_sim.robot import load_robot
from irl_sim.safety import SINGULAR, SafetyLayer, Unsafe
from irl_sim.starts import upright_at
from irl_sim.state import CONTROL_PERIOD
from irl_sim.task import Region, load_task

MOTION, HOME = load_task("motion"), PANDA.per_joint("home")
EVERYWHERE = Region(x=(-2, 2), y=(-2, 2), z=(-2, 2))
UNFENCED = MOTION.model_copy(
    update={"tool": MOTION.tool.model_copy(update={"workspace": EVERYWHERE})}
)
ANYTHING = st.floats(-3, 3) | st.floats()


@cache
def layer_for(name):
    return (
        SafetyLayer(MOTION, load_robot(name)),
        load_robot(name),
        Clearance(MOTION, load_robot(name)),
    )


def outside(values, bounds):
    return np.abs(values - values.clip(*bounds))


def drive(layer, twist, ticks, start=HOME):
    """The commands that an arm gets if it follows them exactly."""
    layer.reset(start)
    commands = [layer.step(np.array(twist, float), start)]
    while len(commands) < ticks:
        commands.append(layer.step(np.array(twist, float), commands[-1].joints))
    return commands


def exact_room(clearance, joints):
    clearance._distances[:] = -np.inf
    return clearance.room(joints)


@pytest.mark.parametrize("name", ["panda", "ur5e"])
@given(
    offset=arrays(float, 7, elements=st.floats(-3.5, 3.5)),
    moments=st.lists(
        st.tuples(
            arrays(float, 6, elements=ANYTHING),
            arrays(float, 7, elements=st.floats(-0.02, 0.02)) | arrays(float, 7, elements=ANYTHING),
            st.integers(1, 8),
        ),
        min_size=1,
        max_size=4,
    ),
)
def test_no_command_breaks_a_limit_or_goes_further_beyond_one(name, offset, moments):
    layer, robot, judge = layer_for(name)
    count, workspace = len(robot.joints), MOTION.in_base_frame(MOTION.tool.workspace)
    before = robot.per_joint("home") + offset[:count]
    layer.reset(before)
    for twist, error, ticks in moments:
        for _ in range(ticks):
            measured = before + error[:count]
            try:
                command = layer.step(twist, measured)
            except Unsafe:
                assert not (np.isfinite(twist).all() and np.abs(error).max() < 0.005)
                return
            after, (was, now, seen) = (
                command.joints,
                robot.chain.pose(np.array([before, command.joints, measured]))[0],
            )
            assert np.isfinite([*twist, *measured, *after]).all()
            assert (
                outside(after, robot.joint_limits) <= outside(before, robot.joint_limits) + 1e-9
            ).all()
            assert (outside(now, workspace) <= outside(was, workspace) + 1e-3).all()
            assert (
                np.abs(after - before) <= robot.per_joint("velocity") * CONTROL_PERIOD + 1e-9
            ).all()
            assert np.linalg.norm(now - was) <= 0.25 * CONTROL_PERIOD * 1.02
            assert np.linalg.norm(now - seen) <= 0.25 * command.seconds * 1.05
            assert np.abs(after - measured).max() <= 2 * JOINT_LEAD + 0.1
            assert (
                exact_room(judge, after) >= np.minimum(exact_room(judge, before), 0) - 1e-5
            ).all()
            before = after


@given(arrays(float, 6, elements=st.floats(-0.1, 0.1)))
def test_a_safe_action_passes_unchanged(twist):
    layer, start = layer_for("panda")[0], np.add(HOME, [0, 0.5, 0, 0.2, 0, 0.3, 0])
    commands = drive(layer, twist, 5, start)
    layer.reset(start)
    plain = copy(layer.controller)
    for command in commands:
        assert (command.limited, command.seconds) == (None, CONTROL_PERIOD)
        assert np.array_equal(plain.step(twist, plain.joints), command.joints)
    jacobian = PANDA.chain.pose_and_jacobian(commands[-2].joints)[2]
    assert jacobian @ (commands[-1].joints - commands[-2].joints) / CONTROL_PERIOD == pytest.approx(
        twist, abs=2e-3
    )


@pytest.mark.parametrize("axis", [3, 4, 5])
def test_pure_rotation_does_not_move_the_tool_point(axis):
    commands = drive(layer_for("panda")[0], np.eye(6)[axis], 20)
    tool, rotation = PANDA.chain.pose(np.array([HOME, *(command.joints for command in commands)]))
    assert np.linalg.norm(tool - tool[0], axis=1).max() < 1e-3
    assert np.trace(rotation[-1] @ rotation[0].T) < 1 + 2 * np.cos(0.8)


@pytest.mark.parametrize(
    ("name", "twist", "reason"),
    [("panda", [0, 0, -1, 0, 0, 0], "the table"), ("xarm6", [-1, 0, -0.6, 0, 0, 0], "link1")],
)
def test_the_arm_stops_short_of_the_table_and_of_itself_and_can_leave(name, twist, reason):
    robot = load_robot(name)
    layer, judge = SafetyLayer(UNFENCED, robot), Clearance(UNFENCED, robot)
    commands = drive(layer, twist, 60, robot.per_joint("home"))
    assert commands[-1].limited.endswith(f"would hit {reason}")
    assert min(exact_room(judge, command.joints).min() for command in commands[::3]) >= -1e-6
    assert drive(layer, -np.array(twist), 3, commands[-1].joints)[-1].limited is None


def test_a_fixture_stops_a_link_that_the_tool_point_would_clear(tmp_path):
    wall = "  wall: {shape: box, size: [0.3, 0.01, 0.7], fixed: true, start: {x: 0.4, y: 0.25}}\n"
    task = load_task(edited(tmp_path, "reach", "  goal:", wall + "  goal:"))
    layer = SafetyLayer(task, PANDA)
    layer.clearance.place("wall", np.array(task.fixed_pose("wall")))
    last = drive(layer, [0, 1, 0, 0, 0, 0], 40)[-1]
    assert last.limited.endswith("would hit wall")
    assert 0.1 < PANDA.chain.pose(last.joints)[0][1] < 0.15


def test_it_slows_to_a_stand_before_the_arm_is_stretched():
    robot = load_robot("ur5e")
    layer = SafetyLayer(UNFENCED, robot)
    commands = drive(layer, [1, 0, 0, 0, 0, 0], 120, robot.per_joint("home"))
    joints = np.array([command.joints for command in commands])
    assert "singular" in commands[-1].limited
    assert (
        np.linalg.svd(robot.chain.pose_and_jacobian(joints)[2], compute_uv=False).min()
        > 0.9 * SINGULAR
    )
    assert np.abs(np.diff(joints[-10:], axis=0)).max() < 0.005
    assert drive(layer, [-0.1, 0, 0, 0, 0, 0], 3, joints[-1])[-1].limited is None


def test_a_reading_far_from_the_target_is_never_commanded():
    layer = layer_for("panda")[0]
    drive(layer, [0.1, 0, 0, 0, 0, 0], 3)
    assert np.array_equal(layer.halt(HOME).joints, HOME)
    assert layer.halt(HOME + 0.5) is None
    with pytest.raises(Unsafe, match="far from where it was sent"):
        layer.step(np.zeros(6), HOME + 0.5)


def test_a_halt_leaves_time_to_come_back_from_the_last_target():
    layer = layer_for("panda")[0]
    commands = drive(layer, [0, 1, 0, 0, 0, 0], 10)
    halt = layer.halt(commands[-4].joints)
    target, stand = PANDA.chain.pose(np.array([commands[-1].joints, halt.joints]))[0]
    assert 0.03 < np.linalg.norm(target - stand) <= 0.25 * halt.seconds + 1e-9


@pytest.mark.parametrize("name", ["panda", "xarm6"])
def test_the_way_home_rises_first_even_at_full_stretch(name):
    robot, task = load_robot(name), load_task("stack")
    start = upright_at(robot, np.array([0.65, 0.3, 0.03]))
    stops = np.array(stops_on_the_way_home(task, robot, start))
    first, raised, _ = robot.chain.pose(stops)[0]
    assert raised[2] == pytest.approx(0.18, abs=0.01)
    assert np.linalg.norm(raised[:2] - first[:2]) < 0.06


def test_a_policy_is_shown_motion_that_is_on_its_way_but_not_a_sag():
    state = perform("pick_place", 0)[-1]
    anticipate, sag = Anticipation(state.tool), np.array([0, 0, 0.02])
    late = anticipate(state, sent := state.tool + np.array([0.01, 0, 0]))
    assert late.tool == pytest.approx(sent)
    assert late.positions - state.positions == pytest.approx(np.array([[0.01, 0, 0], [0, 0, 0]]))
    assert Anticipation(state.tool + sag)(state, state.tool + sag).tool == pytest.approx(state.tool)
