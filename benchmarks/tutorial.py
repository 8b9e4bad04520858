"""Baseline: a classic tutorial's recipe in plain Keras. Prints its held-out accuracy as JSON.

    python benchmarks/tutorial.py RECIPE TRAINING_FOLDER HELD_OUT_FOLDER [--epochs N] [--seed N]

It shares no code with `classifier`, so that nothing we tune can change it.
"""

import argparse
import json
from pathlib import Path
from typing import Any, NamedTuple

import keras
import tensorflow as tf


class Recipe(NamedTuple):
    size: int
    filters: tuple[int, ...]
    kernel: int
    padding: str
    dense: int
    batch: int
    epochs: int
    rate: float = 1e-3


RECIPES = {
    "monkeys": Recipe(224, (8, 16, 32), 3, "valid", 64, batch=32, epochs=20, rate=1e-4),
    "catsdogs": Recipe(150, (16, 32, 64), 3, "same", 512, batch=128, epochs=15),
    "casting": Recipe(300, (16, 32, 64), 1, "same", 128, batch=32, epochs=20),
    "rps": Recipe(150, (32, 64, 128, 128), 3, "valid", 512, batch=20, epochs=5),
}
RPS_AUGMENTATION = {
    "rotation_range": 20,
    "zoom_range": 0.2,
    "shear_range": 0.2,
    "width_shift_range": 0.1,
    "height_shift_range": 0.1,
    "horizontal_flip": True,
}


def generators(name: str, training: Path, held_out: Path) -> tuple[Any, Any, Any]:
    """These tutorials validate on the held-out folder, though it picks nothing."""
    recipe = RECIPES[name]
    generator = tf.keras.preprocessing.image.ImageDataGenerator
    options = {
        "target_size": (recipe.size, recipe.size),
        "batch_size": recipe.batch,
        "class_mode": "sparse",
    }
    augmentation = RPS_AUGMENTATION if name == "rps" else {}
    train = generator(**augmentation).flow_from_directory(training, **options)
    validation = generator().flow_from_directory(held_out, shuffle=False, **options)
    return train, validation, None


def cached_datasets(name: str, training: Path, held_out: Path) -> tuple[Any, Any, Any]:
    recipe = RECIPES[name]
    options = {
        "image_size": (recipe.size, recipe.size),
        "batch_size": recipe.batch,
        "color_mode": "grayscale",
    }
    read = keras.utils.image_dataset_from_directory
    train, validation = read(training, validation_split=0.2, subset="both", seed=42, **options)
    return (
        train.cache().prefetch(tf.data.AUTOTUNE),
        validation.cache().prefetch(tf.data.AUTOTUNE),
        read(held_out, shuffle=False, **options),
    )


def build(name: str, classes: int) -> Any:
    recipe = RECIPES[name]
    channels = 1 if name == "casting" else 3
    sigmoid = name == "catsdogs"
    layers = [keras.Input((recipe.size, recipe.size, channels)), keras.layers.Rescaling(1 / 255)]
    for filters in recipe.filters:
        layers += [
            keras.layers.Conv2D(filters, recipe.kernel, padding=recipe.padding, activation="relu"),
            keras.layers.MaxPooling2D(),
        ]
    layers += [
        keras.layers.Flatten(),
        keras.layers.Dense(recipe.dense, activation="relu"),
        keras.layers.Dense(1 if sigmoid else classes, "sigmoid" if sigmoid else "softmax"),
    ]
    model = keras.Sequential(layers)
    model.compile(
        keras.optimizers.Adam(recipe.rate),
        "binary_crossentropy" if sigmoid else "sparse_categorical_crossentropy",
        metrics=["accuracy"],
    )
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("training", type=Path)
    parser.add_argument("held_out", type=Path)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    keras.utils.set_random_seed(arguments.seed)

    name = arguments.recipe
    read = cached_datasets if name == "casting" else generators
    train, validation, test = read(name, arguments.training, arguments.held_out)
    model = build(name, classes=sum(path.is_dir() for path in arguments.training.iterdir()))
    epochs = arguments.epochs or RECIPES[name].epochs
    history = model.fit(train, validation_data=validation, epochs=epochs, verbose=0).history
    accuracy = history["val_accuracy"][-1] if test is None else model.evaluate(test, verbose=0)[1]
    print(json.dumps({"test_accuracy": accuracy, "parameters": model.count_params()}))


if __name__ == "__main__":
    main()
