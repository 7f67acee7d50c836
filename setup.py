from glob import glob
from pathlib import Path

from setuptools import find_packages, setup

NODES = ["sim", "teleop", "recorder", "feature", "learner", "policy", "operator", "marker"]

# colcon runs this file with the system's Python and installs no dependencies. Where `make setup`
# has made an environment, the nodes that colcon builds are started in it.
ENVIRONMENT = Path(__file__).resolve().parent / ".venv" / "bin" / "python"

setup(
    name="irl_nodes",
    version="0.5.1",
    description="Learning from demonstration for ROS 2 arms: a policy and a readable reward",
    license="Apache-2.0",
    packages=[*find_packages(include=["irl_nodes*"]), "irl_sim"],
    package_dir={"irl_sim": "sim/irl_sim"},
    package_data={
        "irl_sim": ["robots/*", "tasks/*.yaml"],
        "irl_nodes.report": ["*.html"],
        "irl_nodes.nodes.devices": ["layouts/*.yaml", "page/*"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/irl_nodes"]),
        ("share/irl_nodes", ["package.xml"]),
        ("share/irl_nodes/launch", glob("launch/*.launch.xml")),
    ],
    install_requires=[
        "backports.zstd; python_version < '3.14'",
        "gymnasium>=1.1",
        "jinja2>=3",
        "matplotlib>=3.6",
        "numpy>=1.24",
        "onnx>=1.14",
        "pillow>=9",
        "pybullet>=3.2.6",
        "pydantic>=2.7",
        "rich>=13",
        "rosbags>=0.11",
        "ruamel.yaml>=0.18",
        "safetensors>=0.4",
        "scipy>=1.11",
        "torch>=2.4",
        "typer>=0.15",
        "xacrodoc>=2",
    ],
    extras_require={
        # A community build of ROS 2 for machines without one. Never install it over a real ROS.
        "ros": [
            "ros-rclpy[fastrtps]>=7.1.6",
            "ros-action-msgs",
            "ros-diagnostic-msgs",
            "ros-geometry-msgs",
            "ros-rosgraph-msgs",
            "ros-sensor-msgs",
            "ros-std-msgs",
            "ros-std-srvs",
            "ros-trajectory-msgs",
            "ros-visualization-msgs",
        ],
        "ray": ["ray>=2.30"],
        "test": ["hypothesis", "mypy", "onnxruntime", "psutil", "pytest", "ruff", "selenium"],
    },
    options={"build_scripts": {"executable": str(ENVIRONMENT)}} if ENVIRONMENT.exists() else {},
    entry_points={
        "console_scripts": [
            "irl = irl_nodes.cli:main",
            *(f"{node}_node = irl_nodes.nodes.{node}:main" for node in NODES),
        ],
    },
)
