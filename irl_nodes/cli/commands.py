"""The commands, in the order in which they are needed."""

from typer import Typer

from irl_nodes.cli import driving, offline, setting_up

app = Typer(
    help="Teach a robot arm a task by showing it. Everything is simulated unless you say --real.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(driving.demo)
app.command()(driving.record)
app.command()(offline.inspect)
app.command()(offline.train)
app.command("eval")(offline.evaluate)
app.command()(offline.report)
app.command()(offline.sweep)
app.command()(driving.deploy)
app.command()(offline.export)
app.command()(setting_up.profile)
app.command()(setting_up.task)
app.command()(setting_up.scene)
app.command()(setting_up.doctor)
