"""Write a task and a robot into a folder, with copies of every file that they name."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

from irl_sim import files
from irl_sim.calls import Call
from irl_sim.robot import BUNDLED, Robot
from irl_sim.task import Task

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

    described = robot.model_dump(mode="json")
    if not robot.urdf.startswith(BUNDLED):
        described["urdf"] = copied(robot.urdf_path)
        model = ElementTree.parse(robot.urdf_path)
        for mesh in model.iter("mesh"):
            if source := _find_mesh(mesh.attrib["filename"], robot.urdf_path):
                mesh.set("filename", Path(copied(source)).name)
        model.write(folder / described["urdf"])
    files.write(described, folder / "robot.yaml")


def _find_mesh(name: str, urdf: Path) -> Path | None:
    """Look where PyBullet does: beside the URDF, then in each folder above it."""
    name = name.removeprefix("package://").removeprefix("file://")
    return next((folder / name for folder in urdf.parents if (folder / name).is_file()), None)
