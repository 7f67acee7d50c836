"""When a live episode is over."""

from dataclasses import replace

from scipy.ndimage import uniform_filter1d

from irl_sim.state import STEP, State
from irl_sim.success import REST_STEPS, succeeded
from irl_sim.task import Task

HELD_STEPS = round(1.0 / STEP)
SMOOTHING = 5  # steps over which a tracker's noise is averaged


class Referee:
    """An episode ends once success has held for a second, or at the task's time limit."""

    def __init__(self, task: Task) -> None:
        self._task, self._held = task, 0
        self._states: list[State] = []

    def verdict(self, state: State) -> bool | None:
        """Call once a `STEP`. None while the episode goes on, and then whether it succeeded."""
        states = self._states
        states.append(state)
        under_way = self._task.path and state.progress < len(self._task.path) - 1
        holds = not under_way and self._holds(states[-REST_STEPS - SMOOTHING :])
        self._held = self._held + 1 if holds else 0
        if self._held > HELD_STEPS or len(states) > self._task.steps:
            return self._holds(states)
        return None

    def _holds(self, states: list[State]) -> bool:
        story = State.stack(states)
        positions = uniform_filter1d(story.positions, SMOOTHING, axis=0)
        return bool(succeeded(self._task, replace(story, positions=positions)))
