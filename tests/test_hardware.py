"""The nodes as they run on a real arm, over DDS against a mock of its controllers."""

import shutil
import subprocess
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from action_msgs.msg import GoalStatus, GoalStatusArray
from bag_helpers import transform
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped, WrenchStamped
from helpers import BIN, PANDA, edited
from mock_arm import MockArm
from ros_helpers import probing, running
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Joy
from std_msgs.msg import Bool, Float64, String
from trajectory_msgs.msg import JointTrajectory

from irl_nodes.demos.loading import load_demonstrations
from irl_nodes.demos.reader import read_bag
from irl_nodes.demos.storage import typestore
from irl_nodes.nodes.base import LATCHED
from irl_nodes.nodes.operator import OperatorNode
from irl_nodes.nodes.outputs import fill_goal
from irl_nodes.nodes.policy import PolicyNode
from irl_nodes.nodes.recorder import RecorderNode
from irl_nodes.nodes.teleop import TeleopNode
from irl_nodes.training import Request, train_run
from irl_sim.robot import load_robot
from irl_sim.task import load_task

GOAL = [0.6, 0.25, 0.1]
ARM = "panda_arm_controller/joint_trajectory"


@pytest.fixture
def arm(probe):
    arm = MockArm(probe.other("driver"), PANDA, {"goal": GOAL})
    yield arm
    assert not arm.rejected


@pytest.fixture
def policy(probe, arm, reach_run):
    return probe.add(PolicyNode, run=str(reach_run), real=True)


def start_moving(probe, arm):
    probe.insist("policy/start")
    sent = len(arm.log)
    probe.until(lambda: len(arm.log) > sent + 6)


def tool_at(joints):
    return PANDA.chain.pose(joints)[0]


def assert_no_jump(arm):
    for _, here, target, seconds in arm.log:
        way = np.linalg.norm(tool_at(target) - tool_at(here))
        # A late message from a busy computer finds the arm further on, never further back.
        assert way < 0.045
        assert way / seconds < 0.3


def sideways(speed=0.1):
    message = TwistStamped()
    message.twist.linear.y = speed
    return message


@pytest.mark.parametrize("split", [False, True])
def test_nothing_is_sent_before_the_start_and_then_the_task_is_done(probe, reach_run, split):
    arm = MockArm(probe.other("driver"), PANDA, {"goal": [0.4, 0.1, 0.3]}, split)
    policy = probe.add(PolicyNode, run=str(reach_run), real=True)
    probe.wait(0.5)
    assert not arm.log + arm.grips
    probe.insist("policy/start")
    probe.until(lambda: not policy.armed)
    assert "succeeded" in policy.status
    assert np.linalg.norm(arm.tool - arm.objects["goal"]) < 0.02
    # It ended a second after arriving, not at the time limit of 5 s.
    assert 20 < len(arm.log) < 80
    assert (arm.rejected, arm.grips) == ([], [0.04])
    assert_no_jump(arm)


@pytest.mark.parametrize("pace", [1.0, 0.2])
def test_estop_stops_the_motion_within_a_control_period(probe, arm, policy, pace):
    arm.pace, estop = pace, probe.node.create_publisher(Bool, "estop", 10)
    start_moving(probe, arm)
    estop.publish(Bool(data=True))
    estop.publish(Bool(data=False))
    probe.until(lambda: not policy.armed)
    probe.wait(0.1)
    sent, (_, here, target, seconds) = len(arm.log), arm.log[-1]
    # The last word is to stay where the arm was last seen.
    assert seconds < 0.2
    assert np.linalg.norm(tool_at(target) - tool_at(here)) < 0.0125
    probe.wait(0.3)
    assert (len(arm.log), arm.grips, policy.status) == (sent, [0.04], "holding: estop is set")


