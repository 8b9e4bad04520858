"""Train a head on a pretrained base, and then perhaps the base's last stages."""

from classifier.core.storage import link_or_copy
from classifier.core.threads import Progress
from classifier.inference.model import Outputs
from classifier.models import litert
from classifier.models.pretrained.base_files import BaseFiles
from classifier.models.pretrained.features import features, shared_bases
from classifier.runs.examples import labels_of, reference_examples
from classifier.runs.records import Outcome
from classifier.runs.run import Run
from classifier.training import saving
from classifier.training.checkpoint import Checkpoint
from classifier.training.fit import Result, fit
from classifier.training.head_learner import HeadLearner


def train(run: Run, progress: Progress) -> Outcome:
    settings, job = run.settings, run.job
    assert job
    bases = shared_bases(run.workspace, settings)
    for number, files in enumerate(bases):
        if files.is_sound():
            continue
        if not settings.fine_tune_stages and litert.is_sound(own := run.files.body(number)):
            bases[number] = BaseFiles(run.workspace, files.base, own)  # As from a project file.
        else:
            progress("Loading TensorFlow", 0, 0)
            from classifier.models.pretrained.keras_base import prepare

            prepare(files, progress)
    if not run.files.tuning_checkpoint.exists():
        last_epoch = job.last_epoch or settings.epochs
        if settings.fine_tune_stages:
            last_epoch = min(last_epoch, settings.epochs)
        outcome = _train_head(run, bases, last_epoch, progress).outcome
        has_epochs_left = not job.last_epoch or job.last_epoch > outcome.epochs
        if not (settings.fine_tune_stages and has_epochs_left and outcome.state == "finished"):
            return outcome
    from classifier.training import fine_tuning

    return fine_tuning.train(run, bases[0], progress)


def _train_head(run: Run, bases: list[BaseFiles], last_epoch: int, progress: Progress) -> Result:
    settings, splits, dataset = run.settings, run.examples.splits, run.dataset()
    digests = [example.digest for example in run.examples.all]
    plain = run.examples.by_split(features(dataset, digests, settings, progress, 0, bases))
    copies = [
        features(dataset, digests[: len(splits["train"])], settings, progress, copy, bases)
        for copy in range(1, settings.base_passes)
    ]
    learner = HeadLearner(
        [plain["train"], *copies],
        labels_of(splits["train"]),
        [files.base.features for files in bases],
        len(run.classes),
        settings,
    )
    validation = learner.prepared(plain["validation"], labels_of(splits["validation"]))
    state = Checkpoint.read(run.files.checkpoint)
    result = fit(learner, learner.training, validation, settings, state, last_epoch, run.files)
    if result.weights:
        head = learner.head(result.weights)
        plain["train"] = plain["train"][reference_examples(run)]
        with saving.staged(run) as files:
            head.write(files.head)
            for number, base in enumerate(bases):
                link_or_copy(base.body, files.body(number))  # The run outlives the cache.
            seen = {split: Outputs(head.logits(rows), rows) for split, rows in plain.items()}
            saving.score(run, files, seen, result.epoch)
    return result
