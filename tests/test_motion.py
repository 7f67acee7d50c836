"""The task `motion`, on episodes that a program draws: reach out, grip, tip over, wait, return."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import PANDA, edited
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from irl_nodes.demos.alignment import align, warped_distance
from irl_nodes.demos.loading import load_demonstrations
from irl_nodes.demos.rollouts import write_episode
from irl_nodes.learning.settings import Settings
from irl_nodes.lesson import from_reward
from irl_nodes.nodes.lockstep import deploy_episodes
from irl_nodes.nodes.policy import PolicyNode
from irl_nodes.runs.folder import load_run
from irl_nodes.training import Request, train_run
from irl_sim.env import ArmEnv
from irl_sim.kinematics import turn_between
from irl_sim.perception import Perception
from irl_sim.postures import postures
from irl_sim.robot import load_robot
from irl_sim.state import STEP, Reading, State
from irl_sim.success import succeeded
from irl_sim.task import load_task

MOTION, HOME = load_task("motion"), PANDA.per_joint("home")
POUR, WAIT = np.array([0.55, 0.15, 0.3]), 1.5


def pouring(seed, sideways=0.15, height=0.0):
    """It ends where it began. Each also idles at its ends, and once somewhere of its own."""
    random = np.random.default_rng(seed)
    # Seconds since the last, x, y, z, roll, and the gap between the fingers.
    knots = np.array([
        [0, 0.4, -0.1, 0.3, 0, 0.08], [1.0, 0.4, -0.1, 0.3, 0, 0.08],
        [1.0, 0.5, -0.1, 0.2, 0, 0.08], [0.4, 0.5, -0.1, 0.2, 0, 0.04],
        [1.8, 0.55, sideways, 0.3, 0.7, 0.04], [WAIT, 0.55, sideways, 0.3, 0.7, 0.04],
        [2.0, 0.4, -0.1, 0.3, 0, 0.04], [1.0, 0.4, -0.1, 0.3, 0, 0.04],
    ])  # fmt: skip
    knots[:, 1:4] += random.normal(0, 0.004, 3) + np.array([0, 0, height])
    times = np.cumsum(knots[:, 0] * random.uniform(0.9, 1.2))
    clock = np.arange(0, times[-1], STEP)
    hesitation = np.searchsorted(clock, [1.6, 3.3, 3.7, 6.9, 7.3][seed % 5] * times[-1] / 8.7)
    values = PchipInterpolator(times, knots[:, 1:])(
        np.insert(clock, hesitation, [clock[hesitation]] * 12)
    )
    turns = Rotation.from_euler("x", values[:, 3:4]).as_matrix() @ PANDA.chain.pose(HOME)[1]
    joints = PANDA.chain.solve(values[:, :3], turns, HOME, PANDA.joint_limits)
    nothing = np.empty((len(joints), 0, 3, 3))
    return Reading(
        joints + random.normal(0, 2e-4, joints.shape), values[:, 4], nothing[..., 0], nothing
    )


def bags_of(folder, episodes):
    return [write_episode(folder, MOTION, PANDA, readings) for readings in episodes]


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    return bags_of(tmp_path_factory.mktemp("pouring"), map(pouring, range(5)))


@pytest.fixture(scope="module")
def task(bags):
    return load_demonstrations(bags, MOTION, PANDA).task


def with_wall(folder):
    wall = "wall: {shape: box, size: [1, 0.02, 1], fixed: true, start: {x: 0.5, y: 0.5}}"
    return edited(folder, "motion", "success:", f"objects:\n  {wall}\nsuccess:")


def seconds_still(positions):
    """The length of each stand of more than half a second, and where it is."""
    still = np.linalg.norm(np.diff(positions, axis=0), axis=1) < 0.0015
    edges = np.flatnonzero(np.diff(still, prepend=False, append=False)).reshape(-1, 2)
    return [((b - a) * STEP, positions[a]) for a, b in edges if b - a > 8 and b < len(still)]


@given(*[arrays(float, st.tuples(st.integers(1, 7), st.just(2)), elements=st.floats(-1, 1))] * 2)
def test_warping_finds_the_least_total_distance(a, b):
    def least(i, j):
        before = [least(*at) for at in ((i - 1, j - 1), (i - 1, j), (i, j - 1)) if min(at) >= 0]
        return np.linalg.norm(a[i] - b[j]) + min(before, default=0)

    first, second = align(a[:5], b[:5])
    assert np.linalg.norm(a[first] - b[second], axis=1).sum() == pytest.approx(
        least(first[-1], second[-1]), abs=1e-9
    )
    assert (first[0], second[0], first[-1], second[-1]) == (0, 0, len(a[:5]) - 1, len(b[:5]) - 1)


def test_the_wait_that_all_share_is_kept_and_no_other(task):
    ((seconds, where),) = seconds_still(task.path.positions)
    assert WAIT * 0.9 < seconds < WAIT + 1
    assert where == pytest.approx(POUR, abs=0.01)


def test_features_workspace_and_gripper_come_from_the_episodes(task, bags):
    assert [line.split(",")[0] for line in task.features if "follows" in line] == [
        f"follows({axis}" for axis in ("x", "y", "z", "roll", "pitch", "yaw")
    ]
    assert (task.tool.gripper, task.path.is_open[[0, -1]].tolist()) == ("free", [True, False])
    low, high = task.in_base_frame(task.tool.workspace)
    for shown in load_demonstrations(bags, MOTION, PANDA).usable.values():
        assert ((low < shown.states.tool) & (shown.states.tool < high)).all()
        assert succeeded(task, shown.states)


def test_progress_waits_for_the_tool_so_standing_at_the_start_is_no_success(task):
    start = pouring(0)[np.zeros(200, int)]
    states = Perception(task, PANDA).episode(start)
    assert states.progress[-1] < 6
    assert not succeeded(task, states)


def test_an_episode_that_goes_elsewhere_is_left_out(bags, tmp_path):
    whole = pouring(5)
    ungripped = replace(whole, opening=np.full(len(whole), 0.08))
    strays = bags_of(tmp_path, [pouring(5, sideways=-0.35), whole[:-32], ungripped])
    left_out = load_demonstrations([*bags, *strays], MOTION, PANDA).left_out
    assert [left_out.pop(bag).split()[1] for bag in strays] == ["goes", "ends", "works"]
    assert not left_out


def test_a_motion_below_the_assumed_table_lowers_the_table(tmp_path):
    walled, bags = load_task(with_wall(tmp_path)), bags_of(tmp_path, [pouring(0, height=-0.28)])
    task = load_demonstrations(bags, walled, PANDA).task
    assert -0.12 < task.table_height < task.path.positions[:, 2].min() < 0
    assert task.fixed_pose("wall") == pytest.approx(walled.fixed_pose("wall"))


def test_another_arm_finds_its_own_way_along_the_path(task):
    robot = load_robot("iiwa")
    assert robot.chain.pose(postures(task, robot))[0] == pytest.approx(
        task.path.positions, abs=1e-3
    )


def test_the_policy_follows_grips_waits_and_recovers_from_a_push(bags, tmp_path):
    train_run(Request(bags, "motion", tmp_path / "run"))
    run = load_run(tmp_path / "run")
    assert run.record.verdict.success_rate >= 0.95
    env, path = ArmEnv(run.task), run.task.path
    for push in ([0, 0, 0], [0, 0, 0.05]):
        observation, states = env.reset(options={"start": pouring(7)[0]})[0], []
        for step in range(round(run.task.time_limit / STEP)):
            observation = env.step(run.policy.act(observation))[0]
            states.append(env.state)
            if step == 25:
                env.push(np.array(push))
        states = State.stack(states)
        assert succeeded(run.task, states)
        assert warped_distance(states.tool, path.positions) < 0.012
        assert (np.linalg.norm(states.tool - POUR, axis=1) < 0.02).sum() * STEP > WAIT
        assert states.opening[5] > 0.07 > 0.01 > states.opening[-1]
    assert all(succeeded(run.task, states) for states in deploy_episodes(tmp_path / "run", 2, 0))


def test_a_motion_keeps_its_fixtures_and_takes_another_table(probe, bags, tmp_path):
    task = with_wall(tmp_path)
    request = Request(bags, str(task), tmp_path / "run")
    run = train_run(request, max_iterations=1, cloning_updates=300)
    assert (run.task.fixtures, len(run.record.demonstrations)) == (["wall"], 5)
    assert next(deploy_episodes(request.out, 1, 0)).progress[-1] > 5
    task.write_text(task.read_text() + "table: {position: [0.5, 0, 0.04]}\n")
    deployed = probe.add(PolicyNode, run=str(request.out), task=str(task)).task
    assert (deployed.table_height, len(deployed.path)) == (0.04, len(run.task.path))
    assert deployed.in_base_frame(deployed.tool.workspace) == pytest.approx(
        run.task.in_base_frame(run.task.tool.workspace)
    )
    task.write_text(task.read_text().replace("wall", "shelf"))
    assert from_reward(request.out, load_task(task), PANDA, Settings()).task.fixtures == ["shelf"]


def test_a_path_that_was_guided_along_a_joints_limit_can_be_followed(tmp_path):
    joints, down = [HOME], PANDA.chain.pose(HOME)[1]
    for share in (1 - np.cos(np.linspace(0, np.pi, 35))) / 2:
        turn = Rotation.from_rotvec([0, -2.2 * share, 0]).as_matrix() @ down
        tool = np.array([0.45, 0, 0.35 + 0.1 * share])
        joints.append(PANDA.chain.solve(tool, turn, joints[-1], PANDA.joint_limits))
    assert np.isin(joints[-1], PANDA.joint_limits).any()
    nothing = np.empty((35, 0, 3, 3))
    shown = Reading(np.array(joints[1:]), np.zeros(35), nothing[..., 0], nothing)
    env = ArmEnv(load_demonstrations(bags_of(tmp_path, [shown]), MOTION, PANDA).task)
    env.reset(seed=1)
    path = env.task.path
    for _ in range(80):
        state, step = env.state, env.state.progress
        turn = turn_between(state.tool_rotation, path.rotations[step])
        twist = path.twists[step] + 4 * np.append(path.positions[step] - state.tool, turn)
        env.step(twist / np.repeat([0.25, 1], 3))
    assert env.state.progress == len(path) - 1
    assert env.state.tool == pytest.approx(PANDA.chain.pose(joints[-1])[0], abs=0.02)