FAULTS = {
    "is stale": lambda named: None,
    "panda_joint3 is not finite": lambda named: named | {"panda_joint3": np.nan},
    "nothing new for panda_joint5": lambda named: {n: p for n, p in named.items() if n[-1] != "5"},
    "far from where it was sent": lambda named: named | {"panda_joint1": 1.0},
}


@pytest.mark.parametrize("reason", FAULTS)
def test_bad_joint_states_stop_it_and_it_stays_stopped(probe, arm, policy, reason):
    start_moving(probe, arm)
    arm.corrupt, sent = FAULTS[reason], len(arm.log)
    probe.until(lambda: not policy.armed)
    assert reason in policy.status
    arm.corrupt = lambda named: named
    probe.wait(0.3)
    # Counted in commands, which a busy computer cannot make more of: 0.3 s is six.
    assert len(arm.log) - sent <= 5
    assert not policy.armed
    assert_no_jump(arm)


def test_a_slowed_or_paused_arm_never_gets_a_jump(probe, arm, policy):
    start_moving(probe, arm)
    for arm.pace in (0.2, 0.0, 1.0):
        probe.wait(0.6)
        assert policy.armed
    arm.pace = 0.0
    probe.until(lambda: not policy.armed)
    assert "does not follow" in policy.status
    probe.wait(0.1)
    paused_at, arm.pace = arm.tool, 1.0
    probe.wait(0.3)
    assert arm.tool == pytest.approx(paused_at, abs=1e-6)
    assert_no_jump(arm)


def test_a_wrench_over_the_limit_holds_the_arm(probe, arm, policy):
    wrench = WrenchStamped()
    wrench.wrench.force.z = 30.0
    probe.repeat("wrench", wrench)
    start_moving(probe, arm)
    wrench.wrench.force.x = 40.0
    probe.until(lambda: not policy.armed)
    assert "is 50 N, over the limit of 40" in policy.status
    assert "over the limit" in probe.call("policy/start").message


def test_each_refusal_names_its_cause(probe, reach_run):
    def refused_for(reason):
        probe.until(lambda: reason in probe.call("policy/start").message, timeout=10)

    policy = probe.add(PolicyNode, run=str(reach_run), real=True)
    refused_for("no joint states on /joint_states")
    deaf = PANDA.model_copy(update={"controller": "another_controller"})
    arm = MockArm(probe.other("driver"), deaf, {})
    refused_for("no pose on /objects/goal/pose")
    goal = PoseStamped()
    goal.pose.position.x, goal.pose.position.y = 0.5, 0.6
    probe.repeat("objects/goal/pose", goal)
    refused_for(f"no controller listens on /{ARM}")
    commands = probe.collect(JointTrajectory, ARM)
    rival = probe.node.create_publisher(JointTrajectory, ARM, 10)
    refused_for(f"something else publishes on /{ARM}: probe")
    probe.node.destroy_publisher(rival)
    status = "panda_arm_controller/follow_joint_trajectory/_action/status"
    planner = probe.node.create_publisher(GoalStatusArray, status, LATCHED)
    planner.publish(GoalStatusArray(status_list=[GoalStatus(status=GoalStatus.STATUS_EXECUTING)]))
    refused_for("is carrying out a goal")
    planner.publish(GoalStatusArray(status_list=[GoalStatus(status=GoalStatus.STATUS_SUCCEEDED)]))
    refused_for("goal is at y = 0.60 m, and started between -0.3 and 0.3")
    goal.pose.position.y, arm.joints = 0.0, arm.joints + np.eye(7)[6]
    refused_for("57° and 0 cm")
    assert not commands
    arm.joints = PANDA.per_joint("home")
    probe.insist("policy/start")
    probe.node.create_publisher(JointTrajectory, ARM, 10)
    probe.until(lambda: "something else publishes" in policy.status)


def test_a_run_must_fit_a_real_robot(probe, reach_run):
    arm = MockArm(probe.other("driver"), load_robot("xarm6"), {"goal": GOAL})
    probe.add(PolicyNode, run=str(reach_run), real=True, robot="xarm6")
    probe.until(
        lambda: "trained for panda and does not fit xarm6" in probe.call("policy/start").message
    )
    assert not arm.log


