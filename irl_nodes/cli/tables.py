"""What `irl inspect` and `irl sweep` show a person."""

from collections import defaultdict
from os.path import commonpath
from pathlib import Path
from statistics import median
from typing import Any

from rich.console import Console
from rich.table import Table

from irl_nodes.demos.inspection import Inspection

HEADINGS = "episode", "seconds", "Hz", "gaps", "idle", "over limits", "done", "outlier", "verdict"
FIGURES = {
    "success %": ("success_rate", 100),
    "cloning %": ("cloning_success_rate", 100),
    "1000 steps": ("steps", 1e-3),
    "seconds": ("seconds", 1),
}


def show_inspection(inspection: Inspection) -> None:
    episodes = inspection.episodes
    paths = [Path(episode.path).absolute() for episode in episodes]
    folder = commonpath([path.parent for path in paths])
    names = [str(path.relative_to(folder)) for path in paths]
    console = _console()
    table = Table(*HEADINGS, box=None, pad_edge=False)
    table.columns[0].overflow = "fold"
    for name, episode in zip(names, episodes, strict=True):
        limits = episode.limits_exceeded
        table.add_row(
            name,
            _cell(episode.duration_s, ".1f"),
            _cell(episode.rate_hz, ".0f"),
            _cell(episode.gaps),
            _cell(episode.idle_share, ".0%"),
            _cell(None if limits is None else ", ".join(limits) or "none"),
            _cell(episode.task_achieved),
            _cell(episode.outlier),
            "record again" if episode.problems else "good",
            style="red" if episode.problems else None,
        )
    console.print(table)
    for title, key in (("Notes", "notes"), ("Record again", "problems")):
        sharing = defaultdict(list)
        for name, episode in zip(names, episodes, strict=True):
            for text in getattr(episode, key):
                sharing[text].append(name)
        console.print(f"\n{title}:\n" * bool(sharing), end="")
        for text, who in sharing.items():
            console.print(f"  {'all' if len(who) == len(names) > 1 else ', '.join(who)}: {text}")
    good = sum(not episode.problems for episode in episodes)
    console.print("", *inspection.notes, f"{good} of {len(episodes)} episodes are good.", sep="\n")


def show_sweep(rows: list[dict[str, Any]]) -> None:
    """Medians over the seeds, with their range."""
    groups = defaultdict(list)
    for row in rows:
        groups[row["task"], row["algo"]].append(row)
    table = Table("task", "method", "runs", *FIGURES, box=None, pad_edge=False)
    for names, group in groups.items():
        done, cells = [row for row in group if "error" not in row], []
        for key, unit in FIGURES.values():
            values = sorted(row[key] * unit for row in done)
            spread = f" ({values[0]:.0f}–{values[-1]:.0f})" if values[1:] else ""
            cells.append(f"{median(values):.0f}{spread}" if values else "-")
        table.add_row(*names, f"{len(done)} of {len(group)}", *cells)
    console = _console()
    console.print(table)
    for row in rows:
        if "error" in row:
            console.print(f"{row['run']} failed: {row['error']}")


def _console() -> Console:
    """Names come from the user's files, so nothing in them is markup."""
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    console.width = console.width if console.is_terminal else 200
    return console


def _cell(value: Any, form: str = "") -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else format(value, form)
