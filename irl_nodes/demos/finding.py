"""Which files and folders are bags."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from irl_sim.errors import IrlError

METADATA = "metadata.yaml"
STORAGE_SUFFIXES = (".mcap", ".db3", ".bag", ".mcap.zstd", ".db3.zstd")


def find_bags(paths: Iterable[Path]) -> list[Path]:
    """The bags that are, or lie below, the given paths. Each appears once."""
    bags: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise IrlError(f"{path} does not exist; give a bag or a folder of bags")
        found = list(_bags_below(path))
        if not found:
            raise IrlError(
                f"{path} holds no bags; a bag is a folder with a {METADATA}, or a file "
                f"ending in {', '.join(STORAGE_SUFFIXES)} (`irl record` makes them)"
            )
        bags |= {bag.resolve(): bag for bag in found}
    return list(bags.values())


def _bags_below(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield from [path] * path.name.endswith(STORAGE_SUFFIXES)
    elif (path / METADATA).is_file() or splits(path):
        yield path
    elif path.is_dir():
        for child in sorted(path.iterdir()):
            if not child.name.startswith("."):
                yield from _bags_below(child)


def splits(folder: Path) -> list[Path]:
    """The files of a bag that has no metadata, as `ros2 bag record` leaves it when it is killed."""
    name = re.compile(re.escape(folder.resolve().name) + r"_(\d+)\.(mcap|db3)(\.zstd)?")
    numbered = {int(m[1]): file for file in folder.glob("*") if (m := name.fullmatch(file.name))}
    return [numbered[number] for number in sorted(numbered)] if 0 in numbered else []
