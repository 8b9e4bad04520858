"""Runs that students chose to submit, scored on the teacher's test images."""

from contextlib import suppress
from pathlib import Path

from classifier.classroom.handouts import exam_for
from classifier.classroom.room import tag_of
from classifier.core.errors import RunError, StorageError
from classifier.core.storage import Document
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace, unique_name
from classifier.inference.exams import further_exam
from classifier.inference.predictor import saved_model
from classifier.runs.examples import labels_of
from classifier.runs.run import Run
from classifier.runs.scores import decide


class Submission(Document):
    """Kept in the student's workspace, and deleted with it. Only the teacher sees the score."""

    student: str
    run_name: str
    validation_accuracy: float
    test_accuracy: float
    tries: int


def submit(run: Run, student: str, progress: Progress) -> None:
    """It takes the place of the student's earlier one for that dataset."""
    manifest, held = saved_model(run), exam_for(run.workspace, run.info.dataset_id)
    if not held:
        raise RunError("Only a run on a dataset that the teacher handed out can be submitted.")
    student, exam = unique_name(student, ()), further_exam(run, held, progress)
    right = decide(exam.probabilities, run.threshold) == labels_of(exam.examples)
    earlier = submission_of(run.workspace, run.info.dataset_id)
    Submission(
        student=student,
        run_name=run.name,
        validation_accuracy=manifest.validation_accuracy,
        test_accuracy=int(right.sum()) / (len(right) + exam.left_out),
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
    return sorted(found, key=lambda row: (-row[1].test_accuracy, row[1].tries))


def _file(guest: Workspace, handout_id: str) -> Path:
    return guest.root / f"submission-{handout_id}.json"
