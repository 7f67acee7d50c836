"""What several commands share."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

say = partial(print, flush=True)

TaskFlag = Annotated[str, Option(help="A built-in task's name, or a task file.")]
RobotFlag = Annotated[str, Option(help="A built-in robot's name, or a robot profile.")]
RealFlag = Annotated[bool, Option("--real", help="Use the real arm instead of the simulator.")]
SeedFlag = Annotated[int, Option(min=0, max=2**31, help="The same seed gives the same result.")]
JsonFlag = Annotated[bool, Option("--json", help="Print the result as JSON.")]
RunArgument = Annotated[Path, Argument(help="A run folder that `irl train` wrote.")]
BagsArgument = Annotated[
    list[Path] | None, Argument(help="Bags, or folders of bags. One bag is one episode.")
]
MinutesFlag = Annotated[float | None, Option(min=0, help="Stop training after this long.")]
ScratchFlag = Annotated[
    bool, Option("--from-scratch", help="Never fit the policy to demonstrated actions.")
]
IdealFlag = Annotated[
    bool, Option("--ideal", help="Practise without latency, lag, noise or varied objects.")
]
LayoutFlag = Annotated[
    str, Option(help="A gamepad's layout: game_controller, xbox, spacemouse or a file.")
]
PortFlag = Annotated[int, Option(min=0, max=65535, help="The page's port; 0 for any free one.")]
TwistFlag = Annotated[str, Option(help="Where your Twist or TwistStamped messages arrive.")]
PlaceFlag = Annotated[
    list[str] | None, Option(help='Type in a pose, as "NAME X Y [HEIGHT [YAW]]". Repeatable.')
]
