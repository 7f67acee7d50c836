"""Other arms: the built-in profiles, and those that `irl profile` writes."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pybullet_data
import pytest
from helpers import PANDA, edited, irl, perform

from irl_nodes.demos.loading import load_demonstrations
from irl_nodes.demos.rollouts import write_episode
from irl_nodes.runs.assets import write_setup
from irl_sim.clearance import Clearance
from irl_sim.env import ArmEnv
from irl_sim.errors import IrlError
from irl_sim.files import built_in
from irl_sim.profiling import expand, write_profile
from irl_sim.robot import load_robot
from irl_sim.success import succeeded
from irl_sim.task import load_task

MODELS = Path(pybullet_data.getDataPath())
# A five-joint arm in a package, with its meshes by package:// and its lengths as xacro arguments.
FIVE_JOINTS = """<robot name="five" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="length" default="0.1"/>
  <link name="base_link"/>
  <xacro:macro name="segment" params="n parent z axis">
    <link name="link${n}">
      <inertial>
        <mass value="0.5"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <collision><geometry>
        <mesh filename="package://five_description/meshes/cube.obj" scale="0.04 0.04 0.04"/>
      </geometry></collision>
    </link>
    <joint name="joint${n}" type="revolute">
      <parent link="${parent}"/><child link="link${n}"/>
      <origin xyz="0 0 ${z}"/><axis xyz="${axis}"/>
      <limit lower="-2.8" upper="2.8" velocity="2" effort="60"/>
    </joint>
  </xacro:macro>
  <xacro:segment n="1" parent="base_link" z="0.1" axis="0 0 1"/>
  <xacro:segment n="2" parent="link1" z="0.2" axis="0 1 0"/>
  <xacro:segment n="3" parent="link2" z="$(arg length)" axis="0 1 0"/>
  <xacro:segment n="4" parent="link3" z="$(arg length)" axis="0 1 0"/>
  <xacro:segment n="5" parent="link4" z="0.07" axis="0 0 1"/>
