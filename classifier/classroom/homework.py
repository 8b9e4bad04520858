"""The rules that a teacher sets for the runs on a handout."""

from contextlib import suppress
from pathlib import Path

from classifier.classroom.handouts import held_out_of
from classifier.core.errors import DatasetError
from classifier.core.storage import Document
from classifier.core.workspace import Workspace
from classifier.models.spec import ModelSpec


class Rules(Document):
    max_parameters: int | None = None
    """A pretrained base's parameters count too."""
    allows_pretrained: bool = True

    @property
    def sentences(self) -> list[str]:
        """Empty if anything goes."""
        sentences = []
        if self.max_parameters:
            sentences.append(f"Use at most {self.max_parameters:,} parameters.")
        if not self.allows_pretrained:
            sentences.append("Pretrained bases are not allowed.")
        return sentences

    def objection(self, parameters: int, is_pretrained: bool) -> str:
        """Why such a model can't be ranked, or "" if it can."""
        if is_pretrained and not self.allows_pretrained:
            return "It uses a pretrained base, which is not allowed."
        if self.max_parameters and parameters > self.max_parameters:
            return f"It has {parameters:,} parameters, and the budget is {self.max_parameters:,}."
        return ""

    def objection_to(self, model: ModelSpec) -> str:
        return self.objection(model.architecture.parameters, bool(model.bases))


def rules_for(workspace: Workspace, dataset_id: str) -> Rules:
    """A dataset that is not a handout has none."""
    with suppress(DatasetError):
        return Rules.read_if_present(folder_of(workspace, dataset_id) / "rules.json") or Rules()
    return Rules()


def set_rules(host: Workspace, handout_id: str, rules: Rules) -> None:
    rules.write(folder_of(host, handout_id) / "rules.json")


def folder_of(workspace: Workspace, handout_id: str) -> Path:
    """Homework is kept with the test images: no guest can read it, and it is deleted with them."""
    if held_out := held_out_of(workspace, handout_id):
        return held_out.folder
    raise DatasetError("That dataset is no longer handed out. Hand it out again first.")
