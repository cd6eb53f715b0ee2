"""A Caffe model's two files: their formats, their pairing, and what is wrong with them."""

from pathlib import Path

import caffe_definitions as define
import numpy as np
import pytest
from caffe_checks import check
from caffe_files import blob, blob_shape, inputs, layer, message, seeded, stored_layer, varint, write
from harness import convert, refusal

X, W, B = seeded((2, 3, 1, 1)), seeded((4, 3)).astype(np.float16).astype(np.float32), seeded((4,))
Y = X.reshape(2, 3) @ W.T + B
INPUT = inputs(x=X.shape)
DIMS = "dim: 2 dim: 3 dim: 1 dim: 1"
FC = "inner_product_param { num_output: 4 }"


def fc(extra="", bottoms="x", tops="y", name="fc"):
    return layer("InnerProduct", f"{FC} {extra}", bottoms, tops, name)


def power(shift, bottoms="x", tops="y", extra=""):
    return layer("Power", f"power_param {{ shift: {shift} }} {extra}", bottoms, tops)


def with_weights(definition):
    return write(definition, stored_layer("fc", W, B))


def test_the_files_pair_in_either_order():
    weights = with_weights(INPUT + fc())
    first = check(weights, {"x": X}, {"y": Y}).path.read_bytes()
    assert convert(weights.with_suffix(".prototxt")).path.read_bytes() == first
    definition = Path("net.prototxt").rename("deploy.txt").resolve()
    assert convert(weights, ["--prototxt", str(definition)]).path.read_bytes() == first
    assert convert(definition, ["--prototxt", str(weights)]).path.read_bytes() == first
    assert "net.prototxt" in refusal(weights, "missing-external-data")
    assert "deploy.caffemodel" in refusal(definition, "missing-external-data")


@pytest.mark.parametrize(
    ("declaration", "flags"),
    [
        ('input: "x" input_dim: 2 input_dim: 3 input_dim: 1 input_dim: 1', ""),
        ('input: "x" input_shape { dim: -1 dim: 3 dim: 0 dim: 0 }', ""),
        ('input: "x"', "--inputShape x:2x3x1x1"),
        (layer("Input", f"input_param {{ shape {{ {DIMS} }} }}", "", "x"), ""),
        (layer("DummyData", f"dummy_data_param {{ shape {{ {DIMS} }} }}", "", "x"), ""),
        (layer("MemoryData", "memory_data_param { batch_size: 2 channels: 3 height: 1 width: 1 }", "", "x label"), ""),
        (layer("Data", 'data_param { source: "images" batch_size: 64 }', "", "x label"), ""),
    ],
)
def test_ways_to_declare_an_input(declaration, flags):
    check(with_weights(f"{declaration}\n{fc()}"), {"x": X}, {"y": Y}, flags)


def test_spelling_makes_no_difference():
    text = f"\ufeff{'# a licence ' * 99}\r\ninput:'x';input_shape<dim:[2,3,1,1]>,\r\n" + fc().replace("{", ": {")
    check(with_weights(text), {"x": X}, {"y": Y})


def legacy_blob(values):
    shape = (1,) * (4 - values.ndim) + values.shape
    return b"".join(varint(i << 3) + varint(size) for i, size in enumerate(shape, 1)) + message(5, values.tobytes())


@pytest.mark.parametrize("oldest", [False, True])
def test_old_layers(oldest):
    path = write(
        f'{INPUT} layers {{ name: "fc" type: INNER_PRODUCT bottom: "x" top: "y" blobs_lr: 1 param: "w" {FC} }}'
        'layers { type: TANH bottom: "y" top: "y" }'
    )
    stored = message(1 if oldest else 4, b"fc") + b"".join(message(50 if oldest else 6, legacy_blob(v)) for v in (W, B))
    path.write_bytes(message(2, message(1, stored) if oldest else stored))
    check(path, {"x": X}, {"y": np.tanh(Y)})


@pytest.mark.parametrize(
    "elements",
    [
        message(8, W.astype("<f8").tobytes()),
        varint(10 << 3) + varint(2) + message(12, W.astype("<f2").tobytes()),
        b"".join(varint(5 << 3 | 5) + value.tobytes() for value in W.ravel()),
        message(5, W[:1].tobytes()) + message(6, B.tobytes()) + message(5, W[1:].tobytes()),
    ],
    ids=["doubles", "halves", "unpacked", "in pieces"],
)
def test_ways_to_store_a_blob(elements):
    check(write(INPUT + fc(), stored_layer("fc", blob_shape(W) + elements, B)), {"x": X}, {"y": Y})


def test_blobs_in_the_definition():
    text = layer("Bias", "blobs { shape { dim: 3 } data: [1, 2, 3] }")
    check(write(INPUT + text), {"x": X}, {"y": X + np.reshape([1, 2, 3], (3, 1, 1))})


def test_in_place_layers():
    text = INPUT + power(1, "x", "x") + power(2, "x", "a") + power(4, "a", "b") + power(8, "a", "a")
    check(write(text), {"x": X}, {"b": X + 7, "a": X + 11})
    check(write(INPUT + power(1, "x", "x")), {"x": X}, {"x_out": X + 1})


def test_layers_in_any_order_and_silenced_blobs():
    text = INPUT + power(1, "a", "y") + power(2, "x", "a") + power(3, "x", "b") + layer("Silence", "", "b", "")
    check(write(text), {"x": X}, {"y": X + 3})


