"""Reductions, windows, sorting and top-k."""

import itertools
from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from integration_tests.arrays import Array
from integration_tests.programs.program import Arrays, Program


def sums_over_all_axes(x: jax.Array) -> list[jax.Array]:
    subsets = (itertools.combinations(range(x.ndim), n) for n in range(1, x.ndim + 1))
    return [x.sum(axes, dtype=x.dtype) for axes in itertools.chain(*subsets)]


def extremes(x: jax.Array) -> list[jax.Array]:
    ops = (jnp.max, jnp.min, jnp.argmax, jnp.argmin)
    return [op(x, axis) for op in ops for axis in (0, 1, None)]


def other_reducers(x: jax.Array) -> list[jax.Array]:
    sums, largest = lax.reduce(
        (x, x), (np.int32(0), np.int32(-5)), lambda a, b: (a[0] + b[0], lax.max(a[1], b[1])), (0,)
    )
    odd = x % 2 == 1
    return [
        sums,
        largest,
        (x | 1).prod(1, dtype=x.dtype),
        jnp.bitwise_xor.reduce(x, axis=1),
        odd[:3].all(0),
        odd[:, :2].any(1),
    ]


def normalisations(x: jax.Array) -> list[jax.Array]:
    ops = (jax.nn.softmax, jax.nn.logsumexp, jax.nn.standardize)
    return [op(x, axis=axis) for op in ops for axis in range(x.ndim)]


def windows(x: jax.Array) -> list[jax.Array]:
    """Takes a 2 x 11 x 13 x 19 array."""
    zero = np.zeros((), x.dtype)
    lowest = np.array(-100, x.dtype)
    edges = [(0, 0), (2, 1), (-1, 3), (0, 0)]
    return [
        lax.reduce_window(x, lowest, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME"),
        lax.reduce_window(x, zero, lax.add, (1, 1, 2, 2), (1, 1, 2, 2), "VALID"),
        lax.reduce_window(x, zero, lax.add, (2, 2, 3, 1), (1, 3, 1, 2), edges, (1, 2, 1, 3)),
        lax.reduce_window(x, lowest, lax.max, (1, 3, 2, 4), (1,) * 4, edges, None, (1, 2, 3, 2)),
        *lax.reduce_window(
            (x, -x),
            (zero, lowest),
            lambda a, b: (a[0] + b[0], lax.max(a[1], b[1])),
            (1, 2, 2, 1),
            (1, 1, 1, 1),
            "SAME",
        ),
        lax.cumsum(x, 3),
        lax.cummax(x, 1, reverse=True),
    ]


def scans(x: jax.Array) -> list[jax.Array]:
    ops = (lax.cumsum, lax.cummax)
    return [op(x, axis, back) for op in ops for axis in (0, 1) for back in (False, True)]


def narrow_sums(x: jax.Array) -> list[jax.Array]:
    """Taken in the type of `x`, these would stop growing."""
    return [lax.reduce_sum(x, (0,)), lax.reduce_sum(x, (0, 1)), lax.cumsum(x, 0)]


def sorts(x: jax.Array) -> list[jax.Array]:
    return [
        jnp.sort(x, 0),
        jnp.argsort(x, 1),
        jnp.argsort(x, 2, descending=True),
        *lax.sort((x[0], x[1], x[2]), dimension=1, num_keys=2),
    ]


def top_ks(x: jax.Array) -> list[tuple[jax.Array, jax.Array]]:
    return [lax.top_k(x, k) for k in (1, 7, x.shape[-1])]


def with_edge_values(x: Array) -> Array:
    x = x.copy()
    for i, value in enumerate((np.nan, np.inf, -np.inf)):
        x.flat[5 * i + 3 :: 211] = value
    return x


def programs() -> Iterator[Program]:
    arrays = Arrays()
    for dtype in ("int8", "uint32", "int64"):
        yield Program(f"sums_{dtype}", sums_over_all_axes, [arrays(5, 33, 21, dtype=dtype)])
    for dtype in ("float32", "float64"):
        x = np.abs(arrays(3, 17, 1, 70, dtype=dtype))
        yield Program(f"sums_{dtype}", sums_over_all_axes, [x])
    for shape in ((300_001,), (3, 70_001), (70_001, 3), (517, 515)):
        name = "x".join(map(str, shape))
        yield Program(f"sums_{name}", sums_over_all_axes, [arrays(*shape, dtype="int32")])
    for dtype in ("bool", "int16", "uint8", "bfloat16", "float32"):
        # With so few values, most are tied.
        yield Program(f"extremes_{dtype}", extremes, [arrays.between(-9, 9, 37, 131, dtype=dtype)])
        yield Program(f"sorts_{dtype}", sorts, [arrays.between(-9, 9, 3, 9, 70, dtype=dtype)], True)
    yield Program("extremes_with_nans", extremes, [with_edge_values(arrays(37, 131))], exact=True)
    yield Program("sorts_with_nans", sorts, [with_edge_values(arrays(3, 9, 70))], exact=True)
    yield Program("long_sort", jnp.argsort, [arrays(20_011)])
    yield Program("other_reducers", other_reducers, [arrays(23, 45, dtype="int32")])
    for dtype in ("float16", "float32"):
        x = arrays(6, 35, 77, dtype=dtype)
        yield Program(f"normalisations_{dtype}", normalisations, [x], least_scale=1)
    yield Program("scans", scans, [arrays(19, 1103, dtype="int32")])
    yield Program("narrow_sums", narrow_sums, [arrays.between(1, 3, 4096, 9, dtype="bfloat16")])
    yield Program("long_softmax", jax.nn.softmax, [arrays(2, 300_007)])
    for dtype in ("int32", "float32"):
        x = arrays.between(-50, 50, 2, 11, 13, 19, dtype=dtype)
        yield Program(f"windows_{dtype}", windows, [x])
    for dtype in ("int8", "uint32", "float16", "float64"):
        yield Program(f"top_k_{dtype}", top_ks, [arrays.between(-20, 20, 2, 3, 101, dtype=dtype)])
    yield Program("top_k_with_nans", top_ks, [with_edge_values(arrays(5, 2003))], exact=True)
