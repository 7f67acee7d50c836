"""Write the comparison's table and learning curves into the docs."""

import json
import re
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parents[2] / "docs"
LEARNERS = {
    "apprenticeship": ("ours, apprenticeship", "#1f6fb5"),
    "gail": ("ours, GAIL", "#2c8a42"),
    "sac": ("imitation, GAIL with SAC", "#c8371e"),
    "ppo": ("imitation, GAIL with PPO", "#c98a00"),
}
HEADINGS = (
    "problem", "start", "learner", "seeds", "seconds to 90%", "times sooner", "1000 steps", "MB",
    "cloning %", "whole command: seconds; success %",
)  # fmt: skip


def spread(values, unit=1.0, capped=None):
    """The median and the range. A capped run's true figure could be anywhere above its own, and
    so move every figure from its place up."""
    order = np.argsort(values)
    capped = np.zeros(len(values), bool) if capped is None else np.array(capped)[order]
    values = unit * np.array(values)[order]
    low, middle, high = ("≥" * int(capped[: k + 1].any()) for k in (0, len(order) // 2, len(order)))
    extent = f" ({low}{values[0]:.0f} to {high}{values[-1]:.0f})" if len(values) > 1 else ""
    return f"{middle}{np.median(values):.0f}{extent}"


def table(results):
    ends = {row: [run["points"][-1] for run in runs] for row, runs in results.items()}

    def figure(row, key, unit=1.0):
        capped = [key in ("seconds", "steps") and not point["confirmed"] for point in ends[row]]
        return spread([point[key] for point in ends[row]], unit, capped)

    lines = [HEADINGS, ["---"] * len(HEADINGS)]
    for row, runs in results.items():
        last, peer, sooner = ends[row], (*row[:2], "sac"), ""
        if "cloning" in last[0] and peer in ends and "≥" not in figure(row, "seconds").split()[0]:
            sooner = figure(peer, "seconds", 1 / np.median([p["seconds"] for p in last])).split()[0]
        # Cloning depends on the problem and the seed alone, and is measured in our runs.
        ours = [other for other in ends if other[0] == row[0] and "cloning" in ends[other][0]]
        whole = f"{figure(row, 'whole')}; {figure(row, 'final', 100)}" if "whole" in last[0] else ""
        lines.append([
            *row[:2], LEARNERS[row[2]][0], str(len(runs)), figure(row, "seconds"), sooner,
            figure(row, "steps", 1e-3), spread([run["megabytes"] for run in runs]),
            figure(ours[0], "cloning", 100) if ours else "", whole,
        ])  # fmt: skip
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def curves(results):
    panels = list(dict.fromkeys(row[:2] for row in results))
    figure = Figure(figsize=(3.4 * len(panels), 3.4), layout="constrained")
    grid = figure.subplots(1, len(panels), sharey=True, sharex=True, squeeze=False)[0]
    handles = {}
    for row, runs in results.items():
        axes, (label, colour) = grid[panels.index(row[:2])], LEARNERS[row[2]]
        axes.set(title=", ".join(row[:2]), xlabel="seconds", xscale="log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.axhline(90, color="0.6", linewidth=0.6)
        for run in runs:
            points = np.array([(p["seconds"], 100 * p["success"]) for p in run["points"]])
            (handles[label],) = axes.plot(*points.T, color=colour, linewidth=1)
            axes.plot(*points[-1:].T, "o" if run["points"][-1]["confirmed"] else "x", color=colour)
    grid[0].set(ylabel="success (%)", xlim=(1, None))
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=4, frameon=False)
    return figure


def publish(folder, rows):
    results = {
        row: [json.loads(file.read_text()) for file in files]
        for row in rows
        if (files := sorted(folder.glob(f"{'.'.join(row)}.*.json")))
    }
    page, text = DOCS / "speed.md", table(results)
    block = re.compile(r"(?<=<!-- make bench -->\n).*?(?=<!-- end -->)", re.DOTALL)
    page.write_text(block.sub(lambda _: f"{text}\n\n", page.read_text()))
    curves(results).savefig(DOCS / "speed.png")
    print(text)
