"""One job from start to end: each phase of a model's training, saved as it ends."""

from dataclasses import replace

from classifier.jobs import queue
from classifier.models.learner import Learner, Phase, TrainingData
from classifier.runs import events
from classifier.runs.examples import training_data
from classifier.runs.records import Outcome
from classifier.runs.run import Run
from classifier.training import saving
from classifier.training.batches import steps_per_epoch
from classifier.training.checkpoint import Checkpoint
from classifier.training.fit import fit
from classifier.training.stages import StoppedError, stage_reporter


def train(run: Run) -> Outcome:
    progress = stage_reporter(run)
    try:
        progress("Starting", 0, 0)
        return _train_phases(run, training_data(run, progress))
    except StoppedError:
        return queue.stopped_before_training(run)


def _train_phases(run: Run, data: TrainingData) -> Outcome:
    job, phases = run.job, run.model.phases()
    assert job
    epoch_steps, earlier_steps = steps_per_epoch(len(data.labels["train"]), run.settings), 0
    for number, phase in enumerate(phases):
        state, later = Checkpoint.read(run.folder / phase.checkpoint), phases[number + 1 :]
        # A continued run goes on in the last phase that it had begun.
        if not any((run.folder / each.checkpoint).exists() for each in later):
            planned = earlier_steps // epoch_steps + phase.epochs
            last_epoch = job.last_epoch or planned
            if later:
                last_epoch = min(last_epoch, planned)
            outcome = _train_phase(run, phase, data, state, earlier_steps, last_epoch)
            has_epochs_left = not job.last_epoch or job.last_epoch > outcome.epochs
            if outcome.state != "finished" or not has_epochs_left:
                break
        earlier_steps = state.step
    return outcome


def _train_phase(
    run: Run, phase: Phase, data: TrainingData, state: Checkpoint, earlier_steps: int, last: int
) -> Outcome:
    """`earlier_steps` were taken by the phases before it, and `last` is the epoch to end at."""
    learner = phase.learner(data, run.files)
    if earlier_steps and not state.step:
        state = _starting_from_saved(run, learner, replace(state, step=earlier_steps))
    result = fit(learner, state, last, run.files)
    earlier_epochs = earlier_steps / steps_per_epoch(len(learner.training), learner.settings)
    is_kept = result.epoch > earlier_epochs
    if is_kept:
        events.append(run.files.events, events.SAVING)
        with saving.staged(run) as files:
            saving.score(run, data, files, learner.save(result.weights, files), result.epoch)
    return _with_verdict(result.outcome, phase, is_kept) if earlier_steps else result.outcome


def _starting_from_saved(run: Run, learner: Learner, state: Checkpoint) -> Checkpoint:
    """The saved model's score is the one to beat."""
    manifest, validated = run.manifest, run.history.curve("validation", whole=True)
    assert manifest
    best = next(point for point in reversed(validated) if point.epoch == manifest.epoch)
    weights = learner.weights
    return replace(state, weights=weights, best=best, best_weights=weights)


def _with_verdict(outcome: Outcome, phase: Phase, is_kept: bool) -> Outcome:
    state, message = outcome.state, outcome.message
    if state == "diverged":  # There is still a sound model.
        state, message = "finished", f"{phase.title} diverged. Try a lower learning rate."
    if is_kept:
        message += f" {phase.title} improved validation, and was kept."
    else:
        message += f" {phase.title} did not improve validation, so the model was left as it was."
    return outcome.model_copy(update={"state": state, "message": message})
