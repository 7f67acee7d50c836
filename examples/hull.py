"""Apprenticeship learning on a grid, with a picture of the hull closing on μ_E.

Run `python examples/hull.py hull.png`. It needs matplotlib.
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial import ConvexHull

from irl_nodes.learning.hull import project
from irl_nodes.learning.tabular.mdp import grid
from irl_nodes.learning.tabular.methods import apprenticeship

row, column = np.divmod(np.arange(36), 6)
warmth = np.exp(-np.hypot(row - 1, column - 5) / 3)
light = np.exp(-np.hypot(row - 5, column - 2) / 3)
world = grid(6, 6, np.column_stack([warmth, light]), gamma=0.9)

# The demonstrator likes both, and is a little sloppy.
demonstrator = np.exp(world.soft_optimal(world.reward(np.array([5.0, 5.0])))[0])
target = world.mu(demonstrator)
result = apprenticeship(world, target)
print("margins:", result.margins.round(3))
print("mixture:", result.mixture.shares.round(3))

figure = Figure(figsize=(2.6 * len(result.points), 2.9), layout="constrained")
panels = figure.subplots(1, len(result.points), sharex=True, sharey=True)
for count, axes in enumerate(panels, start=1):
    points = result.points[:count]
    outline = points[ConvexHull(points).vertices] if count > 2 else points
    axes.fill(*outline.T, facecolor="lightsteelblue", edgecolor="steelblue")
    axes.plot(*points.T, "o", color="steelblue", label="policies")
    axes.plot(*np.transpose([target, target - project(target, points).gap]), "k:")
    axes.plot(*target, "*", color="firebrick", markersize=12, label="demonstrator")
    axes.set(title=f"margin {result.margins[count - 1]:.2f}", xlabel="μ of warmth", aspect="equal")
panels[0].set_ylabel("μ of light")
panels[0].legend(fontsize="small")
figure.savefig(sys.argv[1], dpi=90)
