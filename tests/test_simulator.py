from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import PANDA, edited, environment, perform

from irl_sim.actions import Actions
from irl_sim.bullet import Client
from irl_sim.env import ArmEnv
from irl_sim.files import built_in
from irl_sim.starts import Purpose, seeded_starts
from irl_sim.success import succeeded
from irl_sim.task import load_task
from irl_sim.trajectory import Trajectory, Waypoint


@pytest.mark.parametrize(
    "name", [name for name in gymnasium.registry if name.startswith("irl_sim/")]
)
def test_environments_pass_the_checker(name):
    env = gymnasium.make(name)
    check_env(env.unwrapped)
    assert env.observation_space.contains(env.reset(seed=0)[0])


def test_a_seeded_reset_repeats_exactly_whatever_came_before():
    env = environment("stack")

    def ram_the_cube(seed):
        random, seen = np.random.default_rng(0), [env.reset(seed=seed)[0]]
        for _ in range(60):
            action = random.uniform(-1, 1, 4)
            action[:3] += 40 * (env.state.positions[0] - env.state.tool)
            seen.append(env.step(action)[0])
        return np.array(seen)

    first, other, again = ram_the_cube(0), ram_the_cube(1), ram_the_cube(0)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_episodes_end_at_the_time_limit_and_pay_nothing():
    env = gymnasium.make_vec("irl_sim/Reach-v0", 2)
    env.reset(seed=0)
    steps = [env.step(np.zeros((2, 3))) for _ in range(51)]
    assert [index for index, step in enumerate(steps) if step[3].all()] == [49]
    assert not any(step[1].any() or step[2].any() for step in steps)
    assert steps[49][4]["is_success"].tolist() == [False, False]


@pytest.mark.parametrize("manner", ["scripted", "hesitant"])
@pytest.mark.parametrize("task", sorted(set(built_in("task")) - {"motion"}))
def test_operators_do_the_tasks(task, manner):
    assert sum(succeeded(load_task(task), perform(task, seed, manner)) for seed in range(4)) >= 3


def test_the_hesitant_operator_is_slow_and_sometimes_misses():
    slow = [perform("pick_place", seed, "hesitant") for seed in range(8)]
    assert all(len(slow[seed]) > 2.5 * len(perform("pick_place", seed)) for seed in range(8))
    assert 0 < sum(states.opening.min() < 0.01 for states in slow) < 8


def test_grasps_are_friction(tmp_path):
    slippery = edited(tmp_path, "pick_place", "mass: 0.05", "mass: 0.05\n    friction: 0.01")
    assert perform(slippery, 0).positions[:, 0, 2].max() < 0.06
    assert perform("pick_place", 0).positions[-1, 0, 2] > 0.09


def test_a_fixture_stops_the_arm_and_the_hit_is_measured(tmp_path):
    block = "  block: {shape: box, size: [0.6, 0.6, 0.1], fixed: true, start: {x: 0.6, y: 0}}\n"
    env = gymnasium.make_vec(
        "irl_sim/Reach-v0", task=edited(tmp_path, "reach", "  goal:", block + "  goal:")
    )
    env.reset(seed=0)
    for _ in range(30):
        env.step(np.array([[0.2, 0, -1]]))
    assert env.states[-1].tool[0, 2] > 0.08
    assert env.impact[0] > 50


def test_kinematics_agree_with_pybullet():
    bullet = Client()
    arm = bullet.loadURDF(str(PANDA.urdf_path), useFixedBase=True)
    joints = np.random.default_rng(0).uniform(PANDA.per_joint("lower"), PANDA.per_joint("upper"))
    for index, position in enumerate(joints):
        bullet.resetJointState(arm, index, position)
    position, _, jacobian = PANDA.chain.pose_and_jacobian(joints)
    assert position == pytest.approx(bullet.getLinkState(arm, 11, 0, 1)[4], abs=1e-6)
    expected = bullet.calculateJacobian(arm, 11, [0] * 3, [*joints, 0, 0], [0] * 9, [0] * 9)
    assert jacobian == pytest.approx(np.vstack(expected)[:, :7], abs=1e-6)


def test_starts_fill_their_region_and_each_purpose_has_its_own():
    task = load_task("stack")
    places = {
        purpose: np.array([s.positions for s in seeded_starts(task, PANDA, purpose, 0, 100)])
        for purpose in Purpose
    }
    cubes = places[Purpose.EVALUATION]
    assert cubes.min((0, 1)) == pytest.approx([0.35, -0.3, 0.025], abs=0.015)
    assert cubes.max((0, 1)) == pytest.approx([0.65, 0.3, 0.025], abs=0.015)
    assert np.abs(cubes[:, 0] - cubes[:, 1]).max(-1).min() > 0.05
    assert len({x for found in places.values() for x in found[:, 0, 0]}) == 100 * len(Purpose)


