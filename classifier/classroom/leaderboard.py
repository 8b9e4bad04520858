"""Runs that students chose to submit, scored on the teacher's test images."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import Field

from classifier.classroom.handouts import exam_for
from classifier.classroom.room import tag_of
from classifier.core.errors import RunError, StorageError
from classifier.core.storage import Document
from classifier.core.text import percent
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace, unique_name
from classifier.data.layout.names import Split
from classifier.inference.exams import further_exam
from classifier.inference.predictor import saved_model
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

    @property
    def headline(self) -> float:
        return self.scores["test"].headline if self.scores else self.test_accuracy

    def brief(self, split: Split) -> str:
        if self.scores:
            return self.scores[split].brief()
        return percent(self.test_accuracy if split == "test" else self.validation_accuracy)


def submit(run: Run, student: str, progress: Progress) -> None:
    """It takes the place of the student's earlier one for that dataset."""
    saved_model(run)
    if not (held := exam_for(run.workspace, run.info.dataset_id)):
        raise RunError("Only a run on a dataset that the teacher handed out can be submitted.")
    student, exam = unique_name(student, ()), further_exam(run, held, progress)
    test = score_of(exam.examples, run.classes, exam.probabilities, run.threshold)
    if exam.left_out:  # Images of classes that the model lacks count against it.
        classes, images = [*test.classes, "other classes"], [*test.images, exam.left_out]
        test = replace(test, classes=classes, images=images, right=[*test.right, 0])
    earlier = submission_of(run.workspace, run.info.dataset_id)
    Submission(
        student=student,
        run_name=run.name,
        validation_accuracy=run.scores["validation"].accuracy,
        test_accuracy=test.accuracy,
        scores={"validation": run.scores["validation"], "test": test},
        tries=earlier.tries + 1 if earlier else 1,
    ).write(_file(run.workspace, run.info.dataset_id))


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


def standings(host: Workspace, handout_id: str) -> list[tuple[str, Submission]]:
    """Best first, each with its student's tag."""
    found = [(tag_of(g), sent) for g in host.guests() if (sent := submission_of(g, handout_id))]
    return sorted(found, key=lambda row: (-row[1].headline, row[1].tries))


def _file(guest: Workspace, handout_id: str) -> Path:
    return guest.root / f"submission-{handout_id}.json"