def test_a_dry_run_shows_commands_and_sends_none(probe, arm, reach_run):
    shown = probe.collect(JointTrajectory, f"policy/dry_run/{ARM}")
    policy = probe.add(PolicyNode, run=str(reach_run), real=True, dry_run=True)
    probe.insist("policy/start")
    probe.until(lambda: len(shown) > 12)
    assert "would move by (+0." in policy.status
    assert not arm.log + arm.grips
    assert not probe.node.count_publishers(f"/{ARM}")


def test_the_move_home_is_slow_and_is_refused_if_it_would_hit_something(probe, arm, tmp_path):
    wall = "  wall: {shape: box, size: [0.3, 0.02, 0.6], fixed: true, start: {x: 0.4, y: -0.25}}\n"
    task = edited(tmp_path, "reach", "  goal:", wall + "  goal:")
    teleop, home = probe.add(TeleopNode, task=str(task), real=True), arm.joints
    arm.joints = home - 2 * np.eye(7)[0]
    probe.until(lambda: "would hit wall" in probe.call("teleop/home").message)
    assert not arm.log
    arm.joints = home + 0.15 * np.eye(7)[0]
    probe.wait(0.1)
    probe.insist("teleop/home")
    probe.until(lambda: "at home" in teleop.status)
    probe.wait(0.1)
    assert arm.joints == pytest.approx(home, abs=1e-6)
    assert (
        np.linalg.norm(np.diff([tool_at(one[2]) for one in arm.log], axis=0), axis=1).max()
        < 0.08 * 0.05
    )
    assert not arm.grips


def test_the_way_home_leads_over_a_loose_post(probe, arm):
    teleop, down = probe.add(TeleopNode, task="detour", real=True), PANDA.chain.pose(arm.joints)[1]
    arm.joints = PANDA.chain.solve(np.array([0.6, 0, 0.1]), down, arm.joints, PANDA.joint_limits)
    probe.wait(0.1)
    probe.insist("teleop/home")
    probe.until(lambda: "at home" in teleop.status)
    x, _, z = tool_at(np.array([one[2] for one in arm.log])).T
    assert z[(x > 0.38) & (x < 0.58)].min() > 0.18 + 0.05
    assert (x[-1], z[-1]) == pytest.approx((0.315, 0.08), abs=1e-3)


def test_a_soft_arm_does_not_sink_from_one_move_to_the_next(probe, arm):
    arm.corrupt = lambda named: named | {"panda_joint4": named["panda_joint4"] - 0.01}
    teleop, twist = probe.add(TeleopNode, task="reach", real=True), sideways(0.0)
    probe.repeat("teleop/twist", twist)
    probe.insist("teleop/start")
    for _ in range(3):
        twist.twist.linear.y, sent = 0.02, len(arm.log)
        probe.until(lambda sent=sent: len(arm.log) > sent)
        twist.twist.linear.y = 0.0
        probe.wait(0.5)
    assert teleop.armed
    assert np.ptp(tool_at(np.array([one[2] for one in arm.log]))[:, 2]) < 1e-3


def test_a_fixture_that_is_typed_in_does_not_go_stale(probe, arm, tmp_path):
    wall = "  wall: {shape: box, size: [0.1, 0.1, 0.1], fixed: true, start: {x: [0, 1], y: 0.4}}\n"
    shared = {"task": str(edited(tmp_path, "reach", "  goal:", wall + "  goal:")), "real": True}
    teleop = probe.add(TeleopNode, **shared)
    probe.add(OperatorNode, place="wall 0.5 0.4", **shared)
    probe.insist("teleop/start")
    probe.wait(0.8)
    assert teleop.armed


@pytest.fixture
def forward(tmp_path):
    change = "joint_states:", "interface: forward\njoint_states:"
    return str(edited(tmp_path, "panda", *change, kind="robot"))


