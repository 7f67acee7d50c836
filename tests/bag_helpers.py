"""Bags as other people's tools write them, made from a clean episode."""

from dataclasses import replace

import numpy as np
from rosbags import rosbag1
from rosbags.rosbag2 import CompressionFormat, Reader, StoragePlugin, Writer
from rosbags.typesys import Stores
from ruamel.yaml import YAML
from scipy.spatial.transform import Rotation

from irl_nodes.demos.finding import METADATA
from irl_nodes.demos.storage import JOINT_STATE, METADATA_KEY, TRANSFORMS, typestore

TYPES = typestore().types


def messages_of(bag):
    """(topic, arrival in ns, message) for each message, decoded by rosbags alone."""
    with Reader(bag) as reader:
        return [
            (link.topic, time, typestore().deserialize_cdr(raw, link.msgtype))
            for link, time, raw in reader.messages()
        ]


def is_joints(message):
    return message.__msgtype__ == JOINT_STATE


def stamped(message, nanoseconds):
    stamp = TYPES["builtin_interfaces/msg/Time"](*divmod(nanoseconds, 10**9))
    return replace(message, header=replace(message.header, stamp=stamp))


def write(path, messages, storage=StoragePlugin.MCAP, compression=None):
    writer, links = Writer(path, version=9, storage_plugin=storage), {}
    if compression:
        writer.set_compression(compression, CompressionFormat.ZSTD)
    with writer:
        for topic, time, message in messages:
            kind = message.__msgtype__
            if topic not in links:
                links[topic] = writer.add_connection(topic, kind, typestore=typestore())
            writer.write(links[topic], time, typestore().serialize_cdr(message, kind))
    return path


def write_ros1(path, messages):
    store, links = typestore(Stores.ROS1_NOETIC), {}
    with rosbag1.Writer(path) as writer:
        for topic, time, message in messages:
            kind = message.__msgtype__
            if topic not in links:
                links[topic] = writer.add_connection(topic, kind, typestore=store)
            raw = typestore().cdr_to_ros1(typestore().serialize_cdr(message, kind), kind)
            writer.write(links[topic], time, raw)
    return path


def edit_metadata(bag, change):
    yaml = YAML(typ="safe")
    text = yaml.load(bag / METADATA)
    change(text[METADATA_KEY])
    yaml.dump(text, bag / METADATA)
    return bag


def transform(header, parent, child, position, rotation):
    moved = TYPES["geometry_msgs/msg/Transform"](
        TYPES["geometry_msgs/msg/Vector3"](*position),
        TYPES["geometry_msgs/msg/Quaternion"](*rotation.as_quat()),
    )
    one = TYPES["geometry_msgs/msg/TransformStamped"](
        replace(header, frame_id=parent), child, moved
    )
    return TYPES[TRANSFORMS]([one])


def pose_of(message):
    at, turn = message.pose.position, message.pose.orientation
    return np.array([at.x, at.y, at.z]), Rotation.from_quat([turn.x, turn.y, turn.z, turn.w])
