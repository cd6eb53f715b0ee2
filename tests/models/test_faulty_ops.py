"""MNN models that are well-formed, but that the runtime would crash on or fail to load."""

import json
from pathlib import Path

import pytest
from harness import convert, refusal
from harness.runtime import load


def op(kind, inputs, output, table="NONE", **fields):
    return {"type": kind, "inputIndexes": inputs, "outputIndexes": [output], "main_type": table, "main": fields}


def net(*ops, outputs=("y",)):
    source = op("Input", [], 0, "Input", dims=[1, 1, 2, 2], dformat="NCHW")
    path = Path("net.json").resolve()
    path.write_text(json.dumps({"oplists": [source, *ops], "tensorName": ["x", "y", "a", "b"], "outputName": outputs}))
    return path


def convolution(weights=2, biases=2, **common):
    fields = {"common": {"outputCount": 2, "inputCount": 1, **common}, "weight": [1] * weights, "bias": [0] * biases}
    return op("Convolution", [0], 1, "Convolution2D", **fields)


def negation(source, result):
    return op("UnaryOp", [source], result, "UnaryOp", opType="NEG")


@pytest.mark.parametrize(
    ("ops", "cause"),
    [
        ([convolution(strideX=0)], "strideX cannot be 0"),
        ([convolution(weights=3)], "3 weights do not fit"),
        ([convolution(biases=1)], "too few biases"),
        ([convolution(padMode=9)], "padMode cannot be 9"),
        ([op("Pooling", [0], 1, "Axis")], "parameters are missing"),
        ([op("BinaryOp", [0], 1, "BinaryOp")], "has 1 inputs"),
        ([op("BinaryOp", [0, -1], 1, "BinaryOp")], "tensor -1"),
        ([op("Permute", [0], 1, "Permute", dims=[0, 1, 1, 3])], "axes cannot be"),
        ([op("Const", [], 1, "Blob", dims=[1], dataType="DT_INT64", int64s=[1])], "has 0 elements"),
        ([op("Const", [], 1, "Blob", dims=[1] * 10, float32s=[1])], "cannot have the shape"),
        ([negation(2, 1), negation(1, 2)], "no op writes before it"),
        ([negation(0, 1), negation(0, 1)], "two producers"),
        ([negation(0, 2)], "no op writes the output 'y'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_op_is_refused(ops, cause):
    assert cause in refusal(net(*ops), "damaged-file")


def test_an_output_must_be_a_tensor():
    assert "'z' is no tensor" in refusal(net(negation(0, 1), outputs=["z"]), "damaged-file")


def test_a_dead_op_may_read_what_nothing_writes():
    load(convert(net(convolution(), negation(2, 3))).path, with_session=False)
