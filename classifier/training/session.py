"""One job from start to end."""

from classifier.jobs import queue
from classifier.runs.records import Outcome
from classifier.runs.run import Run
from classifier.training.stages import StoppedError, stage_reporter


def train(run: Run) -> Outcome:
    progress = stage_reporter(run)
    try:
        progress("Starting", 0, 0)
        if run.settings.is_pretrained:
            from classifier.training import transfer

            return transfer.train(run, progress)
        from classifier.training import own_cnn  # Only this one always takes TensorFlow.

        return own_cnn.train(run, progress)
    except StoppedError:
        return queue.stopped_before_training(run)
