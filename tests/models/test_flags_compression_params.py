"""--compressionParamsFile: each layer's bits, and the scales of activations."""

import json
import struct

import numpy as np
import pytest
from flag_support import WRONG_CALL, needs_the_npm_command, run, saved, written, wrong_call
from harness import convert, floats, model, reference, relative_error, run_module, run_session

WEIGHTS = {"w1": floats(16, 8, 3, 3), "w2": floats(16, 8, 1, 1), "w3": floats(256, 10)}
X = floats(1, 8, 6, 6)


def network():
    return model(
        """(float[1, 8, 6, 6] x) => (y) {
            [first] c = Conv(x, w1)
            n = BatchNormalization(c, s, s, s, s)
            r = Relu(n)
            g = Conv<group = 2>(r, w2)
            f = Flatten(g)
            p = MatMul(f, w3)
            y = Add(p, b)
        }""",
        s=floats(16, low=0.5),
        b=floats(10),
        **WEIGHTS,
    )


def as_json(layers, **more):
    pipeline = {"version": "3.6.1", "algo": [{"type": "QUANTIZE", "quantParams": {"layer": layers}}], **more}
    return f"--compressionParamsFile {written('params.json', json.dumps(pipeline))}"


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


ACTIVATION = {"name": 1, "scales": 3, "zeroPoint": 4, "clampMin": 5, "clampMax": 6}
FIELD_NUMBERS = {
    "pipeline": {"version": 1, "algo": 2},
    "algo": {"quantParams": 2},
    "quantParams": {"layer": 4},
    "layer": {"input": 1, "weight": 2, "output": 3, "opName": 6},
    "weight": {"name": 1, "bits": 2, "scales": 3, "clampMin": 4, "clampMax": 5, "asymmetric": 6, "blockSize": 7},
    "input": ACTIVATION,
    "output": ACTIVATION,
}


def encoded(kind, message):
    data = b""
    for name, values in message.items():
        tag = FIELD_NUMBERS[kind][name] << 3
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                data += varint(tag) + varint(value)
            elif isinstance(value, float):
                data += varint(tag | 5) + struct.pack("<f", value)
            else:
                body = value.encode() if isinstance(value, str) else encoded(name, value)
                data += varint(tag | 2) + varint(len(body)) + body
    return data


def as_protobuf(layers):
    pipeline = {"version": "3.6.1", "algo": {"quantParams": {"layer": layers}}}
    return f"--compressionParamsFile {written('params.bin', encoded('pipeline', pipeline))}"


def layer(name, **weight):
    return {"opName": name, "weight": [{"name": name, **weight}]}


def bits_of(converted):
    tables = [table.quanParameter for table in converted.parameters("Convolution")]
    return [table and int(table.aMaxOrBits) for table in tables]


def error_of(converted, source):
    return relative_error(run_module(converted, [{"x": X}])[0]["y"], reference(source, {"x": X})["y"])


@pytest.mark.parametrize("form", [as_json, as_protobuf])
def test_compression_params_file__sets_each_layers_bits(form):
    # These are the names that MNNConvert gives the layers.
    layers = [
        layer("c", bits=0, blockSize=-1),
        *(layer(f"g__group__{group}", bits=6) for group in range(2)),
        layer("y__matmul_converted", bits=7, asymmetric=False, blockSize=64),
    ]
    converted = convert(network(), f"{form(layers)} --weightQuantBits 4")
    assert bits_of(converted) == [None, 6, 6, 7]
    assert len(converted.parameters("Convolution")[-1].quanParameter.alpha) == 10 * 4
    assert 0 < error_of(converted, network()) < 0.04
    assert converted.remarks_on("compressed")


def test_compression_params_file__leaves_other_layers_to_the_options():
    assert bits_of(convert(network(), as_json([layer("first", bits=5)]))) == [5, None, None, None]
    # The two in the middle are small enough to stay in fp16.
    assert bits_of(convert(network(), as_json([layer("r", bits=5)]) + " --weightQuantBits 8")) == [5, 0, 0, 8]
    plain = convert(network())
    last = [op.name for op in plain.ops if op.type == "Convolution"][-1]
    snake_case = {"op_name": last, "weight": {"bits": "3", "block_size": None}}
    assert bits_of(convert(plain.path, as_json([snake_case]))) == [None, None, None, 3]


