"""Tool pose and Jacobian of a serial chain, for any number of configurations at once."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from irl_sim.errors import unknown

NEXT, LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
DAMPING = 1e-4


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`np.cross` at a quarter of its overhead, which the controller pays at every tick."""
    return a.take(NEXT, -1) * b.take(LAST, -1) - a.take(LAST, -1) * b.take(NEXT, -1)


def turn_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Axis × sine of the angle that turns one rotation matrix into another, in the base frame."""
    turn = end @ start.swapaxes(-1, -2)
    return (turn[..., LAST, NEXT] - turn[..., NEXT, LAST]) / 2


def joint_rates(jacobian: np.ndarray, twist: np.ndarray, preferred: np.ndarray) -> np.ndarray:
    """The joint rates nearest to `preferred` that give `twist`: q̇ = p + Jᵀ(JJᵀ + λI)⁻¹(v − Jp)."""
    transposed = jacobian.swapaxes(-1, -2)
    missing = twist[..., None] - jacobian @ preferred[..., None]
    weights = np.linalg.solve(jacobian @ transposed + DAMPING * np.eye(6), missing)
    return preferred + (transposed @ weights)[..., 0]


class Chain:
    """The joints of a URDF from `base` to `tip`, with the tool `reach` further along z.

    Results are in the frame of `base`.
    """

    def __init__(self, urdf: Path, base: str, tip: str, reach: float) -> None:
        self.names: list[str] = []
        terms, axes, sliding = [], [], []
        origin = np.eye(4)
        for joint in _path(urdf, base, tip):
            step = np.eye(4)
            step[:3, :3] = Rotation.from_euler("xyz", _vector(joint, "origin", "rpy")).as_matrix()
            step[:3, 3] = _vector(joint, "origin", "xyz")
            origin = origin @ step
            if joint.get("type") == "fixed":
                continue
            axis = _vector(joint, "axis", "xyz", default="1 0 0")
            axis /= np.linalg.norm(axis)
            sliding.append(joint.get("type") == "prismatic")
            generator = np.zeros((4, 4))
            if sliding[-1]:
                generator[:3, 3] = axis
            else:
                generator[:3, :3] = np.cross(np.eye(3), axis)
            # Rodrigues: exp(qG) = I + sin(q) G + (1 − cos q) G², or I + qG when sliding.
            terms.append([origin, origin @ generator, origin @ generator @ generator])
            axes.append(axis)
            self.names.append(joint.attrib["name"])
            origin = np.eye(4)
        self._terms = np.array(terms).swapaxes(0, 1)
        self._axes = np.array(axes)[..., None]
        self._sliding = np.array(sliding)
        self._tip = origin
        self._tip[:3, 3] += reach * origin[:3, 2]

    def pose(self, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Tool position (..., 3) and rotation matrix (..., 3, 3)."""
        tool = self._frames(joints)[..., -1, :, :] @ self._tip
        return tool[..., :3, 3], tool[..., :3, :3]

    def pose_and_jacobian(self, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `pose`, and the (..., 6, J) map from joint rates to linear and angular velocity."""
        frames = self._frames(joints)
        tool = frames[..., -1, :, :] @ self._tip
        axes = (frames[..., :3, :3] @ self._axes)[..., 0]
        levers = tool[..., None, :3, 3] - frames[..., :3, 3]
        sliding = self._sliding[:, None]
        columns = [np.where(sliding, axes, cross(axes, levers)), axes * ~sliding]
        return tool[..., :3, 3], tool[..., :3, :3], np.concatenate(columns, -1).swapaxes(-1, -2)

    def solve(
        self, position: np.ndarray, rotation: np.ndarray, guess: np.ndarray, limits: np.ndarray
    ) -> np.ndarray:
        """Joints near `guess` and within `limits` (2, J) that come closest to a tool pose."""
        joints = np.broadcast_to(guess, (*position.shape[:-1], len(self.names)))
        for _ in range(16):
            here, turned, jacobian = self.pose_and_jacobian(joints)
            error = np.concatenate([position - here, turn_between(turned, rotation)], -1)
            step = joint_rates(jacobian, error, np.zeros_like(joints))
            joints = np.clip(joints + np.clip(step, -0.3, 0.3), *limits)
        return joints

    def _frames(self, joints: np.ndarray) -> np.ndarray:
        sine = np.where(self._sliding, joints, np.sin(joints))[..., None, None]
        versine = 1 - np.cos(joints)[..., None, None]
        frames = self._terms[0] + sine * self._terms[1] + versine * self._terms[2]
        for index in range(1, len(self.names)):
            frames[..., index, :, :] = frames[..., index - 1, :, :] @ frames[..., index, :, :]
        return frames


def _path(urdf: Path, base: str, tip: str) -> list[ElementTree.Element]:
    try:
        model = ElementTree.parse(urdf).getroot()
    except (OSError, ElementTree.ParseError) as error:
        raise ValueError(f"cannot read the URDF {urdf}: {error}") from None
    links = [link.attrib["name"] for link in model.findall("link")]
    for link in (base, tip):
        if link not in links:
            raise ValueError(unknown("link", link, links))
    above = {joint.findall("child")[0].get("link"): joint for joint in model.findall("joint")}
    path, link = [], tip
    while link != base:
        if link not in above:
            raise ValueError(f"{urdf} has no chain of joints from '{base}' to '{tip}'")
        path.append(above.pop(link))
        link = path[-1].findall("parent")[0].attrib["link"]
    while (joint := above.pop(link, None)) is not None:
        if _vector(joint, "origin", "xyz").any() or _vector(joint, "origin", "rpy").any():
            raise ValueError(
                f"base_frame '{base}' must be the URDF's root link, or at the same place"
            )
        link = joint.findall("parent")[0].attrib["link"]
    return path[::-1]


def _vector(joint: ElementTree.Element, tag: str, key: str, default: str = "0 0 0") -> np.ndarray:
    element = joint.find(tag)
    text = default if element is None else element.get(key, default)
    return np.array(text.split(), dtype=float)
