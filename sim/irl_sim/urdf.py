"""Read and rewrite robot models."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

TIP = 0.007  # m by which the fingers reach past the tool point
PACKAGE = "package://"


def find(name: str, near: Path) -> Path | None:
    """A file that a model names: in `near` or a folder above it, or in a sourced ROS package."""
    name = name.removeprefix(PACKAGE).removeprefix("file://")
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    folders = [near, *near.resolve().parents, *(Path(prefix, "share") for prefix in prefixes)]
    # A package's folder need not bear its name, as with a clone.
    inside = name.partition("/")[2]
    packages = [folder / inside for folder in folders if (folder / "package.xml").is_file()]
    return next((f for f in [*(d / name for d in folders), *packages] if f.is_file()), None)


def read_model(urdf: Path, renames: Mapping[str, str] | None = None) -> Element:
    """With the full path of each mesh that is found, and the starts of names replaced."""
    try:
        model = ElementTree.parse(urdf).getroot()
    except (OSError, ElementTree.ParseError) as error:
        raise ValueError(f"cannot read the URDF {urdf}: {error}") from None
    if urdf.suffix == ".xacro" or not model.findall("link"):
        raise ValueError(f"{urdf} is not a plain URDF; `irl profile` turns a xacro file into one")
    for part in [*model.iter("link"), *(e for j in model.iter("joint") for e in j.iter())]:
        for key, name in part.items():
            starts = [old for old in renames or () if name.startswith(old)]
            if renames and starts and key in ("name", "link", "joint"):
                part.set(key, renames[starts[0]] + name.removeprefix(starts[0]))
    return with_meshes_found(model, urdf.parent)


def with_meshes_found(model: Element, near: Path) -> Element:
    for mesh in model.iter("mesh"):
        if found := find(mesh.get("filename", ""), near):
            mesh.set("filename", str(found.resolve()))
    return model


def link_of(joint: Element, side: str) -> str:
    """A joint's "parent" or "child"."""
    return joint.findall(side)[0].attrib["link"]


def moves(joint: Element) -> bool:
    return joint.get("type") != "fixed"


def joints_above(model: Element, link: str) -> list[Element]:
    """From the root link to this one."""
    above, path = {link_of(joint, "child"): joint for joint in model.findall("joint")}, []
    while link in above:
        path.append(above.pop(link))
        link = link_of(path[-1], "parent")
    return path[::-1]


def joints_below(model: Element, link: str) -> Iterator[Element]:
    for joint in model.findall("joint"):
        if any(
            link_of(one, "parent") == link for one in joints_above(model, link_of(joint, "child"))
        ):
            yield joint


def vector(joint: Element, tag: str, key: str, default: str = "0 0 0") -> np.ndarray:
    element = joint.find(tag)
    return np.array((default if element is None else element.get(key, default)).split(), float)


def origin(joint: Element) -> np.ndarray:
    """From a joint's parent to its child at position 0, (4, 4)."""
    step = np.eye(4)
    step[:3, :3] = Rotation.from_euler("xyz", vector(joint, "origin", "rpy")).as_matrix()
    step[:3, 3] = vector(joint, "origin", "xyz")
    return step


def prepare_for_physics(model: Element, visible: bool) -> None:
    """PyBullet would give a mere frame a kilogram, and refuse a model over a missing picture."""
    frames = {link_of(joint, "child") for joint in model.findall("joint") if not moves(joint)}
    for link in model.findall("link"):
        if link.get("name") in frames and link.find("inertial") is None:
            link.append(ElementTree.fromstring(inertial("", 0)))
        for visual in link.findall("visual"):
            meshes = [Path(mesh.get("filename", "")) for mesh in visual.iter("mesh")]
            if not (visible and all(mesh.is_file() for mesh in meshes)):
                link.remove(visual)


def inertial(place: str, mass: float) -> str:
    diagonal = " ".join(f'i{axis * 2}="{int(mass > 0)}"' for axis in "xyz")
    inertia = f'<inertia {diagonal} ixy="0" ixz="0" iyz="0"/>'
    return f'<inertial>{place}<mass value="{mass}"/>{inertia}</inertial>'