def test_a_forward_controller_gets_small_steps_in_its_own_order(probe, reach_run, forward):
    order = list(PANDA.joints)[::-1]
    arm = MockArm(probe.other("driver"), PANDA, {"goal": [0.4, 0.1, 0.3]}, order=order)
    policy = probe.add(PolicyNode, run=str(reach_run), real=True, robot=forward)
    probe.until(lambda: "in which order" in probe.call("policy/start").message)
    probe.other("panda_arm_controller").declare_parameter("joints", order)
    probe.insist("policy/start")
    probe.until(lambda: not policy.armed)
    assert "succeeded" in policy.status
    steps = np.linalg.norm(np.diff(tool_at(np.array(arm.streamed)), axis=0), axis=1)
    assert np.median(steps) < 0.002
    assert steps.max() < 0.03


def test_a_forward_controller_is_left_alone_once_stopped_and_resumed_where_the_arm_is(
    probe, reach_run, forward
):
    arm = MockArm(probe.other("driver"), PANDA, {"goal": GOAL}, order=list(PANDA.joints))
    probe.other("panda_arm_controller").declare_parameter("joints", list(PANDA.joints))
    probe.add(PolicyNode, run=str(reach_run), real=True, robot=forward)
    home = arm.tool
    probe.insist("policy/start")
    probe.until(lambda: np.linalg.norm(arm.tool - home) > 0.08)
    probe.insist("policy/stop")
    stopped = arm.tool
    probe.wait(0.5)
    assert np.linalg.norm(arm.tool - stopped) < 0.03
    arm.streamed.clear()
    arm.put(PANDA.per_joint("home"))
    probe.wait(0.3)
    assert not arm.streamed
    probe.insist("policy/start")
    probe.until(lambda: arm.streamed)
    assert np.linalg.norm(tool_at(arm.streamed[0]) - home) < 0.015


def test_gripper_goals_are_joint_positions_with_the_profiles_width_and_force():
    franka, robotiq = load_robot("fr3").gripper, load_robot("ur5e").gripper
    grasp = franka.position(franka.closing_to(load_task("stack").narrowest))
    goal = fill_goal(SimpleNamespace(command=SimpleNamespace()), franka, grasp)
    assert vars(goal.command) == {"position": pytest.approx(0.025), "max_effort": 20.0}
    parallel = robotiq.model_copy(update={"interface": "parallel_gripper_command"})
    command = fill_goal(
        SimpleNamespace(), parallel, parallel.position(parallel.closing_to(0.05))
    ).command
    assert (command.name, [*command.position], [*command.effort]) == (
        [robotiq.joint],
        [0.7929],
        [40],
    )


def test_a_plain_twist_steers_and_the_gripper_gets_one_goal_per_change(probe, arm):
    teleop, twist, grip = probe.add(TeleopNode, task="stack", real=True), Twist(), Float64(data=0.0)
    twist.linear.y, start = 0.1, arm.tool
    probe.repeat("teleop/gripper", grip)
    # Of its own, because one DDS participant cannot have two types on a topic.
    with probing() as mouse:
        publisher = mouse.node.create_publisher(Twist, "teleop/twist", 10)
        steering = probe.node.create_timer(0.02, lambda: publisher.publish(twist))
        probe.until(publisher.get_subscription_count)
        probe.wait(0.3)
        assert not arm.log + arm.grips
        probe.insist("teleop/start")
        probe.until(lambda: arm.tool[1] > start[1] + 0.03)
        steering.cancel()
    assert probe.call("teleop/stop").success
    probe.wait(0.2)
    assert (arm.grips, teleop.armed) == ([0.0], False)


