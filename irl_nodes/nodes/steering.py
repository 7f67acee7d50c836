"""What a person asks for on `teleop/twist` and `teleop/gripper`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from std_msgs.msg import Float64

from irl_nodes.demos.frames import is_named
from irl_nodes.nodes.base import ANYONE, WARN, IrlNode, Parameters, type_name

# An unplugged joystick sends no zero, so silence for this long (s) counts as one.
INPUT_TIMEOUT = 0.25
STEERING: Parameters = {"twist_topic": ("teleop/twist", "Where a Twist or TwistStamped arrives")}


class Steering:
    """`on_twist` hears of each twist that asks for motion, and `on_gripper` gets "open or not"."""

    def __init__(
        self,
        node: IrlNode,
        frame: str,
        on_gripper: Callable[[bool], object],
        on_twist: Callable[[], None],
    ) -> None:
        self._node, self._frame, self._notify = node, frame, on_twist
        self._topic = node.options["twist_topic"]
        self._twist, self._heard = np.zeros(6), -math.inf
        self._kind = TwistStamped
        self._subscription = node.subscribe(self._kind, self._topic, self._on_twist, ANYONE)
        node.listen(
            Float64, "teleop/gripper", lambda m: math.isfinite(m.data) and on_gripper(m.data >= 0.5)
        )
        node.every(0.2, self._follow_type)

    @property
    def twist(self) -> np.ndarray | None:
        """In m/s and rad/s in the base frame. None once the input has fallen silent."""
        return self._twist if self._node.steady() - self._heard < INPUT_TIMEOUT else None

    def forget(self) -> None:
        self._heard = -math.inf

    def _follow_type(self) -> None:
        """One node cannot have two types on one topic, so it takes that of the publishers."""
        offers = self._node.get_publishers_info_by_topic(self._node.full_name(self._topic))
        offered = {offer.topic_type for offer in offers}
        other = Twist if self._kind is TwistStamped else TwistStamped
        if type_name(other) in offered and type_name(self._kind) not in offered:
            self._node.destroy_subscription(self._subscription)
            self._kind = other
            self._subscription = self._node.subscribe(other, self._topic, self._on_twist, ANYONE)

    def _on_twist(self, message: Any) -> None:
        frame = self._frame
        if isinstance(message, TwistStamped):
            frame, message = message.header.frame_id or frame, message.twist
        linear, angular = message.linear, message.angular
        twist = np.array([linear.x, linear.y, linear.z, angular.x, angular.y, angular.z])
        self.forget()
        if not is_named(frame, self._frame):
            self._node.report(
                f"ignoring twists in the frame {frame}; send them in {self._frame}", WARN
            )
        elif not np.isfinite(twist).all():
            self._node.report("ignoring twists that are not finite", WARN)
        else:
            self._twist, self._heard = twist, self._node.steady()
            if twist.any():
                self._notify()
