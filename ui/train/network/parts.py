"""A network divided into the parts that the diagram draws."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from classifier.core.errors import SettingsError
from classifier.models.cnn.settings import Block, CnnSettings
from classifier.models.kinds import design
from classifier.models.layers import Layer, Shape, Size
from classifier.models.settings import Settings
from classifier.models.spec import ModelSpec
from ui.train.knobs import choice_title

Kind = Literal["input", "block", "base", "features", "dense", "output"]

_TIMES = "\N{MULTIPLICATION SIGN}"


@dataclass(frozen=True)
class Part:
    kind: Kind
    name: str
    summary: str = ""
    shape: Shape = ()
    """What it puts out. Empty if the network can't be built this far."""
    parameters: int = 0
    position: int | None = None
    """In the list of blocks, or of dense layers."""
    block: Block | None = None
    unpooled_side: int = 0
    """The side of a block's feature maps before its pooling."""

    @property
    def id(self) -> str:
        return self.kind if self.position is None else f"{self.kind}-{self.position + 1}"


def parts_of(model: ModelSpec) -> list[Part]:
    def stage_of(pair: tuple[Layer, Size]) -> str:
        return "Base" if pair[0].kind == "Pretrained" else pair[0].stage

    network = model.architecture
    pairs = zip(network.layers, network.sizes, strict=True)
    return [_part(model, name, list(stage)) for name, stage in groupby(pairs, stage_of)]


def parts_of_unbuildable(settings: Settings, classes: int) -> list[Part]:
    """Every block is still there, so that the one at fault can be changed or removed."""
    if not isinstance(settings, CnnSettings):
        return []
    parts = [Part("input", "Input")]
    for depth in range(len(settings.blocks), 0, -1):
        with suppress(SettingsError):
            shorter = settings.with_depth(depth).changed({"output": "softmax"})
            parts = parts_of(design(shorter, classes))[: 1 + depth]
            break
    for position in range(len(parts) - 1, len(settings.blocks)):
        summary = _block_summary(settings.blocks[position])
        parts.append(Part("block", f"Block {position + 1}", summary, position=position))
    parts += [Part("dense", f"Dense {n + 1}", position=n) for n in range(len(settings.dense))]
    return [*parts, Part("output", "Output", choice_title(settings.output))]


def shape_text(shape: Shape) -> str:
    return f" {_TIMES} ".join(f"{side:,}" for side in shape)


def _part(model: ModelSpec, name: str, stage: list[tuple[Layer, Size]]) -> Part:
    shape, parameters = stage[-1][1].shape, sum(size.parameters for _, size in stage)
    activation = "".join(choice_title(str(each.options.get("activation", ""))) for each, _ in stage)
    match name.split():
        case ["Input"]:
            return Part("input", name, choice_title(model.input.color), shape)
        case ["Block", number]:
            assert isinstance(model.settings, CnnSettings)
            position = int(number) - 1
            block = model.settings.blocks[position]
            side = stage[0][1].shape[0]
            summary = _block_summary(block)
            return Part("block", name, summary, shape, parameters, position, block, side)
        case ["Base"]:
            summary = stage[0][0].stage if len(stage) == 1 else f"{len(stage)} side by side"
            shape = (*shape[:2], sum(size.shape[-1] for _, size in stage))
            return Part("base", name, summary, shape, parameters)
        case ["Dense", number]:
            return Part("dense", name, activation, shape, parameters, int(number) - 1)
        case ["Hidden"]:
            return Part("dense", name, activation, shape, parameters)
        case ["Output"]:
            return Part("output", name, activation, shape, parameters)
    summaries = {"GlobalAveragePooling2D": "Global average", "GlobalMaxPooling2D": "Global max"}
    return Part("features", name, summaries.get(stage[0][0].kind, "Into one list"), shape)


def _block_summary(block: Block) -> str:
    repeats = f"{block.convolutions} " if block.convolutions > 1 else ""
    pooling = "" if block.pooling == "none" else ", pool"
    return f"{repeats}conv {block.kernel}{_TIMES}{block.kernel}{pooling}".capitalize()
