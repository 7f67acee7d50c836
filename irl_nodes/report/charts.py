"""The report's charts, as SVG. No name from a user's file goes into one."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.spatial import ConvexHull

from irl_nodes.report.scene import from_above

SHOWN, LEARNED, FAILED, FAINT = "#555555", "#1f6fb5", "#c8371e", "#9db9d3"
MOST_HULLS = 5


def tool_paths(shown: Sequence[np.ndarray], learned: Sequence[np.ndarray], table: float) -> bytes:
    """Paths are (T, 3) in the base frame."""
    above, behind = _axes(2)
    from_above(above)
    behind.set(xlabel="y (m), to the robot's left", ylabel="height above the table (m)")
    behind.invert_xaxis()
    for paths, colour, label in ((shown, SHOWN, "demonstrated"), (learned, LEARNED, "learned")):
        for number, (x, y, z) in enumerate(path.T for path in paths):
            for axes, up in ((above, x), (behind, z - table)):
                axes.plot(
                    y, up, color=colour, linewidth=1.2, marker="o", markersize=4, markevery=[-1],
                    label=None if number else label,
                )  # fmt: skip
    above.legend()
    return _svg(above)


def failures(places: np.ndarray, succeeded: np.ndarray) -> bytes:
    """Where one thing started in each episode, (N, 3)."""
    (axes,) = _axes(1, width=3.8)
    from_above(axes)
    axes.plot(*places[succeeded, 1::-1].T, "o", color=FAINT, markersize=4)
    axes.plot(*places[~succeeded, 1::-1].T, "x", color=FAILED, markeredgewidth=2)
    return _svg(axes)


def curve(values: np.ndarray, label: str, kept: int, level: float | None = None) -> bytes:
    """A figure at each iteration, with a `level` to compare it to."""
    (axes,) = _axes(1)
    axes.plot(values, ".-", color=LEARNED)
    axes.axvline(kept, color=SHOWN, linewidth=0.8, label="kept")
    if level is not None:
        axes.axhline(level, color=SHOWN, linestyle="--", linewidth=0.8)
    axes.set(xlabel="iteration", ylabel=label, ylim=(0, None))
    axes.locator_params(axis="x", integer=True)
    axes.legend()
    return _svg(axes)


def hull(points: np.ndarray, target: np.ndarray) -> bytes:
    """Each iteration's μ and μ_E, in the plane through μ_E that shows most of their differences."""
    gaps = np.pad(points - target, [(0, 0), (0, 1)])
    flat = gaps @ np.linalg.svd(gaps)[2][:2].T
    (axes,) = _axes(1)
    for count in np.unique(np.linspace(3, len(flat), MOST_HULLS).astype(int)):
        if 3 <= count <= len(flat):
            corners = ConvexHull(flat[:count], qhull_options="QJ").vertices
            axes.fill(*flat[corners].T, color=LEARNED, alpha=0.1)
    axes.plot(*flat.T, ".", color=LEARNED, label="μ of each iteration")
    for iteration in {0, 1, 2, len(flat) - 1} & set(range(len(flat))):
        axes.annotate(str(iteration), flat[iteration], (3, 3), textcoords="offset points")
    axes.plot(0, 0, "*", color=FAILED, markersize=13, label="μ of the demonstrations")
    axes.set(xlabel="first principal direction", ylabel="second")
    axes.legend()
    return _svg(axes)


def _axes(count: int, width: float = 4.6) -> list[Axes]:
    """With fixed margins, as fitting them to the labels takes longer than all the rest."""
    figure = Figure(figsize=(width * count, 3.3))
    figure.subplots_adjust(0.75 / (width * count), 0.16, 0.98, 0.97, wspace=0.22)
    return list(figure.subplots(1, count, squeeze=False)[0])


def _svg(axes: Axes) -> bytes:
    assert isinstance(axes.figure, Figure)
    with rc_context({"svg.hashsalt": "irl"}), BytesIO() as file:
        axes.figure.savefig(file, format="svg", metadata={"Date": None})
        return file.getvalue()
