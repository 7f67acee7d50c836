"""Only one node may command the arm."""

from action_msgs.msg import GoalStatus, GoalStatusArray

from irl_nodes.nodes.base import IrlNode
from irl_nodes.nodes.outputs import command_topic
from irl_sim.robot import Robot

ACTIVE = GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING


class Rivals:
    """Whatever else commands the arm's controller, by its topic or by its action."""

    def __init__(self, node: IrlNode, robot: Robot, friends: list[str]) -> None:
        """One node of each name in `friends` is no rival."""
        self._node, self._friends, self._busy = node, friends, False
        self._topic = node.full_name(command_topic(robot))
        self._action = f"{robot.controller}/follow_joint_trajectory"
        node.listen(
            GoalStatusArray, f"{self._action}/_action/status", self._on_goals, latched_too=True
        )

    def problem(self) -> str | None:
        names = [one.node_name for one in self._node.get_publishers_info_by_topic(self._topic)]
        for friend in set(self._friends) & set(names):
            names.remove(friend)
        if names:
            return f"something else publishes on {self._topic}: {', '.join(names)}"
        return (
            f"{self._node.full_name(self._action)} is carrying out a goal" if self._busy else None
        )

    def _on_goals(self, message: GoalStatusArray) -> None:
        self._busy = any(goal.status in ACTIVE for goal in message.status_list)
