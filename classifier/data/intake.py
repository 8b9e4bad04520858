"""One pass over a source: decode, measure and copy each image."""

import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from classifier.core import quotas
from classifier.core.errors import ImageError
from classifier.core.images import Decoded, to_pixels
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace
from classifier.data.checks import quality
from classifier.data.layout.listing import Listing, Skipped
from classifier.data.sources import table_files, unread_formats
from classifier.data.sources.reading import is_worth_reading, read_images
from classifier.data.sources.source import Source
from classifier.data.store.pack import Pack, digest_of
from classifier.data.store.pixels import FINGERPRINT, fingerprint_cache
from classifier.data.store.records import ImageRecord

Description = TypeVar("Description")
_Measured = tuple[dict[str, Any], bytes]
"""The fields of an image's record that follow from its content, and its fingerprint."""


def list_source(source: Source, progress: Progress) -> Listing:
    """Learn which files are readable, storing nothing."""
    return _read(source, lambda content, decoded: None, lambda *_: None, progress)


def copy_source(
    source: Source,
    workspace: Workspace,
    pack: Pack,
    stored: Mapping[str, ImageRecord],
    progress: Progress,
) -> tuple[Listing, dict[str, ImageRecord]]:
    """Append a source's images to a pack that holds `stored`. Returns their records by path."""
    needed = sum(file.size for file in filter(is_worth_reading, source.files))
    quotas.check_room(workspace, source.name, needed)
    offsets = {digest: image.offset for digest, image in stored.items()}
    records: dict[str, ImageRecord] = {}

    def measure(content: bytes, decoded: Decoded) -> _Measured:
        digest, fingerprint = digest_of(content), to_pixels(decoded.picture, FINGERPRINT)
        pack.keep_reduced(digest, decoded.picture, len(content))
        fields = {
            "digest": digest,
            "length": len(content),
            "width": decoded.width,
            "height": decoded.height,
            "mode": decoded.mode,
            "quality": quality.measure(decoded.picture, fingerprint),
            "levels": decoded.levels,
        }
        return fields, fingerprint.tobytes()

    with pack.path.open("ab") as stream, fingerprint_cache(pack).appending() as remember:

        def store(path: str, content: bytes, measured: _Measured) -> None:
            fields, fingerprint = measured
            if (digest := fields["digest"]) not in offsets:
                offsets[digest] = stream.tell()
                stream.write(content)
            remember(digest, fingerprint)
            records[path] = ImageRecord(id=0, path=path, offset=offsets[digest], **fields)

        stream.seek(0, os.SEEK_END)
        return _read(source, measure, store, progress), records


def _read(
    source: Source,
    describe: Callable[[bytes, Decoded], Description],
    store: Callable[[str, bytes, Description], None],
    progress: Progress,
) -> Listing:
    readable: set[str] = set()
    mask_like: list[str] = []
    found_tables, unreadable = dict(source.tables), []

    def look(content: bytes, decoded: Decoded) -> tuple[Description, bool]:
        return describe(content, decoded), quality.looks_like_mask(decoded.picture)

    for path, content, outcome in read_images(source, look, progress, is_light=True):
        if path in readable:
            unreadable.append(Skipped(path, "Another file has the same path. Rename one."))
        elif not isinstance(outcome, ImageError):
            description, looks_like_mask = outcome
            readable.add(path)
            store(path, content, description)
            if looks_like_mask:
                mask_like.append(path)
        elif path.lower().endswith(table_files.TABLE_SUFFIXES) and content:
            try:
                found_tables |= table_files.parse(path, content)
            except ValueError as error:
                unreadable.append(Skipped(path, f"It can't be read as a table ({error})."))
        else:
            advice = unread_formats.advice_for(path, content)
            unreadable.append(Skipped(path, advice or str(outcome)))
    return Listing(
        sorted(readable),
        found_tables,
        unreadable,
        source.folders,
        source.name,
        source.zip_names,
        mask_like,
    )
