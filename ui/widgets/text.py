"""Users' text as text."""

import re

# Streamlit finds links, emoji, icons and arrows after Markdown's escapes are gone.
_AFTER_ESCAPES = re.compile(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def literal(text: str) -> str:
    """Escape text for the places where Streamlit renders Markdown."""
    text = _AFTER_ESCAPES.sub(_WORD_JOINER, " ".join(text.split()))
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)
