"""Which control periods can do with fewer physics steps, which are most of what a world costs."""

from collections.abc import Sequence
from math import dist

from irl_sim.bullet import Client

# Speeds below which things count as being at rest: m/s, rad/s, and the fingers' travel a second.
OBJECT_SPEED, JOINT_SPEED, FINGER_SPEED = 0.01, 0.03, 0.05
CLEARANCE = 0.01  # m between bounding boxes, to which PyBullet adds 2 cm of its own


class Pacer:
    """While no object and no finger moves, an arm that is clear of everything needs no step at
    all, and one that all but stands needs a single one."""

    def __init__(
        self, bullet: Client, arm: int, fixed: Sequence[int], loose: Sequence[int], period: float
    ) -> None:
        self._bullet, self._arm, self._period = bullet, arm, period
        self._fixed, self._loose = fixed, loose
        self._places: list[tuple[float, ...]] = []
        self._boxes: list[tuple[list[float], list[float]]] = []
        self._fingers = 0.0
        self.disturb()

    def disturb(self) -> None:
        """Something has been moved or told to move, so the next period is simulated in full."""
        self._rested = -1

    def substeps(self, full: int, rates: Sequence[float], fingers: float) -> int:
        """For the coming period, given the joints' `rates` and how far the `fingers` are open."""
        places = [self._bullet.getBasePositionAndOrientation(body)[0] for body in self._loose]
        moving = (
            max(map(dist, self._places, places), default=0) > OBJECT_SPEED * self._period
            or abs(fingers - self._fingers) > FINGER_SPEED * self._period
        )
        self._places, self._fingers = places, fingers
        self._rested = 0 if moving else self._rested + 1
        if not self._rested:
            self._boxes = []
            return full
        # For one period, a thing at the top of its flight may seem to rest.
        if self._rested > 1 and self._in_the_open():
            return 0
        return 1 if max(map(abs, rates)) < JOINT_SPEED else full

    def _in_the_open(self) -> bool:
        bullet = self._bullet
        self._boxes = self._boxes or [
            ([side - CLEARANCE for side in low], [side + CLEARANCE for side in high])
            for low, high in map(bullet.getAABB, [*self._loose, *self._fixed])
        ]
        return not any(
            body == self._arm and link >= 0
            for box in self._boxes
            for body, link in bullet.getOverlappingObjects(*box) or ()
        )