def test_phase_rules():
    rules = {
        1: "include { phase: TRAIN }",
        2: "include { phase: TRAIN } include { phase: TEST }",
        4: "exclude { phase: TEST }",
        8: 'include { stage: "deploy" min_level: 1 }',
        16: 'include { not_stage: "deploy" }',
        32: "exclude { max_level: 0 }",
    }
    text = 'state { level: 1 stage: "deploy" }' + INPUT + power(0)
    text += "".join(power(shift, "y", "y", rule) for shift, rule in rules.items())
    check(write(text), {"x": X}, {"y": X + 42})


def test_shared_parameters():
    shared = 'param { name: "w" } param { name: "b" }'
    check(with_weights(INPUT + fc(shared, tops="z", name="twin") + fc(shared)), {"x": X}, {"z": Y, "y": Y})


def test_layers_of_one_name_take_their_own_weights():
    text = INPUT + fc() + layer("ReLU", "", "y", "y", "fc") + fc(tops="z")
    stored = [stored_layer("fc", W, bias, kind="InnerProduct") for bias in (B, B + 1)]
    check(write(text, *stored), {"x": X}, {"y": Y.clip(0), "z": Y + 1})


def test_a_bilinear_filler_stands_in_for_weights():
    params = 'num_output: 3 group: 3 kernel_size: 4 stride: 2 bias_term: false weight_filler { type: "bilinear" }'
    taps = np.float32([1, 3, 3, 1]) / 4
    path = write(INPUT + layer("Deconvolution", f"convolution_param {{ {params} }}"))
    assert check(path, {"x": X}, {"y": X * np.outer(taps, taps)}).remarks_on("missing-external-data")


def test_parameters_and_constant_data():
    text = layer("Parameter", "parameter_param { shape { dim: 4 dim: 3 } }", "", "w", "w")
    text += layer("DummyData", "dummy_data_param { shape { dim: 4 dim: 3 } data_filler { value: 2 } }", "", "two")
    path = write(inputs(x=W.shape) + text + layer("Eltwise", "", "x w two"), stored_layer("w", W))
    check(path, {"x": W}, {"y": 2 * W + 2})


def test_an_lstm_over_whole_sequences_needs_no_steps():
    x, blobs = seeded((200, 2, 5)), [seeded(shape) for shape in ((12, 5), (12,), (12, 3))]
    text = layer("ContinuationIndicator", "continuation_indicator_param { time_step: 200 batch_size: 2 }", "", "m")
    text += layer("LSTM", "recurrent_param { num_output: 3 }", "x m", name="lstm")
    path = write(inputs(x=x.shape) + text, stored_layer("lstm", *blobs))
    assert "While" not in check(path, {"x": x}, {"y": define.lstm(x, np.ones((200, 2)), *blobs)[0]}).op_types


def test_cuts():
    path = with_weights(INPUT + power(1, "x", "a") + fc(bottoms="a") + layer("SoftmaxWithLoss", "", "y x", "loss"))
    assert "--outputs y" in refusal(path, "unsupported-op")
    check(path, {"a": X}, {"y": Y}, "--inputs a --outputs y")


def test_every_blocker_is_listed():
    text = layer("Mystery", "", "x", "a", "one") + layer("ReLU", "relu_param { leak: 1 }", "a", "b", "two")
    output = refusal(write(INPUT + text + layer("Pooling", "pooling_param { pool: STOCHASTIC }", "b", "c", "three")))
    assert all(word in output for word in ('"one"', '"two"', "'leak'", '"three"', "STOCHASTIC"))


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (INPUT + 'layer {\n  name "fc" }', "damaged-file", ["net.prototxt", "line 3, column 8"]),
        (INPUT + fc().replace("4", "four"), "damaged-file", ["line 2", "num_output"]),
        (INPUT + fc().replace("4", "4 num_output: 5"), "damaged-file", ["given twice"]),
        (inputs(x=(2, 5)) + fc(), "invalid-graph", ['"fc"', "[4, 5]", "[4, 3]"]),
        (INPUT + fc().replace("4", "4 bias_term: false"), "invalid-graph", ["takes 1 blobs, but 2"]),
        (INPUT + fc(name="other"), "invalid-graph", ["no weights", "'other'"]),
        (INPUT + fc(bottoms="lost"), "invalid-graph", ["'lost'"]),
        (INPUT + power(1, "b", "a") + power(1, "a", "b") + power(1, "b"), "invalid-graph", ["cycle"]),
        ('input: "x"' + fc(), "needs-shape", ["--inputShape x:"]),
        (
            inputs(x=(1, 1, 4, 4)) + layer("Pooling", "pooling_param { kernel_size: 1 stride: 2 }"),
            "invalid-graph",
            ["last window"],
        ),
        (INPUT + 'layers { layer { type: "relu" } }', "unknown-format", ["upgrade_net_proto_text"]),
    ],
)
def test_refusals(text, code, words):
    output = refusal(with_weights(text), code)
    assert all(word in output for word in words), output


def test_damaged_weights():
    assert '"fc"' in refusal(write(INPUT + fc(), stored_layer("fc", blob_shape(B) + blob(W), B)), "damaged-file")
    assert "net.caffemodel" in refusal(write(INPUT + fc(), stored_layer("fc", W, B)[:-9]), "damaged-file")


def test_inputs_with_channels_are_packed_as_in_mnnconverts_files():
    converted = check(write(INPUT + power(1, "x", "y")), {"x": X}, {"y": X + 1})
    assert converted.inputs["x"].dformat == "NC4HW4"
