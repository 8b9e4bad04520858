"""A network's parts as SVG. Each has a tile of one size, so any number of them wrap into rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from classifier.core.markup import Html, data_address, tag
from classifier.models.cnn.settings import Block
from ui.train.network.parts import Part, shape_text


class Shades(NamedTuple):
    front: str
    top: str
    side: str


_CONVOLUTION = Shades("#5558DD", "#B4B6FB", "#8386F5")
_POOLING = Shades("#2B9FB3", "#A9E3EC", "#63C5D6")
_BASE = Shades("#69718A", "#C5CAD9", "#959DB5")
_DENSE, _OUTPUT, _SKIP, _GREY = "#9B62DB", "#CC79A7", "#D55E00", "#8088A0"

_WIDTH, _HEIGHT = 112, 178
_CENTRE_X, _CENTRE_Y = _WIDTH / 2, 62
_MARGIN, _GAP = 8, 2
_SLANT_X, _SLANT_Y = 0.3, 0.24  # How far a slab's far edge is shifted, as shares of its height.
_PLUS_WIDTH = 17
_MOST_COLUMNS = 8


def tiles(parts: Sequence[Part], picture: bytes) -> list[Html]:
    """`picture` is a JPEG of what the network is given."""
    input_side = parts[0].shape[0] if parts[0].shape else 1
    return [
        _element(
            "svg",
            _flow(part),
            *_figure(part, input_side, picture),
            *_caption(part),
            viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
            width=_WIDTH,
            height=_HEIGHT,
        )
        for part in parts
    ]


def columns_for(tiles: int) -> int:
    """So that the rows are about equally long."""
    return math.ceil(tiles / math.ceil(tiles / _MOST_COLUMNS))


def as_file(drawn: Sequence[Html]) -> bytes:
    """The tiles as one SVG document, on white."""
    columns = columns_for(len(drawn))
    width, height = columns * _WIDTH, math.ceil(len(drawn) / columns) * _HEIGHT + _MARGIN
    placed = (
        tag("g", tile, transform=f"translate({n % columns * _WIDTH} {n // columns * _HEIGHT})")
        for n, tile in enumerate(drawn)
    )
    return _element(
        "svg",
        tag("rect", width=width, height=height, fill="white"),
        *placed,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        font_family="sans-serif",
        color="#1C2130",
    ).encode()


def _element(name: str, *children: object, **attributes: object) -> Html:
    """SVG's attributes have hyphens, and a tenth of a pixel is fine enough."""
    written = {
        key.replace("_", "-"): round(value, 1) if isinstance(value, float) else value
        for key, value in attributes.items()
    }
    return tag(name, *children, **written)


def _flow(part: Part) -> Html:
    """The line that joins the tiles, with an arrowhead where it leaves."""
    start = _CENTRE_X if part.kind == "input" else 0
    path = f"M{start} {_CENTRE_Y}H{_WIDTH}m-5 -3.5l4 3.5l-4 3.5"
    if part.kind == "output":
        path = f"M0 {_CENTRE_Y}H{2 * _MARGIN}"
    return _element("path", d=path, fill="none", stroke=_GREY, stroke_width=1.2, opacity=0.7)


def _caption(part: Part) -> list[Html]:
    parameters = f"{part.parameters:,} parameters" if part.parameters else ""
    style = {"x": _CENTRE_X, "text_anchor": "middle", "fill": "currentColor"}
    summary_size = min(12, 1.9 * _WIDTH / max(len(part.summary), 1))  # A base has a long name.
    return [
        _element("text", part.name, y=124, font_size=14, font_weight=700, **style),
        _element("text", part.summary, y=140, font_size=summary_size, **style),
        _element("text", shape_text(part.shape), y=155, font_size=12, font_weight=600, **style),
        _element("text", parameters, y=170, font_size=10.5, opacity=0.7, **style),
    ]


def _figure(part: Part, input_side: int, picture: bytes) -> list[Html]:
    if not part.shape:
        box = {"x": _CENTRE_X - 24, "y": _CENTRE_Y - 24, "width": 48, "height": 48, "rx": 8}
        return [_element("rect", **box, fill="none", stroke=_SKIP, stroke_dasharray="5 4")]
    if part.block:
        return _block(part, part.block, input_side)
    match part.kind:
        case "input":
            return [_picture(picture, input_side)]
        case "base":
            return _base()
        case "features":
            return _features(part.shape[0])
    return _neurons(part.shape[0], _OUTPUT if part.kind == "output" else _DENSE)


def _picture(picture: bytes, input_side: int) -> Html:
    side, rendering = 84, "pixelated" if input_side < 100 else "auto"
    return _element(
        "image",
        href=data_address(picture),
        x=_CENTRE_X - side / 2,
        y=_CENTRE_Y - side / 2,
        width=side,
        height=side,
        style=f"image-rendering:{rendering};clip-path:inset(0 round 6px)",
    )


