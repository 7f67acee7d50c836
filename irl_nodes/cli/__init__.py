"""The `irl` command. Each command imports what it needs when it runs, so `--help` is instant."""

import gc
import os
import signal
import sys


def main() -> None:
    # Our matrices are small: more BLAS threads would only spin on the simulator's core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # By default the collector takes a sixth of the time of the imports, and finds nothing.
    gc.set_threshold(100_000)
    # A script's background job starts with SIGINT ignored, and must be stoppable all the same.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    from irl_nodes.cli.commands import app

    try:
        app()
    except Exception as error:
        from irl_sim.errors import IrlError

        if not isinstance(error, IrlError | OSError):
            raise
        sys.exit(f"error: {error}")
