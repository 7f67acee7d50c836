import os
import shutil
import tempfile
from itertools import count

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
os.environ["ROS_LOG_DIR"] = tempfile.mkdtemp(prefix="irl_ros_logs_")
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pytest
from helpers import PANDA, irl, perform
from hypothesis import settings

from irl_nodes.demos.rollouts import write_episode
from irl_sim.task import load_task

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

_domains = count(os.getpid())


@pytest.fixture(autouse=True)
def own_domain(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", str(10 + next(_domains) % 90))


@pytest.fixture
def probe(own_domain):
    from ros_helpers import probing

    with probing() as probe:
        yield probe


@pytest.fixture
def browser():
    chromium, driver = map(shutil.which, ("chromium", "chromedriver"))
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    quiet = "background-networking", "component-update", "sync", "quic", "gpu"
    flags = [
        "headless",
        "no-first-run",
        "window-size=1280,860",
        *(f"disable-{one}" for one in quiet),
    ]
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


def _bags(factory, name, episodes):
    folder = factory.mktemp(name)
    for seed in range(episodes):
        write_episode(folder, load_task(name), PANDA, perform(name, seed))
    return folder


@pytest.fixture(scope="session")
def reach_bags(tmp_path_factory):
    return _bags(tmp_path_factory, "reach", 10)


@pytest.fixture(scope="session")
def pick_place_bags(tmp_path_factory):
    return _bags(tmp_path_factory, "pick_place", 10)


@pytest.fixture(scope="session")
def reach_run(reach_bags, tmp_path_factory):
    """Trained with default settings."""
    run = tmp_path_factory.mktemp("runs") / "reach"
    irl("train", reach_bags, "--task", "reach", "--out", run)
    return run
