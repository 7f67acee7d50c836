"""The ROS 2 nodes. They move messages and read parameters; nothing else imports rclpy."""

from importlib.util import find_spec

if find_spec("rclpy") is None:
    raise SystemExit(
        "error: this needs ROS 2. Source an installation of it, or on a machine without one run "
        '`pip install ".[ros]"` in the irl_nodes folder.'
    )
