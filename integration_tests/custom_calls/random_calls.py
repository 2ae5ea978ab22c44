"""Random programs of the test plugin's calls, with their results worked out in NumPy."""

import dataclasses
import math
import random

import numpy as np

from integration_tests.arrays import Array

Shape = tuple[int, ...]
Layout = list[int]

# Sizes repeat, so that buffers are often fit for reuse.
SHAPES: list[Shape] = [(), (0, 2), (24,), (4, 6), (6, 4), (2, 3, 4), (2, 3, 4)]


def row_major(shape: Shape) -> Layout:
    return list(reversed(range(len(shape))))


def mix(
    operands: list[tuple[Array, Layout]], results: list[tuple[Shape, Layout]], offset: int = 0
) -> list[Array]:
    """What the kernel of that name gives."""
    stored = [array.transpose(layout[::-1]).ravel() for array, layout in operands]
    arrays = []
    for k, (shape, layout) in enumerate(results):
        words = np.arange(math.prod(shape), dtype=np.uint32) * (k + 1) + offset
        for j, operand in enumerate(stored):
            words += (j + 2) * np.resize(operand, words.size)
        order = layout[::-1]
        arrays.append(words.reshape([shape[d] for d in order]).transpose(np.argsort(order)))
    return arrays


def tensor_type(shape: Shape) -> str:
    return f"tensor<{''.join(f'{size}x' for size in shape)}ui32>"


@dataclasses.dataclass
class Value:
    name: str
    array: Array

    @property
    def type(self) -> str:
        return tensor_type(self.array.shape)


def names(values: list[Value]) -> str:
    return ", ".join(value.name for value in values)


def types(values: list[Value]) -> str:
    return ", ".join(value.type for value in values)


def layouts_attribute(layouts: list[Layout]) -> str:
    entries = (f"dense<{layout or ''}> : tensor<{len(layout)}xindex>" for layout in layouts)
    return f"[{', '.join(entries)}]"


class RandomProgram:
    def __init__(self, seed: int, steps: int = 24) -> None:
        self.random = random.Random(seed)
        self.lines: list[str] = []
        self.recorded = 0
        self.parameters = [Value(f"%p{i}", self.random_array()) for i in range(4)]
        self.values = list(self.parameters)
        kinds = [self.call] * 4 + [self.add, self.reshape, self.constant]
        for _ in range(steps):
            self.random.choice(kinds)()
        self.results = [self.pick() for _ in range(4)] + self.random.sample(self.values, 2)

    @property
    def arguments(self) -> list[Array]:
        return [value.array for value in self.parameters]

    @property
    def expected(self) -> list[Array]:
        return [value.array for value in self.results]

    def text(self) -> str:
        parameters = ", ".join(
            f"{value.name}: {value.type}" + " {jax.buffer_donor = true}" * (i > 0)
            for i, value in enumerate(self.parameters)
        )
        head = f"func.func @main({parameters}) -> ({types(self.results)}) {{"
        tail = f"return {names(self.results)} : {types(self.results)}\n}}"
        return "\n  ".join([head, *self.lines, tail])

    def random_array(self) -> Array:
        shape = self.random.choice(SHAPES)
        words = [self.random.getrandbits(32) for _ in range(math.prod(shape))]
        return np.array(words, np.uint32).reshape(shape)

    def random_layout(self, shape: Shape) -> Layout:
        if self.random.random() < 0.7:
            return row_major(shape)
        return self.random.sample(range(len(shape)), len(shape))

    def pick(self) -> Value:
        """Mostly a recent value, so that some die early and some live on."""
        return self.random.choice(self.values[-4:] if self.random.random() < 0.8 else self.values)

    def define(self, op: str, *arrays: Array) -> None:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name}:{len(arrays)} = {op}" if arrays else op)
        self.values += [Value(f"{name}#{k}", array) for k, array in enumerate(arrays)]

    def constant(self) -> None:
        array = self.random_array()
        literal = array.tolist() if array.size else ""
        self.define(f"stablehlo.constant dense<{literal}> : {tensor_type(array.shape)}", array)

    def add(self) -> None:
        x = self.pick()
        y = self.random.choice([value for value in self.values if value.type == x.type])
        self.define(f"stablehlo.add {x.name}, {y.name} : {x.type}", np.add(x.array, y.array))

    def reshape(self) -> None:
        x = self.pick()
        shape = self.random.choice([shape for shape in SHAPES if math.prod(shape) == x.array.size])
        self.define(
            f"stablehlo.reshape {x.name} : ({x.type}) -> {tensor_type(shape)}",
            x.array.reshape(shape),
        )

    def call(self) -> None:
        operands = [self.pick() for _ in range(self.random.randint(0, 3))]
        aliases = self.random.sample([*range(len(operands)), -1, -1, -1], self.random.randint(0, 3))
        shapes = [
            operands[j].array.shape if j >= 0 else self.random.choice(SHAPES) for j in aliases
        ]
        operand_layouts = [self.random_layout(value.array.shape) for value in operands]
        result_layouts = [
            operand_layouts[j] if j >= 0 else self.random_layout(shape)
            for j, shape in zip(aliases, shapes, strict=True)
        ]
        has_effect = self.random.random() < 0.3
        digit = self.random.randrange(10)
        if has_effect:
            self.recorded = (self.recorded * 10 + digit) % 2**32
        arrays = mix(
            [(x.array, layout) for x, layout in zip(operands, operand_layouts, strict=True)],
            list(zip(shapes, result_layouts, strict=True)),
            self.recorded * has_effect,
        )
        declared = ", ".join(
            f"#stablehlo.output_operand_alias<operand_index = {j}, "
            f"output_tuple_indices = {[k] if len(aliases) > 1 else []}>"
            for k, j in enumerate(aliases)
            if j >= 0
        )
        self.define(
            f"stablehlo.custom_call @{'record' if has_effect else 'mix'}({names(operands)}) {{"
            f"backend_config = {{aliases = {aliases or [-1]}, digit = {digit}}}, "
            f"has_side_effect = {str(has_effect).lower()}, "
            f"operand_layouts = {layouts_attribute(operand_layouts)}, "
            f"result_layouts = {layouts_attribute(result_layouts)}, "
            f"output_operand_aliases = [{declared}]}} "
            f": ({types(operands)}) -> ({', '.join(map(tensor_type, shapes))})",
            *arrays,
        )
