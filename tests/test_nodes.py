import subprocess

import numpy as np
import pytest
from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, TwistStamped
from helpers import PANDA, ROOT, edited
from ros_helpers import node, node_command
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import Marker, MarkerArray

from irl_nodes.demos.reader import read_bag
from irl_nodes.demos.resampling import resample
from irl_nodes.features.listed import task_features
from irl_nodes.nodes.base import LATCHED
from irl_nodes.nodes.feature import FeatureNode
from irl_nodes.nodes.lockstep import Lockstep, deploy_episodes
from irl_nodes.nodes.marker import MarkerNode
from irl_nodes.nodes.policy import PolicyNode
from irl_nodes.nodes.process import confine_discovery, ros
from irl_nodes.nodes.sim import SimNode
from irl_nodes.runs.folder import load_run
from irl_sim.actions import Actions
from irl_sim.observation import Observer
from irl_sim.success import succeeded
from irl_sim.task import load_task

ARM, HAND = "panda_arm_controller/joint_trajectory", "panda_hand_controller/joint_trajectory"


def tool(message):
    return PANDA.chain.pose(np.array(message.position[:7]))[0]


def statuses(messages):
    return " | ".join(status.message for message in messages for status in message.status)


class StandingArm:
    """Publishes an arm that stands at home, with its joints in reverse order, and a goal."""

    def __init__(self, probe, prefix="/sim"):
        self.positions = [0.04, *PANDA.per_joint("home")[::-1]]
        self.goal, self.silent = PoseStamped(), set()
        self.goal.pose.position.x, self.goal.pose.position.z = 0.5, 0.2
        self.commands = probe.collect(JointTrajectory, f"{prefix}/{ARM}")
        self.grips = probe.collect(JointTrajectory, f"{prefix}/{HAND}")
        self._joints = probe.node.create_publisher(JointState, f"{prefix}/joint_states", 10)
        self._pose = probe.node.create_publisher(PoseStamped, f"{prefix}/objects/goal/pose", 10)
        probe.node.create_timer(0.02, self._publish)

    def _publish(self):
        if "joints" not in self.silent:
            self._joints.publish(JointState(name=PANDA.state_names[::-1], position=self.positions))
        if "goal" not in self.silent:
            self._pose.publish(self.goal)


def test_the_simulator_stands_in_for_a_ros2_control_arm(probe):
    joints, clock = probe.collect(JointState, "/sim/joint_states"), probe.collect(Clock, "/clock")
    cube = probe.collect(PoseStamped, "/sim/objects/cube/pose")
    health = probe.collect(DiagnosticArray, "/diagnostics")
    publisher = probe.node.create_publisher(JointTrajectory, f"/sim/{ARM}", 10)
    home, names = PANDA.per_joint("home").tolist(), list(PANDA.joints)
    point = JointTrajectoryPoint(positions=home[::-1], time_from_start=Duration(sec=1))
    with node("sim_node", task="pick_place"):
        probe.until(lambda: joints and cube and clock and publisher.get_subscription_count())
        probe.wait(0.3)
        publisher.publish(JointTrajectory(joint_names=names[::-1], points=[point]))
        # The real controller rejects an empty trajectory, so it does not stop the arm.
        publisher.publish(JointTrajectory(joint_names=names))
        probe.until(lambda: np.allclose(joints[-1].position[:7], home, atol=2e-3))
        assert "rejected a trajectory: it is empty" in statuses(health)
        before = cube[-1].pose.position.x
        assert probe.call("/sim/simulator/reset").success
        probe.until(lambda: abs(cube[-1].pose.position.x - before) > 1e-3)
    assert cube[-1].header.frame_id == "panda_link0"
    assert (np.diff([tick.clock.sec + tick.clock.nanosec / 1e9 for tick in clock]) >= 0).all()


