"""A first robot profile from a URDF or xacro file. What no model says is guessed, and marked."""

import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from scipy.spatial.transform import Rotation

from irl_sim import files, urdf
from irl_sim.errors import IrlError, unknown
from irl_sim.kinematics import Chain, angle_between
from irl_sim.measuring import Hand, joint_limits, measure_hand
from irl_sim.robot import load_robot

FLANGES = ("_hand", "tool0", "link_ee", "link_eef", "end_effector_link", "link8")  # likeliest first
FINGER_NAMES = re.compile(r"finger|gripper|knuckle|jaw", re.IGNORECASE)
HOME = np.array([0.45, 0.0, 0.35])  # m; a smaller arm's is nearer
SEEDS = 200
TO_CHECK = {
    "controller": "check: the name of the arm's joint_trajectory_controller",
    "tool_length": "check: from tool_link along its z to between the fingertips",
    "joints": "check: accelerations are guesses, and models may have wider limits than the arm",
    "gripper": "check: controller, interface, joint, speed and force",
}


def expand(source: Path, arguments: dict[str, str]) -> Element:
    """A URDF or xacro file as a plain model. Expanding xacro runs the expressions in it."""
    try:
        if source.suffix != ".xacro":
            return urdf.read_model(source)
        from xacrodoc import XacroDoc

        document = XacroDoc.from_file(source, subargs=arguments, resolve_packages=False)
        model = ElementTree.fromstring(document.dom.toxml())
    except Exception as error:  # xacro evaluates Python, so it can fail in any way
        raise IrlError(f"{source}: {str(error).strip() or repr(error)}") from None
    return urdf.with_meshes_found(model, source.parent)


def write_profile(
    model: Element, out: Path, base: str | None, flange: str | None, gripper: bool
) -> Path:
    """Write the profile and, beside it, the model that it names. Returns the model's path."""
    saved = out.with_suffix(".urdf")
    if out == saved:
        raise IrlError("--out is the profile, a YAML file; its model is saved beside it")
    if saved.exists():  # often the very file that is being read
        saved = out.with_suffix(".model.urdf")
    for file in (out, saved):
        files.require_new(file)
    try:
        profile = _profile(model, saved.name, base, flange, gripper)
    except ValueError as error:
        raise IrlError(str(error)) from None
    out.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(model).write(saved, encoding="utf-8")
    yaml = YAML()
    yaml.width, yaml.default_flow_style = 200, None
    yaml.dump(profile, out)
    load_robot(out)
    return saved


def _profile(
    model: Element, file: str, base: str | None, flange: str | None, gripper: bool
) -> CommentedMap:
    links = [link.attrib["name"] for link in model.findall("link")]
    if not links:
        raise ValueError("the model has no links; give the file that uses the macro, not its own")
    if flange and flange not in links:
        raise ValueError(unknown("link", flange, links))
    flange = flange or _flange(model, links)
    above = urdf.joints_above(model, flange)
    arm = [joint for joint in above if urdf.moves(joint)]
    if not 5 <= len(arm) <= 8:
        raise ValueError(
            f"{len(arm)} joints lead to {flange}, and an arm has 5 to 8; name the right link with "
            "--tool-link"
        )
    mounts = [urdf.link_of(joint, "parent") for joint in above[: above.index(arm[0]) + 1]]
    base = base or ("base_link" if "base_link" in mounts else mounts[-1])
    hand = measure_hand(model, flange, urdf.link_of(arm[-1], "child")) if gripper else Hand(None)
    limits = {joint.attrib["name"]: joint_limits(joint) for joint in arm}
    chain = Chain(model, base, flange, np.add(hand.offset, [0, 0, hand.length]))
    ranges = np.array([[joint["lower"], joint["upper"]] for joint in limits.values()]).T
    for joint, home in zip(limits.values(), _home(chain, ranges, hand.axis), strict=True):
        joint["home"] = float(np.clip(round(home, 6), joint["lower"], joint["upper"]))
    profile = CommentedMap(
        version=1, urdf=file, base_frame=base, tool_link=flange, tool_length=round(hand.length, 4),
        tool_offset=list(hand.offset), controller="joint_trajectory_controller",
        joint_states="joint_states", joints=limits,
    )  # fmt: skip
    if hand.profile:
        assumed = {"controller": "gripper_controller/gripper_cmd", "interface": "gripper_command"}
        profile["gripper"] = CommentedMap(assumed | hand.profile | {"speed": 0.1, "force": 20})
        profile["gripper"].fa.set_block_style()
    for key in TO_CHECK.keys() & profile.keys():
        profile.yaml_set_comment_before_after_key(key, TO_CHECK[key])
    return profile


def _flange(model: Element, links: list[str]) -> str:
    """The end of the longest chain of joints, fingers aside. It goes by name where it can."""
    copies = {
        joint.get("name") for joint in model.findall("joint") if joint.find("mimic") is not None
    }
    copies |= {mimic.get("joint") for mimic in model.iter("mimic")}

    def arm_joints(link: str) -> int:
        names = [j.attrib["name"] for j in urdf.joints_above(model, link) if urdf.moves(j)]
        return 0 if any(n in copies or FINGER_NAMES.search(n) for n in names) else len(names)

    most = max(map(arm_joints, links))
    ends = [link for link in links if arm_joints(link) == most]
    return min(
        ends,
        key=lambda link: (
            [not link.endswith(end) for end in FLANGES],
            len(urdf.joints_above(model, link)),
        ),
    )


def _home(chain: Chain, limits: np.ndarray, axis: str) -> np.ndarray:
    """In front of the base, with the tool down, the fingers opening along y and the elbow up."""
    low, high = limits.clip(-np.pi, np.pi)
    seeds = np.random.default_rng(0).uniform(low, high, (SEEDS, limits.shape[1]))
    yaws = np.resize([0, np.pi], SEEDS) + (np.pi / 2 if axis == "x" else 0)
    down = Rotation.from_euler("xz", np.column_stack([np.full(SEEDS, np.pi), yaws])).as_matrix()
    for scale in (1.0, 0.75, 0.5, 0.3):
        tool, joints = np.tile(HOME * [scale, 1, scale**2], (SEEDS, 1)), seeds
        for _ in range(4):
            joints = chain.solve(tool, down, joints, limits)
        position, rotation = chain.pose(joints)
        solved = (np.linalg.norm(position - tool, axis=1) < 1e-3) & (
            angle_between(rotation, down) < 5e-3
        )
        if solved.any():
            heights = chain.joint_positions(joints)[..., 2].mean(1)
            twisted = np.square(joints - np.clip(0, *limits)).mean(1)
            cramped = np.exp(-np.minimum(joints - limits[0], limits[1] - joints) / 0.3).sum(1)
            agility = np.linalg.svd(chain.pose_and_jacobian(joints)[2], compute_uv=False)[:, -1]
            return joints[
                np.where(
                    solved, heights + agility - 0.02 * twisted - 0.1 * cramped, -np.inf
                ).argmax()
            ]
    raise ValueError(
        "the tool cannot point down in front of the base; the z of --tool-link must point out of "
        "the flange, and that of --base-frame up"
    )
