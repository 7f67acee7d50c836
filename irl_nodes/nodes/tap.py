"""A subscription for recording: raw, and as reliable as the topic's publishers allow."""

from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from irl_nodes.nodes.base import IrlNode, import_message, type_name

# Messages that may wait for the recorder. Large ones are few a second, and must not fill memory.
QUEUE, LARGE_QUEUE = 5000, 150
LARGE = "Image", "CompressedImage", "PointCloud2"
SILENCE = 0.5  # s after which a topic is not streaming
STATIC_PUBLISHERS = 100


class Tap:
    """Without a `kind`, the topic's type is that of its publishers, once there are any.

    `write` gets every message as it came, and `callback` gets it decoded. `standing` holds what
    was said once and still counts, such as a typed-in pose or a camera's calibration.
    """

    def __init__(
        self,
        node: IrlNode,
        topic: str,
        write: Callable[["Tap", bytes], None],
        kind: Any = None,
        callback: Callable[[Any], None] | None = None,
    ) -> None:
        self._node, self._write, self._kind, self._callback = node, write, kind, callback
        self.topic, self.name = topic, node.full_name(topic)
        self._latest: deque[bytes] = deque(maxlen=STATIC_PUBLISHERS if "tf_static" in topic else 1)
        self._heard, self._interval = -float("inf"), float("inf")
        self._subscriptions: dict[tuple[bool, bool], Any] = {}
        self._unknown: str | None = None
        self._latched = False
        self._twin: bytes | None = None  # what came as history, and may come the plain way too
        self.match()

    @property
    def type(self) -> str:
        return type_name(self._kind)

    @property
    def standing(self) -> list[bytes]:
        streaming = (
            max(self._interval, self._node.steady() - self._heard) < SILENCE and not self._latched
        )
        return [] if streaming else list(self._latest)

    def problem(self) -> str | None:
        silent = self._node.steady() - self._heard > max(SILENCE, 3 * self._interval)
        if self._unknown:
            return f"{self.name} is of the type {self._unknown}, which is not installed"
        if not self._latest or (silent and self._interval < SILENCE and not self._latched):
            return f"nothing is arriving on {self.name}"
        return None

    def match(self, gently: bool = False) -> None:
        """Fit the QoS to the publishers. `gently` changes it only if one cannot be heard."""
        offers = self._node.get_publishers_info_by_topic(self.name)
        if self._kind is None and offers:
            self._kind = import_message(offers[0].topic_type)
            self._unknown = None if self._kind else offers[0].topic_type
        if self._kind is None:
            return
        qualities = [offer.qos_profile for offer in offers]
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in qualities)
        latched = [q for q in qualities if q.durability == DurabilityPolicy.TRANSIENT_LOCAL]
        self._latched = len(latched) == len(offers) > 0 or (self._latched and not offers)
        was_reliable = (True, False) in self._subscriptions
        if self._subscriptions and (not offers or (gently and not was_reliable)):
            reliable = was_reliable
        wanted = {(reliable, False)}
        if latched:
            wanted.add((all(q.reliability == ReliabilityPolicy.RELIABLE for q in latched), True))
        for key in set(self._subscriptions) - wanted:
            self._node.destroy_subscription(self._subscriptions.pop(key))
        for key in wanted - set(self._subscriptions):
            self._subscriptions[key] = self._subscribe(*key)

    def drain(self) -> None:
        """Handle what has arrived but not had its turn, so that it lands in the right episode."""
        for subscription in list(self._subscriptions.values()):
            for _ in range(QUEUE):
                with subscription.handle:
                    taken = subscription.handle.take_message(self._kind, True)
                if taken is None:
                    break
                subscription.callback(taken[0])

    def _subscribe(self, reliable: bool, latched: bool) -> Any:
        qos = QoSProfile(
            depth=LARGE_QUEUE if self._kind.__name__ in LARGE else QUEUE,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        callback = self._on_history if latched else self._on_message
        return self._node.subscribe(self._kind, self.topic, callback, qos, raw=True)

    def _on_history(self, message: bytes) -> None:
        """What a latched publisher said before we came. The rest comes the plain way too."""
        recent = self._node.steady() - self._heard < SILENCE and self._interval < SILENCE
        if message not in self._latest and (not recent or self._latest.maxlen != 1):
            self._on_message(message)
            self._interval, self._twin = float("inf"), message

    def _on_message(self, message: bytes) -> None:
        now, repeated = self._node.steady(), message in self._latest
        if not repeated:
            self._interval = now - self._heard
            self._latest.append(message)
        self._heard = now
        if self._callback:
            self._callback(deserialize_message(message, self._kind))
        twin, self._twin = self._twin, None
        if message != twin:
            self._write(self, message)
