"""Models for the tests of generated code, and how a generated program is run and judged."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
from harness import floats, integers, model
from harness.models import complete_feeds, reference
from harness.runtime import isolated
from onnx import helper


def cnn():
    return model(
        """(float[N, 3, 17, 16] image) => (scores, best) {
            stem = Conv<pads = [1, 0, 1, 0], strides = [2, 1]>(image, w1, b1)
            active = Relu(stem)
            pooled = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(active)
            depthwise = Conv<group = 8, pads = [2, 1, 2, 1], dilations = [2, 1]>(pooled, w2)
            clipped = Clip(depthwise, zero, six)
            grouped = Conv<group = 2, pads = [0, 0, 1, 1]>(clipped, w3)
            swished = HardSwish(grouped)
            sum = Add(swished, pooled)
            larger = ConvTranspose<strides = [2, 2]>(sum, w4)
            smooth = AveragePool<kernel_shape = [2, 3], strides = [1, 2]>(larger)
            mean = GlobalAveragePool(smooth)
            flat = Flatten(mean)
            logits = Gemm<transB = 1>(flat, w5, b5)
            scores = Softmax(logits)
            top, best = TopK(logits, two)
        }""",
        w1=floats(8, 3, 3, 2),
        b1=floats(8),
        w2=floats(8, 1, 3, 3),
        w3=floats(8, 4, 2, 2),
        w4=floats(8, 40, 2, 2),
        w5=floats(10, 40) / 10,
        b5=floats(10),
        zero=0.0,
        six=6.0,
        two=[2],
    ), {"image": (2, 3, 17, 16)}


def transformer():
    return model(
        """(int64[N, L] ids, float[N, L] mask) => (y) {
            embedded = Gather(table, ids)
            x = LayerNormalization(embedded, gamma, beta)
            qkv = MatMul(x, wqkv)
            heads = Reshape(qkv, split_shape)
            ordered = Transpose<perm = [0, 2, 1, 3]>(heads)
            q, k, v = Split<axis = 1, num_outputs = 3>(ordered)
            kt = Transpose<perm = [0, 1, 3, 2]>(k)
            products = MatMul(q, kt)
            scaled = Mul(products, factor)
            wide_mask = Unsqueeze(mask, middle)
            is_seen = Greater(wide_mask, zero)
            masked = Where(is_seen, scaled, never)
            attention = Softmax(masked)
            mixed = MatMul(attention, v)
            back = Transpose<perm = [0, 2, 1, 3]>(mixed)
            shape = Shape(x)
            merged = Reshape(back, shape)
            residual = Add(merged, embedded)
            up = MatMul(residual, wup)
            active = Gelu(up)
            y = MatMul(active, wdown)
        }""",
        opset=20,
        table=floats(50, 32),
        gamma=floats(32),
        beta=floats(32, seed=1),
        wqkv=floats(32, 96) / 3,
        wup=floats(32, 64) / 3,
        wdown=floats(64, 32),
        split_shape=[0, 0, 12, 8],
        middle=[1, 2],
        factor=0.35,
        zero=0.0,
        never=-np.inf,
    ), {"ids": integers(2, 5, high=50), "mask": np.array([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])}


def loop_in_branch(count=4, take_loop=True):
    """The loop swaps two of its values, stacks a third, and ends early once its sum is large."""
    return model(
        """(float[2, 4] x, int64 count, bool take_loop) => (float[2, 4] y, float[K, 2, 4] history) {
            doubled = Add(x, x)
            y, history = If(take_loop) <
                then_branch = looping () => (float[2, 4] difference, float[K, 2, 4] steps) {
                    first, second, total, steps = Loop(count, yes, x, doubled, zero) <
                        body = step (int64 i, bool more, float[2, 4] a, float[2, 4] b, float sum)
                            => (bool again, float[2, 4] next_a, float[2, 4] next_b, float next_sum, float[2, 4] seen) {
                            index = Cast<to = 1>(i)
                            next_sum = Add(sum, index)
                            again = Less(next_sum, ten)
                            product = MatMul(a, w)
                            next_a = Identity(b)
                            next_b = Identity(a)
                            seen = Add(product, doubled)
                        }>
                    scaled = Mul(second, total)
                    difference = Sub(first, scaled)
                },
                else_branch = plain () => (float[2, 4] negated, float[K, 2, 4] once) {
                    negated = Neg(x)
                    once = Unsqueeze(doubled, front)
                }>
        }""",
        w=floats(4, 4),
        yes=True,
        zero=0.0,
        ten=10.0,
        front=[0],
    ), {"count": count, "take_loop": take_loop}


def detector():
    """Its sizes depend on values, and only a Module runs its suppression."""
    corners = floats(1, 12, 2, low=0, high=4)
    return model(
        """(float[1, 12, 4] boxes, float[1, 2, 12] scores) => (kept, places, bytes) {
            kept = NonMaxSuppression(boxes, scores, most, overlap, zero)
            is_high = Greater(scores, half)
            places = NonZero(is_high)
            bytes = Cast<to = 3>(kept)
        }""",
        most=[5],
        overlap=[0.3],
        zero=[0.0],
        half=0.5,
    ), {"boxes": np.concatenate([corners, corners + 2], 2)}


MODELS = {"cnn": cnn, "transformer": transformer, "loop_in_branch": loop_in_branch, "detector": detector}

HOSTILE_NAMES = [
    *['a"b', "it's", '"""', "line\nbreak\r", "*/ x /*", "??/", "ends\\", "$0$inputs", "{x}%s", "# no", "模型\u202e"],
    *["class", "lambda", "self", "w", "op", "F", "np", "range", "int", "errno", "NULL", "scalar", "1st", "__", "a_b"],
]
NOT_UTF8 = (b"@@@@", b"\xff\xfe\xc3(")


