"""Lines such as `near(tool, cube, 0.02)`, with which a task lists features and success tests."""

import inspect
import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from irl_sim.errors import unknown

CALL = re.compile(r"(?:(?P<file>.+\.py):)?(?P<function>\w+)\s*(?:\((?P<arguments>[^()]*)\))?")


@dataclass(frozen=True)
class Call:
    """A function's name and its arguments as written. `file` holds a user's own function."""

    function: str
    arguments: tuple[str, ...]
    file: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Call":
        match = CALL.fullmatch(text.strip())
        if not match:
            raise ValueError(f"cannot read '{text}'; write one `- name(a, b)` on each line")
        listed = (match["arguments"] or "").strip()
        arguments = tuple(word.strip() for word in listed.split(",")) if listed else ()
        return cls(match["function"], arguments, match["file"])

    def __str__(self) -> str:
        return f"{self.function}({', '.join(self.arguments)})"

    def bind(
        self, kind: str, library: Mapping[str, Callable[..., Any]], names: Collection[str]
    ) -> Callable[[Any], Any]:
        """Look the function up and fix every parameter but its first.

        Parameters annotated `str` take one of `names`, those annotated `float` a positive
        number, and others either a name or any number.
        """
        if self.function not in library:
            raise ValueError(unknown(kind, self.function, library))
        function = library[self.function]
        parameters = list(inspect.signature(function, eval_str=True).parameters.values())[1:]
        required = sum(parameter.default is parameter.empty for parameter in parameters)
        if not required <= len(self.arguments) <= len(parameters):
            usage = ", ".join(parameter.name for parameter in parameters)
            raise ValueError(f"{self} does not fit {self.function}({usage})")
        values = [
            self._value(word, parameter, names)
            for word, parameter in zip(self.arguments, parameters, strict=False)
        ]
        return lambda subject: function(subject, *values)

    def _value(self, word: str, parameter: inspect.Parameter, names: Collection[str]) -> Any:
        if word in names and parameter.annotation is not float:
            return word
        try:
            number = float(word)
        except ValueError:
            number = math.nan
        if parameter.annotation is float:
            if not 0 < number < math.inf:
                raise ValueError(f"{self}: {parameter.name} must be a positive number")
        elif parameter.annotation is str or math.isnan(number):
            raise ValueError(f"{self}: {unknown('object', word, names)}")
        return number