def _block(part: Part, block: Block, input_side: int) -> list[Html]:
    """A slab for each convolution, and one for the pooling. More filters make them thicker."""
    height, pooled_height = (
        14 + 60 * (side / input_side) ** 0.5 for side in (part.unpooled_side, part.shape[0])
    )
    pools = block.pooling != "none"
    slabs = block.convolutions + int(pools)
    fixed_width = _SLANT_X * height + slabs * _GAP
    if pools:
        fixed_width += _SLANT_X * pooled_height
    if block.skip:
        fixed_width += _PLUS_WIDTH
    room = (_WIDTH - 2 * _MARGIN - fixed_width) / slabs
    thickness = min(max(1.6 * math.sqrt(block.filters), 3), 24, room)

    x = start = _CENTRE_X - (fixed_width + slabs * thickness) / 2
    figure = []
    for _ in range(block.convolutions):
        figure += _slab(x, height, thickness, _CONVOLUTION)
        x += thickness + _GAP
    x += _SLANT_X * height
    if block.skip:
        figure += _skip(start - 4, x + _PLUS_WIDTH / 2 - 1, (1 + _SLANT_Y) * height / 2 + 9)
        x += _PLUS_WIDTH
    if pools:
        figure += _slab(x, pooled_height, thickness, _POOLING)
    return figure


def _base() -> list[Html]:
    """A pretrained base has too many layers to draw, so four slabs stand for them."""
    slabs = ((12, 62, 4), (31, 46, 8), (52, 32, 13), (76, 20, 19))
    return [face for slab in slabs for face in _slab(*slab, _BASE)]


def _slab(x: float, height: float, thickness: float, shades: Shades) -> list[Html]:
    """A stack of feature maps, seen from the side and a little from above."""
    across, up = _SLANT_X * height, _SLANT_Y * height
    right, top = x + thickness, _CENTRE_Y - (height - up) / 2
    corner, slant = f"M{right:.1f} {top:.1f}", f"l{across:.1f} {-up:.1f}"
    back = f"l{-across:.1f} {up:.1f}"
    faces = {
        shades.front: f"{corner}v{height:.1f}h{-thickness:.1f}v{-height:.1f}z",
        shades.top: f"{corner}{slant}h{-thickness:.1f}{back}z",
        shades.side: f"{corner}{slant}v{height:.1f}{back}z",
    }
    edge = {"stroke": shades.front, "stroke_width": 0.6, "stroke_linejoin": "round"}
    return [_element("path", d=path, fill=fill, **edge) for fill, path in faces.items()]


def _skip(start: float, end: float, rise: float) -> list[Html]:
    """A line over the convolutions, to the plus sign where their input is added back."""
    over = f"M{start:.1f} {_CENTRE_Y}v{8 - rise:.1f}q0 -8 8 -8H{end - 8:.1f}q8 0 8 8V{_CENTRE_Y}"
    plus = f"M{end - 3.5:.1f} {_CENTRE_Y}h7m-3.5 -3.5v7"
    return [
        _element("path", d=over, fill="none", stroke=_SKIP, stroke_width=1.8, cls="wb-skip"),
        _element("circle", cx=start, cy=_CENTRE_Y, r=2.4, fill=_SKIP),
        _element("circle", cx=end, cy=_CENTRE_Y, r=6.5, fill=_SKIP),
        _element("path", d=plus, stroke="white", stroke_width=1.6),
    ]


def _column(values: int) -> list[float]:
    """The heights at which to draw a vector's values: all of a few, and a sample of many."""
    shown = min(values, 10)
    spacing = min(90 / shown, 15)
    return [_CENTRE_Y + (n - (shown - 1) / 2) * spacing for n in range(shown)]


def _features(values: int) -> list[Html]:
    style = {"width": 14, "height": 7, "rx": 2, "fill": _POOLING.side, "stroke": _POOLING.front}
    return [_element("rect", x=_CENTRE_X - 7, y=y - 3.5, **style) for y in _column(values)]


def _neurons(units: int, colour: str) -> list[Html]:
    """Each neuron is joined to every value before it."""
    x, heights = _CENTRE_X + 12, _column(units)
    links = "".join(
        f"M{2 * _MARGIN} {_CENTRE_Y + offset}L{x} {y:.1f}"
        for offset in (-24, -8, 8, 24)
        for y in heights
    )
    return [
        _element("path", d=links, stroke=colour, stroke_width=0.6, opacity=0.5),
        *(_element("circle", cx=x, cy=y, r=4.4, fill=colour) for y in heights),
    ]
