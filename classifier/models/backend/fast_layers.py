"""Stand-ins for Keras layers while training. They hold the same weights, and are never saved."""

from typing import Any

import keras
import tensorflow as tf

_SMALL_MAP, _IMAGES_PER_ROW = 8, 16


class PaddingConv2D(keras.layers.Conv2D):
    """With AVX2, oneDNN takes ten times as long or more for a kernel that is wider than its map.

    So such a map gets its border of zeros first.
    """

    def convolution_op(self, inputs: Any, kernel: Any) -> Any:
        side, width, stride = inputs.shape[1], self.kernel_size[0], self.strides[0]
        if side >= width:
            return super().convolution_op(inputs, kernel)
        border = width - (side % stride or stride)  # As in padding="same".
        edges = [border // 2, border - border // 2]
        return tf.nn.conv2d(tf.pad(inputs, [[0, 0], edges, edges, [0, 0]]), kernel, stride, "VALID")


class SmallMapConv2D(keras.layers.Conv2D):
    """oneDNN finds a kernel's bfloat16 gradient a row at a time, which is slow for short rows.

    So on small maps, each row is made of one place in many images, as a third dimension.
    """

    def convolution_op(self, inputs: Any, kernel: Any) -> Any:
        padding, side = self.padding.upper(), inputs.shape[1]
        if side > _SMALL_MAP or self.strides != (1, 1):
            return super().convolution_op(inputs, kernel)

        @tf.custom_gradient  # type: ignore[untyped-decorator]
        def convolve(maps: Any, weights: Any) -> Any:
            def gradients(upstream: Any) -> Any:
                of_maps = tf.compat.v1.nn.conv2d_backprop_input(
                    tf.shape(maps), weights, upstream, [1] * 4, padding
                )
                shape = (*weights.shape[:2], 1, *weights.shape[2:])
                of_weights = tf.compat.v1.nn.conv3d_backprop_filter(
                    _side_by_side(maps), shape, _side_by_side(upstream), [1] * 5, padding
                )
                return of_maps, tf.squeeze(of_weights, 2)

            return tf.nn.conv2d(maps, weights, 1, padding), gradients

        return convolve(inputs, tf.convert_to_tensor(kernel))


def _side_by_side(maps: Any) -> Any:
    """Blank maps fill up the last row, and add nothing to a gradient."""
    filled = tf.pad(maps, [[0, -tf.shape(maps)[0] % _IMAGES_PER_ROW], [0, 0], [0, 0], [0, 0]])
    return tf.transpose(tf.reshape(filled, (-1, _IMAGES_PER_ROW, *maps.shape[1:])), (0, 2, 3, 1, 4))


class FusedBatchNormalization(keras.layers.BatchNormalization):
    """One kernel each way, where Keras makes a dozen passes over the activations."""

    def call(self, inputs: Any, training: bool | None = None, mask: Any = None) -> Any:
        if not training:  # oneDNN would fuse this kernel with a tanh after it, and then fail.
            scale = self.gamma * tf.math.rsqrt(self.moving_variance + self.epsilon)
            shift = self.beta - self.moving_mean * scale
            return inputs * tf.cast(scale, inputs.dtype) + tf.cast(shift, inputs.dtype)
        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            inputs,
            self.gamma.value,
            self.beta.value,
            self.moving_mean.value,
            self.moving_variance.value,
            epsilon=self.epsilon,
            is_training=True,
            exponential_avg_factor=1 - self.momentum,
        )
        self.moving_mean.assign(mean)
        self.moving_variance.assign(variance)
        return outputs
