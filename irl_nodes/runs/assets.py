"""Write a task and a robot into a folder, with copies of every file that they name."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

from irl_sim import files
from irl_sim.calls import Call
from irl_sim.robot import BUNDLED, Robot
from irl_sim.task import Task
from irl_sim.urdf import with_meshes

ASSETS = "assets"


def write_setup(task: Task, robot: Robot, folder: Path) -> None:
    copies: dict[Path, str] = {}

    def copied(source: Path) -> str:
        if source not in copies:
            copies[source] = f"{ASSETS}/{len(copies)}_{source.name}"
            (folder / ASSETS).mkdir(exist_ok=True)
            shutil.copyfile(source, folder / copies[source])
        return copies[source]

    described = task.model_dump(mode="json", exclude_none=True)
    for body in described["objects"].values():
        if "mesh" in body:
            body["mesh"] = copied(Path(body["mesh"]))
    described["features"] = [
        f"{copied(Path(call.file))}:{call}" if call.file else str(call)
        for call in map(Call.parse, task.features)
    ]
    files.write(described, folder / "task.yaml")

    described = robot.model_dump(mode="json", exclude_none=True)
    if not robot.urdf.startswith(BUNDLED):
        described["urdf"] = copied(robot.urdf_path)
        model = with_meshes(robot.urdf_path, lambda mesh: Path(copied(mesh)).name)
        ElementTree.ElementTree(model).write(folder / described["urdf"])
    files.write(described, folder / "robot.yaml")
