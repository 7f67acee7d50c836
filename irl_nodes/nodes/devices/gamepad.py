"""A gamepad, or any other source of sensor_msgs/Joy, by a layout file."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator
from sensor_msgs.msg import Joy

from irl_nodes.nodes.base import WARN
from irl_nodes.nodes.steering import INPUT_TIMEOUT
from irl_sim import files
from irl_sim.errors import IrlError
from irl_sim.files import RosName, Section
from irl_sim.state import CONTROL_PERIOD
from irl_sim.task import AXES, Axis

if TYPE_CHECKING:
    from irl_nodes.nodes.operator import OperatorNode

Command = Literal["gripper", "next", "start", "keep", "discard", "redo", "enable", "home", "stop"]


class Control(Section):
    """A stick's `axis`, or the `buttons` for plus and minus. A negative `scale` reverses it."""

    axis: NonNegativeInt | None = None
    buttons: tuple[NonNegativeInt, NonNegativeInt] | None = None
    scale: float = Field(default=1.0, ge=-1, le=1)

    @model_validator(mode="after")
    def _one_source(self) -> "Control":
        if (self.axis is None) == (self.buttons is None):
            raise ValueError("give either axis or buttons")
        return self

    def value(self, message: Joy) -> float:
        if self.buttons:
            return message.buttons[self.buttons[0]] - message.buttons[self.buttons[1]]
        return message.axes[self.axis]


class Layout(Section):
    version: Literal[1] = 1
    topic: RosName = "joy"
    dead_man: NonNegativeInt | None = None
    dead_zone: float = Field(default=0.1, ge=0, lt=1)
    axes: dict[Axis, Control] = Field(default_factory=dict)
    buttons: dict[Command, NonNegativeInt] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _guarded(self) -> "Layout":
        if self.axes and self.dead_man is None:
            raise ValueError("a layout with axes needs dead_man, the button to hold while moving")
        return self


class Gamepad:
    """Steering, working the gripper and the move home all need the dead-man button down."""

    def __init__(self, node: "OperatorNode", layout: str, steers: bool) -> None:
        self._node, self._steers = node, steers
        self._layout = files.read(Layout, files.locate("layout", layout, Path(__file__).parent))
        if steers and not self._layout.axes:
            raise IrlError(f"the layout {layout} has only buttons; use it with --operator topic")
        self._down: set[Command] = set()
        self._moving = False
        self._sent_home, self._alive_at = False, 0.0
        node.every(CONTROL_PERIOD, self._watch_homing)
        node.listen(Joy, self._layout.topic, self._on_joy)
        node.report(f"listening to {node.full_name(self._layout.topic)}")

    def _on_joy(self, message: Joy) -> None:
        layout, node = self._layout, self._node
        try:
            alive = layout.dead_man is None or bool(message.buttons[layout.dead_man])
            down = {name for name, button in layout.buttons.items() if message.buttons[button]}
            controls = [layout.axes.get(axis) for axis in AXES]
            raw = np.array([control.value(message) if control else 0.0 for control in controls])
        except IndexError:
            counts = f"{len(message.axes)} axes and {len(message.buttons)} buttons"
            node.report(f"the gamepad has {counts}, too few for this --layout", WARN)
            return
        # Squared, for fine control near the middle.
        pushed = (np.abs(np.nan_to_num(raw)).clip(max=1) - layout.dead_zone).clip(min=0)
        scales = np.array([control.scale if control else 0.0 for control in controls])
        shares = (
            np.sign(np.nan_to_num(raw)) * (pushed / (1 - layout.dead_zone)) ** 2 * scales * alive
        )
        if self._steers and (shares.any() or self._moving):
            node.steer(shares)
        self._moving = bool(shares.any())
        for name in sorted(down - self._down):
            if name in ("gripper", "home") and not alive:
                continue
            self._sent_home |= name == "home"
            node.toggle_gripper() if name == "gripper" else node.command(name)
        self._down, self._alive_at = down, node.steady() if alive else -np.inf

    def _watch_homing(self) -> None:
        node = self._node
        if self._sent_home and node.homing and node.steady() - self._alive_at > INPUT_TIMEOUT:
            node.command("stop")
        self._sent_home &= node.homing or node.busy or "home" in self._down
