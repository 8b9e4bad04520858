"""Text in an encoding that nobody stated."""

from collections.abc import Sequence

import chardet


def guess_encoding(content: bytes, among: Sequence[str] | None = None) -> str:
    guess = chardet.detect(content, max_bytes=max(len(content), 1), include_encodings=among)
    return guess["encoding"] or "utf-8"


def to_text(content: bytes) -> str:
    return content.decode(guess_encoding(content), errors="replace")
