"""Whether a run may join the queue."""

from classifier.core import quotas
from classifier.core.errors import QuotaError, RunError
from classifier.core.text import count, duration
from classifier.core.workspace import Workspace
from classifier.data.store.dataset import Dataset
from classifier.jobs.estimates import expected_seconds
from classifier.models.layers import check_memory
from classifier.models.pretrained.bases import base_files
from classifier.models.spec import ModelSpec

MAX_WAITING = 8
_STORED_BYTES_PER_PARAMETER = 16  # The last and the best weights, and the model twice.


def admit(dataset: Dataset, model: ModelSpec) -> float:
    """Refuse a run that is too large or too long. Returns its expected seconds."""
    workspace, architecture = dataset.workspace, model.architecture
    check_memory(architecture, model.settings.batch_size)
    base_files.large_download(workspace, model.bases)
    seconds = expected_seconds(dataset, model)
    if not (limits := quotas.quotas_of(workspace)):
        return seconds
    if seconds > 60 * limits.run_minutes:
        raise QuotaError(
            f"This run would take about {duration(seconds)}, and this server allows "
            f"{duration(60 * limits.run_minutes)}. Use fewer epochs or smaller images."
        )
    own = architecture.parameters - architecture.pretrained_parameters
    quotas.check_disk(workspace, own * _STORED_BYTES_PER_PARAMETER)
    return seconds


def most_waiting(workspace: Workspace) -> int:
    return limits.queued_runs if (limits := quotas.quotas_of(workspace)) else MAX_WAITING


def check_room(workspace: Workspace, waiting: int, more: int = 1) -> None:
    if waiting + more > (most := most_waiting(workspace)):
        raise RunError(
            f"You have {count(waiting, 'run')} already waiting, and {most} can wait at once. "
            "Let one finish, stop one, or start fewer."
        )
