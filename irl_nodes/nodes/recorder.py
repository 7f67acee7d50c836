"""recorder_node: one rosbag2 for each episode between `recorder/start` and `recorder/stop`."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from std_msgs.msg import String

from irl_nodes.demos import writer
from irl_nodes.demos.writer import CORRECTION, DISK_ERRORS, EpisodeWriter
from irl_nodes.nodes.base import LATCHED, REAL, RUN, TAKEN_OVER, WARN, IrlNode
from irl_nodes.nodes.poses import Poses
from irl_nodes.nodes.process import run
from irl_nodes.nodes.sensors import Joints
from irl_nodes.nodes.tap import Tap
from irl_sim.errors import IrlError

COMMIT_PERIOD, MATCH_PERIOD = 0.2, 0.25  # s


class RecorderNode(IrlNode):
    """Messages are stored as they came, under their names on a real arm."""

    NAME = "recorder"
    PARAMETERS = RUN | REAL | {
        "out": ("", "The folder that episodes are added to"),
        "topics": ("", "Further topics to record, such as cameras, with commas between them"),
    }  # fmt: skip
    _writer: EpisodeWriter | None = None

    def __init__(self, **node_options: Any) -> None:
        super().__init__(**node_options)
        task, robot = self.task_and_robot()
        self._out = Path(self.required("out")).expanduser()
        writer.make_folder(self._out)
        self._recover()
        self._correcting = False
        self.kept: list[Path] = []
        self._taps: list[Tap] = []
        self._joints = Joints(self, task, robot, self._tap)
        self._poses = Poses(self, task, robot, task.names, self._tap, lenient=True)
        taken = {tap.name for tap in self._taps}
        extra = {self.full_name(topic): topic for topic in self.listed("topics")}
        further = [
            Tap(self, topic, self._write) for name, topic in extra.items() if name not in taken
        ]
        self._required = [tap for tap in self._taps if tap.topic in robot.state_topics] + further
        self._taps += further
        self._progress = self.publisher(DiagnosticStatus, "recorder/status", LATCHED)
        self.offer("recorder/start", self.start, waiting_for=self.problem)
        self.offer("recorder/stop", self.stop)
        self.offer("recorder/discard", self.discard)
        self.offer("recorder/redo", self.redo)
        self.listen(String, "policy/state", self._on_policy, latched_too=True)
        self.every(COMMIT_PERIOD, self._commit)
        self.every(MATCH_PERIOD, self._match)
        self._announce(f"ready to record into {self._out}")

    @property
    def recording(self) -> bool:
        return self._writer is not None

    def problem(self) -> str | None:
        """Why an episode that started now would lack something, if it would."""
        silent = next(filter(None, (tap.problem() for tap in self._required)), None)
        return silent or self._joints.problem() or self._poses.problem()

    def start(self) -> str:
        self._drain()
        if problem := "already recording" if self._writer else self.problem():
            raise IrlError(problem)
        self._recover()
        try:
            self._writer = EpisodeWriter(self._out)
        except DISK_ERRORS as error:
            raise IrlError(f"cannot record into {self._out}: {error}") from None
        for tap in self._taps:
            for message in tap.standing:
                self._write(tap, message)
        self._open_writer()
        return self._announce("recording")

    def stop(self) -> str:
        self._drain()
        episode = self._open_writer()
        try:
            self.kept.append(episode.keep(*[CORRECTION] * self._correcting))
        except DISK_ERRORS as error:
            raise IrlError(self._abandon(error)) from None
        self._writer, self._correcting = None, False
        return self._announce(f"saved {self.kept[-1]}")

    def discard(self) -> str:
        episode, self._writer, self._correcting = self._open_writer(), None, False
        episode.discard()
        return self._announce("discarded the episode")

    def redo(self) -> str:
        """Discard the open episode, or else take back the last that this recorder kept."""
        if self._writer or not self.kept:
            return self.discard()
        moved = writer.withdraw(self.kept[-1])
        return self._announce(f"took back {self.kept.pop()}, which is now {moved}")

    def destroy_node(self) -> None:
        if self._writer:
            with suppress(IrlError):  # it has been reported
                self.stop()
        super().destroy_node()

    def _tap(self, kind: Any, topic: str, callback: Callable[[Any], None], **_: Any) -> None:
        self._taps.append(Tap(self, topic, self._write, kind, callback))

    def _drain(self) -> None:
        for tap in self._taps:
            tap.drain()

    def _match(self) -> None:
        for tap in self._taps:
            tap.match(gently=self.recording)
        if self._writer:
            problem = self.problem()
            self._announce(f"recording, but {problem}", WARN) if problem else self._announce(
                "recording"
            )

    def _write(self, tap: Tap, message: bytes) -> None:
        if self._writer:
            try:
                self._writer.write(tap.topic, tap.type, self.get_clock().now().nanoseconds, message)
            except DISK_ERRORS as error:
                self._abandon(error)

    def _commit(self) -> None:
        if self._writer:
            try:
                self._writer.commit()
            except DISK_ERRORS as error:
                self._abandon(error)

    def _abandon(self, error: Exception) -> str:
        episode, self._writer, self._correcting = self._open_writer(), None, False
        saved = episode.salvage()
        fate = f"is in {saved}, marked as interrupted" if saved else "will be recovered later"
        return self._announce(
            f"cannot write to {self._out} ({error}); the episode so far {fate}", WARN
        )

    def _open_writer(self) -> EpisodeWriter:
        if not self._writer:
            raise IrlError(f"not recording: {self.status}")
        return self._writer

    def _recover(self) -> None:
        try:
            for bag in writer.recover(self._out):
                self.report(f"recovered {bag}, which a recorder left open", WARN)
        except IrlError as error:
            self.report(str(error), WARN)

    def _on_policy(self, state: String) -> None:
        """What a person does after taking over from the policy is an episode of its own."""
        try:
            if self._writer and self._correcting != (state.data == TAKEN_OVER):
                self.stop()
            if state.data == TAKEN_OVER and not self._writer:
                self.start()
                self._correcting = True
        except IrlError as error:
            self.report(f"cannot record the correction: {error}", WARN)

    def _announce(self, status: str, level: bytes = DiagnosticStatus.OK) -> str:
        status += f"; {len(self.kept)} kept"
        if status != self.status:
            counts = {"kept": len(self.kept), "recording": self.recording}
            values = [KeyValue(key=key, value=str(value).lower()) for key, value in counts.items()]
            self._progress.publish(DiagnosticStatus(level=level, message=status, values=values))
        return self.report(status, level)


def main() -> None:
    run(RecorderNode)
