"""Take the screenshots in docs/pictures, of the app in Chromium with the bundled sample.

python -m scripts.make_screenshots
"""

import io
import tempfile
from pathlib import Path

from PIL import Image

import classifier
from benchmarks.harness import ROOT, Server, chromium, settle

FOLDER = ROOT / "docs" / "pictures"
WIDTH = 900
# Each picture's address, an element that shows it is ready, and its part of the window.
PICTURES = {
    "explore": ("/explore", ".wb-card img", (0, 0, 1280, 425)),
    "train": ("/train?tab=training", ".js-plotly-plot", (0, 0, 1280, 650)),
    "network": ("/train?tab=network", ".wb-network", (420, 115, 1230, 400)),
    "evaluate": ("/evaluate?tab=mistakes", ".wb-pick img", (0, 0, 1280, 700)),
    "predict": ("/predict", ".wb-prediction img", (0, 0, 1280, 700)),
}


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        workspace = classifier.Workspace(Path(home))
        classifier.train(classifier.load_dataset("fashion-mnist", workspace=workspace), "tiny")
        with Server(Path(home)) as server, chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            for name, (address, selector, area) in PICTURES.items():
                page.goto(server.url + address)
                page.locator(selector).first.wait_for(timeout=120_000)
                settle(page)
                page.wait_for_timeout(2000)  # The fonts and the thumbnails arrive.
                picture = Image.open(io.BytesIO(page.screenshot())).crop(area)
                picture.thumbnail((WIDTH, WIDTH), Image.Resampling.LANCZOS)
                picture.save(FOLDER / f"{name}.webp", quality=80)


if __name__ == "__main__":
    main()
