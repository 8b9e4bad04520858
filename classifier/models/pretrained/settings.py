"""The settings of a head on a pretrained base."""

from typing import Literal, Self

from classifier.models.pretrained.bases.catalog import CHOICES, SPATIAL
from classifier.models.settings import Settings, setting


class PretrainedSettings(Settings):
    kind_title = "a pretrained base"

    base: Literal[tuple(CHOICES)] = setting(  # type: ignore[valid-type]
        SPATIAL.name, "Base", "A network that has already learnt to see, from millions of photos."
    )
    hidden_units: int = setting(
        0,
        "Hidden layer",
        "Neurons between the base and the output. With 0, the output reads the base directly.",
        0,
        2048,
    )
    regularisation: float = setting(
        3.0,
        "Regularisation",
        "Keeps the head's weights small, to reduce overfitting. It weakens with more images.",
        0.0,
        1000.0,
    )
    cross_validation: bool = setting(
        False,
        "Cross-validation",
        "Learns from the validation images too, and scores each image with a head that never saw "
        "it. It is not used with fine-tuning, or with a share of the images.",
    )
    copies: int = setting(
        2,
        "Augmented copies",
        "How many changed copies of each training image go through the base, if any "
        "augmentation is on. Each takes as long as the original did.",
        1,
        20,
    )
    fine_tune_stages: int = setting(
        0,
        "Stages to fine-tune",
        "After the head, train this many of the base's last stages too. 0 turns it off.",
        0,
        4,
    )
    fine_tune_epochs: int = setting(
        3, "Fine-tuning epochs", "Each is far slower than an epoch of the head.", 1, 100
    )
    fine_tune_rate: float = setting(
        1e-4, "Fine-tuning rate", "Keep it low, or the base forgets what it knew.", 1e-6, 0.01
    )

    @property
    def base_passes(self) -> int:
        """How often each training image goes through the base: once, and once for each copy."""
        return 1 + self.copies if self.augments else 1

    @property
    def trains_on_tensorflow(self) -> bool:
        return bool(self.fine_tune_stages)

    @property
    def cross_validates(self) -> bool:
        return self.cross_validation and not self.fine_tune_stages and self.training_share == 1

    @property
    def planned_epochs(self) -> int:
        return self.epochs + (self.fine_tune_epochs if self.fine_tune_stages else 0)

    @property
    def further_epochs(self) -> int:
        return self.fine_tune_epochs if self.fine_tune_stages else super().further_epochs

    def continued(self, epochs: int) -> Self:
        return super().continued(epochs).model_copy(update={"fine_tune_epochs": epochs})

    def against_overfitting(self) -> list[str]:
        """Not Flip: a head has no safe flip, and its classes may be left and right."""
        return ["raise Regularisation", *([] if self.moves_images else ["turn on Zoom"])]

    def against_underfitting(self) -> list[str]:
        return [*super().against_underfitting(), "lower Regularisation"]
