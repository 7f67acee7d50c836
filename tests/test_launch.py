import re
import shutil
import subprocess
from importlib import import_module
from importlib.metadata import entry_points
from xml.etree import ElementTree

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from helpers import ROOT
from ros_helpers import probing, running
from std_msgs.msg import Float64

from irl_nodes.nodes.base import IrlNode
from irl_nodes.runs.folder import load_run


def parameters_of(executable):
    (entry,) = set(entry_points(group="console_scripts", name=executable))
    module = import_module(entry.module)
    (kind,) = [
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, IrlNode)
        and value.__module__ == entry.module
    ]
    assert callable(entry.load())
    assert all(description for _, description in kind.PARAMETERS.values())
    return {*kind.PARAMETERS, "use_sim_time"}


@pytest.mark.parametrize("name", ["record", "train", "deploy"])
def test_launch_files_name_only_what_exists(name):
    text = (ROOT / "launch" / f"{name}.launch.xml").read_text()
    launch = ElementTree.fromstring(text)
    arguments = {argument.get("name"): argument for argument in launch.iter("arg")}
    assert set(re.findall(r"\$\(var (\w+)\)", text)) == set(arguments)
    assert all(argument.get("description") for argument in arguments.values())
    assert arguments["real"].get("default") == "false"
    for node in launch.iter("node"):
        assert node.get("pkg") == "irl_nodes"
        assert {param.get("name") for param in node.iter("param")} <= parameters_of(
            node.get("exec")
        )


@pytest.mark.skipif(not shutil.which("ros2"), reason="needs the ros2 command")
def test_launch_files_run_under_ros2_launch(reach_bags, tmp_path):
    if subprocess.run(["ros2", "pkg", "prefix", "irl_nodes"], capture_output=True).returncode:
        pytest.skip("needs irl_nodes built by colcon and sourced")

    def launch(name, **arguments):
        words = [f"{key}:={value}" for key, value in arguments.items()]
        return running(
            ["ros2", "launch", "--noninteractive", "irl_nodes", f"{name}.launch.xml", *words]
        )

    with probing() as probe:
        with launch("record", task="reach", out=tmp_path / "bags"):
            probe.insist("/sim/recorder/start")
            probe.wait(0.5)
            assert probe.call("/sim/recorder/stop").success
        assert (tmp_path / "bags" / "episode_000" / "metadata.yaml").exists()

        with launch("train", demos=reach_bags, task="reach", out=tmp_path / "run") as training:
            training.wait(300)
        assert load_run(tmp_path / "run").record.verdict.success_rate > 0.9

        health = probe.collect(DiagnosticArray, "/diagnostics")
        rewards = probe.collect(Float64, "/sim/reward")
        with launch("deploy", run=tmp_path / "run"):
            probe.insist("/sim/policy/start")
            probe.until(lambda: any("succeeded" in message.status[0].message for message in health))
        assert rewards[-1].data > 0.5
