"""Runs that students chose to submit, scored on the teacher's test images."""

import itertools
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from classifier.classroom import homework
from classifier.classroom.handouts import held_out_of
from classifier.classroom.room import tag_of
from classifier.core.errors import DatasetError, RunError, StorageError
from classifier.core.spreadsheet import Cell, to_csv
from classifier.core.storage import Document
from classifier.core.text import percent
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace, unique_name
from classifier.data.layout.names import Split
from classifier.inference.predictor import saved_model
from classifier.inference.scoring import score_dataset
from classifier.runs.records import score_of
from classifier.runs.run import Run
from classifier.runs.scores import Score


class Submission(Document):
    """Kept in the student's workspace, and deleted with it. Only the teacher sees the score."""

    student: str
    run_name: str
    validation_accuracy: float
    test_accuracy: float
    tries: int
    scores: dict[Split, Score] = Field(default_factory=dict)
    """The first release stored only the accuracies."""
    parameters: int | None = None
    """The first release did not store the model's size or kind."""
    is_pretrained: bool = False

    @property
    def headline(self) -> float:
        return self.scores["test"].headline if self.scores else self.test_accuracy

    def brief(self, split: Split) -> str:
        if self.scores:
            return self.scores[split].brief()
        return percent(self.test_accuracy if split == "test" else self.validation_accuracy)

    def objection(self, rules: homework.Rules) -> str:
        if self.parameters is not None:
            return rules.objection(self.parameters, self.is_pretrained)
        return "Its size was not recorded. It must be submitted again." if rules.sentences else ""


class Standing(NamedTuple):
    """A row of the leaderboard."""

    place: int | None
    """None for the baseline, and for an entry that breaks the rules."""
    tag: str
    """The student's, or "" for the baseline."""
    submission: Submission
    objection: str = ""


def submit(run: Run, student: str, progress: Progress) -> None:
    """It takes the place of the student's earlier one for that dataset."""
    workspace, handout_id = run.workspace, run.info.dataset_id
    if objection := homework.rules_for(workspace, handout_id).objection_to(run.model):
        raise RunError(f"'{run.name}' breaks the homework's rules. {objection} Submit another run.")
    earlier = submission_of(workspace, handout_id)
    tries = earlier.tries + 1 if earlier else 1
    submission = _scored(run, handout_id, unique_name(student, ()), tries, progress)
    submission.write(_file(workspace, handout_id))


def set_baseline(host: Workspace, handout_id: str, run: Run | None, progress: Progress) -> None:
    """Score one of the teacher's runs like a submission. The score outlives the run."""
    file = _baseline_file(host, handout_id)
    if run:
        _scored(run, handout_id, "Baseline", 1, progress).write(file)
    else:
        file.unlink(missing_ok=True)


def baseline_of(workspace: Workspace, handout_id: str) -> Submission | None:
    with suppress(DatasetError, StorageError):
        return Submission.read_if_present(_baseline_file(workspace, handout_id))
    return None


def _scored(run: Run, handout_id: str, student: str, tries: int, progress: Progress) -> Submission:
    saved_model(run)
    if not (held := held_out_of(run.workspace, handout_id)):
        raise RunError("Only a run on a dataset that the teacher handed out can be submitted.")
    scored = score_dataset(run, held, progress)
    test = score_of(scored.examples, run.classes, scored.probabilities, run.threshold)
    if scored.left_out:  # Images of classes that the model lacks count against it.
        classes, images = [*test.classes, "other classes"], [*test.images, scored.left_out]
        test = replace(test, classes=classes, images=images, right=[*test.right, 0])
    return Submission(
        student=student,
        run_name=run.name,
        validation_accuracy=run.scores["validation"].accuracy,
        test_accuracy=test.accuracy,
        scores={"validation": run.scores["validation"], "test": test},
        tries=tries,
        parameters=run.model.architecture.parameters,
        is_pretrained=bool(run.model.bases),
    )


def submission_of(guest: Workspace, handout_id: str) -> Submission | None:
    with suppress(StorageError):
        return Submission.read_if_present(_file(guest, handout_id))
    return None


def name_of(guest: Workspace) -> str:
    """The name on a student's newest submission, or "" if they have made none."""
    with suppress(StorageError, FileNotFoundError):
        if files := list(guest.root.glob(_file(guest, "*").name)):
            return Submission.read(max(files, key=lambda file: file.stat().st_mtime_ns)).student
    return ""


def standings(host: Workspace, handout_id: str) -> list[Standing]:
    """Best first, with the baseline in its place. Entries that break today's rules come last."""
    rules = homework.rules_for(host, handout_id)
    rows = [
        Standing(None, tag_of(guest), sent, sent.objection(rules))
        for guest in host.guests()
        if (sent := submission_of(guest, handout_id))
    ]
    if baseline := baseline_of(host, handout_id):
        rows.insert(0, Standing(None, "", baseline))  # An equal score does not beat it.
    rows.sort(key=lambda row: (bool(row.objection), -row.submission.headline, row.submission.tries))
    places = itertools.count(1)
    return [
        row._replace(place=next(places)) if row.tag and not row.objection else row for row in rows
    ]


def as_csv(rows: list[Standing]) -> bytes:
    """`test_score` decides the places: it is balanced accuracy where the classes are uneven."""
    table: list[tuple[Cell, ...]] = [
        (
            *("place", "student", "tag", "run", "test_score", "test_accuracy"),
            *("validation_accuracy", "parameters", "pretrained", "tries", "broken_rule"),
        )
    ]
    for place, tag, sent, objection in rows:
        scores = (sent.headline, sent.test_accuracy, sent.validation_accuracy)
        pretrained = "yes" if sent.is_pretrained else "no"
        table.append(
            (
                *(place, sent.student, tag, sent.run_name),
                *(round(score, 4) for score in scores),
                *(sent.parameters, pretrained if sent.parameters else None, sent.tries, objection),
            )
        )
    return to_csv(table)


def _baseline_file(workspace: Workspace, handout_id: str) -> Path:
    return homework.folder_of(workspace, handout_id) / "baseline.json"


def _file(guest: Workspace, handout_id: str) -> Path:
    return guest.root / f"submission-{handout_id}.json"
