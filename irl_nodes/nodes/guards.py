"""What can stop the arm from outside: `estop`, and the wrench that the arm reports."""

import math
from collections.abc import Callable

from geometry_msgs.msg import WrenchStamped
from std_msgs.msg import Bool

from irl_nodes.nodes.base import IrlNode
from irl_sim.robot import Wrench

WRENCH_TIMEOUT = 0.5  # s


class Guards:
    """`alarm` is called with the reason at once, since a pulse may be over by the next tick."""

    def __init__(self, node: IrlNode, limits: Wrench, alarm: Callable[[str], object]) -> None:
        self._node, self._limits, self._alarm = node, limits, alarm
        self._estop: str | None = None
        self._overload: str | None = None
        self._heard = math.inf  # an arm that has never reported a wrench has no sensor
        node.listen(Bool, "estop", self._on_estop, latched_too=True)
        node.subscribe(Bool, "estop", self._on_estop, 10)  # reliably, from those that can
        node.listen(WrenchStamped, limits.topic, self._on_wrench)

    def problem(self) -> str | None:
        stale = self._node.steady() - self._heard > WRENCH_TIMEOUT
        return (
            self._estop or self._overload or (f"{self._limits.topic} is stale" if stale else None)
        )

    def _on_estop(self, message: Bool) -> None:
        self._estop = "estop is set" if message.data else None
        if self._estop:
            self._alarm(self._estop)

    def _on_wrench(self, message: WrenchStamped) -> None:
        self._heard, was, self._overload = self._node.steady(), self._overload, None
        for what, unit in (("torque", "N m"), ("force", "N")):
            vector, limit = getattr(message.wrench, what), getattr(self._limits, what)
            if not (size := math.hypot(vector.x, vector.y, vector.z)) <= limit:
                self._overload = (
                    f"the {what} on the tool is {size:.0f} {unit}, over the limit of {limit:g}"
                )
        if self._overload and not was:
            self._alarm(self._overload)
