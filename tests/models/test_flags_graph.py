"""MNNConvert's flags that shape the graph, its inputs and its labels."""

import numpy as np
import pytest
from control_flow_models import lite_model, lite_op
from flag_support import written, wrong_call
from harness import check, convert, floats, model, reference, refusal, run_module, run_session
from test_pipelines import assembled_layer
from test_transformer_fuse import attention
from weight_models import convolution, linear


def flattening():
    return model(
        """(float[N, 2, H, W] x, float[N, 1] shift) => (y) {
            size = Shape(x)
            turned = Gather(size, order)
            rows = Reshape(x, turned)
            across = Transpose<perm = [0, 2, 1, 3]>(rows)
            flat = Flatten(across)
            y = Add(flat, shift)
        }""",
        order=[0, 2, 3, 1],
    )


FEEDS = {"x": (4, 2, 3, 5), "shift": (4, 1)}
CONFIG = "input_size = 2\ninput_names = x,shift\ninput_dims = 4x2x3x5,4x1\n"


def dims_of(converted):
    return [table.dims for table in converted.inputs.values()]


def test_batch__fixes_only_an_open_first_dimension():
    assert dims_of(check(flattening(), FEEDS, "--batch 4")) == [[4, 2, -1, -1], [4, 1]]
    assert dims_of(convert(convolution("dense"), "--batch 4")) == [[1, 32, 6, 6]]
    assert dims_of(convert(convert(flattening()).path, "--batch 4")) == [[4, 2, -1, -1], [4, 1]]


@pytest.mark.parametrize(
    "text",
    [
        CONFIG,
        "\ufeff# Shapes\r\ninput_dims=4x2x3x5 ,\r\n 4x1 # two\r\ninput_names= x, shift\r\nother = 1\r\ninput_size=2",
    ],
)
def test_input_config_file__sets_the_shapes(text):
    converted = check(flattening(), FEEDS, f"--inputConfigFile {written('config.txt', text)}")
    assert dims_of(converted) == [[4, 2, 3, 5], [4, 1]]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "0 input_names"),
        (CONFIG.replace("= 2", "= 3"), "input_size is '3'"),
        (CONFIG.replace("shift", "shaft"), "Did you mean 'shift'"),
        (CONFIG.replace("4x1", "4y1"), "4y1"),
    ],
)
def test_input_config_file__refuses_what_is_wrong(text, problem):
    assert problem in wrong_call(flattening(), f"--inputConfigFile {written('config.txt', text)}")


def test_save_static_model__leaves_no_shape_arithmetic():
    assert "Shape" in convert(flattening()).op_types
    converted = check(flattening(), FEEDS, f"--saveStaticModel --inputConfigFile {written('config.txt', CONFIG)}")
    assert "Shape" not in converted.op_types
    assert dims_of(convert(linear(), "--saveStaticModel")) == [[1, 128]]
    choice = model("(bool[2, 3] c, float[2, 3] a, float[3] b) => (y) { y = Where(c, a, b) }")
    assert "Shape" not in check(choice, flags="--saveStaticModel").op_types


@pytest.mark.parametrize("shape", [(), (5,), (2, 3, 4), (1, 2, 3, 2, 2)])
def test_save_static_model__takes_tensors_tagged_nhwc_at_any_rank(shape):
    source = lite_model({0: [{0: list(shape), 1: 0}] * 2, 1: [0], 2: [1], 3: [lite_op("NEG", [0], [1])]})
    converted, x = convert(source, "--saveStaticModel"), np.asarray(floats(*shape))
    assert "Shape" not in converted.op_types
    for run in (run_module, run_session):
        (y,) = run(converted, [dict.fromkeys(converted.inputs, x)])[0].values()
        np.testing.assert_array_equal(y, -x, strict=True)


def test_save_static_model__refuses_what_stays_open():
    assert "'x'" in refusal(flattening(), "needs-shape", "--saveStaticModel")
    refusal(model("(float[4] x) => (y) { y = NonZero(x) }"), "needs-shape", "--saveStaticModel")
    assert "already in MNN's format" in wrong_call(convert(linear()).path, "--saveStaticModel")


def test_keep_input_format__off_lets_the_edges_be_packed():
    assert convert(convolution("dense")).inputs["x"].dformat == "NCHW"
    packed = check(convolution("dense"), flags="--keepInputFormat=0", may_be_packed=True, session=False)
    assert packed.inputs["x"].dformat == "NC4HW4"


def normalised():
    return model(
        "(float[1, 4, 5, 5] x) => (y) { c = Conv(x, w)  n = BatchNormalization(c, s, s, s, s)  y = Relu(n) }",
        w=floats(8, 4, 3, 3),
        s=floats(8, low=0.5),
    )


