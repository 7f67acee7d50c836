"""The arm, the table and the objects as PyBullet bodies. Each is known by its number."""

from pathlib import Path
from tempfile import NamedTemporaryFile
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from irl_sim.bullet import Client, pybullet, silenced
from irl_sim.errors import IrlError
from irl_sim.task import TRAY_WALL, Body, Table
from irl_sim.urdf import prepare_for_physics

TABLE_THICKNESS = 0.2
COLOURS = [(0.85, 0.3, 0.2), (0.2, 0.45, 0.85), (0.95, 0.7, 0.2), (0.55, 0.35, 0.7)]
POINT_COLOUR, TABLE_COLOUR = (0.2, 0.75, 0.3), (0.85, 0.8, 0.72)


def add_model(bullet: Client, model: ElementTree.Element, root: np.ndarray, visible: bool) -> int:
    """A URDF, with its root link fixed at a pose (4, 4)."""
    prepare_for_physics(model, visible)
    for mesh in (mesh for link in model.findall("link") for mesh in link.iter("mesh")):
        if not Path(name := mesh.get("filename", "")).is_file():
            raise IrlError(
                f"the robot's mesh {name} is not found; source the workspace that has its package"
            )
    pose = root[:3, 3], Rotation.from_matrix(root[:3, :3]).as_quat()
    flags = 0 if visible else pybullet.URDF_IGNORE_VISUAL_SHAPES
    try:
        with NamedTemporaryFile(suffix=".urdf", buffering=0) as file, silenced(1):
            file.write(ElementTree.tostring(model))
            return bullet.loadURDF(file.name, *pose, useFixedBase=True, flags=flags)
    except pybullet.error:
        raise IrlError(f"PyBullet cannot load the model of {model.get('name')}") from None


def joint_numbers(bullet: Client, body: int) -> dict[str, int]:
    """By name. A joint's number is also that of its child link."""
    return {bullet.getJointInfo(body, k)[1].decode(): k for k in range(bullet.getNumJoints(body))}


def add_table(bullet: Client, table: Table) -> int:
    half = [table.size[0] / 2, table.size[1] / 2, TABLE_THICKNESS / 2]
    number = bullet.createMultiBody(
        0,
        bullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=half),
        basePosition=np.subtract(table.position, [0, 0, half[2]]),
    )
    bullet.changeDynamics(number, -1, lateralFriction=0.5)
    bullet.changeVisualShape(number, -1, rgbaColor=(*TABLE_COLOUR, 1))
    return number


def colour_of(body: Body, index: int) -> tuple[float, float, float]:
    return POINT_COLOUR if body.shape == "point" else COLOURS[index % len(COLOURS)]


def slabs(tray: Body) -> tuple[np.ndarray, np.ndarray]:
    """The centres and sizes (5, 3) of a tray's floor and walls, in its own frame."""
    outwards = np.array([[0, 0, -1], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])
    size = np.array(tray.extent)
    return outwards * (size - TRAY_WALL) / 2, np.where(outwards, TRAY_WALL, size)


def add_object(bullet: Client, body: Body, index: int) -> int:
    half, colour = np.array(body.extent) / 2, colour_of(body, index)
    if body.shape == "point":
        marker = bullet.createVisualShape(
            pybullet.GEOM_SPHERE, radius=0.015, rgbaColor=(*colour, 1)
        )
        return bullet.createMultiBody(0, -1, marker)
    if body.shape == "box":
        shape = bullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=half)
    elif body.shape == "cylinder":
        shape = bullet.createCollisionShape(
            pybullet.GEOM_CYLINDER, radius=half[0], height=2 * half[2]
        )
    elif body.shape == "tray":
        centres, sizes = slabs(body)
        shape = bullet.createCollisionShapeArray(
            [pybullet.GEOM_BOX] * len(sizes),
            halfExtents=(sizes / 2).tolist(),
            collisionFramePositions=centres.tolist(),
        )
    else:
        # Bullet collides a moving mesh by its convex hull; a fixed one can be hollow.
        flags = pybullet.GEOM_FORCE_CONCAVE_TRIMESH if body.fixed else 0
        try:
            shape = bullet.createCollisionShape(
                pybullet.GEOM_MESH, fileName=str(body.mesh), flags=flags
            )
        except pybullet.error:
            raise IrlError(f"PyBullet cannot read {body.mesh} as an OBJ or STL mesh") from None
    number = bullet.createMultiBody(0 if body.fixed else body.mass, shape)
    bullet.changeDynamics(number, -1, lateralFriction=body.friction)
    bullet.changeVisualShape(number, -1, rgbaColor=(*colour, 1))
    return number
