"""What the Explore page remembers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from streamlit.typing import UploadedFile

from classifier.data.layout.listing import Skipped
from classifier.data.store.dataset import Dataset
from classifier.data.store.records import ImageRecord
from ui import session

EDITED_CLASS = session.Parameter("class", page="explore")


class ExploreTab(session.Tab):
    LABEL = "Label"
    CLASSES = "Classes"
    RECORD = "Record"
    GALLERY = "Gallery"
    HEALTH_CHECK = "Health check"
    SKIPPED_FILES = "Skipped files"


@dataclass
class GalleryFilter:
    dataset_id: str = ""
    pool: str = ""
    labels: list[str] = field(default_factory=list)
    name: str = ""

    def reset(self, dataset_id: str, pool: str) -> None:
        self.dataset_id, self.pool, self.labels, self.name = dataset_id, pool, [], ""

    def apply(self, images: Sequence[ImageRecord]) -> list[ImageRecord]:
        name = self.name.strip().casefold()
        return [
            image
            for image in images
            if (not self.labels or image.label in self.labels) and name in image.path.casefold()
        ]


@dataclass(frozen=True)
class Drop:
    """Uploaded files, and the class that they were dropped on."""

    dataset: Dataset
    label: str
    files: list[UploadedFile]


@dataclass
class Additions:
    waiting: list[Drop] = field(default_factory=list)
    drops: int = 0
    """Part of the uploader's key, since only a new key empties it."""
    refused: list[Skipped] = field(default_factory=list)
    """The files of the last drop that were not added."""
