"""Rewrite robot models."""

from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

FINGERS = ("generic_left_finger", "generic_right_finger")
FINGER = (0.018, 0.015, 0.06)  # m
TIP = 0.007  # m by which the fingers reach past the tool point


def with_meshes(urdf: Path, rename: Callable[[Path], str] = str) -> ElementTree.Element:
    """The model, with `rename(file)` for each mesh that is found.

    Like PyBullet, it looks beside the URDF and then in each folder above it.
    """
    model = ElementTree.parse(urdf).getroot()
    for mesh in model.iter("mesh"):
        name = mesh.attrib["filename"].removeprefix("package://").removeprefix("file://")
        if found := [folder / name for folder in urdf.parents if (folder / name).is_file()]:
            mesh.set("filename", rename(found[0]))
    return model


def add_generic_gripper(
    model: ElementTree.Element,
    flange: str,
    length: float,
    width: float,
    footprint: tuple[float, float],
) -> None:
    """Mount a palm and two fingers that slide along y, their tool point `length` along z."""
    palm = length + TIP - FINGER[2]
    _add_box(model, "generic_palm", flange, (*footprint, palm), (0, 0, palm / 2), 0.8)
    for name, side in zip(FINGERS, (1, -1), strict=True):
        centre = (0, side * FINGER[1] / 2, palm + FINGER[2] / 2)
        joint = _add_box(model, name, "generic_palm", FINGER, centre, 0.1)
        joint.set("type", "prismatic")
        ElementTree.SubElement(joint, "axis", xyz=f"0 {side} 0")
        ElementTree.SubElement(
            joint, "limit", lower="0", upper=str(width / 2), effort="1", velocity="1"
        )


def _add_box(
    model: ElementTree.Element,
    name: str,
    parent: str,
    size: tuple[float, ...],
    centre: tuple[float, ...],
    mass: float,
) -> ElementTree.Element:
    """Add a link and return its joint. PyBullet takes the inertia from the shape."""
    origin = f'<origin xyz="{" ".join(map(str, centre))}"/>'
    shape = f'{origin}<geometry><box size="{" ".join(map(str, size))}"/></geometry>'
    link = (
        f'<link name="{name}"><visual>{shape}</visual><collision>{shape}</collision><inertial>'
        f'{origin}<mass value="{mass}"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>'
        "</inertial></link>"
    )
    model.append(ElementTree.fromstring(link))
    joint = ElementTree.SubElement(model, "joint", name=name, type="fixed")
    ElementTree.SubElement(joint, "parent", link=parent)
    ElementTree.SubElement(joint, "child", link=name)
    return joint
