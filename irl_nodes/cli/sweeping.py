"""The work of `irl sweep`."""

import time
from collections.abc import Sequence
from typing import Any

from irl_nodes.cli.flags import say
from irl_nodes.progress import time_left
from irl_nodes.runs.folder import RECORD
from irl_nodes.runs.record import Record
from irl_nodes.sweep.cluster import run_on_ray
from irl_nodes.sweep.trials import Trial, run_here
from irl_sim import files


def run_sweep(
    trials: Sequence[Trial], address: str | None, jobs: int | None
) -> list[dict[str, Any]]:
    """A row for each trial, with its verdict or its `error`."""
    missing, began = [trial for trial in trials if not trial.is_done], time.monotonic()
    say(f"{len(missing)} of {len(trials)} runs are to be trained.")
    if missing:
        ending = run_on_ray(missing, address) if address else run_here(missing, jobs)
        for count, (trial, printed) in enumerate(ending, 1):
            trial.log.write_text(printed, encoding="utf-8")
            row, left = _row(trial), (time.monotonic() - began) * (len(missing) / count - 1)
            result = f"{row['success_rate']:.0%}" if trial.is_done else f"failed, see {trial.log}"
            say(f"{count}/{len(missing)}  {trial}: {result}{f'; {time_left(left)}' * bool(left)}")
    return [_row(trial) for trial in trials]


def _row(trial: Trial) -> dict[str, Any]:
    row = {
        "task": trial.subject.name,
        "algo": trial.algo,
        "seed": trial.seed,
        "run": str(trial.out),
    }
    if not trial.is_done:
        printed = trial.log.read_text(encoding="utf-8").strip()
        _, found, cause = printed.rpartition("error: ")
        return row | {"error": cause if found else printed.rpartition("\n")[2]}
    record = files.read(Record, trial.out / RECORD)
    return row | record.verdict.model_dump() | {"seconds": record.seconds}
