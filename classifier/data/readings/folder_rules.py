"""Which folders are splits, unlabelled or no part of the dataset, judged among their siblings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from classifier.data.layout import names
from classifier.data.layout.choices import Use
from classifier.data.layout.folders import Folder
from classifier.data.layout.listing import Survey

Uses = dict[str, Use]


class FolderRules:
    """Finds the uses that are clear, and the doubts, each with its possible answers."""

    def __init__(self, survey: Survey, stated: Mapping[str, Use]) -> None:
        self._stated, self._tabled = stated, survey.tabled
        self._mask_like = set(survey.listing.mask_like)
        self.uses: Uses = {}
        self.doubts: dict[str, list[Uses]] = defaultdict(list)
        """By a sentence that has a place for the folders' names."""
        self._visit(survey.root, is_top=True, in_split=False)

    def _visit(self, folder: Folder, is_top: bool, in_split: bool) -> None:
        self._annotations(folder)
        unsorted = (c for c in self._open(folder) if names.is_unlabelled(c.name))
        self._settle((child for child in unsorted if not child.subfolders()), "unlabelled")
        is_wrapper = is_top and len(folder.children) == 1
        if not in_split and not (is_wrapper and not folder.images):
            self._splits(self._open(folder))
        if is_top and len(self._open(folder)) > 1:
            self._unlike_its_siblings(self._open(folder))
        inside = self._open(folder)
        for child in folder.children.values():
            use = self._use_of(child)
            if use in names.SPLITS:
                self._visit(child, is_top=True, in_split=True)
            elif use == "ordinary" and child.children:
                self._visit(child, is_top and len(inside) == 1, in_split)

    def _use_of(self, folder: Folder) -> Use:
        return self._stated.get(folder.path) or self.uses.get(folder.path, "ordinary")

    def _open(self, parent: Folder) -> list[Folder]:
        """The children that may still be classes, or that the user has made a split."""
        return [
            child
            for child in parent.children.values()
            if self._use_of(child) == "ordinary"
            or (child.path not in self.uses and self._use_of(child) in names.SPLITS)
        ]

    def _settle(self, folders: Iterable[Folder], use: Use) -> None:
        self.uses |= dict.fromkeys((folder.path for folder in folders), use)

    def _doubt(self, sentence: str, *answers: Uses) -> None:
        """Doubts of one kind, such as one in each split, are answered together."""
        self.uses |= answers[0]
        if answers[0].keys() <= self._stated.keys():
            return
        known = self.doubts[sentence]
        known += [{} for _ in answers[len(known) :]]
        for merged, answer in zip(known, answers, strict=False):
            merged |= {path: use for path, use in answer.items() if path not in self._stated}

    def _doubt_use(self, sentence: str, folders: list[Folder], *uses: Use) -> None:
        if folders:
            self._doubt(sentence, *({folder.path: use for folder in folders} for use in uses))

    def _has_own_labels(self, folder: Folder) -> bool:
        images = folder.all_images()
        return not self._tabled.isdisjoint(images) or names.file_names_hold_classes(images)

    def _may_hold_masks(self, folder: Folder) -> bool:
        images = folder.all_images()
        look_like_masks = len(self._mask_like.intersection(images)) >= 0.8 * len(images)
        return look_like_masks or bool(names.annotation_word(folder.name))

    def _annotations(self, parent: Folder) -> None:
        """Masks are pictures too, but not examples."""
        siblings = self._open(parent)
        suspects = [folder for folder in siblings if self._may_hold_masks(folder)]
        others = [folder for folder in siblings if folder not in suspects] if suspects else []
        partners = [_file_keys(other.all_images()) for other in others]
        partners.append(set().union(*partners))  # One folder may have the masks of every class.
        for folder in suspects:
            keys = _file_keys(folder.all_images())
            is_beside_images = keys <= _file_keys(parent.images) or any(
                names.is_container(other.name) or names.split_named(other.name) == "train"
                for other in others
            )
            if names.is_annotation(folder.name) and is_beside_images:
                self._settle([folder], "ignored")
            elif keys in partners:
                sentence = "The files in {} pair with other files, as masks do."
                self._doubt_use(sentence, [folder], "ignored", "ordinary")

    def _splits(self, siblings: list[Folder]) -> None:
        splits = _split_folders(siblings, self._stated)
        others = [folder for folder in siblings if folder not in splits] if splits else []
        as_splits = {folder.path: _split_among(folder, splits) for folder in splits}
        if others and not any(folder.subfolders() for folder in siblings):
            is_labelled = self._has_own_labels
            stands_out = any(map(is_labelled, splits)) and not all(map(is_labelled, others))
            if not stands_out and not all(names.is_container(other.name) for other in others):
                self._flat_splits_or_classes(as_splits, others)
                return
        self.uses |= as_splits
        plain = {as_splits[folder.path] for folder in splits if names.is_plain_split(folder.name)}
        for folder in splits:
            if (
                names.subject(folder.name)
                and folder.subfolders()
                and as_splits[folder.path] in plain
            ):
                sentence = "{} is a second folder for one split."  # Such as `train_augmented`.
                self._doubt_use(sentence, [folder], as_splits[folder.path], "ignored")
        if any(
            self._use_of(split) == "train" and names.split_named(split.name) for split in splits
        ):
            self._beside_the_splits(others, splits)

    def _flat_splits_or_classes(self, as_splits: Uses, others: list[Folder]) -> None:
        """`train` beside `car` is a class, and so is `valid` beside `invalid`."""
        held_out: Uses = {path: use for path, use in as_splits.items() if use != "train"}
        opposites = {other.name.casefold().removeprefix("in") for other in others}
        if any(path.rpartition("/")[2].casefold() in opposites for path in as_splits):
            return
        if held_out and len(as_splits) + len(others) > 2:
            as_classes: Uses = dict.fromkeys(as_splits, "ordinary")
            answers = [as_classes, as_classes | held_out]
            if held_out != as_splits:
                answers.append(as_splits | dict.fromkeys((o.path for o in others), "unlabelled"))
            self._doubt("{} could be a split or a class.", *answers)

    def _beside_the_splits(self, others: list[Folder], splits: list[Folder]) -> None:
        classes = set().union(*(split.names_below() for split in splits))
        for folder in others:
            if folder.subfolders() & classes or (not classes and self._has_own_labels(folder)):
                sentence = "{} has labelled pictures, but is not named as a split."
                self._doubt_use(sentence, [folder], "train", "test", "ignored")
            elif folder.subfolders() and len(splits) == 1:
                paths = splits[0].path, folder.path
                answers: list[tuple[Use, Use]] = [("train", "ignored"), ("ordinary", "ordinary")]
                sentence = "{} could be classes, or a training set and something else."
                self._doubt(sentence, *(dict(zip(paths, a, strict=True)) for a in answers))
            else:
                self._settle([folder], "ignored" if folder.subfolders() else "unlabelled")

    def _unlike_its_siblings(self, siblings: list[Folder]) -> None:
        """Where classes are expected, a folder may be the dataset, a copy of it, or a stranger."""
        keys = {names.class_key(folder.name) for folder in siblings}
        copies = [folder for folder in siblings if len(folder.subfolders() & keys) > 1]
        wholes = [folder for folder in siblings if _is_whole_dataset(folder, siblings)]
        divided = [folder for folder in siblings if folder.subfolders() and not folder.images]
        boxes = [folder for folder in siblings if names.is_container(folder.name)]
        if len(copies) == 1:
            rest = (image for f in siblings if f not in copies for image in f.all_images())
            if _file_keys(copies[0].all_images()) <= _file_keys(rest):
                self._settle(copies, "ignored")
            else:
                sentence = "{} holds folders that are named like the classes beside it."
                self._doubt_use(sentence, copies, "train", "test", "ignored")
        elif len(wholes) == 1:
            inner = wholes[0].names_below()
            self._settle((f for f in siblings if not f.names_below() & inner), "ignored")
        elif wholes:
            self._doubt_which("{} each hold a dataset with its own splits.", wholes[:3], wholes)
        elif len(divided) == 1 and _has_flat_splits(divided[0]):
            sentence = "{} has splits of its own, unlike the folders beside it."
            self._doubt_use(sentence, divided, "ignored", "ordinary")
        elif len(divided) == 1 and _share_of(divided[0], siblings) > 2 / 3:
            if not all(map(names.is_identifier, divided[0].subfolders())):
                self._doubt_which("{} could be classes, or one holds them.", divided, siblings)
        elif len(boxes) == 1 and not divided:
            others = [folder for folder in siblings if folder not in boxes]
            if self._has_own_labels(boxes[0]):
                self._settle((f for f in others if not self._has_own_labels(f)), "unlabelled")
            else:
                sentence = "{} is beside the classes, but is not named like one."
                self._doubt_use(sentence, boxes, "unlabelled", "ordinary")

    def _doubt_which(self, sentence: str, candidates: list[Folder], among: list[Folder]) -> None:
        """Offer each candidate alone, and then all the folders together."""
        together: Uses = {folder.path: "ordinary" for folder in among}
        alone: list[Uses] = [
            {folder.path: "ordinary" if folder is own else "ignored" for folder in among}
            for own in candidates
        ]
        self._doubt(sentence, *alone, together)


