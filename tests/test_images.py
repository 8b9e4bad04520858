import struct
import zipfile
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

from classifier.core.errors import ImageError
from classifier.core.images import InputSpec, decode, to_pixels
from tests.builders import encoded, noise

RED, BLUE, WHITE = (200, 30, 30), (30, 30, 200), (255, 255, 255)


def halves(size=(64, 32)):
    picture = Image.new("RGB", size, RED)
    picture.paste(BLUE, (size[0] // 2, 0, *size))
    return picture


def shown(content):
    return np.asarray(decode(content).picture.convert("RGB")).astype(int)


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "CMYK", {}),
        ("PNG", "P", {}),
        *(
            (kind, "RGB", {})
            for kind in ("PNG", "WEBP", "GIF", "BMP", "TIFF", "HEIF", "AVIF", "PPM")
        ),
        *(
            (kind, "RGB", {"save_all": True, "append_images": [Image.new("RGB", (64, 32))]})
            for kind in ("MPO", "GIF", "TIFF", "WEBP")
        ),
    ],
)
def test_each_format_shows_its_first_frame(kind, mode, options):
    source = halves().quantize() if mode == "P" else halves().convert(mode)
    pixels = shown(encoded(source, kind, **options))
    assert pixels[16, 8] == pytest.approx(RED, abs=12)
    assert pixels[16, 56] == pytest.approx(BLUE, abs=12)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize(
    ("orientation", "stored_as"),
    [(2, "FLIP_LEFT_RIGHT"), (3, "ROTATE_180"), (4, "FLIP_TOP_BOTTOM"), (5, "TRANSPOSE")]  # noqa: RUF005
    + [(6, "ROTATE_90"), (7, "TRANSVERSE"), (8, "ROTATE_270")],
)
def test_orientation_is_applied_once(kind, orientation, stored_as):
    upright = halves((128, 64))
    upright.paste(WHITE, (0, 0, 32, 32))
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = encoded(upright.transpose(Image.Transpose[stored_as]), kind, exif=exif.tobytes())
    assert (decode(content).width, decode(content).height) == (128, 64)
    assert np.abs(shown(content) - np.asarray(upright)).mean() < 8


@pytest.mark.parametrize("size", [(8, 8), (700, 700)])
def test_transparency_shows_white_not_the_hidden_colour(size):
    palette = Image.new("P", size)
    palette.putpalette(RED)
    assert (shown(encoded(Image.new("RGBA", size, (*RED, 0)))) == 255).all()
    assert (shown(encoded(Image.new("LA", size, (9, 0)))) == 255).all()
    assert (shown(encoded(palette, transparency=0)) == 255).all()
    half = shown(encoded(Image.new("RGBA", size, (0, 0, 0, 128))))
    assert half[0, 0] == pytest.approx([127] * 3, abs=1)


@pytest.mark.parametrize(
    ("white", "dtype", "kind"),
    [
        (65535, np.uint16, "PNG"),
        (4095, np.uint16, "TIFF"),
        (1, "f", "TIFF"),
        (1.02, "f", "TIFF"),
        (0.001, "f", "TIFF"),
        (255, "f", "TIFF"),
    ],
)
def test_deep_grey_is_scaled_to_8_bits(white, dtype, kind):
    ramp = np.array([[0, white / 2, white]]).astype(dtype)
    assert shown(encoded(Image.fromarray(ramp), kind))[0, :, 0] == pytest.approx(
        [0, 128, 255], abs=1
    )


def test_colour_profile_is_converted_to_srgb():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    assert shown(encoded(halves(), icc_profile=swapped))[0, 0] == pytest.approx(BLUE, abs=3)
    assert tuple(shown(encoded(halves(), icc_profile=b"broken"))[0, 0]) == RED


def png_claiming(side):
    content = encoded(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    return content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (encoded(noise(1, (300, 300)), "JPEG")[:9000], "cut short"),
        (encoded(noise(1, (300, 300)))[:9000], "cut short"),
        (b"\n<!DOCTYPE html><title>404</title>", "web page"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "not a JPEG"),
        (png_claiming(16_000), "250 megapixels"),
        (png_claiming(90_000), "250 megapixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gives_its_reason(content, reason):
    with pytest.raises(ImageError, match=reason):
        decode(content)


def test_a_200_megapixel_photo_is_read():
    decoded = decode(encoded(Image.new("L", (16_320, 12_240), 90), "JPEG"))
    assert (decoded.width, decoded.picture.getpixel((5, 5))) == (16_320, 90)


def test_resize_modes():
    picture = Image.new("RGB", (90, 30), RED)
    picture.paste(BLUE, (28, 0, 62, 30))
    squash, crop, pad = (
        to_pixels(picture, InputSpec(9, "rgb", m)) for m in ("squash", "crop", "pad")
    )
    assert [tuple(squash[0, 0]), tuple(squash[0, 4])] == [RED, BLUE]
    assert np.abs(crop.astype(int) - BLUE).max() < 3
    assert [tuple(pad[0, 0]), tuple(pad[4, 0])] == [(0, 0, 0), RED]
    assert to_pixels(Image.new("L", (900, 1)), InputSpec(9, "rgb", "pad")).shape == (9, 9, 3)
    assert to_pixels(picture, InputSpec(9, "grey", "crop")).shape == (9, 9, 1)


def test_real_format_samples(shared_data):
    with zipfile.ZipFile(shared_data / "formats.zip") as archive:
        names = [
            n for n in archive.namelist() if "." in n and "LICENSE" not in n and ".md" not in n
        ]
        pictures = {name: shown(archive.read(name)) for name in names}
    assert len(pictures) == 202
    pairs = [
        (f"exif-orientation/Landscape_{n}.jpg", "exif-orientation/Landscape_1.jpg")
        for n in range(2, 9)
    ]
    pairs += [("avif/kimono.rotate90.avif", "avif/kimono.avif")]
    pairs += [("pillow/16bit.MM.cropped.tif", "pillow/16bit.cropped.tif")]
    for name, twin in pairs:
        assert np.abs(pictures[name] - pictures[twin]).mean() < 8, name
    for name in ("pillow/12bit.cropped.tif", "pillow/16bit.cropped.tif"):
        assert 100 < pictures[name].max() < 255
    for name in ("tbbn0g04", "tbbn2c16", "tbbn3p08", "tbwn0g16", "tbrn2c08"):
        assert tuple(pictures[f"pngsuite/{name}.png"][0, 0]) == WHITE
