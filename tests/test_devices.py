"""An episode through each way of demonstrating. Programs press the keys and move the mouse."""

import http.client
import json
import os
import pty
import re
import subprocess
import termios
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped, Twist
from helpers import BIN, PANDA, edited
from mock_arm import MockArm
from sensor_msgs.msg import JointState, Joy

from irl_nodes.nodes.devices.gamepad import Layout
from irl_nodes.training import Request, train_run


class Session:
    """`irl record` in a pseudo-terminal, and what its simulator shows."""

    def __init__(self, probe, terminal, process):
        self.probe, self._terminal, self.process, self._text = probe, terminal, process, ""
        self._joints = probe.collect(JointState, "/sim/joint_states")
        self._goals = probe.collect(PoseStamped, "/sim/objects/goal/pose")

    @property
    def tool(self):
        return PANDA.chain.pose(np.array(self._joints[-1].position[:7]))[0]

    @property
    def goal(self):
        at = self._goals[-1].pose.position
        return np.array([at.x, at.y, at.z])

    @property
    def way(self):
        return self.goal - self.tool

    @property
    def opening(self):
        return 2 * self._joints[-1].position[7]

    def type(self, keys):
        os.write(self._terminal, keys.encode())

    def expect(self, pattern):
        def seen():
            try:
                self._text += os.read(self._terminal, 65536).decode()
            except OSError:
                return re.search(pattern, self._text)

        self.probe.until(seen)
        match = re.search(pattern, self._text)
        self._text = self._text[match.end() :]
        return match

    def ready(self):
        self.expect("teleop.*running")
        self.probe.until(lambda: self._joints and self._goals)

    def reach(self, nudge):
        """Call `nudge` with the way to the goal until the tool is there."""

        def there():
            nudge(self.way)
            self.probe.wait(0.04)
            return np.linalg.norm(self.way) < 0.02

        self.probe.until(there)

    def assert_stands(self):
        self.probe.wait(0.7)
        stopped = self.tool
        self.probe.wait(0.3)
        assert self.tool == pytest.approx(stopped, abs=5e-4)