@pytest.mark.parametrize("separate_teleop", [False, True])
def test_taking_over_stops_the_policy_and_saves_a_correction(
    probe, arm, policy, reach_bags, tmp_path, separate_teleop
):
    bags = shutil.copytree(reach_bags, tmp_path / "bags")
    recorder = probe.add(RecorderNode, task="reach", real=True, out=str(bags))
    if separate_teleop:
        probe.add(TeleopNode, task="reach", real=True)
        probe.insist("teleop/start")
    probe.until(lambda: not recorder.problem())
    twist = sideways(0.0)
    probe.repeat("teleop/twist", twist)
    start_moving(probe, arm)
    twist.twist.linear.y = -0.1
    probe.until(lambda: recorder.recording)
    probe.wait(0.3)
    taken_at = arm.tool
    probe.until(lambda: arm.tool[1] < taken_at[1] - 0.06)
    twist.twist.linear.y = 0.0
    probe.wait(0.5)
    left_at = arm.tool
    assert left_at[[0, 2]] == pytest.approx(taken_at[[0, 2]], abs=3e-3)
    probe.wait(0.3)
    assert arm.tool == pytest.approx(left_at)
    assert probe.call("policy/start").success
    probe.until(lambda: recorder.kept)
    assert_no_jump(arm)
    loaded = load_demonstrations([bags], load_task("reach"), PANDA)
    assert (list(loaded.corrections), len(loaded.usable)) == (recorder.kept, 10)
    assert (loaded.corrections[recorder.kept[0]].episode.actions[-4:-1, 1] < 0).all()
    if not separate_teleop:
        request = Request([bags], "reach", tmp_path / "run")
        record = train_run(request, max_iterations=0, cloning_updates=100).record
        assert (record.corrections, len(record.demonstrations)) == ([str(recorder.kept[0])], 10)


def test_poses_are_typed_in_or_touched(probe, tmp_path):
    arm = MockArm(probe.other("driver"), PANDA, {})
    shared = {"task": "stack", "real": True}
    recorder = probe.add(RecorderNode, out=str(tmp_path), **shared)
    operator = probe.add(OperatorNode, operator="hand", place="top 0.5 -0.1", **shared)
    probe.until(lambda: "no pose on /objects/bottom/pose" in (recorder.problem() or ""))
    for line, answer in [
        ("place bottom 50 10", "in metres"),
        ("touch bottom", "0.307, -0.000, 0.453"),
    ]:
        operator.command(line)
        probe.until(lambda answer=answer: answer in operator.status.replace(" 0.000", " -0.000"))
    probe.wait(0.7)
    for recording in (True, False):
        operator.command("")
        probe.until(lambda now=recording: operator.recording == now and not operator.busy)
        probe.wait(0.1)
    poses = read_bag(recorder.kept[0], load_task("stack"), PANDA).poses
    assert poses["top"].values.tolist() == [[0.5, -0.1, 0.025, 0, 0, 0, 1]]
    assert poses["bottom"].values[0, :3] == pytest.approx(arm.tool - [0, 0, 0.032], abs=1e-5)
    assert not arm.log + arm.grips


@pytest.mark.parametrize("frame", ["camera", "cart/panda_link0"])
def test_a_pose_in_another_frame_goes_through_the_transforms(probe, reach_run, frame):
    MockArm(probe.other("driver"), PANDA, {})
    policy, seen = probe.add(PolicyNode, run=str(reach_run), real=True), PoseStamped()
    seen.header.frame_id, seen.pose.position.x = frame, 0.5
    probe.repeat("objects/goal/pose", seen)
    if frame == "camera":
        probe.until(lambda: "in the frame camera" in (policy.problem() or ""))
    else:  # until a transform says otherwise, the base's name in a namespace is the base
        probe.until(lambda: not policy.problem())
    types = typestore().types
    header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](0, 0), "")
    facing_back = Rotation.from_euler("z", np.pi)
    policy.poses.on_transforms(transform(header, "panda_link0", frame, [1, 0.1, 0.2], facing_back))
    assert policy.poses.of("goal")[:3] == pytest.approx([0.5, 0.1, 0.2])
    probe.until(
        lambda: (
            f"the frame {frame}, which the pose of goal needs, is stale" in (policy.problem() or "")
        )
    )


