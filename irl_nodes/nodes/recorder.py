"""recorder_node: one rosbag2 for each episode between `recorder/start` and `recorder/stop`."""

import time
from functools import partial
from pathlib import Path
from typing import Any

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState

from irl_nodes.demos.reader import JOINT_STATE, POSE
from irl_nodes.demos.writer import EpisodeWriter, make_folder, pose_topic
from irl_nodes.nodes.base import REAL, TASK_AND_ROBOT, IrlNode
from irl_nodes.nodes.process import run
from irl_sim.errors import IrlError

QUEUE = 2000
# Seconds of silence after which a topic is not streaming.
SILENCE = 0.5


class RecorderNode(IrlNode):
    """Messages are stored as they came, under their names on a real arm."""

    NAME = "recorder"
    PARAMETERS = TASK_AND_ROBOT | REAL | {"out": ("", "The folder that episodes are added to")}

    def __init__(self, **node_options: Any) -> None:
        super().__init__(**node_options)
        task, robot = self.task_and_robot()
        self._out = Path(self.required("out")).expanduser()
        make_folder(self._out)
        self._joint_topic = robot.joint_states
        self._kinds = {robot.joint_states: JOINT_STATE} | {
            pose_topic(n): POSE for n in task.objects
        }
        self._latest: dict[str, tuple[bytes, float]] = {}
        self._writer: EpisodeWriter | None = None
        self.kept: list[Path] = []
        for topic, kind in self._kinds.items():
            callback, is_pose = partial(self._on_message, topic), kind == POSE
            message = PoseStamped if is_pose else JointState
            self.listen(message, topic, callback, QUEUE, latched_too=is_pose, raw=True)
        self.offer("recorder/start", self.start)
        self.offer("recorder/stop", self.stop)
        self.offer("recorder/discard", self.discard)
        self.report(f"ready to record into {self._out}")

    @property
    def recording(self) -> bool:
        return self._writer is not None

    def problem(self) -> str | None:
        """Why a recording that started now would be incomplete, if it would."""
        silent = [topic for topic in self._kinds if topic not in self._latest]
        if not silent and time.monotonic() - self._latest[self._joint_topic][1] > SILENCE:
            silent = [self._joint_topic]
        names = ", ".join(self.resolve_topic_name(self.scoped(topic)) for topic in silent)
        return f"nothing is arriving on {names}" if silent else None

    def start(self) -> str:
        if problem := "already recording" if self._writer else self.problem():
            raise IrlError(problem)
        self._writer = EpisodeWriter(self._out)
        self._began = self.get_clock().now().nanoseconds, time.monotonic()
        # A pose that is given once came before the start. It is written unless a newer one follows.
        self._earlier = {topic: message for topic, (message, _) in self._latest.items()}
        return self.report("recording")

    def stop(self) -> str:
        writer = self._open_writer()
        for topic, message in self._earlier.items():
            writer.write(topic, self._kinds[topic], self._began[0], message)
        self._writer = None
        self.kept.append(writer.keep())
        return self.report(f"saved {self.kept[-1]}")

    def discard(self) -> str:
        self._open_writer().discard()
        self._writer = None
        return self.report("discarded the episode")

    def destroy_node(self) -> None:
        if self._writer:
            self.stop()
        super().destroy_node()

    def _open_writer(self) -> EpisodeWriter:
        if not self._writer:
            raise IrlError("not recording")
        return self._writer

    def _on_message(self, topic: str, message: bytes) -> None:
        # A latched publisher's messages come by both subscriptions.
        repeated = self._kinds[topic] == POSE and message == self._latest.get(topic, (None,))[0]
        self._latest[topic] = message, time.monotonic()
        if not self._writer or repeated:
            return
        earlier = self._earlier.pop(topic, None)
        if earlier and time.monotonic() - self._began[1] > SILENCE:
            self._writer.write(topic, self._kinds[topic], self._began[0], earlier)
        self._writer.write(topic, self._kinds[topic], self.get_clock().now().nanoseconds, message)


def main() -> None:
    run(RecorderNode)
