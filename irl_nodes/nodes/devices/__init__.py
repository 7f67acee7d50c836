"""What a person steers with. Each device talks to an `OperatorNode`."""

from contextlib import ExitStack
from typing import TYPE_CHECKING

from irl_sim.errors import IrlError, unknown

if TYPE_CHECKING:
    from irl_nodes.nodes.operator import OperatorNode

OPERATORS = ("keyboard", "gamepad", "browser", "topic", "hand")


def attach(node: "OperatorNode") -> ExitStack:
    """The devices that the node's parameters ask for, and the terminal. Close what it returns."""
    from irl_nodes.nodes.devices.browser import Page
    from irl_nodes.nodes.devices.gamepad import Gamepad
    from irl_nodes.nodes.devices.terminal import Keyboard, Terminal

    operator, layout = node.options["operator"], node.options["layout"]
    if operator not in OPERATORS:
        raise IrlError(unknown("operator", operator, OPERATORS))
    with ExitStack() as devices:
        if layout or operator == "gamepad":
            Gamepad(node, layout or "game_controller", steers=operator == "gamepad")
        if operator == "browser":
            devices.callback(Page(node).close)
        devices.callback((Keyboard if operator == "keyboard" else Terminal)(node).close)
        return devices.pop_all()
