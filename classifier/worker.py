"""The worker's entry point: load the libraries, wait for a task on stdin, and do it."""

import errno
import gc
import json
import os
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from typing import TextIO

import psutil

from classifier.core.errors import WorkbenchError, cause_of, explain_import
from classifier.core.workspace import Workspace
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.models.pretrained.bases.catalog import BASES
from classifier.runs.records import Outcome
from classifier.runs.run import Run, open_run
from classifier.training.session import train

_OPTIONAL_FOR_KERAS = ("pandas", "scipy", "sklearn")


def main() -> None:
    # Training gives way to the pages and the browser.
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))
    # Libraries print, and must not do so into the replies.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    if "tensorflow" in sys.argv:
        with suppress(Exception):  # The task meets the same error, and reports it.
            _load_tensorflow()

    if not (request := sys.stdin.read()):
        return  # Whoever warmed this worker has gone.
    task, roots, *arguments = json.loads(request)
    workspace = Workspace.from_roots(roots)
    if task == "train":
        _train(open_run(workspace, arguments[0]))
    else:
        _answer(replies, task, workspace, arguments)


def _load_tensorflow() -> None:
    """Without Keras's optional libraries and the garbage collector, it loads in half the time."""
    hidden = [name for name in _OPTIONAL_FOR_KERAS if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    gc.disable()
    try:
        learner = import_module("classifier.models.cnn.learner")
    finally:
        for name in hidden:
            del sys.modules[name]
        gc.freeze()  # Later collections need not search the libraries either.
        gc.enable()
    learner.warm_up()


def _train(run: Run) -> None:
    with run.files.log.open("ab") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())
    # A cluster hands a run out again when it loses touch, though the first worker may live on.
    with run.files.training_lock():
        if not run.job:
            return
        try:
            outcome = train(run)
        except Exception as error:
            with suppress(OSError):
                traceback.print_exc()
            message = _explain(error, f"The details are in the run's {run.files.log.name}.")
            outcome = Outcome(state="failed", message=message, epochs=run.history.epochs)
        run.end(outcome)


def _answer(replies: TextIO, task: str, workspace: Workspace, arguments: list[str]) -> None:
    def reply(*report: object) -> None:
        print(json.dumps(report), file=replies, flush=True)

    def progress(what: str, done: int, total: int) -> None:
        reply("progress", what, done, total)

    try:
        match task, arguments:
            case "prepare", names:
                for name in names:
                    BaseFiles(workspace, BASES[name]).prepare(progress)
            case "rebuild", [run_id]:
                run = open_run(workspace, run_id)
                run.model.rebuild(run.files, workspace, progress)
            case "export", [run_id, format]:
                from classifier.exporting.build import build

                build(open_run(workspace, run_id), format, progress)
    except Exception as error:
        log = workspace.root / "worker.log"
        with suppress(OSError):
            log.write_text(traceback.format_exc(), encoding="utf-8")
        reply("error", _explain(error, f"The details are in the data folder's {log.name}."))
    else:
        reply("done")


def _explain(error: Exception, otherwise: str) -> str:
    if isinstance(error, WorkbenchError):
        return str(error)
    if isinstance(error, ImportError):
        return explain_import(error)
    if isinstance(error, MemoryError) or type(error).__name__ == "ResourceExhaustedError":
        return "Memory ran out. Use a smaller batch, smaller images or fewer filters."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EFBIG):
        return "The disk is full. Free some space, then continue."
    return f"The worker failed ({cause_of(error)}). {otherwise}"


if __name__ == "__main__":
    main()
    os._exit(0)  # Tearing TensorFlow down takes a second, and everything is saved.
