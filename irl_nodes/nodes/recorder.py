"""recorder_node: one rosbag2 for each episode between `recorder/start` and `recorder/stop`."""

import math
import sqlite3
from functools import partial
from pathlib import Path
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from irl_nodes.demos.reader import JOINT_STATE, POSE
from irl_nodes.demos.writer import EpisodeWriter, make_folder, pose_topic
from irl_nodes.nodes.base import REAL, TASK_AND_ROBOT, WARN, IrlNode
from irl_nodes.nodes.process import run
from irl_nodes.nodes.sensors import Joints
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
        self._joints, self._frame = Joints(self, robot), robot.base_frame
        self._kinds = dict.fromkeys(robot.state_topics, JOINT_STATE)
        self._kinds |= {pose_topic(name): POSE for name in task.objects}
        self._latest: dict[str, tuple[bytes, float]] = {}
        self._given_once = {pose_topic(name) for name in task.untracked}
        self._streaming: set[str] = set()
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
        """Why an episode that started now could not be trained on, if it could not."""
        if problem := self._joints.problem():
            return problem
        for topic, kind in self._kinds.items():
            message, heard = self._latest.get(topic, (None, 0.0))
            # A pose may be given once, but a tracker that has stopped leaves a wrong one.
            if not message or (topic in self._streaming and self.steady() - heard > SILENCE):
                return f"nothing is arriving on {self.resolve_topic_name(self.scoped(topic))}"
            if kind == POSE:
                frame = deserialize_message(message, PoseStamped).header.frame_id.lstrip("/")
                if frame not in ("", self._frame):
                    return f"{topic} is in the frame {frame}, not in {self._frame}"
        return None

    def start(self) -> str:
        if problem := "already recording" if self._writer else self.problem():
            raise IrlError(problem)
        self._writer = EpisodeWriter(self._out)
        self._began = self.get_clock().now().nanoseconds, self.steady()
        # A pose that is given once came before the start. It is written unless a newer one follows.
        self._earlier = {topic: message for topic, (message, _) in self._latest.items()}
        return self.report("recording")

    def stop(self) -> str:
        writer = self._open_writer()
        self._writer = None
        try:
            for topic, message in self._earlier.items():
                writer.write(topic, self._kinds[topic], self._began[0], message)
            self.kept.append(writer.keep())
        except (OSError, sqlite3.Error) as error:
            raise IrlError(
                self.report(f"cannot save the episode in {self._out}: {error}", WARN)
            ) from None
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
        last, heard = self._latest.get(topic, (None, -math.inf))
        repeated = self._kinds[topic] == POSE and message == last
        if not repeated and self.steady() - heard < SILENCE and topic not in self._given_once:
            self._streaming.add(topic)
        self._latest[topic] = message, self.steady()
        if not self._writer or repeated:
            return
        earlier = self._earlier.pop(topic, None)
        if earlier and self.steady() - self._began[1] > SILENCE:
            self._writer.write(topic, self._kinds[topic], self._began[0], earlier)
        self._writer.write(topic, self._kinds[topic], self.get_clock().now().nanoseconds, message)


def main() -> None:
    run(RecorderNode)
