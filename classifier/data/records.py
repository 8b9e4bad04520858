"""What a dataset's folder stores."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, ConfigDict

from classifier.data.layout import Skipped
from classifier.data.names import Split
from classifier.storage import Document


@dataclass(frozen=True, slots=True)
class ImageRecord:
    path: str
    """Where it was in the source. For display only."""
    digest: str
    offset: int
    length: int
    width: int
    height: int
    mode: str
    coloured: bool
    """False for a grey picture, even in an RGB file."""
    label: str | None = None
    source_split: Split | None = None
    split: Split | None = None
    """None for an unlabelled image."""


class SplitPlan(BaseModel):
    model_config = ConfigDict(frozen=True)

    validation_share: float = 0.2
    seed: int = 0
    hold_out: bool = False
    """Keep the source's validation folder for testing, and carve validation from training."""


class About(Document):
    name: str
    created: datetime
    credit: str = ""
    origin: str | None = None
    """Identifies the source, so that the same one is imported once."""


class Contents(Document):
    images: list[ImageRecord]
    plan: SplitPlan
    skipped: list[Skipped]
    other_names: dict[str, dict[str, str]]
    """Names for the classes that a table in the source offers, by column title."""
    last_edit: str | None = None
    """What was changed last; None while the dataset equals its source."""
