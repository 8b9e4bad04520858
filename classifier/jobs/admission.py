"""Whether a run may join the queue."""

from classifier.core import quotas
from classifier.core.errors import QuotaError, RunError
from classifier.core.text import count, duration
from classifier.core.workspace import Workspace
from classifier.models.architecture import Architecture, check_memory
from classifier.models.settings import Settings

MAX_WAITING = 8
_STORED_BYTES_PER_PARAMETER = 16  # The last and the best weights, and the model twice.


def check_run(
    workspace: Workspace, network: Architecture, settings: Settings, seconds: float
) -> None:
    check_memory(network, settings.batch_size)
    if not (limits := quotas.quotas_of(workspace)):
        return
    if seconds > 60 * limits.run_minutes:
        raise QuotaError(
            f"This run would take about {duration(seconds)}, and this server allows "
            f"{duration(60 * limits.run_minutes)}. Use fewer epochs or smaller images."
        )
    own = sum(layer.parameters for layer in network.layers if layer.kind != "Pretrained")
    quotas.check_disk(workspace, own * _STORED_BYTES_PER_PARAMETER)


def most_waiting(workspace: Workspace) -> int:
    return limits.queued_runs if (limits := quotas.quotas_of(workspace)) else MAX_WAITING


def check_room(workspace: Workspace, waiting: int, more: int = 1) -> None:
    if waiting + more > (most := most_waiting(workspace)):
        raise RunError(
            f"You have {count(waiting, 'run')} already waiting, and {most} can wait at once. "
            "Let one finish, stop one, or start fewer."
        )
