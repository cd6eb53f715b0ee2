"""The check's side of a file against the real runtime, where that has its own ways: at infinities and NaN, with large
integers, and on int8 codes.

Most files here are written op by op, so that no guard of lowering's stands in between.
"""

import json
from pathlib import Path

import numpy as np
import offline_quantizer
import pytest
from harness import convert, floats, model, run_module
from harness.checker import check_report, write_test_folder

SHAPE = [1, 4, 2, 8]
INF, NAN = np.inf, np.nan


def unary(name):
    return name, "UnaryOp", "UnaryOp", {"opType": name}, [0]


def binary(name, operands=(0, 1), **fields):
    return f"{name}{operands[0]}{len(fields)}", "BinaryOp", "BinaryOp", {"opType": name, **fields}, list(operands)


def reduction(name):
    return f"all_{name}", "Reduction", "ReductionParam", {"operation": name, "dim": [3]}, [0]


def cast(to):
    return to, "Cast", "CastParam", {"dstT": to}, [0]


def file_of(ops, dtype, shapes=(SHAPE, SHAPE)):
    """Each op reads the inputs `a` and `b`, and is an output."""
    inputs = [
        (name, "Input", "Input", {"dims": shape, "dtype": dtype, "dformat": "NCHW"}, [])
        for name, shape in zip("ab", shapes, strict=True)
    ]
    oplists = [
        {"name": name, "type": kind, "main_type": table, "main": main, "inputIndexes": reads, "outputIndexes": [index]}
        for index, (name, kind, table, main, reads) in enumerate([*inputs, *ops])
    ]
    names = [op["name"] for op in oplists]
    Path("net.json").write_text(json.dumps({"oplists": oplists, "tensorName": names, "outputName": names[2:]}))
    return convert(Path("net.json").resolve(), "--optimizeLevel 0")


def outputs_that_differ(source, converted, feeds, threshold):
    (answers,) = run_module(converted, [feeds], may_be_packed=True)
    report = check_report(source, f"--testdir {write_test_folder(feeds, answers)} --threshold {threshold}", converted)
    assert [output["name"] for output in report["outputs"]] == list(answers), report
    return {output["name"]: output["error"] for output in report["outputs"] if not output["passed"]}


COMPARISONS = ["GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL", "EQUAL", "NOTEQUAL"]
ARITHMETIC = ["ADD", "SUB", "MUL", "REALDIV", "MAXIMUM", "MINIMUM", "MOD", "FLOORMOD", "FLOORDIV", "POW"]
FUNCTIONS = "ABS SIGN EXP EXPM1 LOG LOG1P SQRT SIGMOID TANH SILU GELU GELU_STANDARD HARDSWISH BNLL ERF ERFC SINH ROUND"
POINTWISE = {"outputCount": 4, "inputCount": 4, "kernelX": 1, "kernelY": 1}
FLOAT_OPS = [
    *map(unary, FUNCTIONS.split()),
    *(binary(name, operands) for name in ARITHMETIC + COMPARISONS for operands in [(0, 1), (1, 0)]),
    binary("ADD", activationType=1),
    *map(reduction, ["MAXIMUM", "MINIMUM", "SUM", "MEAN"]),
    *map(cast, ["DT_INT32", "DT_BOOL"]),
    ("relu", "ReLU", "Relu", {"slope": 0.0}, [0]),
    ("leaky", "ReLU", "Relu", {"slope": 0.25}, [0]),
    ("clip", "ReLU6", "Relu6", {"minValue": -1.0, "maxValue": 2.0}, [0]),
    ("elu", "ELU", "ELU", {"alpha": 1.0}, [0]),
    ("softmax", "Softmax", "Axis", {"axis": 3}, [0]),
    ("short_softmax", "Softmax", "Axis", {"axis": 1}, [0]),
    ("argmax", "ArgMax", "ArgMax", {"axis": 3}, [0]),
    ("argmin", "ArgMin", "ArgMax", {"axis": 3}, [0]),
    ("pool", "Pooling", "Pool", {"type": "MAXPOOL", "kernelX": 2, "kernelY": 1, "strideX": 2, "strideY": 1}, [0]),
    *(
        (f"conv{relu}", "Convolution", "Convolution2D", {"common": POINTWISE | {"relu": relu}} | weights, [0])
        for weights in [{"weight": [0.25] * 16, "bias": [0.0] * 4}]
        for relu in (False, True)
    ),
]


@pytest.mark.parametrize("value", [-INF, INF, NAN, -100.0, 88.5, -0.0, -2.5, 3e9])
def test_floats_at_the_ends_of_their_range(value):
    converted = file_of(FLOAT_OPS, "DT_FLOAT")
    a = np.full(SHAPE, value, np.float32)
    a[:, 1:, 1, 1:4] = [-1.5, 0.5, 2]
    feeds = {"a": a, "b": np.resize(np.float32([-2, 0, 1, 3]), SHAPE)}
    assert outputs_that_differ(converted.path, converted, feeds, 1e-5) == {}


def test_comparisons_that_broadcast_both_operands():
    converted = file_of([binary(name) for name in COMPARISONS], "DT_FLOAT", ([4, 1], [1, 4]))
    feeds = {"a": np.float32([[-2], [-1], [0], [1]]), "b": np.float32([[-1.5, -0.0, 0.5, 1]])}
    assert outputs_that_differ(converted.path, converted, feeds, 0) == {}


def test_large_integers():
    names = [*ARITHMETIC, *COMPARISONS, "SquaredDifference", "LEFTSHIFT", "RIGHTSHIFT", "BITWISE_AND", "BITWISE_XOR"]
    ops = [*map(binary, names), *map(unary, ["ABS", "NEG", "SQUARE", "SIGN"]), cast("DT_INT8")]
    converted = file_of(ops + [reduction(name) for name in ("SUM", "MEAN", "PROD", "MAXIMUM")], "DT_INT32")
    a = np.resize(np.int32([2**24 + 1, -(2**24) - 1, 2**31 - 1, -(2**31), 46341, -7, 7, 123456789]), SHAPE)
    b = np.int32([3, -2, 31, 32, 33, 46341, 2**24 + 1, 1]).repeat(8).reshape(SHAPE)
    assert outputs_that_differ(converted.path, converted, {"a": a, "b": b}, 0) == {}


def residual_network():
    return model(
        """(float[1, 3, 16, 16] x) => (y) {
            stem = Conv<pads = [1, 1, 1, 1]>(x, w1)  a = Relu(stem)
            p = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(a)
            c = Conv<pads = [1, 1, 1, 1]>(p, w2)  sum = Add(c, p)  r = Relu(sum)
            d = Conv<group = 16>(r, w3)  s = Sigmoid(d)  e = Mul(s, d)
            q = AveragePool<kernel_shape = [3, 3], pads = [1, 1, 1, 1], count_include_pad = 1>(e)
            f = Conv(q, w2)  g = GlobalAveragePool(f)  y = Conv(g, w4)
        }""",
        w1=floats(16, 3, 3, 3) / 3,
        w2=floats(16, 16, 3, 3) / 6,
        w3=floats(16, 1, 3, 3),
        w4=floats(8, 16, 1, 1),
    )


@pytest.mark.parametrize("method", ["KL", "EMA"])
def test_a_file_of_the_offline_quantizer(method):
    source = residual_network()
    pictures = offline_quantizer.write_pictures(8, 16)
    quantized = offline_quantizer.quantized(convert(source), 16, feature_quantize_method=method, batch_size=4)
    # A few codes of the output, since a near tie on the way may round the other way.
    assert outputs_that_differ(source, quantized, {"x": pictures[:1]}, 0.05) == {}