@contextmanager
def recording(probe, tmp_path, operator, *flags):
    """It must end by itself with one episode, which must train."""
    task = edited(tmp_path, "reach", "gripper: open", "gripper: free")
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    before, out = termios.tcgetattr(theirs), tmp_path / "bags"
    command = [
        BIN / "irl",
        "record",
        "--task",
        task,
        "--out",
        out,
        "--episodes",
        "1",
        "--operator",
        operator,
    ]
    with subprocess.Popen(
        [*command, *flags], stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        try:
            yield (session := Session(probe, ours, process))
            session.expect("Kept 1 episode")
            assert process.wait(30) == 0
        finally:
            process.kill()
    assert termios.tcgetattr(theirs) == before
    os.close(ours)
    os.close(theirs)
    request = Request([out], str(task), tmp_path / "run")
    record = train_run(request, algo="bc", cloning_updates=50).record
    assert (record.demonstrations, record.left_out) == ([str(out / "episode_000")], {})


def test_the_keyboard(probe, tmp_path):
    with recording(probe, tmp_path, "keyboard") as session:
        session.ready()
        first = session.goal
        for _ in range(8):  # held down, which is not to keep the episode too
            session.type("\r")
            probe.wait(0.1)
        session.expect("recording; 0 kept")
        probe.wait(0.5)
        session.type("r")
        session.expect("discarded")
        probe.wait(0.8)
        assert session.goal == pytest.approx(first)
        session.type(":start\r")
        session.expect("recording; 0 kept")
        session.type(" \x1b[A")
        probe.until(lambda: session.opening < 0.01)

        def press(way):
            keys = [
                pair[int(gap < 0)]
                for pair, gap in zip(("ws", "ad", "eq"), way, strict=True)
                if abs(gap) > 0.011
            ]
            session.type("".join(keys))

        session.reach(press)
        session.assert_stands()
        session.type("\r")


def test_the_gamepad(probe, tmp_path):
    pad = Joy(axes=[0.0] * 6, buttons=[0] * 21)
    stream = probe.repeat("/sim/joy", pad)

    def push(way):
        sticks = np.sign(way) * (0.1 + 0.9 * np.sqrt(np.abs(20 * way).clip(max=1)))
        pad.axes[1], pad.axes[0], pad.axes[3] = sticks

    def press(button, answer):
        pad.buttons[button] = 1
        session.expect(answer)
        pad.buttons[button] = 0
        probe.wait(0.1)

    with recording(probe, tmp_path, "gamepad") as session:
        session.ready()
        first = session.goal
        press(0, "recording; 0 kept")
        press(1, "discarded")
        probe.until(lambda: (session.goal != first).any())
        probe.wait(0.5)
        press(0, "recording; 0 kept")
        start, pad.buttons[10] = session.tool, 1
        push(session.way)
        probe.wait(0.4)
        assert (*session.tool, session.opening) == pytest.approx((*start, 0.08), abs=1e-3)
        pad.buttons[9] = 1
        probe.until(lambda: np.linalg.norm(session.tool - start) > 0.01)
        stream.cancel()  # unplugged with the stick pushed
        session.assert_stands()
        stream.reset()
        session.reach(push)
        pad.buttons[9] = 0
        press(0, "saved")


def test_a_layout_that_steers_needs_a_dead_man_button():
    with pytest.raises(ValueError, match="needs dead_man"):
        Layout(axes={"x": {"axis": 1}})


def test_a_space_mouse_on_a_topic_of_its_own(probe, tmp_path):
    twist, buttons = Twist(), Joy(buttons=[0, 0])
    probe.repeat("/sim/spacenav/twist", twist)
    probe.repeat("/sim/spacenav/joy", buttons)

    def push(way):
        twist.linear.x, twist.linear.y, twist.linear.z = 4 * way

    with recording(
        probe, tmp_path, "topic", "--twist-topic", "spacenav/twist", "--layout", "spacemouse"
    ) as session:
        session.ready()
        session.type("\n")
        session.expect("recording; 0 kept")
        session.reach(push)
        buttons.buttons[1] = 1


def test_hand_guiding_commands_nothing(probe, tmp_path):
    arm, goal = MockArm(probe.other("driver"), PANDA, {}), np.array([0.45, 0.1, 0.3])
    with recording(probe, tmp_path, "hand", "--real", "--place", "goal 0.45 0.1 0.3") as session:
        session.expect("Enter starts")
        probe.wait(1.0)
        session.type("\n")
        session.expect("recording; 0 kept")
        assert not probe.node.count_publishers("/panda_arm_controller/joint_trajectory")
        home = arm.joints
        end = PANDA.chain.solve(goal, PANDA.chain.pose(home)[1], home, PANDA.joint_limits)
        for share in np.linspace(0, 1, 30):
            arm.joints = home + share * (end - home)
            probe.wait(0.03)
        session.type("\n")


class Elsewhere(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


def assert_no_other_page_gets_through(browser, url):
    """Even with the secret, which it could not know."""
    address = urlsplit(url)
    with ThreadingHTTPServer(("127.0.0.1", 0), Elsewhere) as other:
        Thread(target=other.serve_forever, args=(0.05,), daemon=True).start()
        browser.get(f"http://127.0.0.1:{other.server_port}/")
        browser.execute_async_script(
            """const [target, token, done] = arguments, body = '{"command": "gripper"}';
            Promise.allSettled([
              fetch(target, {method: "POST", body, mode: "no-cors"}),
              fetch(target, {method: "POST", body, headers: {"X-Token": token}}),
            ]).then(() => done());""",
            f"http://{address.netloc}/",
            address.fragment,
        )
        other.shutdown()
    browser.get_log("browser")
    right = {"X-Token": address.fragment}
    for headers, body, status in [
        ({}, {"command": "gripper"}, 403),
        (right | {"Host": "rebound.example"}, {"command": "gripper"}, 403),
        (right | {"Origin": "http://elsewhere.example"}, {"command": "gripper"}, 403),
        (right, {"drag": {"id": 1, "shift": [float("nan"), 0, 0], "turn": [0, 0, 0]}}, 400),
    ]:
        connection = http.client.HTTPConnection(address.netloc)
        connection.request("POST", "/", json.dumps(body), headers)
        assert connection.getresponse().status == status
        connection.close()


def test_the_page_in_a_browser(probe, browser, tmp_path):
    from selenium.webdriver.common.actions.action_builder import ActionBuilder

    def mouse(move=None, button=None):
        actions = ActionBuilder(browser, duration=0)
        if move is not None:
            actions.pointer_action.move_to_location(*map(round, move))
        if button:
            getattr(actions.pointer_action, f"pointer_{button}")()
        actions.perform()

    def handle(view):
        canvas = browser.find_element("id", view)
        at = np.array(canvas.get_attribute("data-handle").split(","), float)
        return np.add(at, [canvas.rect["x"], canvas.rect["y"]]), min(
            canvas.rect["width"], canvas.rect["height"]
        )

    with recording(probe, tmp_path, "browser") as session:
        url = session.expect(r"Open (http://127\.0\.0\.1:\S+)")[1]
        probe.until(lambda: session._joints and session._goals)
        assert_no_other_page_gets_through(browser, url)
        browser.get(url)
        probe.until(lambda: browser.find_element("id", "scene").get_attribute("data-handle"))
        assert session.opening == pytest.approx(0.08, abs=1e-3)
        browser.find_element("id", "start").click()
        probe.until(
            lambda: browser.find_element("id", "summary").text.lower() == "recording; 0 kept"
        )
        browser.find_element("id", "gripper").click()

        # The ball, seen from above, where down the screen is x and right is y.
        (at, pixels), way = handle("above"), session.way
        mouse(at, "down")
        mouse(at + way[[1, 0]] * pixels / 0.6)
        probe.until(lambda: np.linalg.norm(session.way[:2]) < 0.01)
        mouse(button="up")
        # The upright arrow, let go of once before the arm has arrived.
        for share in (0.2, 1):
            (at, pixels), gap = handle("scene"), session.way[2]
            mouse(at := at - [0, 55], "down")
            mouse(at - [0, gap * np.cos(0.5) * pixels / 1.15])
            probe.until(
                lambda gap=gap, share=share: abs(session.way[2]) < max((1 - share) * abs(gap), 0.01)
            )
            browser.save_screenshot(tmp_path / "page.png")
            mouse(button="up")
            session.assert_stands()
        assert session.opening < 0.01
        assert browser.get_log("browser") == []
        browser.find_element("id", "keep").click()
