"""Two sliding fingers, for a model whose own gripper is missing or cannot be simulated."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from irl_sim.urdf import TIP, inertial, joints_below, link_of, moves

FINGERS = ("generic_left_finger", "generic_right_finger")
FINGER = (0.018, 0.015, 0.06)  # m


def add_generic_gripper(
    model: Element,
    flange: str,
    offset: tuple[float, ...],
    length: float,
    width: float,
    footprint: tuple[float, float],
    axis: str,
) -> None:
    """Mount a palm and two fingers that slide along `axis`, their tool point `length` along z.

    They take the place of any fingers that the model has.
    """
    own = [joint for joint in joints_below(model, flange) if moves(joint)]
    own += [below for joint in own for below in joints_below(model, link_of(joint, "child"))]
    links = {link_of(joint, "child") for joint in own}
    for part in {*own, *(link for link in model.findall("link") if link.get("name") in links)}:
        model.remove(part)
    palm = length + TIP - FINGER[2]
    mount = _add_box(model, "generic_palm", flange, (*footprint, palm), (0, 0, palm / 2), 0.8)
    turn = np.pi / 2 if axis == "x" else 0
    ElementTree.SubElement(mount, "origin", xyz=_text(offset), rpy=f"0 0 {turn}")
    for name, side in zip(FINGERS, (1, -1), strict=True):
        centre = (0, side * FINGER[1] / 2, palm + FINGER[2] / 2)
        joint = _add_box(model, name, "generic_palm", FINGER, centre, 0.1)
        joint.set("type", "prismatic")
        ElementTree.SubElement(joint, "axis", xyz=f"0 {side} 0")
        ElementTree.SubElement(
            joint, "limit", lower="0", upper=str(width / 2), effort="1", velocity="1"
        )


def _add_box(
    model: Element,
    name: str,
    parent: str,
    size: tuple[float, ...],
    centre: tuple[float, ...],
    mass: float,
) -> Element:
    """Add a link and return its joint. PyBullet takes the inertia from the shape."""
    place = f'<origin xyz="{_text(centre)}"/>'
    shape = f'{place}<geometry><box size="{_text(size)}"/></geometry>'
    link = (
        f'<link name="{name}"><visual>{shape}</visual><collision>{shape}</collision>'
        f"{inertial(place, mass)}</link>"
    )
    model.append(ElementTree.fromstring(link))
    joint = ElementTree.SubElement(model, "joint", name=name, type="fixed")
    ElementTree.SubElement(joint, "parent", link=parent)
    ElementTree.SubElement(joint, "child", link=name)
    return joint


def _text(numbers: tuple[float, ...]) -> str:
    return " ".join(map(str, numbers))
