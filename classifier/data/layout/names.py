"""What the names of folders and files say about splits and classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal

from natsort import natsorted, ns

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")

_SPLIT_WORDS: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "trainset", "trainingset", "trainval"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "valset", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "tests", "testset", "eval", "holdout"), "test"),
}
_CONTAINER_WORDS = frozenset(
    "set data dataset split folder files image images img imgs jpeg jpegimages jpg png".split()  # noqa: SIM905
)
_ANNOTATION_WORDS = frozenset(
    "annotation annotations mask masks labels segmentation ground truth gt".split()  # noqa: SIM905
)
_UNLABELLED_WORDS = frozenset(
    {"pred", "predict", "prediction", "predictions", "unlabelled", "unlabeled"}
)
_CAMERA_WORDS = _CONTAINER_WORDS | frozenset(
    "dsc dscn dscf pxl dji gopr mvimg photo pic picture screenshot frame scan p".split()  # noqa: SIM905
)


def natural_order(items: Collection[str]) -> list[str]:
    return natsorted(sorted(items), alg=ns.IGNORECASE)


def some_of(items: Collection[str]) -> str:
    shown = ", ".join(f"'{item}'" for item in natural_order(items)[:3])
    return shown + (f" and {len(items) - 3} more" if len(items) > 3 else "")


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def split_named(name: str) -> Split | None:
    """The split that a name mentions, or the last if it mentions several."""
    mentioned = [_SPLIT_WORDS[word] for word in words(name) if word in _SPLIT_WORDS]
    return mentioned[-1] if mentioned else None


def only_split_named(name: str) -> Split | None:
    """Nothing for `train_val.csv`."""
    mentioned = {_SPLIT_WORDS[word] for word in words(name) if word in _SPLIT_WORDS}
    return mentioned.pop() if len(mentioned) == 1 and not joins_splits(name) else None


def joins_splits(name: str) -> bool:
    """True for `train_valid`."""
    mentioned = set(map(_SPLIT_WORDS.get, words(name)))
    return {"train", "validation"} <= mentioned or "trainval" in words(name)


def is_answer_template(name: str) -> bool:
    """A competition's example of how to hand in answers."""
    return "submission" in words(name) or words(name)[:-1] == ["sample"]


def subject(name: str) -> tuple[str, ...]:
    """What a name says besides its split: `rps` for `rps-test-set`, nothing for `Training`."""
    return tuple(w for w in words(name) if w not in _SPLIT_WORDS and w not in _CONTAINER_WORDS)


def is_plain_split(name: str) -> bool:
    return split_named(name) is not None and not subject(name)


def is_container(name: str) -> bool:
    return bool(words(name)) and set(words(name)) <= _CONTAINER_WORDS


def is_annotation(name: str) -> bool:
    return bool(subject(name)) and set(subject(name)) <= _ANNOTATION_WORDS


def is_unlabelled(name: str) -> bool:
    return bool(subject(name)) and set(subject(name)) <= _UNLABELLED_WORDS


def without_split(name: str) -> str:
    """`cats` for `cats_train` or `Test cats`."""
    pieces = re.split(r"([ ._-]+)", name)
    kept = "".join(piece for piece in pieces if piece.casefold() not in _SPLIT_WORDS)
    return kept.strip(" ._-") or name


def are_numbered(names: Collection[str]) -> bool:
    """True for `part1`, `part2`: one name with different numbers."""
    stems = {tuple(words(name)) for name in names}
    return len(names) > 1 and len(stems) == 1 and stems != {()}


def class_key(name: str) -> str:
    """Spellings with the same key are one class."""
    if number := re.fullmatch(r"0*([0-9]+)(\.0+)?", name):
        return number[1]
    name = unicodedata.normalize("NFC", name)
    return " ".join(name.casefold().replace("_", " ").split()) or name


def class_in_file_name(path: str) -> str:
    """`cat` for `cat.0.jpg`, `cat_12.png` or `cat (3).jpg`; empty for a camera's names."""
    stem = path.rpartition("/")[2].rsplit(".", 1)[0]
    match = re.match(r"(\D+)\d", stem) or re.fullmatch(r"[\d\W_]+(\D+)", stem)
    label = (match[1] if match else stem).strip(" ._-(#")
    return "" if set(words(label)) <= _CAMERA_WORDS or is_plain_split(label) else label


def file_names_hold_classes(paths: Sequence[str]) -> bool:
    counts = Counter(class_key(class_in_file_name(path)) for path in paths)
    shared = [count for key, count in counts.items() if key and count > 1]
    return len(shared) > 1 and sum(shared) >= 0.8 * len(paths)
