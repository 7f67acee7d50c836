import csv
import json
import re
import shutil
from base64 import b64decode
from io import BytesIO

import pytest
from helpers import ROOT, edited, irl
from PIL import Image
from scipy.stats import binomtest

from irl_nodes.report.page import write_report
from irl_nodes.runs.folder import load_run
from irl_nodes.runs.record import Verdict
from irl_sim.errors import IrlError

MARKUP = "<img src=x onerror=alert(1)> $\\frac$ Würfel 積木"


@pytest.fixture(scope="module")
def failed_run(pick_place_bags, tmp_path_factory):
    """Stopped before it has learned anything, with markup for a name and code for a feature."""
    folder = tmp_path_factory.mktemp("failed")
    (folder / "mine.py").write_text(
        f"open({str(folder / 'ran')!r}, 'w')\ndef high(scene):\n    return scene.height('tool')\n"
    )
    own = f"name: '{MARKUP}'\nfeatures:\n  - mine.py:high"
    task = edited(folder, "pick_place", "features:", own)
    flags = "--algo", "bayesian", "--from-scratch", "--minutes", 0
    irl("train", pick_place_bags, "--task", task, "--out", folder / "run", *flags)
    (folder / "ran").unlink()
    return folder / "run"


def films(page):
    encoded = re.findall(r'data:image/gif;base64,([^"]+)', page)
    return [Image.open(BytesIO(b64decode(one))) for one in encoded]


def test_training_writes_a_report_with_the_verdict_first(reach_run):
    page, record = (reach_run / "report.html").read_text(), load_run(reach_run).record
    header = page[page.index("<header") : page.index("</header>")]
    assert "The policy works in simulation." in header
    for rate in (record.verdict.success_rate, record.verdict.cloning_success_rate):
        assert f"<b>{rate:.0%}</b>" in header
    assert all(name in page for name in record.reward.features)
    assert "closes on that of the demonstrations" in page
    assert len(films(page)) >= 2
    assert all(film.n_frames > 3 for film in films(page))


def test_the_command_gives_the_same_page_from_a_run_that_was_moved(reach_run, tmp_path):
    moved = shutil.copytree(reach_run, tmp_path / "a run")
    irl("report", moved, "--out", tmp_path)
    assert (tmp_path / "report.html").read_text() == (reach_run / "report.html").read_text()


def test_a_poor_run_says_what_to_do_and_none_of_its_code_is_run(failed_run):
    page = write_report(failed_run).read_text()
    assert "The policy does not work yet." in page
    assert "Training was stopped early." in page
    assert "nothing is ever grasped" in page
    assert "There is no success to show." in page
    irl("eval", failed_run, "--episodes", 1)
    irl("export", failed_run)
    assert not (failed_run.parent / "ran").exists()


@pytest.mark.parametrize("run", ["reach_run", "failed_run"])
def test_a_browser_shows_all_of_it_without_errors_or_requests(browser, request, run):
    run = request.getfixturevalue(run)
    browser.get(address := (run / "report.html").as_uri())
    widths = browser.execute_script("return [...document.images].map(one => one.naturalWidth)")
    assert len(widths) >= 4
    assert all(widths)
    assert load_run(run).task.name in browser.find_element("tag name", "header").text
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = {e["params"]["request"]["url"] for e in events if "request" in e["params"]}
    assert {url for url in asked if not url.startswith("data:")} == {address}


def test_intervals_and_a_discriminator_are_shown_where_there_are_any(reach_run, tmp_path):
    run = shutil.copytree(reach_run, tmp_path / "run")
    record = run / "run.yaml"
    record.write_text(re.sub(r"( +)low:", r"\1interval: [0.11, 0.77]\n\1low:", record.read_text()))
    with (run / "history.csv").open("w") as table:
        csv.writer(table).writerows([["discriminator_accuracy"], [0.9], [0.6]])
    page = write_report(run).read_text()
    assert "(0.11 to 0.77)" in page
    assert "How well the discriminator" in page


def test_the_oldest_run_has_a_report_too(tmp_path):
    page = write_report(ROOT / "tests" / "formats" / "v1" / "run", tmp_path / "a.html").read_text()
    assert "There is no demonstration to show." in page


@pytest.mark.parametrize("name", ["history.csv", "shown.safetensors"])
def test_a_damaged_file_is_named_and_the_old_page_stays(reach_run, tmp_path, name):
    run = shutil.copytree(reach_run, tmp_path / "run")
    (run / name).write_text("a,b\nc,d\n")
    with pytest.raises(IrlError, match=name):
        write_report(run)
    assert (run / "report.html").read_text() == (reach_run / "report.html").read_text()


@pytest.mark.parametrize("successes", [0, 37, 100])
def test_the_interval_is_wilsons(successes):
    verdict = Verdict.model_construct(episodes=100, success_rate=successes / 100)
    expected = binomtest(successes, 100).proportion_ci(method="wilson")
    assert verdict.interval == pytest.approx(expected, abs=1e-4)