def test_optimize_level__0_leaves_the_fusions_out():
    assert "ReLU" in check(normalised(), flags="--optimizeLevel 0").op_types
    assert "ReLU" not in check(normalised(), flags="--optimizeLevel 1").op_types
    assert convert(normalised(), "--optimizeLevel 2").path.read_bytes() == convert(normalised()).path.read_bytes()


def test_for_training__keeps_batch_norm_and_says_so():
    converted = convert(normalised(), "--forTraining")
    assert "BatchNorm" in converted.op_types
    assert converted.remarks_on("for-training")


def test_optimize_prefer__1_stores_a_shared_matrix_once():
    source = model(
        "(float[N, 64] x, int64[N] ids) => (y) { rows = Gather(w, ids)  p = MatMul(x, w)  y = Add(p, rows) }",
        w=floats(64, 64),
    )
    usual, smallest = check(source), check(source, flags="--optimizePrefer 1")
    assert "Convolution" in usual.op_types
    assert smallest.size < 0.6 * usual.size
    assert "Convolution" in convert(linear(), "--optimizePrefer 1").op_types
    assert convert(source, "--optimizePrefer 2").op_types == usual.op_types


def test_convert_matmul_to_conv__off_keeps_the_product():
    assert "Convolution" in convert(linear()).op_types
    assert check(linear(), flags="--convertMatmulToConv=0").op_types == ["MatMul"]


@pytest.mark.parametrize("flags", ["", "--fp16", "--weightQuantBits 8", "--saveExternalData"])
def test_group_conv_native__keeps_one_op(flags):
    converted = check(convolution("grouped"), flags=f"--groupConvNative {flags}", tolerance=2e-3, low_memory=True)
    assert [table.common.group for table in converted.parameters("Convolution")] == [2]


def test_group_conv_native__still_splits_what_the_runtime_gets_wrong():
    assert len(convert(convolution("grouped")).parameters("Convolution")) == 2
    source = model("(float[1, 4, 3, 3] x) => (y) { y = ConvTranspose<group = 2>(x, w) }", w=floats(4, 3, 2, 2))
    assert check(source, flags="--groupConvNative").remarks_on("runtime-limit")


def recurrence(attributes=""):
    return model(
        f"(float[T, 1, 16] x) => (y) {{ y = LSTM<hidden_size = 16{attributes}>(x, w, r) }}",
        w=floats(1, 64, 16),
        r=floats(1, 64, 16, seed=1),
    )


def test_use_origin_rnn_impl__keeps_the_runtimes_op():
    assert "LSTM" not in convert(recurrence(), "--weightQuantBits 8").op_types
    assert "LSTM" in check(recurrence(), flags="--weightQuantBits 8 --useOriginRNNImpl").op_types
    assert check(recurrence(", clip = 0.5"), flags="--useOriginRNNImpl").remarks_on("runtime-limit")


def test_use_gelu_approximation__chooses_the_function():
    source = model("(float[64] x) => (y) { y = Gelu(x) }", opset=20)
    approximate = convert(source, "--useGeluApproximation")
    assert [table.opType for table in approximate.parameters("UnaryOp")] == ["GELU"]
    exact = check(source, flags="--useGeluApproximation 0", tolerance=1e-5)
    assert [table.opType for table in exact.parameters("UnaryOp")] == ["GELU_STANDARD"]


def test_biz_code__labels_the_file():
    label = '{"names": {"0": "caf\u00e9, tea"}}'
    labelled = convert(linear(), ["--bizCode", label])
    assert labelled.net.bizCode == label
    assert convert(linear()).net.bizCode == "MNNTest"
    assert convert(labelled.path).net.bizCode == label


def test_auth_code__labels_a_file_that_still_runs():
    assert check(linear(), flags="--authCode secret").net.extraInfo.name == "secret"
    relabelled = convert(convert(linear()).path, "--authCode other")
    assert relabelled.net.extraInfo.name == "other"
    x = floats(2, 128)
    np.testing.assert_allclose(
        run_module(relabelled, [{"x": x}])[0]["y"], reference(linear(), {"x": x})["y"], atol=1e-4
    )


def test_allow_custom_op__keeps_an_unknown_op_and_warns():
    source = model(
        '<ir_version: 10, opset_import: ["" : 18, "mine" : 1]> graph (float[2] x) => (float[2] y) { y = mine.Warp(x) }'
    )
    refusal(source, "unsupported-op")
    converted = convert(source, "--allowCustomOp")
    assert [table.type for table in converted.parameters("Extra")] == ["Warp"]
    assert converted.remarks_on("custom-op")


def test_transformer_fuse__makes_attention_one_op():
    assert "Attention" not in convert(attention()).op_types
    assert "Attention" in check(attention(), flags="--transformerFuse", tolerance=1e-3).op_types


def test_transformer_fuse_c4__packs_unless_it_is_off():
    path = assembled_layer()
    packed, unpacked = convert(path), convert(path, "--transformerFuseC4 0")
    assert packed.op_types.count("ConvertTensor") < unpacked.op_types.count("ConvertTensor")