def test_teleoperation_is_recorded_and_stops_when_the_input_does(probe, tmp_path):
    joints = probe.collect(JointState, "/sim/joint_states")
    twist = probe.node.create_publisher(TwistStamped, "/sim/teleop/twist", 10)
    gripper = probe.node.create_publisher(Float64, "/sim/teleop/gripper", 10)
    sideways, task = TwistStamped(), {"task": "pick_place"}
    sideways.twist.linear.y = 5.0
    with node("recorder_node", out=tmp_path, **task):
        assert "/sim/joint_states" in probe.call("/sim/recorder/start").message
        assert not probe.call("/sim/recorder/stop").success
        with node("sim_node", **task), node("teleop_node", **task):
            probe.insist("/sim/recorder/start")
            assert probe.call("/sim/recorder/discard").success
            assert probe.call("/sim/recorder/start").success
            probe.until(lambda: joints)
            start = tool(joints[-1])
            timer = probe.node.create_timer(0.05, lambda: twist.publish(sideways))
            probe.until(lambda: tool(joints[-1])[1] > start[1] + 0.05)
            timer.cancel()
            gripper.publish(Float64(data=0.0))
            probe.until(lambda: joints[-1].position[7] < 0.001)
            stopped = tool(joints[-1])
            probe.wait(0.5)
            assert tool(joints[-1]) == pytest.approx(stopped, abs=1e-3)
            assert stopped[1] < 0.4
            assert probe.call("/sim/recorder/stop").success
            assert probe.call("/sim/recorder/start").success
    # The second episode was still open at Ctrl-C.
    assert sorted(path.name for path in tmp_path.iterdir()) == ["episode_000", "episode_001"]
    states = resample(
        read_bag(tmp_path / "episode_000", load_task("pick_place"), PANDA),
        load_task("pick_place"),
        PANDA,
    )
    assert states.tool[[0, -1]] == pytest.approx(np.array([start, stopped]), abs=2e-3)


def test_a_pose_that_was_given_once_is_in_every_bag(probe, tmp_path):
    arm = StandingArm(probe)
    arm.silent.add("goal")
    probe.node.create_publisher(PoseStamped, "/sim/objects/goal/pose", LATCHED).publish(arm.goal)
    with node("recorder_node", task="reach", out=tmp_path):
        for _ in range(2):
            probe.insist("/sim/recorder/start")
            probe.wait(0.2)
            assert probe.call("/sim/recorder/stop").success
    assert [
        read_bag(bag, load_task("reach"), PANDA).poses["goal"].values[0, 0]
        for bag in tmp_path.iterdir()
    ] == [0.5, 0.5]


def test_the_recorder_refuses_what_could_not_be_trained_on(probe, tmp_path):
    arm = StandingArm(probe)

    def refused_for(reason):
        probe.until(lambda: reason in probe.call("/sim/recorder/start").message, timeout=20)

    arm.goal.header.frame_id = "camera"
    robot = edited(
        tmp_path,
        "panda",
        "  joint: panda_f",
        "  joint_states: hand\n  joint: panda_f",
        kind="robot",
    )
    hand = probe.node.create_publisher(JointState, "/sim/hand", 10)
    with node("recorder_node", task="reach", out=tmp_path / "bags", robot=robot):
        refused_for("nothing is arriving on /sim/hand")
        fingers = JointState(name=["panda_finger_joint1"], position=[0.04])
        probe.node.create_timer(0.02, lambda: hand.publish(fingers))
        refused_for("in the frame camera")
        arm.goal.header.stamp.sec = 1
        probe.wait(0.1)
        arm.silent.add("goal")
        refused_for("/sim/objects/goal/pose is stale")


def test_the_policy_drives_the_simulator_from_another_process(probe, reach_run):
    joints = probe.collect(JointState, "/sim/joint_states")
    goal = probe.collect(PoseStamped, "/sim/objects/goal/pose")
    health = probe.collect(DiagnosticArray, "/diagnostics")
    with node("sim_node", run=reach_run), node("policy_node", run=reach_run):
        # The two nodes may find each other before the probe has found the simulator.
        probe.until(lambda: joints and goal)
        probe.insist("/sim/policy/start")
        probe.until(lambda: "the episode is over, and succeeded" in statuses(health))
    at = goal[-1].pose.position
    assert np.linalg.norm(tool(joints[-1]) - [at.x, at.y, at.z]) < 0.02


