"""A folder's files in memory, by their paths within it."""

from pathlib import Path

Parcel = dict[Path, bytes]


def pack(folder: Path) -> Parcel:
    return {
        file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()
    }


def unpack(parcel: Parcel, folder: Path) -> Path:
    for place, content in parcel.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (folder / place).write_bytes(content)
    return folder
