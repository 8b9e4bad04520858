"""What a dataset's folder stores."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from classifier.core.errors import DatasetError
from classifier.core.intensity import Levels, Scale
from classifier.core.storage import Document
from classifier.data.checks.quality import Quality
from classifier.data.layout.choices import Choices
from classifier.data.layout.listing import Skipped
from classifier.data.layout.names import Split


@dataclass(frozen=True)
class ImageRecord:
    id: int
    """Its position in the dataset. Images are excluded, never removed, so it is stable."""
    path: str
    """Where it was in the source. For display only."""
    digest: str
    offset: int
    length: int
    width: int
    height: int
    mode: str
    quality: Quality
    picture: str = ""
    """Shared by copies of one picture, even resized, saved again, mirrored or turned."""
    augmented: bool | None = None
    """Whether it is its picture mirrored, turned or brightened. None until it has been compared."""
    scene: str = ""
    """Shared by copies and by close look-alikes, such as frames of one video."""
    label: str | None = None
    source_split: Split | None = None
    """None if the image came without a label, or was added later."""
    split: Split | None = None
    """None for an image that is unlabelled or excluded."""
    excluded: bool = False
    burst: str = ""
    """Shared by the frames of one recording from a camera, which are in order."""
    clip: str | None = None
    """Shared by files that are consecutive frames. Empty for others, and None until examined."""
    taught: bool = False
    """Added to correct a model, so it always trains."""
    last_split: Split | None = None
    """Where an excluded image was, and returns to."""
    levels: Levels | None = None
    scale: Scale | None = None
    """The dataset's, with which a grey image of over 8 bits is shown and measured."""

    def changed(self, **fields: Any) -> "ImageRecord":
        """As `dataclasses.replace`, which is too slow for a pass over 100,000 images."""
        copy = object.__new__(ImageRecord)
        object.__setattr__(copy, "__dict__", self.__dict__ | fields)
        return copy

    @property
    def picture_key(self) -> str:
        """For caches of the picture as it is shown: the digest, and any scale."""
        return f"{self.digest}-{self.scale.name}" if self.scale else self.digest

    @property
    def is_used(self) -> bool:
        return bool(self.label) and not self.excluded

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]


class SplitPlan(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    validation_share: float = 0.2
    seed: int = 0
    hold_out: bool = False
    """Keep the source's validation folder for testing, and carve validation from training."""
    keep_subfolders: bool | None = None
    """Keep each subfolder of a class (one part, one patient, one sitting) on one side.

    None does so unless validation would take far more than its share.
    """

    def changed(self, changes: Mapping[str, Any]) -> Self:
        try:
            return self.model_validate({**self.model_dump(), **changes})
        except ValidationError:
            raise DatasetError(
                f"A split can't have {changes}. It takes a validation_share such as 0.2, a whole "
                "number as seed, and True or False for hold_out and keep_subfolders."
            ) from None


class About(Document):
    name: str
    created: datetime
    credit: str = ""
    origin: str | None = None
    """Identifies the source, so that the same one is imported once."""
    answer: Choices | None = None
    """How the user chose to read a source that has several readings."""
    handed_out: bool = False
    """A teacher's dataset, which a class shares and nobody edits."""


class Contents(Document):
    images: list[ImageRecord] = Field(default_factory=list)
    plan: SplitPlan = SplitPlan()
    skipped: list[Skipped] = Field(default_factory=list)
    made_classes: list[str] = Field(default_factory=list)
    """Classes made by hand, which exist even while they are empty."""
    edits: int = 0
    last_edit: str | None = None

    def only(self, digests: set[str]) -> "Contents":
        kept = (image for image in self.images if image.digest in digests)
        return self.model_copy(update={"images": [i.changed(id=n) for n, i in enumerate(kept)]})
