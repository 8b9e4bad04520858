"""A simulated person labels 300 shuffled photos in the browser, and makes no mistakes.

python -m benchmarks.labelling DATA

An action is a key press, with the mouse wherever it is needed, or typing one class's name.
"""

import random
import time
import zipfile
from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path, PurePosixPath
from statistics import median

from playwright.sync_api import Page

import classifier
from benchmarks import harness
from benchmarks.common import Table, run_parts

_PHOTOS, _MOST_ACTIONS, _MOST_SECONDS = 300, 75, 0.5
_NUMBER_KEYS = "1234567890"
_READY = '.lb[aria-busy="false"]'
_DONE = "Every picture has a label."


class Person:
    """Knows each file's class, and reads everything else from the page."""

    def __init__(self, page: Page, truth: Mapping[str, str]) -> None:
        self._page, self._truth = page, truth
        self.actions, self.corrections = 0, 0
        self.waits: list[float] = []
        """The seconds from accepting each screen until the next was there."""

    def label_everything(self) -> None:
        page = self._page
        page.locator(_READY).wait_for(timeout=300_000)
        while page.locator(_READY).count():
            self._fix_screen()
            began = time.perf_counter()
            self._press("Enter")
            page.wait_for_function("!document.querySelector('.lb[aria-busy=true]')")
            self.waits.append(time.perf_counter() - began)
        page.get_by_text(_DONE).wait_for()

    def _fix_screen(self) -> None:
        pictures = self._page.locator(".lb-pick img")
        files = pictures.evaluate_all("images => images.map(image => image.alt)")
        labels = [self._truth[PurePosixPath(file).name] for file in files]
        usual = Counter(labels).most_common(1)[0][0]
        menu = self._page.get_by_label("The class of this screen")
        if menu.is_hidden() or menu.input_value() != usual:
            if key := self._key_for(usual):
                self._press(f"Shift+{key}")
            else:
                self._type(usual)
        for position, label in enumerate(labels):
            if label != usual:
                self.corrections += 1
                pictures.nth(position).hover()
                if key := self._key_for(label):
                    self._press(key)
                else:
                    self._press("n")
                    self._type(label)

    def _key_for(self, label: str) -> str | None:
        names = self._page.locator(".lb-classes .wb-name").all_text_contents()
        return f"Digit{_NUMBER_KEYS[names.index(label)]}" if label in names else None

    def _press(self, key: str) -> None:
        self.actions += 1
        self._page.keyboard.press(key)

    def _type(self, name: str) -> None:
        self.actions += 1
        self._page.get_by_label("New class").fill(name)
        self._page.keyboard.press("Enter")


def unsort(archive: Path, folder: Path) -> dict[str, str]:
    """Write some of an archive's photos under names that say nothing. Returns their classes."""
    folder.mkdir()
    truth = {}
    with zipfile.ZipFile(archive) as source:
        members = sorted(name for name in source.namelist() if name.lower().endswith(".jpg"))
        photos = [name for name in members if not PurePosixPath(name).name.startswith(".")]
        for number, member in enumerate(random.Random(0).sample(photos, _PHOTOS)):
            (folder / f"IMG_{number:04}.jpg").write_bytes(source.read(member))
            truth[f"IMG_{number:04}.jpg"] = PurePosixPath(member).parent.name
    return truth


def bench(name: str, data: Path, work: Path) -> None:
    truth = unsort(data / f"{name}.zip", work / name)
    workspace = classifier.Workspace(work / f"{name}-home")
    dataset = classifier.load_dataset(work / name, workspace=workspace)
    with harness.Server(workspace.root) as server, harness.chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(f"{server.url}/explore")
        person = Person(page, truth)
        person.label_everything()
    right = sum(i.label == truth[PurePosixPath(i.path).name] for i in dataset.snapshot.images)
    wait = median(person.waits)
    columns = "Rightly labelled", "Actions", "Screens", "Corrections", "Next screen, median"
    Table(f"Labelling {name}", *columns, "Slowest").row(
        f"{right} of {len(truth)}",
        person.actions,
        len(person.waits),
        person.corrections,
        f"{wait:.2f} s",
        f"{max(person.waits):.2f} s",
        met=right == len(truth) and person.actions <= _MOST_ACTIONS and wait < _MOST_SECONDS,
    )


if __name__ == "__main__":
    run_parts(__doc__, **{name: partial(bench, name) for name in ("beans", "monkeys", "catsdogs")})