def _split_folders(siblings: list[Folder], stated: Mapping[str, Use]) -> list[Folder]:
    """Tell `seg_test` from `test tubes` by the folders beside it."""
    mentioning = [folder for folder in siblings if names.split_named(folder.name)]

    def are_counterparts(folder: Folder, other: Folder) -> bool:
        if names.split_named(other.name) == names.split_named(folder.name):
            return False
        shared = len(folder.names_below() & other.names_below())
        if names.subject(other.name) == names.subject(folder.name):
            return other in mentioning or shared > 0
        return shared > 1

    has_pair = any(
        are_counterparts(folder, other)
        for folder in mentioning
        if not names.is_plain_split(folder.name)
        for other in siblings
    )
    found = [folder for folder in mentioning if has_pair or names.is_plain_split(folder.name)]
    return [
        folder
        for folder in siblings
        if stated.get(folder.path) in names.SPLITS
        or (folder in found and folder.path not in stated)
    ]


def _split_among(folder: Folder, splits: list[Folder]) -> Use:
    if not names.joins_splits(folder.name):
        return names.split_named(folder.name) or "train"
    # Beside `train`, the folder `train_valid` holds its images again.
    others = (other.name for other in splits if not names.joins_splits(other.name))
    return "ignored" if "train" in map(names.split_named, others) else "train"


def _is_whole_dataset(folder: Folder, siblings: list[Folder]) -> bool:
    """It has splits with classes in them, or it is `data` beside a project's `figures`."""
    for inner in folder.walk():
        splits = [child for child in inner.children.values() if names.is_plain_split(child.name)]
        if len(splits) > 1 and any(split.subfolders() for split in splits):
            return True
    has_classes = names.is_container(folder.name) and len(folder.subfolders()) > 1
    return has_classes and _share_of(folder, siblings) > 0.5


def _share_of(folder: Folder, siblings: list[Folder]) -> float:
    return len(folder.all_images()) / sum(len(other.all_images()) for other in siblings)


def _has_flat_splits(folder: Folder) -> bool:
    return sum(map(names.is_plain_split, folder.subfolders())) > 1


def _file_keys(images: Iterable[str]) -> set[tuple[str, ...]]:
    return set(map(names.pairing_key, images))
