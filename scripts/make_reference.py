"""Record what the publishers' own code makes of one picture, for the test of each base.

pip install torch timm transformers sentencepiece protobuf
python -m scripts.make_reference > tests/reference-features.json
"""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classifier.models.pretrained.bases.catalog import BASES, SIGLIP

EVERY = 12
"""Only every so many values are kept."""
CAPTION = "A photo of a red bicycle, in the rain."


def picture(side: int = 192) -> NDArray[np.uint8]:
    """Rings and waves, the same on every computer."""
    y, x = np.mgrid[:side, :side]
    waves = [np.sin(np.hypot(x - 60, y - 80) / 5), np.sin(x / 9 + y / 23), np.cos(x * y / 900)]
    return np.asarray(np.round(127 + 120 * np.stack(waves, axis=-1)), np.uint8)


def _siglip() -> dict[str, Any]:
    import transformers

    processor = transformers.AutoProcessor.from_pretrained(SIGLIP.repository)
    inputs = processor(
        images=picture(SIGLIP.side), text=CAPTION, padding="max_length", return_tensors="pt"
    )
    outputs = transformers.AutoModel.from_pretrained(SIGLIP.repository)(**inputs)
    return {"features": outputs.image_embeds, "caption": outputs.text_embeds}


def main() -> None:
    import timm
    import torch
    import transformers

    mean, deviation = timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD
    scaled = (picture() / 255 - mean) / deviation
    pixels = torch.tensor(scaled, dtype=torch.float32).permute(2, 0, 1)[None]
    found = {}
    torch.set_grad_enabled(False)
    for name, base in BASES.items():
        if base.family.has_imagenet_head:
            model = timm.create_model(f"hf-hub:{base.repository}", pretrained=True).eval()
            values = {
                "features": model.forward_features(pixels).mean((2, 3)),
                "logits": model(pixels),
            }
        elif base == SIGLIP:
            values = _siglip()
        else:
            small = torch.nn.functional.interpolate(pixels, base.side, mode="bilinear")
            tokens = transformers.AutoModel.from_pretrained(base.repository)(small)[0]
            values = {"features": torch.cat([tokens[:, 1:].mean(1), tokens[:, 0]], 1)}
        found[name] = {k: [round(x, 4) for x in v[0, ::EVERY].tolist()] for k, v in values.items()}
    print(json.dumps(found))


if __name__ == "__main__":
    main()