def test_a_raised_table_lifts_the_whole_task(tmp_path):
    raised = edited(tmp_path, "stack", "objects:", "table: {position: [0.6, 0, 0.1]}\nobjects:")
    states = perform(raised, 0)
    assert succeeded(load_task(raised), states)
    assert states.positions[-1, :, 2] == pytest.approx([0.175, 0.125], abs=0.002)


def test_stacking_needs_the_cube_placed_and_released():
    task, states = load_task("stack"), perform("stack", 0)
    last_held = np.flatnonzero(states.held[:, 0])[-1]
    assert not succeeded(task, states[[last_held] * 5])
    for shift in ([0.035, 0, 0], [0, 0, 0.01]):
        assert not succeeded(
            task, replace(states, positions=states.positions + np.array([shift, [0] * 3]))
        )


def test_rendering_shows_the_cube():
    env = ArmEnv("pick_place", render_mode="rgb_array")
    env.reset(seed=0)
    picture = env.render().astype(int)
    assert (picture[..., 0] > 2 * picture[..., 2] + 20).sum() > 50


def follow(points, names="ab", stamp=0.0):
    return Trajectory("ab", [0.0, 0.0], 10.0, names, points, stamp)


def test_trajectories_run_from_the_measured_state_and_then_hold():
    trajectory = follow([Waypoint(1, [4, 2]), Waypoint(2, [0, 2])], names="ba")
    assert [trajectory.at(t).tolist() for t in (10.5, 11.5, 99)] == [[1, 2], [2, 2], [2, 0]]
    assert follow([Waypoint(0, [1, 1])]).at(10.0).tolist() == [1, 1]
    assert follow([Waypoint(1, [1, 1], [0, 0])]).at(10.25) == pytest.approx([0.15625] * 2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([],), "empty"),
        (([Waypoint(1, [0])], "a"), "exactly the joints"),
        (([Waypoint(1, [0, 0, 0])], "abc"), "exactly the joints"),
        (([Waypoint(1, [0])],), "one value for each"),
        (([Waypoint(1, [0, 0], [0, 1])],), "last velocity"),
        (([Waypoint(1, [0, 0]), Waypoint(1, [0, 0])],), "do not increase"),
        (([Waypoint(1, [0, 0])], "ab", 2.0), "in the past"),
        (([Waypoint(1, [0, np.nan])],), "not finite"),
    ],
)
def test_trajectories_are_rejected_like_the_real_controller(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        follow(*arguments)


def test_variation_makes_arms_late_and_poses_noisy_but_only_when_asked_for():
    env = gymnasium.make_vec("irl_sim/Reach-v0", 8)
    (start,) = seeded_starts(env.task, PANDA, Purpose.PRACTICE, 0, 1)
    moved, seen = {}, {}
    for strength in (0, 1):
        seen[strength] = env.reset(seed=0, options={"starts": [start] * 8, "variation": strength})[
            0
        ]
        for _ in range(3):
            env.step(np.tile([0, 1, 0], (8, 1)))
        moved[strength] = env.states[-1].tool[:, 1] - env.states[0].tool[:, 1]
    assert np.ptp(moved[0]) == np.ptp(seen[0], axis=0).max() == 0
    assert (moved[1] < moved[0]).all()
    assert np.ptp(seen[1][:, 0]) > 0.005


@pytest.mark.parametrize("task", ["pick_place", "stack", "detour"])
def test_saved_physics_steps_change_nothing_that_shows(task):
    shown = perform(task, 1)
    actions = Actions(load_task(task), PANDA).encode(shown.velocity[1:], shown.is_open[1:])
    ends = []
    for env in (ArmEnv(task), ArmEnv(task, physics_rate=120)):
        env.reset(seed=1, options={"steps": 1000})
        for action in [*actions, *[actions[-1] * (np.arange(actions.shape[1]) == 3)] * 30]:
            env.step(action)
        ends.append(np.vstack([env.state.tool, env.state.positions]))
    assert ends[0] == pytest.approx(ends[1], abs=0.002)


def test_what_is_dropped_falls_while_the_arm_stands_still():
    env = ArmEnv("pick_place")
    env.reset(seed=0)
    raised = replace(env.state, positions=np.array([[0.65, 0.3, 0.3], [0.5, 0, 0.2]]))
    env.reset(options={"start": raised})
    for _ in range(10):
        env.step(np.array([0, 0, 0, 1]))
    assert env.state.positions[0, 2] == pytest.approx(0.025, abs=0.002)
