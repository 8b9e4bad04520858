"""Text in an encoding that nobody stated."""

import unicodedata
from dataclasses import dataclass, field

import chardet

ZIP_ENCODINGS = {
    "utf-8": "Unicode",
    "cp850": "Western European",
    "cp852": "Central European",
    "cp866": "Cyrillic",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp949": "Korean",
    "big5hkscs": "Traditional Chinese",
}
_BYTES_FOR_A_SAFE_GUESS = 8


def to_text(content: bytes) -> str:
    guess = chardet.detect(content, max_bytes=max(len(content), 1))
    return content.decode(guess["encoding"] or "utf-8", errors="replace")


def likely_zip_encodings(names: bytes) -> list[str]:
    """The best guess first. It has rivals only where a few letters are all there is to go on."""
    guesses = chardet.detect_all(
        names, ignore_threshold=True, include_encodings=list(ZIP_ENCODINGS), compat_names=False
    )
    if sum(byte > 127 for byte in names) >= _BYTES_FOR_A_SAFE_GUESS:
        guesses = guesses[:1]
    least = guesses[0]["confidence"] / 8
    return [guess["encoding"] or "utf-8" for guess in guesses if guess["confidence"] >= least]


@dataclass
class ZipNames:
    """The names of files and folders whose zip doesn't state their encoding."""

    stored: dict[str, bytes] = field(default_factory=dict)
    """Each name's bytes, by the name as it was first read."""
    likely_encodings: list[str] = field(default_factory=list)

    def respelt(self, path: str, encoding: str | None) -> str:
        if not encoding:
            return path
        names = (
            self.stored[name].decode(encoding, "backslashreplace") if name in self.stored else name
            for name in path.split("/")
        )
        return unicodedata.normalize("NFC", "/".join(names))
