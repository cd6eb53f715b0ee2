"""Seeded random graphs, converted at both levels, against onnxruntime. RANDOM_GRAPHS=first:last tries other seeds."""

import os
import random

import numpy as np
import onnx
import pytest
from harness import check
from onnx import TensorProto, helper, numpy_helper

SEEDS = range(*map(int, os.environ.get("RANDOM_GRAPHS", "0:25").split(":")))


class RandomGraph:
    """Adds nodes one at a time, each on recent values whose shapes it tracks."""

    def __init__(self, seed):
        self.pick = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.nodes, self.weights = [], []
        self.input_shape = (self.pick.choice([1, 2, 4]), self.pick.choice([1, 3, 4, 8, 16]), *self.sizes(2, 1, 9))
        self.shapes = {"x": self.input_shape}

    def sizes(self, count, low, high):
        return [self.pick.randint(low, high) for _ in range(count)]

    def constant(self, values, dtype=np.float32):
        self.weights.append(numpy_helper.from_array(np.asarray(values, dtype), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def ints(self, values):
        return self.constant(values, np.int64)

    def weight(self, *shape, low=-1.0, high=1.0):
        return self.constant(self.numbers.uniform(low, high, shape))

    def add(self, op, inputs, shape, **attributes):
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        if shape is not None:
            self.shapes[name] = tuple(shape)
        return name

    def convolve(self, x, shape):
        axes, channels = len(shape) - 2, shape[1]
        if axes < 1:
            return
        group = self.pick.choice([g for g in (1, 1, 1, 2, channels) if channels % g == 0])
        outputs = group * self.pick.choice([1, 2, 3] if group > 1 else [1, 3, 4, 16])
        kernel, strides, dilations = self.sizes(axes, 1, 3), self.sizes(axes, 1, 2), self.sizes(axes, 1, 2)
        pads = self.sizes(2 * axes, 0, 2)
        spans = [(k - 1) * d + 1 for k, d in zip(kernel, dilations, strict=True)]
        padding = [pads[i] + pads[axes + i] for i in range(axes)]
        attributes = {"strides": strides, "dilations": dilations, "pads": pads, "group": group}
        rows = list(zip(shape[2:], strides, spans, padding, strict=True))
        if self.pick.random() < 0.25:
            op, weights = "ConvTranspose", (channels, outputs // group)
            extra = attributes["output_padding"] = [self.pick.randrange(s) for s in strides]
            sizes = [(n - 1) * s + span - p + e for (n, s, span, p), e in zip(rows, extra, strict=True)]
        else:
            op, weights = "Conv", (outputs, channels // group)
            sizes = [(n + p - span) // s + 1 for n, s, span, p in rows]
        if min(sizes) > 0:
            bound = 1.5 / np.sqrt(channels // group * np.prod(kernel))
            inputs = [x, self.weight(*weights, *kernel, low=-bound, high=bound), self.weight(outputs)]
            self.add(op, inputs[: self.pick.choice([2, 3])], (shape[0], outputs, *sizes), **attributes)

    def activate(self, x, shape):
        op = self.pick.choice(
            ["Relu", "Relu", "Sigmoid", "Tanh", "LeakyRelu", "HardSwish", "Neg", "Abs", "Clip", "Elu"]
        )
        self.add(op, [x, self.constant(0), self.constant(self.pick.choice([6, 0.5]))] if op == "Clip" else [x], shape)

    def combine_with_constant(self, x, shape):
        varying = self.pick.sample(range(1, len(shape)), self.pick.randint(0, min(2, len(shape) - 1)))
        dims = [size if axis in varying else 1 for axis, size in enumerate(shape)]
        first = self.pick.randint(0, min(varying, default=len(shape)))
        op = self.pick.choice(["Add", "Sub", "Mul", "Div", "Max", "PRelu"])
        inputs = [x, self.weight(*dims[first:], low=0.5, high=1.5)]
        self.add(op, inputs[:: self.pick.choice([1, -1])] if op in ("Add", "Sub", "Mul") else inputs, shape)

    def combine(self, x, shape):
        def broadcasts(other):
            return len(other) == len(shape) and all(a in (b, 1) for a, b in zip(other, shape, strict=True))

        other = self.pick.choice([name for name, dims in self.shapes.items() if broadcasts(dims)])
        self.add(self.pick.choice(["Add", "Add", "Mul", "Sub", "Min"]), self.pick.sample([x, other], 2), shape)

    def take_logarithm(self, x, shape):
        self.add(
            "Log",
            [self.add("Add", [self.add("Abs", [x], shape), self.weight(*shape[1:], low=1, high=2)], shape)],
            shape,
        )

    def normalize(self, x, shape):
        if self.pick.random() < 0.5:
            self.add("LayerNormalization", [x, self.weight(shape[-1]), self.weight(shape[-1])], shape, epsilon=0.1)
        else:
            statistics = [self.weight(shape[1]) for _ in range(3)]
            self.add("BatchNormalization", [x, *statistics, self.weight(shape[1], low=0.5, high=2)], shape)

    def multiply(self, x, shape):
        width = self.pick.choice([1, 5, 16])
        result = (*shape[:-1], width)
        product = self.add("MatMul", [x, self.weight(shape[-1], width, low=-0.5, high=0.5)], result)
        if self.pick.random() < 0.5:
            self.add("Add", [product, self.weight(width)], result)

    def transpose(self, x, shape):
        perm = [0, *self.pick.sample(range(1, len(shape)), len(shape) - 1)]
        self.add("Transpose", [x], [shape[axis] for axis in perm], perm=perm)

    def reshape(self, x, shape):
        if len(shape) > 2 and self.pick.random() < 0.5:
            result = (*shape[:-2], shape[-2] * shape[-1])
            target = self.add("Concat", [self.add("Shape", [x], None, end=-2), self.ints([-1])], None, axis=0)
            self.add("Reshape", [x, target], result)
        elif 1 in shape[1:] and len(shape) > 2:
            axis = shape.index(1, 1)
            self.add("Squeeze", [x, self.ints([axis])], shape[:axis] + shape[axis + 1 :])
        elif len(shape) < 5:
            axis = self.pick.randint(1, len(shape))
            self.add("Unsqueeze", [x, self.ints([axis])], (*shape[:axis], 1, *shape[axis:]))

    def cut(self, x, shape):
        axis, step = self.pick.randrange(1, len(shape)), self.pick.choice([1, 1, 2, 3, -1, -2])
        start, end = self.sizes(2, -shape[axis], shape[axis] + 2)
        if count := len(range(shape[axis])[start:end:step]):
            bounds = [self.ints([number]) for number in (start, end, axis, step)]
            self.add("Slice", [x, *bounds], (*shape[:axis], count, *shape[axis + 1 :]))

    def pad(self, x, shape):
        mode = self.pick.choice(["constant", "constant", "reflect", "edge"])
        first = self.pick.choice([1, 2, 2])
        pads = [self.pick.randint(0, min(2, size - 1)) * (axis >= first) for axis, size in [*enumerate(shape)] * 2]
        result = [size + pads[axis] + pads[len(shape) + axis] for axis, size in enumerate(shape)]
        self.add("Pad", [x, self.ints(pads), self.constant(self.pick.choice([0, 0, 0.5]))], result, mode=mode)

    def join(self, x, shape):
        axis = self.pick.randrange(1, len(shape))
        others = shape[:axis] + shape[axis + 1 :]
        other = self.pick.choice(
            [n for n, s in self.shapes.items() if len(s) == len(shape) and s[:axis] + s[axis + 1 :] == others]
        )
        self.add(
            "Concat", [x, other], (*shape[:axis], shape[axis] + self.shapes[other][axis], *shape[axis + 1 :]), axis=axis
        )

    def reduce(self, x, shape):
        axes = [2, 3] if len(shape) == 4 and self.pick.random() < 0.5 else [self.pick.randrange(1, len(shape))]
        keep = len(shape) - len(axes) < 2 or self.pick.random() < 0.7
        result = [1 if axis in axes else size for axis, size in enumerate(shape) if keep or axis not in axes]
        self.add(
            self.pick.choice(["ReduceMean", "ReduceMean", "ReduceMax"]), [x, self.ints(axes)], result, keepdims=keep
        )

    def pool(self, x, shape):
        if len(shape) > 2 and min(shape[2:]) >= 2:
            axes = len(shape) - 2
            result = (*shape[:2], *(size // 2 for size in shape[2:]))
            self.add(
                self.pick.choice(["MaxPool", "AveragePool"]), [x], result, kernel_shape=[2] * axes, strides=[2] * axes
            )

    def soften(self, x, shape):
        self.add("Softmax", [x], shape, axis=self.pick.randrange(1, len(shape)))

    def regroup(self, x, shape):
        left, dims = int(np.prod(shape[1:])), []
        for _ in range(self.pick.randint(1, 3)):
            dims.append(self.pick.choice([size for size in range(1, 17) if left % size == 0]))
            left //= dims[-1]
        result = (shape[0], *self.pick.sample([*dims, left], len(dims) + 1))
        self.add("Reshape", [x, self.ints([0, *result[1:]])], result)

    def transpose_batch_too(self, x, shape):
        perm = self.pick.sample(range(len(shape)), len(shape))
        self.add("Transpose", [x], [shape[axis] for axis in perm], perm=perm)

    def spread(self, x, shape):
        axis = self.pick.randrange(1, len(shape))
        factors = [2 if other == axis else 1 for other in range(len(shape))]
        self.add(
            "Expand" if shape[axis] == 1 else "Tile", [x, self.ints(factors)], np.multiply(shape, factors).tolist()
        )

    def look_up(self, x, shape):
        axis = self.pick.randrange(1, len(shape))
        indexes = self.sizes(self.pick.randint(1, 4), -shape[axis], shape[axis] - 1)
        self.add("Gather", [x, self.ints(indexes)], (*shape[:axis], len(indexes), *shape[axis + 1 :]), axis=axis)

    def choose(self, x, shape):
        def collapsed():
            return self.add("ReduceMin", [x, self.ints([self.pick.randrange(len(shape))])], None)

        limits = self.weight(*shape[self.pick.randint(1, len(shape)) :])
        mask = self.add(self.pick.choice(["Greater", "LessOrEqual"]), self.pick.sample([collapsed(), limits], 2), None)
        self.add("Where", [mask, *self.pick.sample([x, self.pick.choice([collapsed(), limits])], 2)], shape)

    def branch(self, x, shape):
        def body(prefix, inputs=()):
            outer, known = self.nodes, dict(self.shapes)
            self.nodes = [*outer]
            self.pick.choice([self.activate, self.combine_with_constant, self.combine, self.normalize])(x, shape)
            inner, self.nodes, self.shapes = self.nodes[len(outer) :], outer, known
            inner[-1].output[0] += prefix
            if inputs:
                inner.append(helper.make_node("Add", [inner[-1].output[0], "carried"], ["next"]))
            outputs = [helper.make_tensor_value_info(inner[-1].output[0], TensorProto.FLOAT, None)]
            return helper.make_graph(inner, prefix, inputs, [*inputs[1:2], *outputs])

        if self.pick.random() < 0.5:
            total = self.add("ReduceMean", [x], None, keepdims=0)
            condition = self.add("Greater", [total, self.constant(0.0123)], None)
            self.add("If", [condition], shape, then_branch=body("then"), else_branch=body("else"))
        else:
            kinds = {"i": (TensorProto.INT64, []), "go": (TensorProto.BOOL, []), "carried": (TensorProto.FLOAT, None)}
            inputs = [helper.make_tensor_value_info(name, *kind) for name, kind in kinds.items()]
            self.add("Loop", [self.ints(self.pick.randint(0, 2)), "", x], shape, body=body("body", inputs))

    def add_movement_chains(self):
        """The runtime merges movements with each other and with the packing around convolutions."""
        moves = [self.transpose, self.transpose_batch_too, self.regroup, self.reshape, self.cut, self.join, self.pad]
        moves += [self.spread, self.look_up]
        for _ in range(25):
            shape = (self.input_shape[0], self.pick.choice([2, 3, 4, 8, 16]), *self.input_shape[2:])
            self.add("Conv", ["x", self.weight(shape[1], self.input_shape[1], 1, 1)], shape)
            for step in [
                *self.pick.choices(moves, k=self.pick.randint(1, 4)),
                self.pick.choice([self.multiply, self.activate]),
            ]:
                step(*next(reversed(self.shapes.items())))

    def pad_channels(self, x, shape):
        pads = np.zeros((2, len(shape)), int)
        pads[:, 1] = self.pick.choice([0, 0, 0, 1, 16]), self.pick.randint(0, 5)
        self.add("Pad", [x, self.ints(pads.flat)], np.add(shape, pads.sum(0)).tolist())

    def add_packed_chains(self):
        """Channels are packed in blocks, and what fills the last one must not reach the next layer."""
        moves = [self.cut, self.pad_channels] * 2 + [self.join, self.pad, self.reshape, self.spread, self.look_up]
        moves += [self.transpose, self.regroup, self.pool, self.reduce, self.soften, self.combine]
        for _ in range(25):
            shape = (self.input_shape[0], self.pick.choice([1, 2, 5, 8, 12, 20]), *self.input_shape[2:])
            self.add("Conv", ["x", self.weight(shape[1], self.input_shape[1], 1, 1)], shape)
            first = self.pick.choice([self.activate, self.combine_with_constant, self.cut])
            for step in [first, *self.pick.choices(moves, k=self.pick.randint(1, 3)), self.convolve]:
                step(*next(reversed(self.shapes.items())))

    def add_any_nodes(self):
        steps = [self.convolve, self.activate, self.combine_with_constant, self.combine] * 3 + [self.transpose] * 2
        steps += [self.normalize, self.multiply, self.reshape, self.cut, self.pad, self.join, self.reduce, self.pool]
        steps += [self.soften, self.take_logarithm, self.spread, self.look_up, self.choose, self.branch, self.regroup]
        while len(self.nodes) < 30:
            names = [name for name, shape in self.shapes.items() if np.prod(shape) < 20000]
            x = names[max(len(names) - 1 - int(self.pick.expovariate(1.5)), 0)]
            self.pick.choice(steps)(x, self.shapes[x])

    def build(self):
        read = {name for node in self.nodes for name in node.input}
        outputs = [name for name in self.shapes if name != "x" and (name not in read or self.pick.random() < 0.05)]
        declared = list(self.input_shape)
        for axis in self.pick.choice([(), (0,), (0, 2, 3)]):
            declared[axis] = f"d{axis}"
        graph = helper.make_graph(
            self.nodes,
            "random",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, declared)],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self.weights,
        )
        return helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 18)], ir_version=10)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("growth", ["add_any_nodes", "add_movement_chains", "add_packed_chains"])
def test_a_random_graph_keeps_its_outputs(growth, seed):
    graph = RandomGraph(seed)
    getattr(graph, growth)()
    source = graph.build()
    for level in (1, 0):
        check(source, {"x": graph.input_shape}, f"--optimizeLevel {level}", tolerance=3e-3)