def test_the_policy_starts_disarmed_and_holds_on_bad_input(probe, reach_run):
    arm, health = StandingArm(probe), probe.collect(DiagnosticArray, "/diagnostics")
    estop = probe.node.create_publisher(Bool, "/sim/estop", 10)
    faults = {
        "joint_states is stale": (lambda: arm.silent.add("joints"), arm.silent.clear),
        "goal/pose is stale": (lambda: arm.silent.add("goal"), arm.silent.clear),
        "panda_finger_joint1 is not finite": (
            lambda: arm.positions.__setitem__(0, np.nan),
            lambda: arm.positions.__setitem__(0, 0.04),
        ),
        "goal is not finite": (
            lambda: setattr(arm.goal.pose.position, "y", np.nan),
            lambda: setattr(arm.goal.pose.position, "y", 0.0),
        ),
        "in the frame camera": (
            lambda: setattr(arm.goal.header, "frame_id", "camera"),
            lambda: setattr(arm.goal.header, "frame_id", ""),
        ),
        "estop is set": (lambda: estop.publish(Bool(data=True)), lambda: estop.publish(Bool())),
    }
    with node("policy_node", run=reach_run):
        probe.until(lambda: "disarmed" in statuses(health))
        probe.wait(0.5)
        assert not arm.commands + arm.grips
        for reason, (cause, cure) in faults.items():
            probe.insist("/sim/policy/start")
            probe.wait(0.3)
            health.clear()
            cause()
            probe.until(lambda reason=reason: reason in statuses(health), timeout=5)
            assert reason in probe.call("/sim/policy/start").message
            sent = len(arm.commands)
            cure()
            probe.wait(0.3)
            assert len(arm.commands) == sent
    assert len(arm.commands) > 20
    assert len(arm.grips) <= len(faults)
    for command in arm.commands:
        (point,) = command.points
        assert command.joint_names == list(PANDA.joints)
        assert (command.header.stamp.sec, len(point.velocities)) == (0, 0)
        assert point.time_from_start.nanosec > 0
        # The lead of 3 cm, and what braking from full speed takes beyond it.
        sent = PANDA.chain.pose(np.array(point.positions))[0]
        assert np.linalg.norm(sent - [0.307, 0, 0.485]) < 0.04


def test_real_teleoperation_waits_to_be_armed(probe):
    arm, message = StandingArm(probe, prefix=""), TwistStamped()
    message.twist.linear.x = 0.1
    twist = probe.node.create_publisher(TwistStamped, "/teleop/twist", 10)
    probe.node.create_timer(0.05, lambda: twist.publish(message))
    with node("teleop_node", task="reach", real=True):
        probe.until(twist.get_subscription_count)
        probe.wait(0.5)
        assert not arm.commands
        arm.positions[2] += 1
        probe.wait(0.3)
        probe.until(lambda: "57° and 0 cm" in probe.call("/teleop/start").message or arm.commands)
        assert not arm.commands
        arm.positions[2] -= 1
        probe.insist("/teleop/start")
        probe.until(lambda: arm.commands)


@pytest.mark.parametrize(("namespace", "prefix"), [("/", "/sim/"), ("/cell", "/cell/sim/")])
def test_simulation_stays_under_sim_whatever_the_names(probe, tmp_path, namespace, prefix):
    robot = edited(tmp_path, "panda", "controller: panda_arm", "controller: /lbr/arm", kind="robot")
    with node("teleop_node", "-r", f"__ns:={namespace}", task="reach", robot=robot):

        def topics():
            return {name for name, _ in probe.node.get_topic_names_and_types()}

        expected = {f"{prefix}teleop/gripper", f"{prefix}lbr/arm_controller/joint_trajectory"}
        probe.until(lambda: expected <= topics())
        outside = {name for name in topics() if not name.startswith(prefix)}
        assert outside <= {"/rosout", "/parameter_events", "/diagnostics"}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, "LOCALHOST"),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}, "SUBNET"),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_DISTRO": "jazzy"}, "LOCALHOST"),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "OFF", "ROS_DISTRO": "jazzy"}, "OFF"),
    ],
)
def test_discovery_stays_local_unless_the_user_chose(given, expected):
    confine_discovery(given)
    assert given["ROS_AUTOMATIC_DISCOVERY_RANGE"] == expected


