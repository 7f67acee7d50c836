"""Write a task and a robot into a folder, with copies of every file that they name."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

from irl_sim import files
from irl_sim.calls import Call
from irl_sim.robot import BUNDLED, Robot
from irl_sim.task import Task
from irl_sim.urdf import read_model

ASSETS, PATH = "assets", "path.csv"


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
    if task.path:
        described["path"] = PATH
        task.path.save(folder / PATH)
    files.write(described, folder / "task.yaml")

    described = robot.model_dump(mode="json", exclude_none=True)
    if not robot.finger_joints:
        del described["gripper"]
    if not robot.urdf.startswith(BUNDLED):
        described["urdf"] = copied(robot.urdf_path)
        model = read_model(robot.urdf_path)
        for mesh in model.iter("mesh"):
            if (file := Path(mesh.get("filename", ""))).is_file():
                mesh.set("filename", Path(copied(file)).name)
        ElementTree.ElementTree(model).write(folder / described["urdf"])
    files.write(described, folder / "robot.yaml")
