"""Learning from demonstration for robot arms, and for any Gymnasium environment.

Names are imported on first use, so that neither torch nor ROS loads until it is needed.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Episode": "irl_nodes.episode",
    "IrlError": "irl_sim.errors",
    "learn": "irl_nodes.learning.api",
    "load_policy": "irl_nodes.runs.folder",
}
__all__ = ["Episode", "IrlError", "learn", "load_policy"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
