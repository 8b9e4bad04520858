"""What the names of folders and files say about splits and classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Literal

from natsort import natsorted, ns

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")

_NUMBER = re.compile("([0-9]+)")
_WORDS_FOR_SPLITS: dict[Split, str] = {
    "train": "train training trainset trainingset trainval trainingsdaten entrenamiento treino "
    "entraînement 训练 训练集",
    "validation": "val valid validation validate valset dev validierung validación validacion "
    "validação 验证 验证集",
    "test": "test testing tests testset eval evaluation holdout testdaten prueba teste 测试 测试集",
}
_SPLIT_WORDS = {word: split for split, text in _WORDS_FOR_SPLITS.items() for word in text.split()}
_CONTAINER_WORDS = frozenset(
    "set data dataset split folder files image images img imgs jpeg jpegimages jpg png".split()  # noqa: SIM905
)
_ANNOTATION_WORDS = frozenset(
    """annotation annotations mask masks label labels segmentation ground truth gt thumbnail
    thumbnails""".split()  # noqa: SIM905
)
_UNLABELLED_WORDS = frozenset(
    "pred predict prediction predictions unlabelled unlabeled unsorted".split()  # noqa: SIM905
)
_BATCH_WORDS = frozenset("batch part fold shard chunk disk upload canon nikon media".split())  # noqa: SIM905
_OCCASION_WORDS = frozenset(
    """day week session run take round camera cam video clip patient subject participant person user
    student""".split()  # noqa: SIM905
)
_CAMERA_WORDS = _CONTAINER_WORDS | frozenset(
    """dsc dscn dscf dcim pxl dji gopr mvimg photo photos pic pics picture pictures screenshot frame
    scan p whats app camera roll download downloads uploaded new untitled""".split()  # noqa: SIM905
)


def natural_order(items: Collection[str]) -> list[str]:
    return natsorted(sorted(items), alg=ns.IGNORECASE)


def frame_order(path: str) -> str:
    """A key that sorts `frame9` before `frame10`, several times faster than natsort's."""
    pieces = _NUMBER.split(path.casefold())
    pieces[1::2] = [number.zfill(20) for number in pieces[1::2]]
    return "".join(pieces)


def some_of(items: Collection[str]) -> str:
    shown = ", ".join(f"'{item}'" for item in natural_order(items)[:3])
    return shown + (f" and {len(items) - 3} more" if len(items) > 3 else "")


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


@lru_cache(maxsize=4096)
def split_named(name: str) -> Split | None:
    """The split that a name mentions, or the last if it mentions several."""
    name = name.replace("t10k", "test")  # MNIST's name for it.
    mentioned = [_SPLIT_WORDS[word] for word in words(name) if word in _SPLIT_WORDS]
    return mentioned[-1] if mentioned else None


@lru_cache(maxsize=4096)
def only_split_named(name: str) -> Split | None:
    """Nothing for `train_val.csv`."""
    mentioned = {_SPLIT_WORDS[word] for word in words(name) if word in _SPLIT_WORDS}
    return split_named(name) if len(mentioned) < 2 and not joins_splits(name) else None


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


@lru_cache(maxsize=4096)
def is_plain_split(name: str) -> bool:
    return split_named(name) is not None and not subject(name)


def is_container(name: str) -> bool:
    return bool(words(name)) and set(words(name)) <= _CONTAINER_WORDS


def is_annotation(name: str) -> bool:
    return bool(subject(name)) and set(subject(name)) <= _ANNOTATION_WORDS


def annotation_word(name: str) -> str | None:
    return next((word for word in words(name) if word in _ANNOTATION_WORDS), None)


def says_nothing(name: str) -> bool:
    """True for a name that can't be a class, such as `Photos`, `IMG_` or `train`."""
    return is_plain_split(name) or (bool(words(name)) and set(words(name)) <= _CAMERA_WORDS)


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


def are_batches(names: Collection[str]) -> bool:
    """True for `part1` and `part2`, or `images` and `data`, which are seldom classes."""
    return _differ_only_by_number(names, _BATCH_WORDS) or all(map(is_container, names))


def tell_how_files_were_gathered(names: Collection[str]) -> bool:
    """Batches, or names such as `day1` and `day2`, which are classes only if nothing else is."""
    return are_batches(names) or _differ_only_by_number(names, _OCCASION_WORDS)


def _differ_only_by_number(names: Collection[str], having: frozenset[str]) -> bool:
    stems = {tuple(word for word in words(name) if len(word) > 1) for name in names}
    return len(stems) == 1 and not having.isdisjoint(stems.pop())


def is_identifier(name: str) -> bool:
    """True for `P0042` or `b`."""
    return len(name) == 1 or any(map(str.isdigit, name))


@lru_cache(maxsize=4096)
def class_key(name: str) -> str:
    """Spellings with the same key are one class."""
    if number := re.fullmatch(r"0*([0-9]+)(\.0+)?", name):
        return number[1]
    name = unicodedata.normalize("NFC", name)
    return " ".join(name.casefold().replace("_", " ").split()) or name


def stem(path: str) -> str:
    return path.rpartition("/")[2].rsplit(".", 1)[0]


def name_parts(path: str) -> list[str]:
    return re.findall(r"[^\W_]+", stem(path))


def pairing_key(path: str) -> tuple[str, ...]:
    """The same for `img_7.png` and `mask7.png`."""
    pieces = re.findall(r"[^\W\d_]+|\d+", stem(path).casefold())
    return tuple(p for p in pieces if p not in _ANNOTATION_WORDS and p not in _CONTAINER_WORDS)


def class_in_file_name(path: str, part: int | None = None) -> str:
    """`cat` for `cat.0.jpg`, `cat_12.png` or `cat (3).jpg`; empty for a camera's names.

    With `part`, it is that word or number of the name, counted from 1.
    """
    if part:
        return "".join(name_parts(path)[part - 1 : part])
    name = stem(path)
    match = re.match(r"(\D+)\d", name) or re.fullmatch(r"[\d\W_]+(\D+)", name)
    label = (match[1] if match else name).strip(" ._-(#")
    return "" if not words(label) or says_nothing(label) else label


def file_names_hold_classes(paths: Sequence[str], part: int | None = None) -> bool:
    counts = Counter(class_key(class_in_file_name(path, part)) for path in paths)
    shared = [count for key, count in counts.items() if key and count > 1]
    return len(shared) > 1 and sum(shared) >= 0.8 * len(paths)