def hostile(names):
    """The first three names are inputs and the last three outputs. The others are weights and results in a chain."""
    nodes, weights = [helper.make_node("Sum", names[:3], [names[3]])], []
    for index, (source, result) in enumerate(zip(names[3:], names[4:], strict=False)):
        weights.append(onnx.numpy_helper.from_array(floats(2, 8, low=0.8, high=1.2, seed=index), f"{result} {result}"))
        nodes.append(helper.make_node("Mul" if index % 2 else "Sub", [source, weights[-1].name], [result]))
    ports = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [2, 8]) for name in names]
    graph = helper.make_graph(nodes, "graph", ports[:3], ports[-3:], weights)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)])


def with_bytes_in_names(source, replacement):
    """Protobuf's own classes would not write such a file."""
    path = Path("bytes.onnx").resolve()
    path.write_bytes(source.SerializeToString().replace(NOT_UTF8[0], replacement))
    return path


def custom():
    """Two kinds of op that nobody knows, of which one occurs twice and the other has two results."""
    nodes = [
        helper.make_node("Stretch", ["x"], ["a"], domain="acme", factor=2.5, mode='say "hi"', axes=[1, 0]),
        helper.make_node("Fork*/\n", ["a"], ["b", "c"], domain="acme"),
        helper.make_node("Sub", ["b", "c"], ["d"]),
        helper.make_node("Stretch", ["d"], ["y"], domain="acme", factor=-1.0),
    ]
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [2, 3]) for name in "xy")
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("acme", 1)]
    return helper.make_model(helper.make_graph(nodes, "graph", [x], [y]), ir_version=10, opset_imports=opsets)


def execute(command, folder):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=300)


def outputs_of(command, folder, inputs):
    """Runs a generated program through its own command line."""
    for stale in folder.glob("out*.npy"):
        stale.unlink()
    for index, array in enumerate(inputs):
        np.save(folder / f"in{index}.npy", array.astype(np.float32 if array.dtype.kind == "f" else np.int32))
    done = execute([*command, *(f"in{index}.npy" for index in range(len(inputs))), "--save", "out"], folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return [np.load(path) for path in sorted(folder.glob("out*.npy"))]


def check_program(command, folder, source, feeds=None, tolerance=1e-4):
    """Asserts that the program gives onnxruntime's answers."""
    feeds = complete_feeds(source, feeds or {})
    actual = outputs_of(command, folder, list(feeds.values()))
    for got, (name, want) in zip(actual, reference(source, feeds).items(), strict=True):
        assert got.shape == want.shape, name
        np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * np.abs(want).max(initial=0), err_msg=name)


def in_own_process(program, *arguments):
    """Runs a generated Python program as a command, in a fork that has MNN loaded already."""

    def work():
        sys.argv = [str(program), *arguments]
        runpy.run_path(str(program), run_name="__main__")

    isolated(work)


def picky():
    """Takes only one rate, positive numbers, indexes into its table, and a length that its weights ask for."""
    return model(
        """(float[N, L] x, int64 rate, int64[N] row) => (y) {
            logs = Log(x)  product = MatMul(logs, w)  rows = Gather(table, row)  sum = Add(product, rows)
            fits = Equal(rate, usual)  shape = Where(fits, flat, wrong)  y = Reshape(sum, shape) }""",
        w=floats(7, 4),
        table=floats(1, 4),
        usual=16000,
        flat=[-1, 4],
        wrong=[3, 3],
    )


def assert_files_are_required(command, files, count=1):
    """The program is run in each file's folder."""
    assert len(files) == count
    for file in files:
        content = file.read_bytes()
        file.write_bytes(content[:-4])
        short = execute(command, file.parent)
        assert short.returncode == 1
        assert f"{file.name} has {len(content) - 4} bytes, and should have {len(content)}" in short.stderr
        file.unlink()
        missing = execute(command, file.parent)
        assert (missing.returncode, file.name in missing.stderr) == (1, True)
        file.write_bytes(content)
