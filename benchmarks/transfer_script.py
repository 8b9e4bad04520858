"""Baseline: the fastest transfer learning that a practitioner writes in plain Keras.

    python benchmarks/transfer_script.py TRAINING_FOLDER HELD_OUT_FOLDER

It follows Teachable Machine's recipe, and shares no code with `classifier`. Its base has random
weights, which take the same time as real ones, so it serves for timing only.
"""

import json
import sys
from typing import Any

import keras
import numpy as np


def main() -> None:
    base = keras.applications.MobileNetV2((224, 224, 3), 0.35, False, None, pooling="avg")

    def features(folder: str) -> tuple[Any, Any]:
        images = keras.utils.image_dataset_from_directory(folder, image_size=(224, 224), verbose=0)
        batches = [(base.predict_on_batch(x / 127.5 - 1), y) for x, y in images.prefetch(2)]
        rows, labels = zip(*batches, strict=True)
        return np.concatenate(rows), np.concatenate(labels)

    training, held_out = map(features, sys.argv[1:3])
    output = keras.layers.Dense(int(training[1].max()) + 1, "softmax")
    head = keras.Sequential([keras.layers.Dense(100, "relu"), output])
    head.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    head.fit(*training, batch_size=16, epochs=50, validation_split=0.15, verbose=0)
    print(json.dumps({"test_accuracy": head.evaluate(*held_out, verbose=0)[1]}))


if __name__ == "__main__":
    main()
