"""Seeded random graphs in int8, whose kernels differ on each processor. RANDOM_GRAPHS=first:last tries other seeds."""

import os
from pathlib import Path

import numpy as np
import pytest
from harness import convert, floats, run_module
from harness.arm import run_on_arm
from harness.checks import compare
from test_random_graphs import RandomGraph

SEEDS = range(*map(int, os.environ.get("RANDOM_GRAPHS", "0:6").split(":")))


class RandomLayers(RandomGraph):
    def __init__(self, seed):
        super().__init__(seed)
        self.input_shape = (self.pick.choice([1, 1, 2]), self.pick.choice([3, 8, 16, 21]), *self.sizes(2, 3, 11))
        self.shapes = {"x": self.input_shape}

    def add_layer(self, x, shape):
        group = self.pick.choice([1, 1, shape[1]])
        outputs = group if group > 1 else self.pick.choice([2, 5, 6, 7, 8, 12, 13, 16, 24, 40])
        side, stride, dilation = self.pick.choice([1, 3, 3, 5]), *self.sizes(2, 1, 2)
        bound = 1.5 / side / np.sqrt(shape[1] // group)
        inputs = [x, self.weight(outputs, shape[1] // group, side, side, low=-bound, high=bound), self.weight(outputs)]
        window = {"strides": [stride] * 2, "dilations": [dilation] * 2, "pads": [dilation * (side // 2)] * 4}
        self.add(
            "Conv", inputs, (shape[0], outputs, *(-(-size // stride) for size in shape[2:])), group=group, **window
        )

    def enlarge(self, x, shape):
        result = (*shape[:2], 2 * shape[2], 2 * shape[3])
        self.add("Resize", [x, "", self.constant([1, 1, 2, 2])], result, mode=self.pick.choice(["nearest", "linear"]))

    def add_chains(self):
        steps = [self.activate, self.combine] * 2 + [self.add_layer, self.enlarge, self.pool, self.join, self.cut]
        steps += [self.transpose, self.pad_channels]
        for _ in range(8):
            self.add_layer("x", self.input_shape)
            for step in [*self.pick.choices(steps, k=self.pick.randint(1, 3)), self.add_layer]:
                step(*next(reversed(self.shapes.items())))


# In the graph of 37, a ReLU has an odd number of pixels and a part of a block of channels.
@pytest.mark.parametrize("seed", sorted({*SEEDS, 37}))
def test_arm_computes_what_x86_does(seed):
    graph = RandomLayers(seed)
    graph.add_chains()
    Path("samples").mkdir()
    for index in range(4):
        np.savez(f"samples/{index}.npz", x=floats(*graph.input_shape, seed=index))
    shape = "x".join(map(str, graph.input_shape))
    converted = convert(graph.build(), f"--int8 --samples samples --inputShape x:{shape}")
    assert any(entry.quantInfo.type == "DT_INT8" for entry in converted.net.extraTensorDescribe)
    feeds = {"x": floats(*graph.input_shape, seed=4)}
    compare("ARM", [run_on_arm(converted, feeds)], run_module(converted, [feeds]), 0.06)
