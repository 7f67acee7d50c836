"""The terminal: a command on each line, or keys that move the arm."""

import os
import re
import select
import sys
import termios
import tty
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from irl_sim.errors import IrlError
from irl_sim.state import CONTROL_PERIOD

if TYPE_CHECKING:
    from irl_nodes.nodes.operator import OperatorNode

RECORDING = "Enter starts an episode and keeps it; d and Enter discards it; r and Enter redoes it."
# A word to start, so that a late or doubled Enter that was meant to stop cannot.
DEPLOYING = "Type go and Enter to run an episode; Enter stops it."
OTHERS = "Other commands: home, stop, place NAME X Y [HEIGHT], touch NAME. Ctrl-C ends."
KEYS = """\
  w s  forward, back     i k  pitch    space  gripper         Enter  start, then keep
  a d  left, right       j l  yaw      + -    faster, slower  x      discard
  e q  up, down          u o  roll     Esc    stop            r      redo
  :    type a command, such as home, go, place NAME X Y or touch NAME. Ctrl-C ends."""
# Each key's axis and sign.
MOVES = {
    **{key: (k // 2, 1 - 2 * (k % 2)) for k, key in enumerate("wsadeqouikjl")},
    "\x1b[A": (0, 1), "\x1b[B": (0, -1), "\x1b[D": (1, 1), "\x1b[C": (1, -1),
}  # fmt: skip
COMMANDS = {"\n": "next", "\r": "next", "x": "discard", "r": "redo", "\x1b": "stop"}
KEY = re.compile(r"\x1b[\[O][0-9;]*[~A-Za-z]|.", re.DOTALL)
# A terminal tells of no release, so a press lasts this long (s). Holding a key repeats it.
PRESS = 0.12
REPEAT = 0.7  # s; keyboards begin to repeat a key sooner than this
SPEEDS = (0.08, 0.2, 0.4, 0.7, 1.0)  # shares of the limit


class Terminal:
    """Does nothing where there is no terminal, as under `ros2 launch`."""

    def __init__(self, node: "OperatorNode") -> None:
        self._node, self._open, self._typed = node, sys.stdin.isatty(), ""
        self._greet()
        node.every(CONTROL_PERIOD / 2, self._poll)

    def close(self) -> None:
        pass

    def _greet(self) -> None:
        if self._open:
            print(DEPLOYING if self._node.trained else RECORDING, OTHERS, sep="\n", flush=True)

    def _poll(self) -> None:
        if not (self._open and select.select([sys.stdin], [], [], 0)[0]):
            return
        text = ""
        with suppress(OSError):
            text = os.read(sys.stdin.fileno(), 1024).decode(errors="ignore")
        if not text:  # nobody is there any more
            self._open = False
            self._node.command("stop")
            self._node.abandoned = True
        self._take(text)

    def _take(self, text: str) -> None:
        *lines, self._typed = (self._typed + text).split("\n")
        for line in lines:
            self._node.command(line)


class Keyboard(Terminal):
    def __init__(self, node: "OperatorNode") -> None:
        if not sys.stdin.isatty():
            raise IrlError(
                "the keyboard needs a terminal; start it with `irl record` or `ros2 run`"
            )
        self._settings = termios.tcgetattr(sys.stdin)
        tty.setcbreak(sys.stdin)
        self._speed, self._typing, self._moving = 2, False, False
        self._signs, self._pressed = np.zeros(6), np.full(6, -np.inf)
        self._commanded = "", 0.0
        super().__init__(node)

    def close(self) -> None:
        with suppress(termios.error):
            termios.tcsetattr(sys.stdin, termios.TCSADRAIN, self._settings)

    def _greet(self) -> None:
        print(KEYS, flush=True)

    def _poll(self) -> None:
        super()._poll()
        shares = self._signs * (self._node.steady() - self._pressed < PRESS) * SPEEDS[self._speed]
        if shares.any() or self._moving:
            self._node.steer(shares)
        self._moving = bool(shares.any())

    def _take(self, text: str) -> None:
        for key in KEY.findall(text):
            if self._typing:
                self._type(key)
            else:
                self._press(key.lower() if len(key) == 1 else key.replace("O", "["))

    def _press(self, key: str) -> None:
        if key in MOVES:
            axis, self._signs[MOVES[key][0]] = MOVES[key]
            self._pressed[axis] = self._node.steady()
        elif key in COMMANDS:
            self._pressed[:] = -np.inf
            self._command(COMMANDS[key])
        elif key == " ":
            self._node.toggle_gripper()
        elif key in ("+", "=", "-"):
            self._speed = int(np.clip(self._speed + (-1 if key == "-" else 1), 0, len(SPEEDS) - 1))
            print(f"Speed: {SPEEDS[self._speed]:.0%} of the limit.", flush=True)
        elif key == ":":
            self._typing = True
            print(":", end="", flush=True)

    def _command(self, word: str) -> None:
        """A key that is held down counts once, or it would take back one episode after another."""
        (last, when), now = self._commanded, self._node.steady()
        self._commanded = word, now
        may_stop = word == "stop" or (word == "next" and (self._node.homing or self._node.trained))
        if may_stop or word != last or now - when > REPEAT:
            self._node.command(word)

    def _type(self, key: str) -> None:
        if key in ("\n", "\r", "\x1b"):
            line, self._typed, self._typing = self._typed, "", False
            print(flush=True)
            self._node.command(line if line and key != "\x1b" else "stop")
        elif key.isprintable() or key == "\x7f":
            self._typed = self._typed[:-1] if key == "\x7f" else self._typed + key
            print(f"\r:{self._typed}\x1b[K", end="", flush=True)
