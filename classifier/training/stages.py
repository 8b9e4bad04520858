"""Progress through the work before training, during which a stop ends the run at once."""

import time

from classifier.core.threads import Progress
from classifier.runs import events
from classifier.runs.run import Run


class StoppedError(Exception):
    pass


def stage_reporter(run: Run) -> Progress:
    next_report, last_task = 0.0, ""

    def progress(task: str, done: int, total: int) -> None:
        nonlocal next_report, last_task
        if time.monotonic() >= next_report or task != last_task:
            next_report, last_task = time.monotonic() + 0.3, task
            events.append(run.files.events, events.Stage(task, done, total))
            if run.files.stop_request.exists():
                raise StoppedError

    return progress
