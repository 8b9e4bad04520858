"""Replace each container in a source by ordinary image files and a table of their labels."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from classifier.core.errors import ImageError
from classifier.data.containers import arrays
from classifier.data.containers.parquet import ParquetReader
from classifier.data.containers.pictures import Pictures
from classifier.data.layout import names
from classifier.data.sources.reading import has_image_suffix
from classifier.data.sources.source import LimitError, Source, SourceFile
from classifier.data.sources.table_files import tidy

_TEACHABLE_MACHINE_NAME = re.compile(r"(.+)-!-\d+\.\w+")
MAX_ARRAY_BYTES = 10**9
_MOST_ILLUSTRATIONS = 100


def unpack(source: Source, most_array_bytes: int = MAX_ARRAY_BYTES) -> Source:
    source = replace(source, tables={})
    _label_teachable_machine_samples(source)
    loose = sum(has_image_suffix(file.path) for file in source.files)
    refused: dict[str, str] = {}
    found = _read_parquet(source, refused)
    # Beside image files, arrays are something that was made from them, such as features.
    if loose <= _MOST_ILLUSTRATIONS:
        stored = _read_arrays(source, refused, most_array_bytes)
        if sum(pictures.count for pictures in stored) > loose:
            found += stored
    source.check_count(len(source.files) + sum(p.count for p in _without_repeats(found)))
    source.check_size(sum(pictures.count * pictures.bytes_each for pictures in found))
    used = {*source.tables, *(path for p in found for path in (p.path, p.label_path))}
    source.files = [
        SourceFile.refused(file.path, refused[file.path]) if file.path in refused else file
        for file in source.files
        if file.path not in used
    ]
    for pictures in _without_repeats(found):
        _add(source, pictures)
    return source


def _label_teachable_machine_samples(source: Source) -> None:
    """A project is a zip of `<class>-!-<number>.jpg` and a manifest."""
    rows = defaultdict(list)
    for file in source.files:
        if "-!-" in file.path:
            folder, name = posixpath.split(file.path)
            if match := _TEACHABLE_MACHINE_NAME.fullmatch(name):
                rows[posixpath.join(folder, "manifest.json")].append([name, match[1]])
    source.tables |= {path: [["file", "label"], *found] for path, found in rows.items()}


def _read_parquet(source: Source, refused: dict[str, str]) -> list[Pictures]:
    reader, found = ParquetReader(), []
    for file in source.files:
        if file.path.lower().endswith(".parquet"):
            with _noting_refusal(file, refused):
                if isinstance(content := reader.read(file), Pictures):
                    found.append(content)
                else:
                    rows = zip(*content.values(), strict=True)
                    source.tables[file.path] = tidy([list(content), *rows])
    return found


def _read_arrays(source: Source, refused: dict[str, str], most_bytes: int) -> list[Pictures]:
    """A file is refused if it would take those in memory past `most_bytes`."""
    found: list[Pictures] = []
    named: list[arrays.NamedArray] = []
    for file in source.files:
        with _noting_refusal(file, refused):
            if arrays.SUFFIX.search(file.path):
                refused[file.path] = "It holds no stack of pictures, or labels for one."
                new = arrays.read_arrays(file, max(most_bytes, 0))
                most_bytes -= sum(array.values.nbytes for array in new)
                named += new
            elif arrays.CSV_SUFFIX.search(file.path) and (
                pictures := arrays.read_pixel_csv(file, max(most_bytes, 0))
            ):
                most_bytes -= pictures.count * pictures.bytes_each
                found.append(pictures)
    try:
        return [*found, *arrays.pair_up(named)]
    except ImageError as error:
        raise LimitError(f"'{source.name}' can't be imported. {error}") from error


@contextmanager
def _noting_refusal(file: SourceFile, refused: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except ImageError as error:
        refused[file.path] = str(error)
    except Exception:  # Parsers raise all kinds of errors on damaged files.
        refused[file.path] = (
            "It is damaged, or holds Python objects, which aren't safe to load. Save plain arrays."
        )


def _without_repeats(found: list[Pictures]) -> list[Pictures]:
    """Downloads often hold each file twice, such as packed and unpacked."""
    distinct: dict[object, Pictures] = {}
    for pictures in found:
        split = names.only_split_named(pictures.name)
        distinct.setdefault((split, pictures.checksum or id(pictures)), pictures)
    return list(distinct.values())


def _add(source: Source, pictures: Pictures) -> None:
    """The pictures go into a folder beside their file, named for their split if they have one."""
    beside, file_name = posixpath.split(pictures.path)
    stem = file_name.partition(".")[0]
    key = pictures.name.removeprefix(file_name).strip().replace("/", " ")
    folder = names.split_named(key) or names.only_split_named(file_name) or stem
    paths = [f"{folder}/{stem} {key}".strip() + f" #{n}" for n in range(pictures.count)]
    source.files += [
        SourceFile(posixpath.join(beside, path), pictures.bytes_each, 0, partial(pictures.load, n))
        for n, path in enumerate(paths)
    ]
    if pictures.columns:
        rows = zip(paths, *pictures.columns.values(), strict=True)
        name = f"{pictures.path} ({key})" if key else pictures.path
        source.tables[name] = tidy([["file", *pictures.columns], *rows])
