"""Tool pose and Jacobian of a serial chain, for any number of configurations at once."""

from functools import reduce
from xml.etree.ElementTree import Element

import numpy as np

from irl_sim import urdf
from irl_sim.errors import unknown

NEXT, LAST = np.array([1, 2, 0]), np.array([2, 0, 1])
DAMPING = 1e-4 * np.eye(6)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`np.cross` at a quarter of its overhead, which the controller pays at every tick."""
    return a.take(NEXT, -1) * b.take(LAST, -1) - a.take(LAST, -1) * b.take(NEXT, -1)


def turn_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Axis × sine of the angle that turns one rotation matrix into another, in the base frame."""
    turn = end @ start.swapaxes(-1, -2)
    return (turn[..., LAST, NEXT] - turn[..., NEXT, LAST]) / 2


def angle_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Of two rotation matrices, in radians."""
    return np.arccos((((a * b).sum((-1, -2)) - 1) / 2).clip(-1, 1))


def joint_rates(jacobian: np.ndarray, twist: np.ndarray, preferred: np.ndarray) -> np.ndarray:
    """The joint rates nearest to `preferred` that give `twist`: q̇ = p + Jᵀ(JJᵀ + λI)⁻¹(v − Jp)."""
    transposed = jacobian.swapaxes(-1, -2)
    missing = twist[..., None] - jacobian @ preferred[..., None]
    weights = np.linalg.solve(jacobian @ transposed + DAMPING, missing)
    return preferred + (transposed @ weights)[..., 0]


class Chain:
    """The joints of a URDF up to `tip`, with the tool point at `offset` in that link.

    Results are in the frame of `base`, which is any link that no joint moves. `root` is the pose
    of the URDF's root link there.
    """

    def __init__(self, model: Element, base: str, tip: str, offset: np.ndarray) -> None:
        links = [link.attrib["name"] for link in model.findall("link")]
        for link in (base, tip):
            if link not in links:
                raise ValueError(unknown("link", link, links))
        if any(map(urdf.moves, urdf.joints_above(model, base))):
            raise ValueError(f"base_frame '{base}' must be a link that no joint moves")
        if not any(map(urdf.moves, urdf.joints_above(model, tip))):
            raise ValueError(f"no joint moves the tool_link '{tip}'")
        placed = reduce(np.matmul, map(urdf.origin, urdf.joints_above(model, base)), np.eye(4))
        self.root = origin = np.linalg.inv(placed)
        self.names: list[str] = []
        terms, axes, sliding = [], [], []
        for joint in urdf.joints_above(model, tip):
            origin = origin @ urdf.origin(joint)
            if not urdf.moves(joint):
                continue
            axis = urdf.vector(joint, "axis", "xyz", default="1 0 0")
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
        self._known = b"", origin
        self._tip = origin
        self._tip[:3, 3] += origin[:3, :3] @ offset

    def pose(self, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Tool position (..., 3) and rotation matrix (..., 3, 3)."""
        # Perception and the safety layer ask in turn about the same measurement.
        known = self._known
        if joints.ndim == 1 and joints.tobytes() == known[0]:
            tool = known[1].copy()
        else:
            tool = self._frames(joints)[..., -1, :, :] @ self._tip
            self._known = (joints.tobytes(), tool.copy()) if joints.ndim == 1 else known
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

    def joint_positions(self, joints: np.ndarray) -> np.ndarray:
        """Where each joint is, (..., J, 3)."""
        return self._frames(joints)[..., :3, 3]

    def _frames(self, joints: np.ndarray) -> np.ndarray:
        sine = np.where(self._sliding, joints, np.sin(joints))[..., None, None]
        versine = 1 - np.cos(joints)[..., None, None]
        frames = self._terms[0] + sine * self._terms[1] + versine * self._terms[2]
        for index in range(1, len(self.names)):
            frames[..., index, :, :] = frames[..., index - 1, :, :] @ frames[..., index, :, :]
        return frames
