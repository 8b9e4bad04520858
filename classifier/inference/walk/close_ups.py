"""One step's arithmetic for one channel, with every number that the page shows."""

from typing import Any

import numpy as np

from classifier.core.arrays import Floats
from classifier.core.errors import RunError
from classifier.core.images import Pixels
from classifier.inference.walk import arithmetic
from classifier.inference.walk.network import OpenNetwork
from classifier.inference.walk.overview import listed_classes, small_maps
from classifier.inference.walk.steps import Step

_SHEET_VALUES = 200_000
_SHEET_SIDE = 32
_CURVE_POINTS = 121
_TERMS = 6


def close_up(
    network: OpenNetwork, pixels: Pixels, position: int, channel: int, source: int | None = None
) -> dict[str, Any]:
    """`source` is the input map of a convolution to show; by default, the one that adds most.

    The position after the last step is the softmax.
    """
    last, classes = len(network.steps) - 1, network.predictor.classes
    step = checked_step(network, min(position, last), channel)
    if position > last:
        return {"className": classes[channel], **_softmax(network, pixels)}
    outputs = network.trace(pixels, last=position)
    inputs, output = [outputs[each] for each in step.inputs], outputs[position]
    view: dict[str, Any] = {"output": output[..., channel]}
    if position == last:
        view["className"] = classes[channel]
    if output.ndim > 1:
        count = output.shape[-1]
        side = min(_SHEET_SIDE, int((_SHEET_VALUES / count) ** 0.5))
        view["sheet"] = small_maps(output, list(range(count)), side)
    match step.layer.kind:
        case "Conv2D":
            view |= _convolution(step, inputs[0], channel, source)
        case "Dense":
            view |= _dense(network, outputs, step, channel)
        case "Activation" | "BatchNormalization":
            view |= {"inputs": [inputs[0][..., channel]], **_curve(step, inputs[0], channel)}
        case "Flatten":
            view["inputs"] = [inputs[0][..., channel % inputs[0].shape[-1]]]
        case "Rescaling":
            view["inputs"] = [pixels[..., channel].astype(np.float32)]
        case "Pretrained":
            view["inputs"] = [pixels.mean(axis=-1)]
        case "Concatenate":
            pass
        case _:
            view["inputs"] = [each[..., channel] for each in inputs]
    return view


def _softmax(network: OpenNetwork, pixels: Pixels) -> dict[str, Any]:
    predictor, logits = network.predictor, network.trace(pixels)[-1]
    probabilities = predictor.probabilities(logits)
    offsets, temperature = (
        np.array(predictor.calibration.offsets),
        predictor.calibration.temperature,
    )
    calibrated = (logits + offsets) / temperature
    powers = np.exp(np.minimum(calibrated, 700))  # More would overflow.
    rows = [
        {
            "label": label,
            "name": predictor.classes[label],
            "logit": logits[label],
            "calibrated": calibrated[label],
            "power": powers[label],
            "probability": probabilities[label],
        }
        for label in listed_classes(probabilities)
    ]
    return {
        "rows": rows,
        "total": powers.sum(),
        "temperature": temperature,
        "hasOffsets": offsets.any(),
    }


def checked_step(network: OpenNetwork, position: int, channel: int) -> Step:
    if 0 <= position < len(network.steps) and 0 <= channel < network.steps[position].shape[-1]:
        return network.steps[position]
    raise RunError("This network has no such layer or channel. Reload the page.")


def _convolution(step: Step, maps: Floats, channel: int, source: int | None) -> dict[str, Any]:
    kernel = step.weights[0][..., channel : channel + 1]
    if source is None:
        source = int(np.argmax(maps.std(axis=(0, 1)) * np.linalg.norm(kernel[..., 0], axis=(0, 1))))
    source %= maps.shape[-1]
    without_source = kernel.copy()
    without_source[:, :, source] = 0
    return {
        "source": source,
        "inputs": [maps[..., source]],
        "kernel": kernel[:, :, source, 0],
        "others": arithmetic.convolve(maps[None], without_source, step.layer)[0, ..., 0],
        "bias": step.weights[1][channel] if len(step.weights) > 1 else None,
    }


def _curve(step: Step, values: Floats, channel: int) -> dict[str, Floats]:
    """The function that the step applies, over the range of this channel's values."""
    reach = max(float(np.abs(values[..., channel]).max()), 0.5)
    across = np.linspace(-reach, reach, _CURVE_POINTS, dtype=np.float32)
    weights = [each[channel] for each in step.weights]
    return {"across": across, "curve": arithmetic.apply(step.layer, weights, [across])}


def _dense(network: OpenNetwork, outputs: list[Floats], step: Step, unit: int) -> dict[str, Any]:
    """The inputs that push this unit hardest. After Flatten, a whole map counts as one."""
    before = network.steps[step.inputs[0]]
    values, weights = outputs[step.inputs[0]], step.weights[0][:, unit]
    maps = outputs[before.inputs[0]]
    if before.layer.kind == "Flatten":
        values, weights = maps, weights.reshape(maps.shape)
    pushes = (values * weights).reshape(-1, values.shape[-1]).sum(axis=0)
    order = np.argsort(-np.abs(pushes))
    terms = [
        {
            "source": source,
            "value": values[..., source],
            "weight": weights[..., source],
            "push": pushes[source],
            "map": maps[..., source] if maps.ndim > values.ndim else None,
        }
        for source in order[:_TERMS]
    ]
    rest = order[_TERMS:]
    return {
        "terms": terms,
        "others": pushes[rest].sum(),
        "otherCount": len(rest),
        "bias": step.weights[1][unit],
    }
