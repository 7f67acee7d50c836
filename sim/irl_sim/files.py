"""YAML files in and out of validated models, with errors that name the file and the key."""

import re
import reprlib
from math import inf
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from ruamel.yaml import YAML, events
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from irl_sim.errors import IrlError, unknown

PACKAGE = Path(__file__).parent
MAX_BYTES, MAX_DEPTH, MAX_VALUES = 256 * 1024, 16, 20_000
# In the words of someone who types YAML, for pydantic's kinds of error.
EXPECTED = dict.fromkeys(["float_parsing", "float_type"], "a number without a unit, such as 0.05")
EXPECTED |= dict.fromkeys(["model_type", "dict_type"], "keys with values, such as {a: 1, b: 2}")
EXPECTED |= {"tuple_type": "a list, such as [1, 2]", "bool_parsing": "true or false"}


class Section(BaseModel):
    """Part of a file: immutable, finite and strict about its keys."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", str(key), cls.model_fields))
            if isinstance(data[key], bool) and cls.model_fields[key].annotation is float:
                raise ValueError(f"{key} must be a number, not {str(data[key]).lower()}")
        return data


Model = TypeVar("Model", bound=BaseModel)


def beside_file(path: Path, info: ValidationInfo) -> Path:
    """Resolve `path` against the folder of the file being read, and require that it exists."""
    path = (info.context or {}).get("folder", Path()) / path.expanduser()
    if not path.is_file():
        raise ValueError(f"{path} does not exist")
    return path.resolve()


FileBeside = Annotated[Path, AfterValidator(beside_file)]
RosName = Annotated[
    str, StringConstraints(pattern=r"^/?[A-Za-z_][A-Za-z0-9_]*(/[A-Za-z_][A-Za-z0-9_]*)*$")
]


def built_in(kind: str, package: Path = PACKAGE) -> list[str]:
    """Names of the shipped files of a kind, such as "task"."""
    return sorted(path.stem for path in (package / f"{kind}s").glob("*.yaml"))


def locate(kind: str, name: str | Path, package: Path = PACKAGE) -> Path:
    """The file meant by a built-in name or a path."""
    if str(name) in built_in(kind, package):
        return package / f"{kind}s" / f"{name}.yaml"
    path = Path(name).expanduser()
    if not path.is_file():
        raise IrlError(
            f"{unknown(kind, str(name), built_in(kind, package))}, or give a YAML file's path"
        )
    return path


def read(model: type[Model], path: Path, **defaults: Any) -> Model:
    """Read a YAML file as `model`. Relative paths in it start from the file's folder."""
    if path.stat().st_size > MAX_BYTES:
        raise IrlError(f"{path} is larger than the limit of {MAX_BYTES // 1024} kB")
    try:
        _require_bounded(path)
        data = YAML(typ="safe", pure=True).load(path)
    except MarkedYAMLError as error:
        fix = "; keep one of the two" * isinstance(error, DuplicateKeyError)
        if re.search(rb"\t|\xc2\xa0", path.read_bytes()):
            fix = fix or "; put plain spaces in place of any tabs and no-break spaces"
        line = error.problem_mark.line + 1
        raise IrlError(f"{path}, line {line}: {error.problem}{fix}") from None
    except (YAMLError, ValueError) as error:
        raise IrlError(f"{path} is not YAML in UTF-8: {str(error).splitlines()[0]}") from None
    if not isinstance(data, dict):
        raise IrlError(f"{path} must hold the keys {', '.join(model.model_fields)}")
    try:
        return model.model_validate(defaults | data, context={"folder": path.parent})
    except ValidationError as error:
        raise IrlError(f"{path}: {explain(error)}") from None


def _require_bounded(path: Path) -> None:
    """Aliases of aliases can stand for billions of values, so each counts as what it names."""
    count, opened, sizes = 0.0, list[tuple[str | None, float]](), dict[str | None, float]()
    for event in YAML(typ="safe", pure=True).parse(path.read_bytes()):
        if isinstance(event, events.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        elif isinstance(event, events.CollectionStartEvent):
            opened.append((event.anchor, count))
            sizes[event.anchor] = inf  # until it ends, an alias of it would contain itself
        count += sizes.get(event.anchor, 1) if isinstance(event, events.AliasEvent) else 1
        if len(opened) > MAX_DEPTH:
            raise IrlError(f"{path} is nested deeper than the limit of {MAX_DEPTH} levels")
        if count > MAX_VALUES:
            raise IrlError(f"{path} has over the limit of {MAX_VALUES} values, aliases counted in")


def explain(error: ValidationError) -> str:
    """The first thing wrong, after the key that holds it."""
    first = error.errors()[0]
    key = ".".join(str(part) for part in first["loc"] if part != "[key]")
    message = first["msg"].removeprefix("Value error, ")
    if message.startswith("Input should"):
        given = "empty" if first["input"] is None else reprlib.repr(first["input"])
        expected = EXPECTED.get(first["type"], message.removeprefix("Input should be "))
        message = f"must be {expected}, not {given}"
    elif first["type"] == "missing":
        message = "is missing; add it"
    return f"{key}: {message}" if key else message


def write(data: dict[str, Any], path: Path) -> None:
    """Write plain data as YAML, keys in the order given."""
    yaml = YAML(typ="safe", pure=True)
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.default_flow_style, yaml.width = False, 1000
    yaml.dump(data, path)


def require_new(out: Path) -> None:
    if out.exists():
        raise IrlError(f"{out} exists already; choose another --out")
