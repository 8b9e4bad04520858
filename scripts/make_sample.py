"""Build assets/fashion-mnist.zip from Debian's `dataset-fashion-mnist` package.

apt-get install dataset-fashion-mnist && python scripts/make_sample.py
"""

import gzip
import io
import textwrap
import zipfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SOURCE = Path("/usr/share/datasets/fashion-mnist")
COPYRIGHT = Path("/usr/share/doc/dataset-fashion-mnist/copyright")
ASSETS = Path(__file__).resolve().parent.parent / "assets"
CLASSES = (
    "T-shirt",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
)
TRAIN, TEST, TO_TRY = 600, 100, 2  # Images of each class.
COPIES = (3704, 5448)  # These training images copy earlier ones, as the health check would say.


def read_idx(name: str, header_bytes: int) -> NDArray[np.uint8]:
    return np.frombuffer(gzip.decompress((SOURCE / name).read_bytes()), np.uint8)[header_bytes:]


def read_part(prefix: str) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    pictures = read_idx(f"{prefix}-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28)
    return pictures, read_idx(f"{prefix}-labels-idx1-ubyte.gz", 8)


def add(archive: zipfile.ZipFile, path: str, pixels: NDArray[np.uint8]) -> None:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG", optimize=True)
    archive.writestr(zipfile.ZipInfo(path), content.getvalue())  # A fixed date, so it repeats.


def licence() -> str:
    terms = COPYRIGHT.read_text().rpartition("License: Expat\n")[2]
    return "Copyright 2017 Zalando SE\n\n" + textwrap.dedent(terms).replace("\n.\n", "\n\n")


def main() -> None:
    (train, train_labels), (test, test_labels) = read_part("train"), read_part("t10k")
    with zipfile.ZipFile(ASSETS / "fashion-mnist.zip", "w") as archive:
        archive.writestr(zipfile.ZipInfo("LICENSE"), licence())
        for label, name in enumerate(CLASSES):
            for number in np.setdiff1d(np.flatnonzero(train_labels == label), COPIES)[:TRAIN]:
                add(archive, f"train/{name}/{number}.png", train[number])
            held_out = np.flatnonzero(test_labels == label)
            for number in held_out[:TEST]:
                add(archive, f"test/{name}/{number}.png", test[number])
            for number in held_out[TEST : TEST + TO_TRY]:
                add(archive, f"try/{number}.png", test[number])


if __name__ == "__main__":
    main()
