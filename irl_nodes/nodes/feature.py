"""feature_node: live φ on `features`, and a run's w·φ on `reward`."""

from typing import Any

from std_msgs.msg import Float64, Float64MultiArray, MultiArrayDimension, MultiArrayLayout

from irl_nodes.features.listed import task_features
from irl_nodes.nodes.base import REAL, RUN, WARN, IrlNode
from irl_nodes.nodes.process import run
from irl_nodes.nodes.sensors import Sensors
from irl_sim.actions import Actions
from irl_sim.calls import Call
from irl_sim.errors import IrlError
from irl_sim.observation import Observer
from irl_sim.state import STEP, State


class FeatureNode(IrlNode):
    """φ(s, a) comes one step after s, because as in a bag, the motion that follows reveals a."""

    NAME = "features"
    PARAMETERS = RUN | REAL | {
        "trust": (False, "Allow running the Python files of features that are stored in the run"),
    }  # fmt: skip

    def __init__(self, **node_options: Any) -> None:
        super().__init__(**node_options)
        trained, (task, robot) = self.trained, self.task_and_robot()
        code = [file for line in task.features if (file := Call.parse(line).file)]
        if trained and code and not self.options["trust"]:
            raise IrlError(f"the run's features are code; read {code[0]}, then set trust:=true")
        self._features, self._weights = task_features(task, robot), None
        if trained and (reward := trained.record.reward):
            self._features, self._weights = reward.scaling(self._features), reward.weights
            self._reward = self.publisher(Float64, "reward")
        self._sensors = Sensors(self, task, robot)
        self._observe, self._actions = Observer(task, robot), Actions(task, robot)
        self._previous: State | None = None
        names = self._features.names
        axis = MultiArrayDimension(label="; ".join(names), size=len(names), stride=len(names))
        self._layout = MultiArrayLayout(dim=[axis])
        self._publisher = self.publisher(Float64MultiArray, "features")
        self.create_timer(STEP, self._step)

    def _step(self) -> None:
        if problem := self._sensors.problem():
            self._previous = None
            self.report(f"waiting: {problem}", WARN)
            return
        self.report("publishing")
        previous = self._previous
        state = self._previous = self._sensors.state()
        if previous is None:
            return
        action = self._actions.encode(state.velocity, state.is_open)
        values = self._features(self._observe(previous)[None], action[None])[0]
        self._publisher.publish(Float64MultiArray(layout=self._layout, data=values.tolist()))
        if self._weights is not None:
            self._reward.publish(Float64(data=float(self._weights @ values)))


def main() -> None:
    run(FeatureNode)
