"""The worker's entry point: load TensorFlow, wait for a run's folder on stdin, and train it."""

import errno
import json
import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path

import psutil

from classifier.errors import WorkbenchError
from classifier.runs.records import Outcome
from classifier.runs.run import Run


def main() -> None:
    # Training gives way to the pages and the browser.
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))
    broken_install = None
    try:
        from classifier.training.session import train, warm_up

        warm_up()
    except Exception as error:
        broken_install = error

    if not (request := sys.stdin.read()):
        return  # Whoever warmed this worker has gone.
    run = Run(Path(json.loads(request)))
    with run.files.log.open("ab") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())
    try:
        if broken_install:
            raise WorkbenchError(
                f"TensorFlow could not be loaded ({_first_line(broken_install)}). "
                "Install the requirements again."
            ) from broken_install
        outcome = train(run)
    except Exception as error:
        with suppress(OSError):
            traceback.print_exc()
        outcome = Outcome(state="failed", message=_explain(error, run), epochs=run.history.epochs)
    run.end(outcome)


def _explain(error: Exception, run: Run) -> str:
    if isinstance(error, WorkbenchError):
        return str(error)
    if isinstance(error, MemoryError) or type(error).__name__ == "ResourceExhaustedError":
        return "Memory ran out. Use a smaller batch, smaller images or fewer filters."
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "The disk is full. Free some space, then continue the run."
    return f"Training failed ({_first_line(error)}). The details are in {run.files.log}."


def _first_line(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip()}".splitlines()[0][:200]


if __name__ == "__main__":
    main()
    os._exit(0)  # Tearing TensorFlow down takes a second, and everything is saved.
