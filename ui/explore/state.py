"""What the Explore page remembers."""

from dataclasses import dataclass, field

from streamlit.typing import UploadedFile

from classifier.data.layout.placement import Skipped
from classifier.data.store.dataset import Dataset
from ui import session

EDITED_CLASS = session.Parameter("class", page="explore")


class ExploreTab(session.Tab):
    CLASSES = "Classes"
    RECORD = "Record"
    GALLERY = "Gallery"
    HEALTH_CHECK = "Health check"
    SIZES_AND_COLOURS = "Sizes and colours"
    SKIPPED_FILES = "Skipped files"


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