def test_live_features_and_reward_are_those_of_training(reach_run):
    run, phi, rewards = load_run(reach_run), [], []
    with ros(False, run=str(reach_run), use_sim_time=True) as graph:
        session = Lockstep(graph)
        policy, listener = session.add(PolicyNode), session.add(FeatureNode)
        listener.listen(Float64MultiArray, "features", lambda message: phi.append(message.data))
        listener.listen(Float64, "reward", lambda message: rewards.append(message.data))
        session.wait_until(policy.not_ready)
        policy.start()
        states = session.episode(lambda: policy.armed)
    actions = Actions(run.task, PANDA).encode(states.velocity[2:], True)
    offline = task_features(run.task, PANDA)(Observer(run.task, PANDA)(states[1:-1]), actions)
    assert np.array(phi) == pytest.approx(offline, abs=1e-6)
    weights = [term.weight for term in run.record.reward.features.values()]
    assert rewards == pytest.approx(offline @ weights, abs=1e-6)
    assert rewards[-1] > rewards[0] + 0.3


def test_deployment_succeeds_through_the_nodes(reach_run):
    episodes = list(deploy_episodes(reach_run, 10, seed=0))
    assert all(succeeded(load_task("reach"), states) for states in episodes)


def test_the_learner_node_trains_as_the_command_does(probe, reach_bags, reach_run, tmp_path):
    health = probe.collect(DiagnosticArray, "/diagnostics")
    with node("learner_node", demos=reach_bags, task="reach", out=tmp_path / "run") as learner:
        probe.until(lambda: learner.poll() is not None, timeout=300)
    assert "iteration  1" in statuses(health)
    policies = [(run / "policy.safetensors").read_bytes() for run in (reach_run, tmp_path / "run")]
    assert policies[0] == policies[1]


def test_the_learner_can_be_cancelled(probe, reach_bags, tmp_path):
    with node("learner_node", demos=reach_bags, task="reach", out=tmp_path / "run") as learner:
        assert probe.call("/sim/learner/cancel").success
        probe.until(lambda: learner.poll() is not None, timeout=120)
    assert not load_run(tmp_path / "run").record.verdict.converged


@pytest.mark.parametrize(
    ("executable", "parameters", "message"),
    [
        ("sim_node", {}, "set the parameter task"),
        ("teleop_node", {"task": "reach", "real": "maybe"}, "choose from: true, false"),
        ("policy_node", {"run": "nowhere"}, "nowhere does not exist"),
    ],
)
def test_a_wrong_parameter_gives_a_plain_message(executable, parameters, message):
    done = subprocess.run(node_command(executable, **parameters), capture_output=True, text=True)
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_markers_show_the_objects_and_the_tools_path(probe):
    drawings = probe.collect(MarkerArray, "/sim/markers")
    cubes = probe.collect(PoseStamped, "/sim/objects/cube/pose")
    joints = probe.collect(JointState, "/sim/joint_states")
    for kind in (SimNode, MarkerNode):
        probe.add(kind, task=str(ROOT / "examples" / "trays.yaml"))

    def drawn(name):
        return [one for drawing in drawings[-1:] for one in drawing.markers if one.ns == name]

    probe.until(lambda: cubes and joints and drawn("tool path") and drawn("objects/cube"))
    (cube,), (path,) = drawn("objects/cube"), drawn("tool path")
    assert cube.header.frame_id == "panda_link0"
    assert cube.pose.position.y == pytest.approx(cubes[-1].pose.position.y, abs=1e-3)
    assert (cube.type, cube.scale.x) == (Marker.CUBE, 0.05)
    assert len(drawn("objects/left")) == 5
    end = path.points[-1]
    assert [end.x, end.y, end.z] == pytest.approx(tool(joints[-1]), abs=1e-3)
