"""An own CNN's settings as a short, plain Keras script."""

from importlib.resources import files
from string import Template

from classifier.models.cnn.settings import CnnSettings
from classifier.models.layers import Architecture

_FLIPS = {"horizontal": "horizontal", "vertical": "vertical", "both": "horizontal_and_vertical"}
_RESIZING = {"squash": "", "crop": "crop_to_aspect_ratio", "pad": "pad_to_aspect_ratio"}


def keras_script(settings: CnnSettings, architecture: Architecture) -> str:
    """It holds numbers and fixed choices only, never a name that somebody typed."""
    sigmoid = settings.output == "sigmoid"
    template = Template((files("classifier.models.cnn") / "train.txt").read_text(encoding="utf-8"))
    loss = "BinaryCrossentropy" if sigmoid else "CategoricalCrossentropy"
    resizing = _RESIZING[settings.resize]
    return template.substitute(
        classes=max(architecture.shape[0], 2),
        seed=str(settings.seed),
        size=str(settings.image_size),
        batch_size=str(settings.batch_size),
        epochs=str(settings.epochs),
        color="rgb" if settings.color == "rgb" else "grayscale",
        label_mode="binary" if sigmoid else "categorical",
        resizing=f"\n    {resizing}=True," if resizing else "",
        augmentation=_augmentation(settings),
        model=_model(architecture).replace(repr(1 / 255), "1 / 255"),
        rate=_rate(settings),
        optimizer=_optimizer(settings),
        loss=_call(f"keras.losses.{loss}", label_smoothing=settings.label_smoothing),
        callbacks=_callbacks(settings),
        omissions=_omissions(settings),
    )


def _model(architecture: Architecture) -> str:
    """A list of layers; or, with skip connections, Keras's functional form."""
    layers, source = architecture.layers, f"keras.Input({architecture.input_shape})"
    calls = [_call(f"layers.{layer.kind}", **layer.options) for layer in layers]
    if not any(layer.inputs for layer in layers):
        return f"model = keras.Sequential([{_listed([source, *calls])}])"
    # An output that is used further on gets a name of its own.
    names = {
        position: "result" if layers[position].stage == layer.stage else "block_input"
        for number, layer in enumerate(layers)
        for position in layer.inputs
        if position != number - 1
    }
    lines = [f"pixels = x = {source}"]
    for number, (layer, call) in enumerate(zip(layers, calls, strict=True)):
        inputs = ["x" if at == number - 1 else names[at] for at in layer.inputs] or ["x"]
        given = f"[{', '.join(inputs)}]" if len(inputs) > 1 else inputs[0]
        target = f"{names[number]} = x" if number in names else "x"
        lines.append(f"{target} = {call}({given})")
    return "\n".join([*lines, "model = keras.Model(pixels, x)"])


def _omissions(settings: CnnSettings) -> str:
    used = {
        "balanced class weights": settings.class_weights == "balanced",
        "the adjustment for uneven classes": settings.class_weights == "adjusted",
        "a share of the images": settings.training_share < 1,
        "a target accuracy": settings.target_accuracy,
        "freezing the early blocks": settings.freeze_early,
        "the safe flip": settings.safe_flip and settings.flip != "none",
        "a warm-up": settings.schedule != "constant",
    }
    names = [name for name, is_on in used.items() if is_on]
    return f"\nFor brevity it leaves out: {', '.join(names)}." if names else ""


def _call(function: str, **options: object) -> str:
    listed = ", ".join(f"{name}={value!r}" for name, value in options.items())
    return f"{function}({listed})".replace("'", '"')


def _listed(lines: list[str]) -> str:
    return "".join(f"\n    {line}," for line in lines) + "\n"


def _augmentation(settings: CnnSettings) -> str:
    shift, turn = settings.shift, round(settings.rotation / 360, 4)
    wanted = {
        f'RandomFlip("{_FLIPS.get(settings.flip)}")': settings.flip != "none",
        f"RandomRotation({turn})": turn,
        f"RandomZoom({settings.zoom})": settings.zoom,
        f"RandomTranslation({shift}, {shift})": shift,
        f"RandomShear({settings.shear})": settings.shear,
        f"RandomBrightness({settings.brightness / 2})": settings.brightness,
        f"RandomContrast({settings.contrast})": settings.contrast,
    }
    if not (layers := [f"layers.{call}" for call, is_on in wanted.items() if is_on]):
        return ""
    return (
        f"\naugment = keras.Sequential([{_listed(layers)}])\n"
        "training = training.map(lambda images, labels: (augment(images, training=True), labels))\n"
    )


def _rate(settings: CnnSettings) -> str:
    rate, steps = settings.learning_rate, "EPOCHS * len(training)"
    return {
        "constant": f"{rate}",
        "cosine": f"keras.optimizers.schedules.CosineDecay({rate}, {steps})",
        "linear": f"keras.optimizers.schedules.PolynomialDecay({rate}, {steps}, 0)",
    }[settings.schedule]


def _optimizer(settings: CnnSettings) -> str:
    name = {"sgd": "SGD", "rmsprop": "RMSprop"}.get(settings.optimizer, "Adam")
    options = ["rate", "momentum=0.9"] if name == "SGD" else ["rate"]
    if settings.weight_decay:
        options.append(f"weight_decay={settings.weight_decay}")
    note = "  # The app used Muon, which learns sooner." if settings.optimizer == "muon" else ""
    return f"keras.optimizers.{name}({', '.join(options)}),{note}"


def _callbacks(settings: CnnSettings) -> str:
    if not settings.early_stopping and settings.keep == "last":
        return ""
    stop = _call(
        "keras.callbacks.EarlyStopping",
        monitor=f"val_{settings.monitor}",
        patience=settings.patience if settings.early_stopping else settings.epochs,
        restore_best_weights=True,
    )
    return f"\n    callbacks=[{stop}],"
