"""Parquet files as Hugging Face writes them, with each picture's bytes beside its label."""

import json
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate
from typing import Any, TypeVar

from classifier.core.errors import ImageError
from classifier.data.containers.pictures import Pictures
from classifier.data.sources.source import MAX_FILE_BYTES, MAX_FILES, SourceFile

Result = TypeVar("Result")

_DAMAGED = "It is not a complete Parquet file. Download it again."


class ParquetReader:
    """Keeps one group of rows in memory at a time, for all of a source's files."""

    def __init__(self) -> None:
        self._held: dict[tuple[str, int], Any] = {}

    def read(self, file: SourceFile) -> Pictures | dict[str, Any]:
        """The file's pictures, or its columns if it is only a table."""
        return _with_parquet(file, lambda parquet: self._describe(file, parquet))

    def _describe(self, file: SourceFile, parquet: Any) -> Pictures | dict[str, Any]:
        from pyarrow import types

        groups = list(map(parquet.metadata.row_group, range(parquet.num_row_groups)))
        sizes, rows = [group.total_byte_size for group in groups], parquet.metadata.num_rows
        if rows > MAX_FILES or max(sizes, default=0) > 2 * MAX_FILE_BYTES:
            raise ImageError(f"It has over {MAX_FILES:,} rows, or 2 GB in one block. Use a part.")
        schema = parquet.schema_arrow
        pictures = [field.name for field in schema if "binary" in str(field.type)]
        plain = [f.name for f in schema if f.name not in pictures and not types.is_nested(f.type)]
        columns = _with_class_names(parquet.read(plain).to_pydict(), schema.metadata or {})
        if not pictures:
            return columns
        # Further columns of pictures are masks or other annotations.
        column = "image" if "image" in pictures else pictures[0]
        starts = [0, *accumulate(group.num_rows for group in groups)]

        def load(number: int) -> bytes:
            group = bisect_right(starts, number) - 1
            if (key := (file.path, group)) not in self._held:
                self._held.clear()
                self._held[key] = _with_parquet(file, lambda p: p.read_row_group(group, [column]))
            cell = self._held[key][column][number - starts[group]].as_py()
            content = cell.get("bytes") if isinstance(cell, dict) else cell
            return content if isinstance(content, bytes) else b""

        name = file.path.rpartition("/")[2]
        return Pictures(file.path, name, rows, sum(sizes) // max(rows, 1), load, columns)


def _with_parquet(file: SourceFile, use: Callable[[Any], Result]) -> Result:
    import pyarrow.parquet  # It is slow to load, and few datasets need it.

    try:
        with file.open() as stream:
            return use(pyarrow.parquet.ParquetFile(stream))
    except (pyarrow.ArrowException, OSError) as error:
        raise ImageError(_DAMAGED) from error


def _with_class_names(columns: dict[str, Any], metadata: dict[bytes, bytes]) -> dict[str, Any]:
    """A class is stored as its number, and -1 means that it is withheld."""
    about = json.loads(metadata.get(b"huggingface", b"{}"))
    for title, feature in about.get("info", {}).get("features", {}).items():
        if title in columns and isinstance(feature, dict) and "names" in feature:
            columns[title] = list(map(dict(enumerate(feature["names"])).get, columns[title]))
    return columns
