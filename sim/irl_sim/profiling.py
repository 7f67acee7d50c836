"""A first robot profile from a URDF or xacro file. What no model says is guessed, and marked."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from scipy.spatial.transform import Rotation

from irl_sim import urdf
from irl_sim.bodies import add_model, joint_numbers
from irl_sim.bullet import Client
from irl_sim.errors import IrlError, unknown
from irl_sim.kinematics import Chain, angle_between
from irl_sim.robot import load_robot
from irl_sim.shadow import outline, pose_of

FLANGES = ("_hand", "tool0", "link_ee", "link_eef", "end_effector_link", "link8")  # likeliest first
FINGER_NAMES = re.compile(r"finger|gripper|knuckle|jaw", re.IGNORECASE)
ACCELERATION, VELOCITY, EFFORT = 5.0, 1.0, 50.0  # where the model gives none
HOME = np.array([0.45, 0.0, 0.35])  # m; a smaller arm's is nearer
SEEDS = 200
GENERIC = {"joint": "gripper_joint", "generic": True, "closed": 0.0, "open": 0.04, "width": 0.08}
GENERIC_LENGTH = 0.15
TO_CHECK = {
    "controller": "check: the name of the arm's joint_trajectory_controller",
    "tool_length": "check: from tool_link along its z to between the fingertips",
    "joints": "check: accelerations are guesses, and models may have wider limits than the arm",
    "gripper": "check: controller, interface, joint, speed and force",
}


@dataclass(frozen=True)
class Hand:
    """What is at the end of the arm: its part of the profile, and where its tool point is."""

    profile: dict[str, Any] | None
    length: float = 0.0
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    axis: str = "y"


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
) -> None:
    """Write the profile and, beside it, the model that it names."""
    saved = out.with_suffix(".urdf")
    if out == saved:
        raise IrlError("--out is the profile, a YAML file; its model is saved beside it")
    for file in (out, saved):
        if file.exists():
            raise IrlError(f"{file} exists already; choose another --out")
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
    hand = _hand(model, flange, urdf.link_of(arm[-1], "child")) if gripper else Hand(None)
    limits = {joint.attrib["name"]: _limits(joint) for joint in arm}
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


def _limits(joint: Element) -> dict[str, float]:
    given = {key: float(value) for limit in joint.findall("limit") for key, value in limit.items()}
    if joint.get("type") == "continuous":
        given |= {"lower": -6.283, "upper": 6.283}
    return {
        "lower": given.get("lower", 0.0),
        "upper": given.get("upper", 0.0),
        "velocity": given.get("velocity") or VELOCITY,
        "acceleration": ACCELERATION,
        "effort": given.get("effort") or EFFORT,
    }


def _hand(model: Element, flange: str, wrist: str) -> Hand:
    """Measured on the model's fingers at both ends of their travel, if it has any."""
    fingers = [joint for joint in urdf.joints_below(model, wrist) if urdf.moves(joint)]
    if not fingers:
        return Hand(GENERIC | {"footprint": [0.08, 0.13]}, GENERIC_LENGTH)
    driver = next((joint for joint in fingers if joint.find("mimic") is None), fingers[0])
    limits = _limits(driver)
    ends = {
        end: _finger_points(model, flange, fingers, end)
        for end in (limits["lower"], limits["upper"])
    }
    if min(map(len, ends.values())) < 2:
        raise ValueError(
            "its gripper does not have two moving fingers with shapes; use --no-gripper"
        )

    def tips(end: float) -> list[np.ndarray]:
        """The last centimetre of the two fingers that reach farthest."""
        pair = sorted(ends[end], key=lambda points: points[:, 2].max())[-2:]
        return [points[points[:, 2] > points[:, 2].max() - 0.01] for points in pair]

    closed, opened = sorted(
        ends, key=lambda e: float(np.linalg.norm(np.subtract(*(t.mean(0) for t in tips(e)))))
    )
    apart = np.subtract(*(tip.mean(0) for tip in tips(opened)))[:2]
    axis = int(np.abs(apart).argmax())
    if np.abs(apart).min() > 0.1 * np.abs(apart).max():
        raise ValueError(f"the fingers open along neither x nor y of {flange}; give --tool-link")
    low, high = sorted(tips(opened), key=lambda tip: tip[:, axis].mean())
    gap = high[:, axis].min() - low[:, axis].max()
    spread = np.ptp(np.vstack(ends[opened]), axis=0)
    profile: dict[str, Any] = {
        "joint": driver.get("name"),
        "axis": "xy"[axis],
        "closed": closed,
        "open": opened,
        "width": round(float(gap), 3),
        "footprint": [0.09, round(max(float(spread[axis]), 0.13), 2)],
    }
    factors = [
        float(mimic.get("multiplier", 1)) for joint in fingers for mimic in joint.findall("mimic")
    ]
    if [joint.get("type") for joint in fingers] == ["prismatic"] * 2 and factors in ([], [1]):
        profile["mimics"] = [joint.get("name") for joint in fingers if joint is not driver]
    else:  # PyBullet has no closed linkages
        profile["generic"] = True
    together = np.vstack(tips(closed))
    x, y = ((together.min(0) + together.max(0))[:2] / 2).round(3) + 0.0
    return Hand(
        profile, float(together[:, 2].max()) - urdf.TIP, (float(x), float(y), 0.0), "xy"[axis]
    )


def _finger_points(
    model: Element, flange: str, fingers: list[Element], at: float
) -> list[np.ndarray]:
    """Each moving link's outline in the flange's frame, with the driven joint at a position."""
    bullet = Client()
    body = add_model(bullet, ElementTree.fromstring(ElementTree.tostring(model)), np.eye(4), False)
    numbers = joint_numbers(bullet, body)
    for joint in fingers:
        rule = {key: value for mimic in joint.findall("mimic") for key, value in mimic.items()}
        copied = at * float(rule.get("multiplier", 1)) + float(rule.get("offset", 0))
        bullet.resetJointState(body, numbers[joint.attrib["name"]], copied)
    mount = numbers[urdf.joints_above(model, flange)[-1].attrib["name"]]
    origin, turn = bullet.getLinkState(body, mount, computeForwardKinematics=True)[4:6]
    carried = {
        *fingers,
        *(j for f in fingers for j in urdf.joints_below(model, urdf.link_of(f, "child"))),
    }
    outlines = []
    for link in sorted(numbers[joint.attrib["name"]] for joint in carried):
        if len(points := outline(bullet, body, link)):
            position, rotation = pose_of(bullet, body, link)
            placed = Rotation.from_quat(rotation).apply(points) + position
            outlines.append(Rotation.from_quat(turn).inv().apply(placed - origin))
    return outlines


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
