"""A robot arm and its world in PyBullet. Importing it registers the tasks with Gymnasium."""

import gymnasium

from irl_sim.files import built_in

for _task in built_in("task"):
    gymnasium.register(
        f"irl_sim/{_task.title().replace('_', '')}-v0",
        entry_point="irl_sim.env:ArmEnv",
        vector_entry_point="irl_sim.env:ArmVectorEnv",
        kwargs={"task": _task},
    )
