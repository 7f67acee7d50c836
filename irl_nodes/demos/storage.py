"""Get at the messages in any kind of bag. Nothing here changes a bag."""

import shutil
import sqlite3
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from rosbags import rosbag1
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore
from ruamel.yaml import YAML

from irl_nodes.demos.finding import METADATA, splits
from irl_sim.errors import IrlError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

JOINT_STATE, POSE = "sensor_msgs/msg/JointState", "geometry_msgs/msg/PoseStamped"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
READ = JOINT_STATE, POSE, TRANSFORMS
METADATA_KEY = "rosbag2_bagfile_information"

# A message's topic, place in its file, arrival (ns) and bytes.
Stored = tuple[str, int, int, bytes]
# A file's topics with their types, and what reads some of them.
Contents = tuple[dict[str, str], Callable[[Collection[str]], Iterator[Stored]]]
PLACES_PER_FILE = 2**32


class UnusableBag(IrlError):
    """One bag cannot serve as a demonstration. The message says why, without naming the bag."""


@cache
def typestore(store: Stores = Stores.ROS2_HUMBLE) -> Typestore:
    """The types that we read are the same in every distribution, so a bag need not define them."""
    types = get_typestore(store)
    if TRANSFORMS not in types.types:
        types.register(
            get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TRANSFORMS)
        )
    return types


class Bag:
    """Each storage file is opened by itself, as metadata often disagrees with it in details.

    `types` gives each topic's type, and `marks` the metadata's `custom_data`.
    """

    def __init__(self, path: Path) -> None:
        self._stack, self._files = ExitStack(), [path] if path.is_file() else splits(path)
        self._listed: dict[str, int] = {}
        self._squeezed, self.marks = False, dict[str, str]()
        self._guessed = not (path / METADATA).is_file()
        if not self._guessed:
            with _blaming(path / METADATA):
                self._read_metadata(path)

    def __enter__(self) -> "Bag":
        self._contents: list[Contents] = []
        with self._stack:
            for file in self._files:
                with _blaming(file):
                    self._contents.append(self._open(file))
            self._stack = self._stack.pop_all()
        self.types = {
            topic: _canonical(kind) for types, _ in self._contents for topic, kind in types.items()
        }
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, float, Any]]:
        """Topic, place in the bag, arrival (s) and message, in the order that they were written."""
        counts: Counter[str] = Counter()
        latest, streamed = None, JOINT_STATE in map(self.types.get, topics)
        for number, (file, (_, read)) in enumerate(zip(self._files, self._contents, strict=True)):
            ros1 = file.suffix == ".bag"
            decode = (
                typestore(Stores.ROS1_NOETIC).deserialize_ros1
                if ros1
                else typestore().deserialize_cdr
            )
            with _blaming(file):
                for order, (topic, place, arrival, raw) in enumerate(read(topics)):
                    if self._guessed and latest and not order and abs(arrival - latest) > 1e9:
                        raise UnusableBag(
                            f"{file.name} is named like the next part of one bag, but does not "
                            "follow on in time; if each file is an episode, give the files"
                        )
                    latest = arrival if streamed else None
                    counts[topic] += 1
                    raw = zstd.decompress(raw) if self._squeezed else raw
                    message = decode(raw, self.types[topic])
                    yield topic, number * PLACES_PER_FILE + place, arrival / 1e9, message
        for topic in topics:
            if counts[topic] < self._listed.get(topic, 0):
                raise UnusableBag(
                    f"{', '.join(file.name for file in self._files)} holds only {counts[topic]} of "
                    f"the {self._listed[topic]} messages on {topic} that {METADATA} lists"
                )

    def _read_metadata(self, folder: Path) -> None:
        described = YAML(typ="safe").load(folder / METADATA)[METADATA_KEY]
        # Before version 4, these paths began with the folder's name.
        self._files = [folder / Path(name).name for name in described["relative_file_paths"]]
        self._squeezed = str(described.get("compression_mode")).lower() == "message"
        self.marks = dict(described.get("custom_data") or {})
        for entry in described["topics_with_message_count"] or ():
            self._listed[entry["topic_metadata"]["name"]] = int(entry["message_count"])

    def _open(self, file: Path) -> Contents:
        if not file.is_file():
            raise FileNotFoundError("it is missing")
        if file.suffix == ".zstd":
            packed, file = file, self._scratch() / file.stem
            with zstd.open(packed) as source, file.open("wb") as target:
                shutil.copyfileobj(source, target)
        if file.suffix == ".db3":
            return self._open_sqlite(file)
        reader: Any = rosbag1.Reader(file) if file.suffix == ".bag" else McapReader(file)
        reader.open()
        self._stack.callback(reader.close)
        scan = reader.messages if file.suffix == ".bag" else reader.messages_scan
        for link in reader.connections:
            if len(self._files) == 1:
                self._listed.setdefault(link.topic, link.msgcount)

        def read(topics: Collection[str]) -> Iterator[Stored]:
            links = [link for link in reader.connections if _canonical(link.msgtype) in READ]
            for place, (link, time, raw) in enumerate(scan(links) if links else ()):
                if link.topic in topics:
                    yield link.topic, place, time, raw

        return {link.topic: link.msgtype for link in reader.connections}, read

    def _open_sqlite(self, file: Path) -> Contents:
        """Not through rosbags, which sorts by arrival and so shuffles a clock that jumps back."""
        # A recorder that was killed leaves its last messages in a log. Taking them in is a write.
        logs = [log for end in ("-wal", "-journal") if (log := Path(f"{file}{end}")).exists()]
        if logs:
            scratch = self._scratch()
            file, *_ = (shutil.copyfile(one, scratch / one.name) for one in (file, *logs))
        address = file.resolve().as_uri() + ("" if logs else "?immutable=1")
        database = self._stack.enter_context(closing(sqlite3.connect(address, uri=True)))
        links = database.execute("SELECT id, name, type FROM topics").fetchall()

        def read(topics: Collection[str]) -> Iterator[Stored]:
            names = {number: topic for number, topic, _ in links if topic in topics}
            rows = database.execute(
                "SELECT topic_id, id, timestamp, data FROM messages "
                f"WHERE topic_id IN ({','.join('?' * len(names))}) ORDER BY id",
                list(names),
            )
            return ((names[number], place, time, raw) for number, place, time, raw in rows)

        return {topic: kind for _, topic, kind in links}, read

    def _scratch(self) -> Path:
        return Path(self._stack.enter_context(tempfile.TemporaryDirectory()))


def _canonical(kind: str) -> str:
    """ROS 1 and some writers spell types without `/msg/`."""
    kind = kind if kind.count("/") != 1 else kind.replace("/", "/msg/")
    return TRANSFORMS if kind == "tf/msg/tfMessage" else kind


@contextmanager
def _blaming(file: Path) -> Iterator[None]:
    try:
        yield
    except UnusableBag:
        raise
    except Exception as error:  # each format fails in its own way
        cause = f"it lacks the key {error}" if isinstance(error, KeyError) else str(error)
        cause = (cause or type(error).__name__).splitlines()[0].rstrip(".")
        raise UnusableBag(f"{file.name} cannot be read, and may be cut short ({cause})") from None