def two_layers():
    return model(
        "(float[1, 8, 6, 6] x) => (y) { c = Conv(x, w1)  r = Relu(c)  y = Conv(r, w4) }",
        w1=WEIGHTS["w1"],
        w4=floats(8, 16, 1, 1),
    )


def calibrated(source, result, weights, scale_in, scale_out):
    scales = (np.abs(weights).max(axis=(1, 2, 3)) / 127).tolist()
    return {
        "input": [{"name": source, "scales": [scale_in]}],
        "weight": [{"name": "w", "scales": scales, "clampMin": -127}],
        "output": [{"name": result, "scales": [scale_out], "clampMin": -127}],
    }


def calibration():
    return [
        calibrated("x", "r", WEIGHTS["w1"], 1 / 127, 0.08),
        calibrated("r", "y", floats(8, 16, 1, 1), 0.08, 0.125),
    ]


@pytest.mark.parametrize("form", [as_json, as_protobuf])
def test_compression_params_file__runs_layers_on_their_scales(form):
    converted = convert(two_layers(), form(calibration()))
    scales = {round(entry.quantInfo.scale, 4) for entry in converted.net.extraTensorDescribe}
    assert scales == {round(1 / 127, 4), 0.08, 0.125}
    assert bits_of(converted) == [8, 8]
    for runner in [run_module, run_session]:
        y = runner(converted, [{"x": X}])[0]["y"]
        np.testing.assert_allclose(y / 0.125, np.round(y / 0.125), atol=1e-3)
        assert relative_error(y, reference(two_layers(), {"x": X})["y"]) < 0.04
    assert converted.remarks_on("compressed")


def test_compression_params_file__scales_a_matrix_product():
    source = model("(float[N, 256] x) => (y) { p = MatMul(x, w3)  y = Relu(p) }", w3=WEIGHTS["w3"])
    converted = convert(source, as_json([calibrated("x", "y", WEIGHTS["w3"].T[..., None, None], 1 / 127, 0.2)]))
    feeds = {"x": floats(5, 256)}
    assert converted.net.extraTensorDescribe
    assert relative_error(run_module(converted, [feeds])[0]["y"], reference(source, feeds)["y"]) < 0.04


@pytest.mark.parametrize(
    ("layers", "problem"),
    [
        ([layer("nowhere", bits=4)], "'nowhere', which is no convolution"),
        ([layer("f", bits=4)], "'f', which is no convolution"),
        ([layer("c", bits=4), layer("first", bits=8)], "the same layer"),
        ([layer("c", bits=9)], "9 bits"),
        ([layer("c", bit=4)], "Did you mean 'bits'"),
        ([{"weight": [{"bits": 4}]}], "neither an opName nor an output"),
        ([], "no layer"),
        ([calibrated("x", "nowhere", WEIGHTS["w1"], 0.1, 0.1)], "no such tensor"),
        ([calibrated("g", "f", WEIGHTS["w1"], 0.1, 0.1)], "no convolution of its own"),
        ([calibrated("x", "r", WEIGHTS["w1"][:3], 0.1, 0.1)], "3 weight scales"),
        ([calibrated("x", "r", WEIGHTS["w1"], 0.0, 0.1)], "positive scales"),
    ],
)
def test_compression_params_file__refuses_what_it_cannot_apply(layers, problem):
    assert problem in wrong_call(network(), as_json(layers))


def test_compression_params_file__must_be_whole():
    assert "does not create one" in wrong_call(network(), "--compressionParamsFile absent.json")
    assert "line 2" in wrong_call(network(), f"--compressionParamsFile {written('cut.json', '{' + chr(10))}")
    assert "cut.bin" in wrong_call(network(), f"--compressionParamsFile {written('cut.bin', bytes([18, 9, 1]))}")
    assert "pruning" in wrong_call(network(), as_json([], algo=[{"type": "PRUNE"}]))
    assert "already in MNN's format" in wrong_call(convert(two_layers()).path, as_json(calibration()))


@needs_the_npm_command
def test_compression_params_file__is_read_by_info():
    done = run(f"{saved(two_layers())} --info --compressionParamsFile {written('params.json', '{')}")
    assert done.returncode == WRONG_CALL and "compressionParamsFile" in done.stderr
