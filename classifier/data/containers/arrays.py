"""Pictures stored as numbers, as MNIST is: IDX, NumPy and pixel CSV files."""

import csv
import gzip
import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from math import isqrt, prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from classifier.core.errors import ImageError
from classifier.core.images import Pixels
from classifier.data.containers.pictures import Pictures
from classifier.data.sources.encoding import to_text
from classifier.data.sources.source import MAX_FILES, SourceFile
from classifier.data.sources.table_files import separator_of

SUFFIX = re.compile(r"(\.np[yz]|idx\d?[-.]ubyte)(\.gz)?$", re.IGNORECASE)
CSV_SUFFIX = re.compile(r"\.csv(\.gz)?$", re.IGNORECASE)

_SMALLEST_SIDE, _LARGEST_SIDE = 8, 4096
_PIXEL_TITLE = re.compile(r"(pixel|pix|px|p)?[ _.]?\d+([x_]\d+)?", re.IGNORECASE)


class NamedArray(NamedTuple):
    path: str
    name: str
    values: NDArray[Any]


def read_arrays(file: SourceFile, most_bytes: int) -> list[NamedArray]:
    """Raises ValueError for a file that is damaged, or that would have to be unpickled."""
    content, name = _unzipped(file, most_bytes), file.path.rpartition("/")[2]
    if "idx" in SUFFIX.findall(name)[0][0].lower():
        return [NamedArray(file.path, name, _idx_array(content))]
    if not content.startswith(b"PK"):
        return [NamedArray(file.path, name, np.load(io.BytesIO(content), allow_pickle=False))]
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > most_bytes:
            raise _too_large(most_bytes)
    with np.load(io.BytesIO(content), allow_pickle=False) as stored:
        return [NamedArray(file.path, f"{name} {key}", np.asarray(stored[key])) for key in stored]


def pair_up(arrays: Sequence[NamedArray]) -> Iterator[Pictures]:
    """Give each array of pictures the labels of its length whose name is most like its own."""
    labels = [(array, found) for array in arrays if (found := _as_labels(array.values))]
    for array in arrays:
        if _as_labels(array.values) or (pixels := _as_pixels(array.values)) is None:
            continue
        rivals = [pair for pair in labels if len(pair[1]) == len(pixels)]
        likeness = [
            SequenceMatcher(None, array.path + array.name, other.path + other.name).ratio()
            for other, _ in rivals
        ]
        if rivals:
            other, values = rivals[likeness.index(max(likeness))]
            labels = [pair for pair in labels if pair[0] is not other]
            yield _pictures(array.path, array.name, pixels, {"label": values}, other.path)
        else:
            yield _pictures(array.path, array.name, pixels, {})


def read_pixel_csv(file: SourceFile, most_bytes: int) -> Pictures | None:
    """A row for each picture, with its pixels in as many columns or in one cell."""
    lines = _unzipped(file, most_bytes).strip().splitlines()
    if len(lines) < 2 or len(re.findall(rb"\d+", lines[-1][:2000])) < _SMALLEST_SIDE**2:
        return None
    try:
        values, columns = _pixel_rows([line for line in lines if line.strip()])
    except (ValueError, IndexError, csv.Error):
        return None  # It is some other wide table, such as one-hot labels.
    pixels = _as_pixels(values)
    name = file.path.rpartition("/")[2]
    return None if pixels is None else _pictures(file.path, name, pixels, columns)


def _pixel_rows(lines: list[bytes]) -> tuple[NDArray[Any], dict[str, Any]]:
    """The pixels, and the other columns by title."""
    separator = separator_of([to_text(lines[0])[:2000]])
    [first] = csv.reader([to_text(lines[0])], delimiter=separator)
    has_header = any(re.search("[a-df-z]", cell, re.IGNORECASE) for cell in first)
    titles = first if has_header else _titles_for(lines, separator)
    body = lines[1:] if has_header else lines

    def read(columns: list[int], kind: type) -> NDArray[Any]:
        return np.loadtxt(body, kind, None, separator, usecols=columns, ndmin=2, quotechar='"')

    numbered = [n for n, title in enumerate(titles) if _PIXEL_TITLE.fullmatch(title.strip())]
    if not numbered:
        numbered = [titles.index("pixels")]
        rows = csv.reader(map(bytes.decode, body), delimiter=separator)
        values = np.loadtxt((row[numbered[0]] for row in rows), np.float32, ndmin=2)
    else:
        values = read(numbered, np.float32)
    others = {title: n for n, title in enumerate(titles) if n not in numbered}
    return values, {title: read([n], str)[:, 0].tolist() for title, n in others.items()}


