"""One HTML page for a run. It needs no other file, and writing it runs none of the run's code."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from irl_nodes.report import advice, charts
from irl_nodes.report.animation import Studio
from irl_nodes.runs.evaluation import Rollout, Simulator, evaluate, try_unseen
from irl_nodes.runs.folder import REPORT, Run, load_history, load_run, load_shown
from irl_nodes.worker import Worker
from irl_sim.perception import Perception
from irl_sim.starts import as_starts
from irl_sim.state import Reading

FILM_WIDTH = 320
SAMPLE_PATHS = 10


def write_report(
    path: Path,
    out: Path | None = None,
    tested: list[Rollout] | None = None,
    simulator: Simulator | None = None,
) -> Path:
    """Training has the verdict's episodes and a simulator at hand; else they are made again."""
    run, shown = load_run(path), load_shown(path := path.expanduser())
    task, robot, out = run.task, run.robot, out or path
    out = out / REPORT if out.is_dir() else out
    firsts = [Perception(task, robot, untracked=()).episode(readings[:1]) for readings in shown]
    with Worker(simulator or Simulator(task, robot)) as worker:
        tested = tested or try_unseen(worker, run.policy)
        starts = [as_starts(task, robot, first)[0] for first in firsts]
        compared = list(evaluate(worker, run.policy, starts)) or tested[:SAMPLE_PATHS]
    paths = [robot.chain.pose(readings.joints)[0] for readings in shown]
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {
        "base64": lambda data: b64encode(data).decode(),
        "percent": "{:.0%}".format,
    }
    page = templates.get_template("page.html").render(
        run=run,
        record=run.record,
        grade=advice.grade(run),
        steps=advice.next_steps(run, tested),
        failed_checks=advice.failed_checks(run, tested),
        films=_films(run, shown, tested),
        has_shown=bool(shown),
        paths=charts.tool_paths(paths, [one.states.tool for one in compared], task.table_height),
        maps=_maps(run, tested),
        **_curves(run, load_history(path)),
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    # A page that is half written would look whole.
    partial = out.with_name(f".{out.name}.partial")
    partial.write_text(page, encoding="utf-8", errors="replace")
    return partial.replace(out)


def _films(run: Run, shown: list[Reading], tested: list[Rollout]) -> dict[str, bytes | None]:
    episodes: dict[str, Sequence[Reading]] = {
        "demonstration": shown[:1],
        "success": [rollout.states for rollout in tested if rollout.success][:1],
        "failure": [rollout.states for rollout in tested if not rollout.success][:1],
    }
    with Studio(run.task, run.robot, FILM_WIDTH) as studio:
        return {kind: studio.film(one) if one else None for kind, one in episodes.items()}


def _maps(run: Run, tested: list[Rollout]) -> dict[str, bytes]:
    """For each object whose start varies, or else for the tool."""
    firsts = [rollout.states[0] for rollout in tested]
    places = np.array([first.positions for first in firsts]).swapaxes(0, 1)
    varying = {
        name: one
        for name, one in zip(run.task.names, places, strict=True)
        if np.ptp(one, axis=0).any()
    }
    succeeded = np.array([rollout.success for rollout in tested])
    varying = varying or {"the tool": np.array([first.tool for first in firsts])}
    return {name: charts.failures(one, succeeded) for name, one in varying.items()}


def _curves(run: Run, history: dict[str, np.ndarray]) -> dict[str, Any]:
    record, kept = run.record, run.record.verdict.kept_iteration
    curves: dict[str, Any] = dict.fromkeys(["success", "margin", "accuracy", "hull"])
    if len(history.get("success_rate", ())) > 1:
        cloning = record.verdict.cloning_success_rate
        level = None if cloning is None else 100 * cloning
        curves["success"] = charts.curve(100 * history["success_rate"], "success (%)", kept, level)
    if "discriminator_accuracy" in history:
        accuracy = 100 * history["discriminator_accuracy"]
        curves["accuracy"] = charts.curve(accuracy, "discriminator's accuracy (%)", kept, 50)
    if record.reward and record.match and "margin" in history:
        curves["margin"] = charts.curve(history["margin"], "margin", kept, record.match.error)
        terms = record.reward.features
        if all(f"mu {name}" in history for name in terms):
            points = np.column_stack([history[f"mu {name}"] for name in terms])
            curves["hull"] = charts.hull(points, np.array([t.demonstrated for t in terms.values()]))
    return curves
