import ast

import pytest
from helpers import ROOT

# Each part may import only those before it.
ORDER = [
    {"irl_sim", "episode", "policy", "worker", "interrupt", "progress"},
    {"features"},
    {"learning", "runs", "demos"},
    {"arena", "lesson", "report", "sweep"},
    {"assessment"},
    {"training"},
    {"nodes"},
    {"cli"},
    {"__init__", "__main__"},
]
ONLY_IN = {"torch": "learning", "rclpy": "nodes", "pybullet": "irl_sim", "ray": "sweep"}
SOURCES = [*(ROOT / "irl_nodes").rglob("*.py"), *(ROOT / "sim").rglob("*.py")]


def level(part):
    return next(index for index, parts in enumerate(ORDER) if part in parts)


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: str(path.relative_to(ROOT)))
def test_imports_point_one_way(path):
    part = path.relative_to(ROOT).with_suffix("").parts[1]
    imported = []
    for statement in ast.walk(ast.parse(path.read_text())):
        if isinstance(statement, ast.Import):
            imported += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            imported.append(statement.module)
    for module in imported:
        top, *rest = module.split(".")
        assert ONLY_IN.get(top, part) == part
        assert not (part == "learning" and top == "irl_sim")
        assert module != "irl_sim.operators" or part in ("nodes", "cli")
        if top == "irl_nodes":
            assert part != "irl_sim"
            assert (
                rest[0] == part
                or level(rest[0]) < level(part)
                or level(rest[0]) == level(part) == 0
            )
