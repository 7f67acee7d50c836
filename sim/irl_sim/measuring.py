"""What a model says of its joints' limits and of its gripper."""

from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from irl_sim import urdf
from irl_sim.bodies import add_model, joint_numbers
from irl_sim.bullet import Client
from irl_sim.shadow import outline, pose_of

ACCELERATION, VELOCITY, EFFORT = 5.0, 1.0, 50.0  # where the model gives none
GENERIC = {"joint": "gripper_joint", "generic": True, "closed": 0.0, "open": 0.04, "width": 0.08}
GENERIC_LENGTH = 0.15


@dataclass(frozen=True)
class Hand:
    """What is at the end of the arm: its part of the profile, and where its tool point is."""

    profile: dict[str, Any] | None
    length: float = 0.0
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    axis: str = "y"


def joint_limits(joint: Element) -> dict[str, float]:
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


def measure_hand(model: Element, flange: str, wrist: str) -> Hand:
    """Measured on the model's fingers at both ends of their travel, if it has any."""
    fingers = [joint for joint in urdf.joints_below(model, wrist) if urdf.moves(joint)]
    if not fingers:
        return Hand(GENERIC | {"footprint": [0.08, 0.13]}, GENERIC_LENGTH)
    driver = next((joint for joint in fingers if joint.find("mimic") is None), fingers[0])
    limits = joint_limits(driver)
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
