"""A motion over another table. Its path stays put, while a task's heights count from the table."""

from irl_sim.task import Region, Task


def lowered_table(task: Task, height: float) -> Task:
    """The fixtures stay where they were."""
    drop, position = task.table_height - height, (*task.table.position[:2], height)
    objects = {
        name: body.model_copy(update={"start": _raised(body.start, drop)})
        for name, body in task.objects.items()
    }
    table = task.table.model_copy(update={"position": position})
    return task.model_copy(update={"table": table, "objects": objects})


def in_scene_of(motion: Task, other: Task) -> Task:
    """`motion`, with the table and the fixtures of `other`."""
    drop, tool = motion.table_height - other.table_height, motion.tool
    regions = {"start": _raised(tool.start, drop), "workspace": _raised(tool.workspace, drop)}
    scene = {"table": other.table, "objects": other.objects}
    return motion.model_copy(update=scene | {"tool": tool.model_copy(update=regions)})


def _raised(region: Region, by: float) -> Region:
    return region.model_copy(update={"z": (region.z[0] + by, region.z[1] + by)})
