"""Write episodes as rosbag2 folders, in such a way that a crash loses next to nothing.

An open episode is a hidden folder with an SQLite file that is committed as it grows. Its writer
holds a lock on the folder, which the system drops however the process ends.
"""

import fcntl
import os
import shutil
import sqlite3
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from rosbags.rosbag2.storage_sqlite3 import Sqlite3Writer
from rosbags.typesys import Stores
from ruamel.yaml import YAML

from irl_nodes.demos.finding import METADATA
from irl_nodes.demos.storage import METADATA_KEY, typestore
from irl_sim.errors import IrlError

FORMAT_KEY, FORMAT_VERSION = "irl_nodes_format", 1
INTERRUPTED, CORRECTION = "irl_nodes_interrupted", "irl_nodes_correction"
# SQLite storage with this metadata version plays on Humble, Jazzy and Kilted.
ROSBAG_VERSION = 8
OPEN_PREFIX, WITHDRAWN = ".recording_", ".withdrawn"
OPEN = OPEN_PREFIX + "[0-9a-f]" * 32  # a pattern for the folders that this module names
STORAGE, RESERVE = "episode.db3", "reserve"
RESERVE_BYTES = 256 * 1024  # given back to close an episode on a full disk
DISK_ERRORS = OSError, sqlite3.Error


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise IrlError(f"cannot use {folder} as a folder: {error.strerror}") from None


class EpisodeWriter:
    """One bag. It is hidden until `keep` gives it the next free name in `folder`."""

    def __init__(self, folder: Path) -> None:
        make_folder(folder)
        self._staging = folder / f"{OPEN_PREFIX}{uuid.uuid4().hex}"
        self._topics: dict[str, int] = {}
        with _locked(folder):
            self._staging.mkdir()
            self._lock = os.open(self._staging, os.O_RDONLY)
            fcntl.flock(self._lock, fcntl.LOCK_EX)
        try:
            (self._staging / RESERVE).write_bytes(os.urandom(RESERVE_BYTES))
            self._database = sqlite3.connect(self._staging / STORAGE)
            # The system's cache outlives the process, so only `keep` need wait for the disk.
            self._database.execute("PRAGMA synchronous = OFF")
            self._database.executescript(f"BEGIN; {Sqlite3Writer.SQLITE_SCHEMA} COMMIT;")
        except DISK_ERRORS:
            shutil.rmtree(self._staging, ignore_errors=True)
            os.close(self._lock)
            raise

    def write(
        self, topic: str, kind: str, nanoseconds: int, serialised: bytes | memoryview
    ) -> None:
        if topic not in self._topics:
            self._topics[topic] = self._add_topic("/" + topic.lstrip("/"), kind)
        self._database.execute(
            "INSERT INTO messages (topic_id, timestamp, data) VALUES (?, ?, ?)",
            (self._topics[topic], nanoseconds, serialised),
        )

    def commit(self) -> None:
        """Make what has been written survive this process."""
        self._database.commit()

    def keep(self, *marks: str) -> Path:
        """If this fails, `salvage` is still possible."""
        self.commit()
        self._database.close()
        kept = _publish(self._staging, marks)
        os.close(self._lock)
        return kept

    def salvage(self) -> Path | None:
        """After a disk error: keep what was committed, as interrupted, or leave it to `recover`."""
        self._database.close()
        os.close(self._lock)
        with suppress(*DISK_ERRORS):
            return _recover(self._staging)
        return None

    def discard(self) -> None:
        self._database.close()
        (self._staging / STORAGE).unlink()
        shutil.rmtree(self._staging)
        os.close(self._lock)

    def _add_topic(self, topic: str, kind: str) -> int:
        distribution = f"ROS2_{os.environ.get('ROS_DISTRO', 'kilted').upper()}"
        types, digest = typestore(getattr(Stores, distribution, Stores.LATEST)), ""
        if kind in types.types:
            definition, digest = (
                types.generate_msgdef(kind, ros_version=2)[0],
                types.hash_rihs01(kind),
            )
            self._database.execute(
                "INSERT INTO message_definitions SELECT NULL, :kind, 'ros2msg', :text, :digest "
                "WHERE :kind NOT IN (SELECT topic_type FROM message_definitions)",
                {"kind": kind, "text": definition, "digest": digest},
            )
        row = "INSERT INTO topics VALUES (NULL, ?, ?, 'cdr', '', ?)"
        return self._database.execute(row, (topic, kind, digest)).lastrowid or 0


