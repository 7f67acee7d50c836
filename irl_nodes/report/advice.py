"""The verdict as a person wants it: is this good, and if not, what now?"""

from collections.abc import Sequence

from irl_nodes.runs.evaluation import Rollout
from irl_nodes.runs.folder import Run
from irl_sim.success import checks

GOOD, FAIR = 0.9, 0.5
ENOUGH_DEMONSTRATIONS = 10


def grade(run: Run) -> tuple[str, str]:
    """A class for the page's colours, and a headline."""
    verdict = run.record.verdict
    if verdict.success_rate < FAIR:
        return "poor", "The policy does not work yet."
    if verdict.success_rate < GOOD:
        return "fair", "The policy works only part of the time."
    if verdict.hard_hits:
        return "fair", "The policy works in simulation, but it sometimes hits things."
    return "good", "The policy works in simulation."


def failed_checks(run: Run, rollouts: Sequence[Rollout]) -> dict[str, int]:
    """How many episodes fail each line of the success test."""
    results = [checks(run.task, rollout.states) for rollout in rollouts if not rollout.success]
    return {line: sum(not result[line] for result in results) for line in run.task.success}


def next_steps(run: Run, rollouts: Sequence[Rollout]) -> list[str]:
    """What is to be typed stands between backticks."""
    record, verdict = run.record, run.record.verdict
    remedy = "where the fixtures stand" if run.task.is_motion else "list `clear_of` for fixtures"
    hitting = [f"Check the table's height and `tool.workspace`, and {remedy}."]
    hitting *= bool(verdict.hard_hits)
    if verdict.success_rate >= GOOD:
        rehearse = (
            "Rehearse with latency and noise: `irl deploy RUN --episodes 20 --harsh`. Then try the "
            "arm with `irl deploy RUN --real --dry-run`."
        )
        return [*hitting, rehearse]
    failed = [rollout.states for rollout in rollouts if not rollout.success]
    grasping = run.task.tool.gripper == "free" and run.task.movable.any()
    empty_handed = sum(not states.held.any() for states in failed) if grasping else 0
    steps = {
        "This is cloning alone. Train again without `--algo bc`.": record.method == "bc",
        "Training was stopped early. Let it finish, without `--minutes` or Ctrl-C.": (
            not verdict.converged and verdict.iterations < record.settings["max_iterations"]
        ),
        f"In {empty_handed} of {len(failed)} failures nothing is ever grasped. Check the objects' "
        "sizes, and that `ready_to_grasp` and `held` are listed.": 2 * empty_handed > len(failed),
        f"Record more: {len(record.demonstrations)} episodes were used, and "
        f"{ENOUGH_DEMONSTRATIONS} are usually needed.": (
            0 < len(record.demonstrations) < ENOUGH_DEMONSTRATIONS
        ),
        "Record the episodes that were left out again; the reasons are listed below.": (
            bool(record.left_out)
        ),
        "Follow the diagnoses below.": bool(record.diagnoses),
        "Watch the failure below. Each stage of the task needs a feature that rises with it, and "
        "the time limit must leave room for all of them.": record.reward is not None,
        "If the failures gather in one part of the table, demonstrate there, or narrow the start "
        "region. If not, try another `--seed` or `--algo`.": True,
    }
    return [*hitting, *(step for step, applies in steps.items() if applies)]
