"""Time to a working policy, side by side with the `imitation` library. `make bench` runs this.

Usage: compare.py --peer PYTHON --keep FOLDER [--seeds 11 12 13] [--cap SECONDS] [PATTERN...]

Each finished run is a file in the kept folder, so a comparison that was interrupted resumes, and
so does one whose cap is raised. The table and the curves in the docs show all that the folder has.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from fnmatch import fnmatch
from itertools import product
from pathlib import Path

import psutil
from results import publish

HERE = Path(__file__).resolve().parent
OURS, PEERS = ("apprenticeship", "gail"), ("sac", "ppo")
# The library's recipe with PPO has no cloning start.
ROWS = [
    row
    for row in product(("panda-gym", "pick_place"), ("scratch", "cloning"), (*OURS, *PEERS))
    if row[1:] != ("cloning", "ppo")
]


def memory_of(process):
    """Of the process and all of its children, in MB, with pages that they share counted once."""
    try:
        family = [process, *process.children(recursive=True)]
        return sum(member.memory_full_info().pss for member in family) / 1e6
    except psutil.Error:
        return 0.0


def measure(command, file):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "TQDM_DISABLE": "1"}
    output, peak = file.with_suffix(".out"), 0.0
    with output.open("w") as lines, file.with_suffix(".log").open("w") as log:
        process = psutil.Popen(list(map(str, command)), stdout=lines, stderr=log, env=environment)
        while process.poll() is None:
            peak = max(peak, memory_of(process))
            time.sleep(2)
    if process.returncode:
        sys.exit(f"{file.stem} failed; see {file.with_suffix('.log')}")
    points = [json.loads(line) for line in output.read_text().splitlines() if line.startswith("{")]
    file.write_text(json.dumps({"points": points, "megabytes": peak}))


def is_settled(file, cap):
    last = json.loads(file.read_text())["points"][-1] if file.exists() else None
    return bool(last) and (cap is None or last["confirmed"] or last["seconds"] >= cap)


def run(row, seed, options):
    problem, start, learner = row
    file, bags = options.keep / f"{'.'.join(row)}.{seed}.json", options.keep / f"bags.{seed}"
    if is_settled(file, options.cap if learner in PEERS else None):
        return
    if problem == "pick_place" and not bags.exists():
        record = ["record", "--task", "pick_place", "--out", bags, "--seed", str(seed)]
        subprocess.run([sys.executable, "-m", "irl_nodes", *record], check=True)
    print(f"{'/'.join(row)}, seed {seed}", flush=True)
    arguments = problem, seed, bags, learner, start
    if learner in PEERS:
        measure([options.peer, HERE / "peer.py", *arguments, options.cap, sys.executable], file)
    else:
        measure([sys.executable, HERE / "ours.py", *arguments], file)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as 'panda-gym/*/gail'")
    parser.add_argument("--peer", required=True, help="a Python that has `imitation`")
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--seeds", nargs="+", type=int, default=[11, 12, 13])
    parser.add_argument("--cap", type=float, default=1800, help="seconds for one run of the peer")
    options = parser.parse_args()
    options.keep.mkdir(parents=True, exist_ok=True)
    for seed, row in product(options.seeds, ROWS):
        if any(fnmatch("/".join(row), pattern) for pattern in options.patterns):
            run(row, seed, options)
    publish(options.keep, ROWS)


if __name__ == "__main__":
    main()