def recover(folder: Path) -> list[Path]:
    """Name the episodes in `folder` that a dead recorder left open, marked as interrupted."""
    try:
        kept = [_recover(staging) for staging in sorted(folder.glob(OPEN))]
    except DISK_ERRORS as error:
        raise IrlError(f"cannot recover an interrupted episode in {folder}: {error}") from None
    return [path for path in kept if path]


def withdraw(episode: Path) -> Path:
    """Move a kept episode to where training does not look."""
    target = episode.parent / WITHDRAWN / f"{episode.name}_{uuid.uuid4().hex[:6]}"
    target.parent.mkdir(exist_ok=True)
    return episode.rename(target)


def _recover(staging: Path) -> Path | None:
    with suppress(BlockingIOError, FileNotFoundError), _claimed(staging):
        if (staging / STORAGE).exists():
            (staging / RESERVE).unlink(missing_ok=True)
            with closing(sqlite3.connect(staging / STORAGE)) as database:
                tables = database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
                recorded = tables and database.execute("SELECT 1 FROM messages").fetchone()
            if recorded:
                return _publish(staging, [INTERRUPTED])
        shutil.rmtree(staging)
    return None


@contextmanager
def _claimed(staging: Path) -> Iterator[None]:
    """Raises BlockingIOError while a live writer holds the episode."""
    with _locked(staging.parent):
        pass  # waits for a writer that has made its folder, but not yet locked it
    with _locked(staging, fcntl.LOCK_NB):
        yield


@contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(descriptor)


def _publish(staging: Path, marks: Sequence[str]) -> Path:
    (staging / RESERVE).unlink(missing_ok=True)
    # With its metadata an episode is finished, even if the recorder died before naming it.
    if not (staging / METADATA).exists():
        draft = staging / "draft"
        yaml = YAML(typ="safe")
        yaml.default_flow_style = False
        yaml.dump({METADATA_KEY: _described(staging / STORAGE, marks)}, draft)
        _sync(draft)
        draft.replace(staging / METADATA)
    _sync(staging / STORAGE)
    folder = staging.parent
    with _locked(folder):
        taken = [path.name.removeprefix("episode_") for path in folder.glob("episode_*")]
        last = max((int(number) for number in taken if number.isdecimal()), default=-1)
        kept = staging.rename(folder / f"episode_{last + 1:03d}")
    _sync(kept)
    _sync(folder)
    return kept


def _described(storage: Path, marks: Sequence[str]) -> dict[str, object]:
    with closing(sqlite3.connect(storage)) as database:
        counts = dict(database.execute("SELECT topic_id, count(*) FROM messages GROUP BY 1"))
        topics = database.execute(
            "SELECT id, name, type, type_description_hash FROM topics"
        ).fetchall()
        first, last = database.execute(
            "SELECT min(timestamp), max(timestamp) FROM messages"
        ).fetchone()

    def extent() -> dict[str, object]:
        return {
            "starting_time": {"nanoseconds_since_epoch": first or 0},
            "duration": {"nanoseconds": last - first if counts else 0},
            "message_count": sum(counts.values()),
        }

    listed = [
        {
            "topic_metadata": {
                "name": name, "type": kind, "serialization_format": "cdr",
                "offered_qos_profiles": "", "type_description_hash": digest,
            },
            "message_count": counts.get(number, 0),
        }
        for number, name, kind, digest in topics
    ]  # fmt: skip
    return extent() | {
        "version": ROSBAG_VERSION,
        "storage_identifier": "sqlite3",
        "relative_file_paths": [STORAGE],
        "files": [{"path": STORAGE, **extent()}],
        "topics_with_message_count": listed,
        "compression_format": "",
        "compression_mode": "",
        "custom_data": {FORMAT_KEY: str(FORMAT_VERSION)} | dict.fromkeys(marks, "true"),
        "ros_distro": os.environ.get("ROS_DISTRO", ""),
    }


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