def irl_beside(probe, *arguments):
    with subprocess.Popen(
        [BIN / "irl", *map(str, arguments)], stdout=subprocess.PIPE, text=True
    ) as process:
        probe.until(lambda: process.poll() is not None)
        return process.returncode, process.stdout.read()


def test_the_doctor_finds_faults_and_moves_nothing(probe, arm):
    longer = PANDA.urdf_path.read_text().replace('xyz="0 0 0.333"', 'xyz="0 0 0.383"')
    probe.node.create_publisher(String, "robot_description", LATCHED).publish(String(data=longer))
    code, text = irl_beside(probe, "doctor", "--real", "--task", "pick_place")
    assert code == 1
    assert [line for line in text.splitlines() if line.startswith("FAIL") and "Hz" not in line] == [
        "FAIL  frames: the driver's model differs from the profile's by 5 cm",
        "FAIL  object cube: no pose on /objects/cube/pose",
    ]
    assert f"ok    controller: /{ARM}" in text
    assert not arm.log + arm.grips


def test_the_table_is_touched_and_the_model_taken_from_the_driver(probe, arm, tmp_path):
    description = String(data=ElementTree.tostring(PANDA.model(), "unicode"))
    probe.node.create_publisher(String, "robot_description", LATCHED).publish(description)
    assert irl_beside(probe, "profile", "--real", "--out", tmp_path / "arm.yaml")[0] == 0
    assert list(load_robot(tmp_path / "arm.yaml").joints) == list(PANDA.joints)
    irl_beside(
        probe, "task", "stack", "--touch", "--real", "--untracked", "--out", tmp_path / "t.yaml"
    )
    task = load_task(tmp_path / "t.yaml")
    assert task.table_height == pytest.approx(arm.tool[2] - 0.007, abs=1e-4)
    assert task.untracked == {"top", "bottom"}


def test_without_real_nothing_reaches_an_arm_with_absolute_names(probe, reach_run, tmp_path):
    iiwa = load_robot("iiwa")
    arm = MockArm(probe.other("driver"), iiwa, {"goal": GOAL})
    simulated = probe.collect(JointTrajectory, f"/sim{iiwa.controller}/joint_trajectory")
    with running([BIN / "irl", "deploy", reach_run, "--robot", "iiwa"]):
        probe.insist("/sim/policy/start")
        probe.until(lambda: len(simulated) > 10)
        outside = [
            name for name, _ in probe.node.get_topic_names_and_types() if name.startswith("/lbr")
        ]
        publishers = [
            i.node_name for name in outside for i in probe.node.get_publishers_info_by_topic(name)
        ]
        assert publishers == ["driver"]
    irl_beside(
        probe,
        "record",
        "--task",
        "pick_place",
        "--robot",
        "iiwa",
        "--episodes",
        1,
        "--out",
        tmp_path,
    )
    assert (tmp_path / "episode_000").exists()
    assert not arm.log + arm.grips


