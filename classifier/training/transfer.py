"""Train a head on a pretrained base, and then perhaps the base's last stages."""

from classifier.bases.features import features
from classifier.bases.store import BaseFiles
from classifier.inference.model import Seen
from classifier.models.catalog import parts_of
from classifier.parallel import Progress
from classifier.runs.examples import labels_of, reference_examples
from classifier.runs.records import Outcome
from classifier.runs.run import Run
from classifier.storage import link_or_copy
from classifier.training import saving
from classifier.training.checkpoint import Checkpoint
from classifier.training.fit import Result, fit
from classifier.training.head_learner import HeadLearner


def train(run: Run, progress: Progress) -> Outcome:
    bases = [BaseFiles(run.workspace, base) for base in parts_of(run.settings.base)]
    for files in bases:
        if not files.is_ready:
            progress("Loading TensorFlow", 0, 0)
            from classifier.networks.pretrained import prepare

            prepare(files, progress)
    if not run.files.tuning_checkpoint.exists():
        result = _train_head(run, bases, progress)
        if not run.settings.fine_tune_stages or result.outcome.state != "finished":
            return result.outcome
    from classifier.training import fine_tuning

    return fine_tuning.train(run, bases[0], progress)


def _train_head(run: Run, bases: list[BaseFiles], progress: Progress) -> Result:
    settings, splits, dataset, job = run.settings, run.examples.splits, run.dataset(), run.job
    assert job
    digests = [example.digest for example in run.examples.all]
    plain = run.examples.by_split(features(dataset, digests, settings, progress))
    copies = [
        features(dataset, digests[: len(splits["train"])], settings, progress, copy)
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
    last_epoch = settings.epochs if settings.fine_tune_stages else job.last_epoch or settings.epochs
    state = Checkpoint.read(run.files.checkpoint)
    result = fit(learner, learner.training, validation, settings, state, last_epoch, run.files)
    if result.weights:
        head = learner.head(result.weights)
        plain["train"] = plain["train"][reference_examples(run)]
        with saving.staged(run) as files:
            head.write(files.head)
            for number, base in enumerate(bases):
                link_or_copy(base.body, files.body(number))  # The run outlives the cache.
            seen = {split: Seen(head.logits(rows), rows) for split, rows in plain.items()}
            saving.score(run, files, seen, result.epoch)
    return result
