"""What is in a source, and the facts about it that hold for every reading."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from classifier.data.layout.folders import Folder
from classifier.data.layout.pairs import paired_files
from classifier.data.layout.tables import FileIndex, read_table, with_files_for_ids
from classifier.data.sources.encoding import ZipNames
from classifier.data.sources.table_files import Cells


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True)
class Listing:
    """A source's files, before any meaning is given to them."""

    images: Sequence[str]
    tables: Mapping[str, Cells] = field(default_factory=dict)
    unreadable: Sequence[Skipped] = ()
    folders: Sequence[str] = ()
    name: str = "Images"
    zip_names: ZipNames = field(default_factory=ZipNames)
    mask_like: Sequence[str] = ()
    """The images that are a few flat colours, as segmentation masks are."""

    def in_encoding(self, encoding: str | None) -> "Listing":
        if not encoding:
            return self

        def respelt(path: str) -> str:
            return self.zip_names.respelt(path, encoding)

        return replace(
            self,
            images=list(map(respelt, self.images)),
            tables={respelt(path): rows for path, rows in self.tables.items()},
            unreadable=[Skipped(respelt(file.path), file.reason) for file in self.unreadable],
            folders=list(map(respelt, self.folders)),
            mask_like=list(map(respelt, self.mask_like)),
        )


class Survey:
    """A listing as a tree, with its tables matched to its images."""

    def __init__(self, listing: Listing, file_column: str | None) -> None:
        self.listing = listing
        self.root = Folder.tree(listing.images)
        self.pairs = paired_files(self.root)
        index = FileIndex(listing.images if listing.tables else ())
        found = (read_table(p, rows, index, file_column) for p, rows in listing.tables.items())
        tables = {table.path: table for table in found if table}
        complete = [table for table in tables.values() if not table.unmatched]
        for path, rows in listing.tables.items():
            if path not in tables or tables[path].unmatched:
                joined = with_files_for_ids(rows, complete)
                if joined and (table := read_table(path, joined, index, None)):
                    tables[path] = table
        self.tables = list(tables.values())
        self.tabled = {image for table in self.tables for image in table.images if image}

    def column_titles(self) -> list[str]:
        columns = (column for table in self.tables for column in table.columns.values())
        return list({column.title.casefold(): column.title for column in columns}.values())
