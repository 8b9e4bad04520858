"""How the page shows each class. It is kept with the run."""

import io
from typing import Annotated

from PIL import ImageOps
from pydantic import BaseModel, ConfigDict, Field

from classifier.core import images, markup
from classifier.core.storage import Document
from classifier.runs.run import Run

MAX_EMOJI_LENGTH = 16
"""One emoji can take a dozen code points."""
_PICTURE_SIDE = 160
_FILE = "looks.json"


class Look(BaseModel):
    model_config = ConfigDict(frozen=True)

    emoji: str = ""
    picture: Annotated[str, Field(pattern="^(data:image/jpeg;base64,[A-Za-z0-9+/=]*)?$")] = ""


class Looks(Document):
    classes: dict[str, Look] = Field(default_factory=dict)
    speak: bool = False
    """Whether the page starts out saying each answer aloud."""

    def of(self, name: str) -> Look:
        return self.classes.get(name, Look())


def read(run: Run) -> Looks:
    return Looks.read_if_present(run.folder / _FILE) or Looks()


def set_speaking(run: Run, speak: bool) -> None:
    read(run).model_copy(update={"speak": speak}).write(run.folder / _FILE)


def set_emoji(run: Run, name: str, emoji: str) -> None:
    _change(run, name, emoji=emoji.strip()[:MAX_EMOJI_LENGTH])


def set_picture(run: Run, name: str, content: bytes | None) -> None:
    """Keeps a small square of it, without its metadata. None removes the picture."""
    address = ""
    if content is not None:
        square, jpeg = (_PICTURE_SIDE, _PICTURE_SIDE), io.BytesIO()
        ImageOps.fit(images.decode(content).picture, square).save(jpeg, "JPEG", quality=85)
        address = markup.data_address(jpeg.getvalue())
    _change(run, name, picture=address)


def _change(run: Run, name: str, **changes: str) -> None:
    looks = read(run)
    classes = looks.classes | {name: looks.of(name).model_copy(update=changes)}
    looks.model_copy(update={"classes": classes}).write(run.folder / _FILE)
