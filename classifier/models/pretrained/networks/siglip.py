"""SigLIP in stock Keras layers. Its two towers put pictures and their captions close together."""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from classifier.models.pretrained.networks import transformer
from classifier.models.pretrained.networks.transformer import HEAD_WIDTH, Weights

_LAYOUT = transformer.Layout(
    norms=("layer_norm1", "layer_norm2"),
    query="self_attn.q_proj",
    key="self_attn.k_proj",
    value="self_attn.v_proj",
    output="self_attn.out_proj",
    approximate_gelu=True,
)


def build(pixels: Any, weights: Weights) -> tuple[list[Any], Any]:
    """Patch maps from along the way, and a grid whose mean is the picture's embedding."""
    name = "vision_model.embeddings"
    embedded = transformer.embed_patches(pixels, weights, f"{name}.patch_embedding")
    _, side, _, width = embedded.shape
    tokens = layers.Reshape((side**2, width))(embedded)
    tokens = ops.add(tokens, weights[f"{name}.position_embedding.weight"][None])
    *earlier, tokens = transformer.encode(tokens, weights, "vision_model.encoder.layers", _LAYOUT)
    tokens = transformer.normalise(tokens, weights, "vision_model.post_layernorm")
    shares = _attention_pooling(tokens, weights, "vision_model.head")
    *maps, cells = (layers.Reshape((side, side, width))(x) for x in (*earlier, tokens, shares))
    return [embedded, *maps], cells


def _attention_pooling(tokens: Any, weights: Weights, name: str) -> Any:
    """Each patch's share of the embedding. They are not yet averaged, so a heatmap can use them."""
    _, length, width = tokens.shape
    heads = width // HEAD_WIDTH
    query, key, value = np.split(weights[f"{name}.attention.in_proj_weight"], 3)
    query_bias, _, value_bias = np.split(weights[f"{name}.attention.in_proj_bias"], 3)
    # The one query is a constant, so it goes into the keys' kernel. Softmax ignores their bias.
    probe = (query @ weights[f"{name}.probe"].ravel() + query_bias) * HEAD_WIDTH**-0.5
    kernel = (probe[:, None] * key).reshape(heads, HEAD_WIDTH, width).sum(axis=1).T
    likeness = layers.Permute((2, 1))(transformer.linear(tokens, kernel, np.zeros(heads)))
    attention = layers.Reshape((length, heads, 1))(layers.Permute((2, 1))(ops.softmax(likeness)))
    values = transformer.linear(tokens, value.T * length, value_bias * length)
    weighted = layers.Reshape((length, heads, HEAD_WIDTH))(values) * attention
    weighted = layers.Reshape((length, width))(weighted)
    shares = transformer.dense(weighted, weights, f"{name}.attention.out_proj")
    pooled = layers.GlobalAveragePooling1D(keepdims=True)(shares)
    normalised = transformer.normalise(pooled, weights, f"{name}.layernorm")
    refinement = transformer.feed_forward(normalised, weights, f"{name}.mlp", _LAYOUT)
    # An embedding's length means nothing to SigLIP, so it is made 1.
    return (shares + refinement) / ops.norm(pooled + refinement, axis=-1, keepdims=True)


def text_tower(weights: Weights) -> Any:
    """From the embeddings of a caption's tokens to the caption's."""
    positions = weights["text_model.embeddings.position_embedding.weight"]
    words = keras.Input(positions.shape)
    tokens = ops.add(words, positions[None])
    tokens = transformer.encode(tokens, weights, "text_model.encoder.layers", _LAYOUT)[-1]
    last = transformer.normalise(tokens[:, -1], weights, "text_model.final_layer_norm")
    return keras.Model(words, transformer.dense(last, weights, "text_model.head"))
