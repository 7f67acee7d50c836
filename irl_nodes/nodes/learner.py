"""learner_node: trains once, reporting progress on `/diagnostics`, and exits."""

from collections.abc import Callable
from pathlib import Path
from threading import Event, Thread
from typing import Any

from irl_nodes.learning.settings import ALGORITHMS, Settings
from irl_nodes.nodes.base import ERROR, REAL, TASK_AND_ROBOT, IrlNode
from irl_nodes.nodes.process import run
from irl_nodes.training import Request, train_run
from irl_sim.errors import IrlError


class LearnerNode(IrlNode):
    NAME = "learner"
    PARAMETERS = TASK_AND_ROBOT | REAL | {
        "demos": ("", "A bag or a folder of bags"),
        "out": ("", "The run folder to write"),
        "algo": (Settings.algo, f"One of {', '.join(ALGORITHMS)}"),
        "seed": (0, "The same seed gives the same policy"),
        "minutes": (0.0, "Stop after this long at the latest; 0 for no cap"),
        "from_scratch": (False, "Never fit the policy to demonstrated actions"),
        "reward_from": ("", "A run whose reward to use, instead of demos"),
        "ideal": (False, "Practise without latency, lag, noise or varied objects"),
        "optimiser": (Settings.optimiser, "sac or trpo"),
        "projection": (Settings.projection, "Apprenticeship's step: hull or two-point"),
        "states_only": (False, "Hide the actions from GAIL's discriminator"),
        "entropy": (Settings.entropy, "The weight λ of the policy's entropy"),
        "gamma": (0.0, "The discount per step; 0 to take it from the demonstrations' length"),
        "overwrite": (False, "Replace an earlier run in the out folder"),
    }  # fmt: skip

    def __init__(self, **node_options: Any) -> None:
        super().__init__(**node_options)
        self._cancelled = Event()
        self.offer("learner/cancel", self._cancel)

    def work(self, spin: Callable[[], None], stopping: Callable[[], bool]) -> None:
        finished, options = Event(), self.options
        paths = {
            key: Path(options[key]).expanduser() for key in ("demos", "reward_from") if options[key]
        }
        request = Request(
            [paths["demos"]] if "demos" in paths else [],
            self.required("task"),
            Path(self.required("out")).expanduser(),
            self.required("robot"),
            paths.get("reward_from"),
            options["minutes"] or None,
            options["overwrite"],
            options["ideal"],
        )
        chosen = {key: value for key, value in options.items() if hasattr(Settings, key)}
        chosen["gamma"] = options["gamma"] or None
        listener = Thread(target=super().work, args=(spin, finished.is_set))
        listener.start()
        try:
            train_run(
                request, self.report, lambda: stopping() or self._cancelled.is_set(), **chosen
            )
        except IrlError as error:
            self.level, self.status = ERROR, str(error)
            self.publish_health()
            raise
        finally:
            finished.set()
            listener.join()

    def _cancel(self) -> str:
        self._cancelled.set()
        return "stopping; the best policy so far will be saved"


def main() -> None:
    run(LearnerNode)
