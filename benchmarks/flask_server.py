"""The baseline for `serve`: a Keras export behind Flask, as the tutorials write it.

python -m benchmarks.flask_server EXPORT_FOLDER PORT
"""

import io
import json
import logging
import sys
from pathlib import Path
from typing import Any

import keras
import numpy as np
from flask import Flask, request
from PIL import Image

folder = Path(sys.argv[1])
info = json.loads((folder / "model-info.json").read_bytes())
model = keras.models.load_model(folder / "model.keras")
app = Flask(__name__)


@app.post("/predict")
def predict() -> dict[str, Any]:
    photo = Image.open(io.BytesIO(request.get_data())).convert("RGB")
    pixels = np.asarray(photo.resize((info["size"], info["size"])), np.float32)
    probabilities = model.predict(pixels[None], verbose=0)[0]
    return {"label": info["classes"][probabilities.argmax()], "all": probabilities.tolist()}


logging.getLogger("werkzeug").setLevel(logging.ERROR)
app.run("127.0.0.1", int(sys.argv[2]))