def _titles_for(lines: list[bytes], separator: str) -> list[str]:
    """Without a header, one column beyond a square of pixels is the label: the first or last."""
    rows = [line.split(separator.encode()) for line in lines[:: len(lines) // 500 + 1]]
    titles = [f"pixel{n}" for n in range(len(rows[0]))]
    if not _side_of(len(titles)):
        # A corner pixel has a single value, or else far more values than a label has.
        variety = {end: len({row[end] for row in rows}) for end in (0, -1)}
        titles[min(variety, key=lambda end: (variety[end] == 1, variety[end]))] = "label"
    return titles


def _unzipped(file: SourceFile, most_bytes: int) -> bytes:
    if not file.path.lower().endswith(".gz"):
        if file.size > most_bytes:
            raise _too_large(most_bytes)
        return file.read()
    content = gzip.GzipFile(fileobj=io.BytesIO(file.read())).read(most_bytes + 1)
    if len(content) > most_bytes:
        raise _too_large(most_bytes)
    return content


def _too_large(most_bytes: int) -> ImageError:
    return ImageError(
        f"It unpacks to over the {most_bytes / 1e6:,.0f} MB left for arrays. Use a part."
    )


def _idx_array(content: bytes) -> NDArray[Any]:
    if len(content) < 4 or not content.startswith(b"\0\0\x08"):
        raise ValueError("not an IDX file of bytes")
    shape = struct.unpack_from(f">{content[3]}I", content, 4)
    return np.frombuffer(content, np.uint8, prod(shape), 4 + 4 * len(shape)).reshape(shape)


def _as_labels(values: NDArray[Any]) -> list[object]:
    """Empty unless there is one value, or one one-hot row, for each picture."""
    if values.ndim == 1 or values.shape[1:] == (1,):
        return list((values.astype(str) if values.dtype.kind == "S" else values).ravel().tolist())
    if values.ndim == 2 and values.dtype.kind in "biuf" and (values.sum(1) == 1).all():
        return list(values.argmax(1).tolist())
    return []


def _side_of(length: int) -> int | None:
    """The side of the grey or RGB square that has this many values."""
    sides = (isqrt(length // channels) for channels in (1, 3))
    return next((side for side in sides if length in (side * side, 3 * side * side)), None)


def _as_pixels(values: NDArray[Any]) -> Pixels | None:
    """Pictures by rows, columns and channels; None for an array of anything else."""
    if values.dtype.kind not in "biuf" or not values.size:
        return None
    if values.ndim == 2 and (side := _side_of(values.shape[1])):
        interleaved = values.reshape(len(values), side, side, -1)
        planar = values.reshape(len(values), -1, side, side).transpose(0, 2, 3, 1)
        values = min(interleaved, planar, key=_roughness)
    elif values.ndim == 3:  # One RGB picture is too narrow for a stack of grey ones.
        values = values[..., None]
    elif values.ndim == 4 and values.shape[1] in (1, 3):
        values = values.transpose(0, 2, 3, 1)
    if values.ndim != 4 or values.shape[3] not in (1, 3) or min(values.shape[1:3]) < _SMALLEST_SIDE:
        return None
    if len(values) > MAX_FILES or max(values.shape[1:3]) > _LARGEST_SIDE:
        raise ImageError(
            f"It has over {MAX_FILES:,} pictures, or ones over {_LARGEST_SIDE:,} pixels wide. "
            "Save a part of it."
        )
    low, high = min(float(values.min()), 0), float(values.max())
    if not np.isfinite(low + high):
        return None
    if low < 0 or not 32 < high <= 255:  # Such as 0 to 1, or the 0 to 16 of scikit-learn's digits.
        scaled = np.empty(values.shape, np.uint8)
        for number, picture in enumerate(values):  # All at once would take four times the memory.
            scaled[number] = np.rint((picture.astype(np.float32) - low) * (255 / (high - low or 1)))
        return scaled
    return np.ascontiguousarray(values, np.uint8)


def _roughness(values: NDArray[Any]) -> float:
    """Colours in the wrong order make neighbouring pixels and channels differ more."""
    sample = values[: max(1, 100_000 // values[0].size)].astype(np.float32)
    return sum(float(np.abs(np.diff(sample, axis=axis)).sum()) for axis in (1, 2, 3))


def _pictures(
    path: str,
    name: str,
    pixels: Pixels,
    columns: dict[str, Any],
    label_path: str | None = None,
) -> Pictures:
    def load(number: int) -> bytes:
        picture = pixels[number]
        picture = picture[..., 0] if picture.shape[-1] == 1 else picture
        Image.fromarray(picture).save(content := io.BytesIO(), "PNG", compress_level=1)
        return content.getvalue()

    checksum = zlib.crc32(pixels.data)
    return Pictures(path, name, len(pixels), pixels[0].size, load, columns, checksum, label_path)