</robot>"""


def does(task, robot):
    return all(succeeded(load_task(task), perform(task, seed, robot=robot)) for seed in range(2))


@pytest.mark.parametrize("name", built_in("robot"))
def test_every_built_in_arm_picks_and_places_within_its_clearances(name):
    robot, task = load_robot(name), load_task("pick_place")
    assert does("pick_place", name)
    clearance = Clearance(task, robot)
    assert min(clearance.room(q).min() for q in perform("pick_place", 0, robot=name).joints) >= 0


def test_the_ur5e_has_the_makers_kinematics_in_either_base_frame(tmp_path):
    robot, joints = load_robot("ur5e"), np.random.default_rng(0).uniform(-3, 3, 6)
    tool = np.eye(4)
    table = zip(
        joints,
        [0, -0.425, -0.3922, 0, 0, 0],
        [0.1625, 0, 0, 0.1333, 0.0997, 0.0996],
        [1, 0, 0, 1, -1, 0],
        strict=True,
    )
    for angle, a, d, quarter in table:  # Denavit and Hartenberg's parameters, in the frame `base`
        c, s, ca, sa = np.cos(angle), np.sin(angle), 1 - abs(quarter), quarter
        tool = tool @ [
            [c, -s * ca, s * sa, a * c],
            [s, c * ca, -c * sa, a * s],
            [0, sa, ca, d],
            [0, 0, 0, 1],
        ]
    expected = (tool @ [0, 0, robot.tool_length, 1])[:3]
    assert robot.chain.pose(joints)[0] == pytest.approx(expected * [-1, -1, 1], abs=1e-6)
    path = edited(tmp_path, "ur5e", "base_frame: base_link", "base_frame: base", kind="robot")
    path.write_text(
        path.read_text()
        .replace("ur5e.urdf", robot.urdf)
        .replace("home: -0.3}", "home: 2.841593}", 1)
    )
    assert load_robot(path).chain.pose(joints)[0] == pytest.approx(expected, abs=1e-6)
    assert does("pick_place", path)


def test_a_xacro_with_five_joints_and_package_meshes_becomes_a_working_profile(tmp_path):
    package = tmp_path / "a clone"
    for folder in ("urdf", "meshes"):
        (package / folder).mkdir(parents=True)
    (package / "package.xml").write_text("<package><name>five_description</name></package>")
    (package / "meshes" / "cube.obj").write_bytes((MODELS / "cube.obj").read_bytes())
    (source := package / "urdf" / "five.urdf.xacro").write_text(FIVE_JOINTS)
    irl("profile", source, "--arg", "length:=0.42", "--out", out := tmp_path / "five.yaml")
    assert (len(load_robot(out).joints), load_robot(out).gripper.generic) == (5, True)
    assert does("pick_place", out)
    assert "exists already" in irl("profile", source, "--out", out, check=False).stderr
    (tmp_path / "run").mkdir()
    write_setup(load_task("reach"), load_robot(out), tmp_path / "run")
    (package / "meshes" / "cube.obj").unlink()
    ArmEnv("reach", tmp_path / "run" / "robot.yaml").reset(seed=0)
    with pytest.raises(IrlError, match=r"cube\.obj is not found"):
        ArmEnv("reach", out)


def profiled(folder, model, gripper=True):
    write_profile(expand(MODELS / model, {}), folder / "arm.yaml", None, None, gripper)
    return folder / "arm.yaml"


def test_sliding_fingers_are_measured_on_the_model(tmp_path):
    robot = load_robot(path := profiled(tmp_path, "franka_panda/panda.urdf"))
    assert (robot.finger_joints, robot.gripper.generic) == (PANDA.finger_joints, False)
    assert robot.gripper.width == pytest.approx(0.08, abs=0.002)
    home = PANDA.per_joint("home")
    assert robot.chain.pose(home)[0] == pytest.approx(PANDA.chain.pose(home)[0], abs=0.003)
    assert does("pick_place", path)


def test_a_profile_beside_its_own_urdf_leaves_that_file_alone(tmp_path):
    profiled(tmp_path, "kuka_iiwa/model.urdf").unlink()
    (model,) = tmp_path.glob("*.urdf")
    before = model.read_bytes()
    irl("profile", model, "--out", model.with_suffix(".yaml"))
    assert len(load_robot(model.with_suffix(".yaml")).joints) == 7
    assert model.read_bytes() == before


def test_a_linkage_with_mimic_joints_opens_in_reversed_radians(tmp_path):
    robot = load_robot(path := profiled(tmp_path, "xarm/xarm6_with_gripper.urdf"))
    gripper, task = robot.gripper, load_task("pick_place")
    assert (gripper.joint, gripper.closed, gripper.open) == ("drive_joint", 0.85, 0)
    assert does("pick_place", path)
    bag = write_episode(tmp_path, task, robot, perform("pick_place", 0, robot=path))
    assert load_demonstrations([bag], task, robot).usable[bag].episode.actions[
        [0, -1], -1
    ].tolist() == [1, -1]


def test_an_arm_without_a_gripper_reaches_and_says_that_it_cannot_grasp(tmp_path):
    robot, task = (
        load_robot(path := profiled(tmp_path, "kuka_iiwa/model.urdf", False)),
        load_task("reach"),
    )
    assert robot.state_names == list(robot.joints)
    irl("record", "--task", "reach", "--robot", path, "--episodes", 2, "--out", tmp_path / "bags")
    assert len(load_demonstrations([tmp_path / "bags"], task, robot).usable) == 2
    write_setup(task, robot, tmp_path / "bags")
    assert not load_robot(tmp_path / "bags" / "robot.yaml").finger_joints
    with pytest.raises(IrlError, match="stack uses a gripper, and arm has none"):
        ArmEnv("stack", path)


def test_a_model_comes_from_a_sourced_package(tmp_path, monkeypatch):
    path = edited(
        tmp_path, "panda", "pybullet_data://franka_panda", "package://arm_description", kind="robot"
    )
    with pytest.raises(IrlError, match="source the workspace"):
        load_robot(path)
    (share := tmp_path / "install" / "share" / "arm_description").mkdir(parents=True)
    ElementTree.ElementTree(PANDA.model()).write(share / "panda.urdf")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install"))
    assert load_robot(path).urdf == str(share / "panda.urdf")


def test_a_lower_table_is_one_command_and_the_doctor_is_content(tmp_path):
    irl("task", "pick_place", "--table-height", "-0.03", "--out", out := tmp_path / "mine.yaml")
    assert load_task(out).table_height == -0.03
    assert out.read_text().startswith("# Pick a cube up")
    assert does(out, "ur5e")
    assert "All is well" in irl("doctor", "--task", out, "--robot", "ur5e").stdout