def test_the_robots_computer_needs_no_torch(reach_run):
    program = (
        "import atexit, sys; atexit.register(lambda: print('torch' in sys.modules)); "
        "from irl_nodes.cli import main; "
        f"sys.argv = ['irl', 'deploy', {str(reach_run)!r}, '--episodes', '2', '--harsh']; main()"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.endswith("100% of 2 episodes.\nFalse\n"), done.stderr


def test_an_idle_teleoperator_does_not_swing_a_tool_that_was_turned_meanwhile(probe, arm):
    teleop = probe.add(TeleopNode, task="reach", real=True)
    probe.insist("teleop/start")
    arm.joints = arm.joints + np.eye(7)[6]
    probe.wait(0.1)
    probe.repeat("teleop/twist", sideways(0.01))
    probe.until(lambda: "would swing back" in teleop.status)
    assert not arm.log


def test_a_stray_line_stops_the_policy_and_no_second_node_joins_a_take_over(
    probe, arm, policy, reach_run
):
    probe.add(TeleopNode, task="reach", real=True)
    operator, twist = probe.add(OperatorNode, run=str(reach_run), real=True), sideways(0.0)
    probe.repeat("teleop/twist", twist)
    start_moving(probe, arm)
    for stray in "kr":
        operator.command(stray)
        probe.until(lambda: policy.status == "holding: stopped")
        start_moving(probe, arm)
    twist.twist.linear.y = 0.02
    probe.until(lambda: policy.state == "taken over")
    probe.wait(0.1)
    for service in ("start", "home"):
        assert "policy has the arm" in probe.call(f"teleop/{service}").message


def test_letting_go_of_the_dead_man_button_ends_the_move_home(probe, arm):
    teleop, pad = (
        probe.add(TeleopNode, task="reach", real=True),
        Joy(axes=[0.0] * 6, buttons=[0] * 21),
    )
    probe.add(OperatorNode, task="reach", real=True, operator="gamepad")
    arm.joints = arm.joints + np.eye(7)[0]
    probe.repeat("joy", pad)
    probe.until(lambda: not teleop.not_ready())
    pad.buttons[9] = pad.buttons[3] = 1
    probe.until(lambda: len(arm.log) > 3)
    pad.buttons[9] = pad.buttons[3] = 0
    probe.until(lambda: not teleop.armed)
    assert arm.joints[0] > 0.8


@pytest.fixture(scope="module")
def grasping_run(pick_place_bags, tmp_path_factory):
    request = Request([pick_place_bags], "pick_place", tmp_path_factory.mktemp("grasping") / "run")
    train_run(request, algo="bc", cloning_updates=300)
    return request.out


def test_the_arm_waits_out_a_late_gripper_goal_that_is_no_longer_wanted(probe, grasping_run):
    objects = {"cube": [0.5, 0, 0.025], "goal": [0.5, 0.1, 0.2]}
    arm = MockArm(probe.other("driver"), PANDA, objects)
    network = probe.add(PolicyNode, run=str(grasping_run), real=True).trained.policy

    def progress(commands):
        until = len(arm.log) + commands
        probe.until(lambda: len(arm.log) >= until)
        return tool_at(arm.log[until - 1][2])[1] - tool_at(arm.log[until - 3][2])[1]

    # Whatever it sees, this policy moves to the left and closes the fingers, or later opens them.
    network.weights[-1][:], network.biases[-1][:] = 0, [0, 0.3, 0, 0, 0, 0, 1, 0]
    probe.insist("policy/start")
    assert progress(6) > 0.005
    network.biases[-1][-1] = 2
    assert (progress(8), arm.grips) == (pytest.approx(0, abs=1e-4), [0.0])
    arm.finger = 0.0
    assert progress(8) > 0.005


def test_a_restart_remembers_the_untracked_object_in_the_hand(probe, grasping_run):
    shared = {"run": str(grasping_run), "real": True, "untracked": "all"}
    arm, policy = MockArm(probe.other("driver"), PANDA, {}), probe.add(PolicyNode, **shared)
    probe.add(OperatorNode, place="cube 0.5 0; goal 0.5 0.1 0.2", **shared)
    arm.finger, down = 0.025, PANDA.chain.pose(arm.joints)[1]
    probe.until(lambda: "as if they held something" in probe.call("policy/start").message)
    for height in (0.025, 0.2):
        arm.put(PANDA.chain.solve(np.array([0.5, 0, height]), down, arm.joints, PANDA.joint_limits))
        probe.wait(0.1)
        assert probe.call("policy/start").success
        assert policy.poses.of("cube")[2] == pytest.approx(height, abs=0.002)
        probe.wait(0.15)
        assert probe.call("policy/stop").success
        probe.wait(0.1)
