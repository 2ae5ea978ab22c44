"""Small versions of real models, with random weights."""

import functools
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from integration_tests.arrays import Array
from integration_tests.programs.products import NCHW, NHWC, convolve
from integration_tests.programs.program import Arrays, Program

Weights = dict[str, Any]

WIDTH = 48
HEADS = 4
VOCABULARY = 101


def dense_weights(arrays: Arrays, inputs: int, outputs: int) -> dict[str, Array]:
    return {"w": arrays(inputs, outputs, scale=inputs**-0.5), "b": arrays(outputs, scale=0.1)}


def dense(weights: Weights, x: jax.Array) -> jax.Array:
    return x @ weights["w"] + weights["b"]


def mlp(layers: list[Weights], x: jax.Array) -> jax.Array:
    for layer in layers[:-1]:
        x = jax.nn.relu(dense(layer, x))
    return jax.nn.log_softmax(dense(layers[-1], x))


def training_step(layers: list[Weights], x: jax.Array, labels: jax.Array) -> Any:
    def loss(layers: list[Weights]) -> jax.Array:
        return -(mlp(layers, x) * jax.nn.one_hot(labels, 10, dtype=x.dtype)).mean()

    value, slopes = jax.value_and_grad(loss)(layers)
    return jax.tree.map(lambda w, slope: w - slope, layers, slopes), value


def resnet_weights(arrays: Arrays) -> Weights:
    def layer(size: int, inputs: int, outputs: int) -> Weights:
        kernel = arrays(size, size, inputs, outputs, scale=inputs**-0.5 / size)
        return {"kernel": kernel, "mean": arrays(outputs), "variance": 1 + arrays(outputs) ** 2}

    return {
        "stem": layer(7, 3, 16),
        "blocks": [[layer(1, 16, 8), layer(3, 8, 8), layer(1, 8, 16)] for _ in range(2)],
        "head": dense_weights(arrays, 16, 10),
    }


def resnet(weights: Weights, x: jax.Array, channels_first: bool) -> jax.Array:
    image = (2, 3) if channels_first else (1, 2)
    layout = (NCHW[0], NHWC[1], NCHW[2]) if channels_first else NHWC

    def layer(w: Weights, x: jax.Array, stride: int = 1) -> jax.Array:
        x = convolve(x, w["kernel"], window_strides=(stride, stride), dimension_numbers=layout)
        mean, variance = (jnp.expand_dims(w[key], (0, *image)) for key in ("mean", "variance"))
        return (x - mean) * lax.rsqrt(variance + 1e-5)

    x = jax.nn.relu(layer(weights["stem"], x, stride=2))
    window, strides = ([size if d in image else 1 for d in range(4)] for size in (3, 2))
    x = lax.reduce_window(x, -jnp.inf, lax.max, window, strides, "SAME")
    for narrow, middle, widen in weights["blocks"]:
        y = jax.nn.relu(layer(middle, jax.nn.relu(layer(narrow, x))))
        x = jax.nn.relu(x + layer(widen, y))
    return dense(weights["head"], x.mean(image))


def transformer_weights(arrays: Arrays) -> Weights:
    sizes = {"qkv": (1, 3), "out": (1, 1), "up": (1, 4), "down": (4, 1)}
    blocks = [
        {name: dense_weights(arrays, WIDTH * i, WIDTH * o) for name, (i, o) in sizes.items()}
        for _ in range(2)
    ]
    return {"tokens": arrays(VOCABULARY, WIDTH), "positions": arrays(32, WIDTH), "blocks": blocks}


def project_heads(block: Weights, x: jax.Array) -> list[jax.Array]:
    qkv = dense(block["qkv"], jax.nn.standardize(x))
    return [part.reshape(*x.shape[:2], HEADS, -1) for part in jnp.split(qkv, 3, -1)]


def finish_block(block: Weights, x: jax.Array, attended: jax.Array) -> jax.Array:
    x = x + dense(block["out"], attended.reshape(x.shape))
    hidden = jax.nn.gelu(dense(block["up"], jax.nn.standardize(x)), approximate=False)
    return x + dense(block["down"], hidden)


def encoder(weights: Weights, tokens: jax.Array) -> jax.Array:
    x = weights["tokens"][tokens] + weights["positions"][: tokens.shape[1]]
    mask = (tokens > 20)[:, None, None, :]
    for block in weights["blocks"]:
        q, k, v = project_heads(block, x)
        x = finish_block(block, x, jax.nn.dot_product_attention(q, k, v, mask=mask))
    return x.mean(1)


def decode(weights: Weights, caches: list[Any], token: jax.Array, position: jax.Array) -> Any:
    x = weights["tokens"][token] + weights["positions"][position]
    updated = []
    for block, cache in zip(weights["blocks"], caches, strict=True):
        q, *new = project_heads(block, x)
        k, v = (
            lax.dynamic_update_slice_in_dim(old, entry, position, axis=1)
            for old, entry in zip(cache, new, strict=True)
        )
        updated.append((k, v))
        mask = (jnp.arange(k.shape[1]) <= position)[None, None, None]
        x = finish_block(block, x, jax.nn.dot_product_attention(q, k, v, mask=mask))
    logits = x[:, -1] @ weights["tokens"].T
    return updated, logits, lax.top_k(logits, 5)


def programs() -> Iterator[Program]:
    arrays = Arrays()
    layers = [dense_weights(arrays, *sizes) for sizes in ((77, 64), (64, 33), (33, 10))]
    for batch in (1, 29):
        yield Program(f"mlp_batch_{batch}", mlp, [layers, arrays(batch, 77)])
    examples = [arrays(29, 77), arrays.between(0, 10, 29)]
    yield Program("training_step", training_step, [layers, *examples], donated=(0,))
    for name, shape in (("nhwc", (2, 35, 33, 3)), ("nchw", (2, 3, 35, 33))):
        function = functools.partial(resnet, channels_first=name == "nchw")
        yield Program(f"resnet_{name}", function, [resnet_weights(arrays), arrays(*shape)])
    weights = transformer_weights(arrays)
    yield Program("encoder", encoder, [weights, arrays.between(0, VOCABULARY, 3, 19)])
    caches = [[arrays(2, 32, HEADS, WIDTH // HEADS) for _ in "kv"] for _ in weights["blocks"]]
    step = [arrays.between(0, VOCABULARY, 2, 1), arrays.between(17, 18)]
    yield Program("decode", decode, [weights, caches, *step], donated=(1,))
    yield Program(
        "attention_bfloat16",
        functools.partial(jax.nn.dot_product_attention, is_causal=True),
        [arrays(2, 40, HEADS, 16, dtype="bfloat16") for _ in "qkv"],
    )
