"""How to read a source. A user states some of it, and the rules fill in the rest."""

from collections.abc import Mapping
from typing import Any, Literal, Self, TypedDict

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from classifier.core.errors import DatasetError

LabelSource = Literal["folders", "inner-folders", "file-names", "table", "none"]
Use = Literal["train", "validation", "test", "unlabelled", "ignored", "ordinary"]
ZipEncoding = Literal["utf-8", "cp850", "cp852", "cp866", "cp932", "gb18030", "cp949", "big5hkscs"]

NO_COLUMN = "none"


class ChoiceArguments(TypedDict, total=False):
    """The choices that Python takes as keyword arguments, and the command line as flags."""

    labels_from: LabelSource | None
    folder_level: int | None
    name_part: int | None
    table: str | None
    file_column: str | None
    label_column: str | None
    split_column: str | None
    use: Mapping[str, Use] | None
    zip_encoding: ZipEncoding | None


class Choices(BaseModel):
    """None leaves a choice open."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    labels_from: LabelSource | None = None
    folder_level: int | None = Field(None, ge=1)
    """Counted from 1, without wrapper folders and split folders."""
    name_part: int | None = Field(None, ge=1)
    """Which word or number of a file's name is its class."""
    table: str | None = None
    file_column: str | None = None
    label_column: str | None = None
    split_column: str | None = None
    use: dict[str, Use] = Field(default_factory=dict)
    """By a folder's path, `split:WORD` for a split column, or paired files such as `*mask*`."""
    zip_encoding: ZipEncoding | None = None
    names_column: str | None = None
    """Name the classes from this column of a table that came with them."""
    renames: dict[str, str | None] = Field(default_factory=dict)
    """New names by found name. The same name twice merges, and None leaves a class out."""
    test_set: bool = False
    """Every image is for testing, and a flat folder is one class."""

    @classmethod
    def of(cls, **arguments: Any) -> Self:
        return cls().changed({name: v for name, v in arguments.items() if v is not None})

    def changed(self, changes: Mapping[str, Any]) -> Self:
        try:
            return self.model_validate({**self.model_dump(), **changes})
        except ValidationError as error:
            [fault, *_] = error.errors()
            expected = fault["msg"].replace("Input", "It").replace("Extra inputs", "Other choices")
            raise DatasetError(
                f"'{fault['input']}' is no choice for {fault['loc'][0]}. {expected}."
            ) from None

    def refined(self, changes: Mapping[str, Any]) -> Self:
        """Like `changed`, but uses are added to the present ones."""
        return self.changed({**changes, "use": {**self.use, **changes.get("use", {})}})

    @property
    def label_source(self) -> LabelSource | None:
        """Naming a column, a level or a part of the name also says where the labels are."""
        if self.labels_from:
            return self.labels_from
        if self.label_column or self.table:
            return "table"
        if self.folder_level:
            return "folders"
        return "file-names" if self.name_part else None
