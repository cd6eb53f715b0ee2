"""The optimizer's controls, and what the report says of its result."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import check, convert, floats, integers, model, reference, refusal, run_module
from harness.converter import COMMAND

CORPUS = Path(__file__).parents[3] / "shared/corpus"
WRONG_CALL = 2


def classifier(head="p = GlobalAveragePool(r)  f = Flatten(p)", features=8):
    return model(
        f"""(float[1, 3, 12, 12] x) => (y) {{
            c = Conv<pads = [1, 1, 1, 1], strides = [2, 2]>(x, w)
            n = BatchNormalization(c, scale, bias, mean, variance)
            d = Dropout(n)
            r = Relu(d)
            {head}
            y = Gemm<transB = 1>(f, dense, offsets)
        }}""",
        w=floats(8, 3, 3, 3),
        scale=floats(8, seed=1),
        bias=floats(8, seed=2),
        mean=floats(8, seed=3),
        variance=floats(8, low=0.5),
        dense=floats(5, features),
        offsets=floats(5),
    )


def computing_ops(converted):
    return [op for op in converted.op_types if op not in ("ConvertTensor", "Reshape", "Squeeze", "Unsqueeze")]


def test_the_default_level_fuses_everything():
    assert computing_ops(check(classifier())) == ["Convolution", "Pooling", "Convolution"]


def test_level_2_equals_level_1():
    files = [convert(classifier(), f"--optimizeLevel {level}").path.read_bytes() for level in (1, 2)]
    assert files[0] == files[1]


def test_level_0_fuses_nothing():
    assert {"ReLU", "MatMul"} <= set(check(classifier(), flags="--optimizeLevel 0").op_types)


def test_passes_can_be_skipped_or_chosen():
    skipped = check(classifier(), flags="--skipPasses MergeBNToConvolution,MergeScaleToConvolution")
    assert computing_ops(skipped) == ["Convolution", "Scale", "ReLU", "Pooling", "Convolution"]
    chosen = check(classifier(), flags="--passes MergeBNToConvolution,MergeReluToConvolution")
    assert "MatMul" in chosen.op_types
    assert "ReLU" not in chosen.op_types


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--passes FuseDupOps", "Did you mean 'FuseDupOp'?"),
        ("--skipPasses AddTensorFormatConverter", "the runtime needs it"),
        ("--skipPasses ReIndexTensor", "done by the writer"),
    ],
)
def test_a_wrong_pass_name_is_a_wrong_call(flags, advice):
    onnx.save(classifier(), "model.onnx")
    done = subprocess.run([*COMMAND, "model.onnx", *flags.split()], capture_output=True, text=True)
    assert done.returncode == WRONG_CALL
    assert advice in done.stdout + done.stderr


def test_only_passes_that_changed_the_graph_are_dumped():
    output = convert(classifier(), "--dumpPass").output
    assert "After MergeBNToConvolution" in output
    assert "After RecognizeNorms" not in output
    assert "mnn.Convolution(" in output


def test_a_file_for_training_keeps_its_ops_and_says_so():
    converted = convert(classifier(), "--forTraining")
    assert {"BatchNorm", "Dropout"} <= set(converted.op_types)
    assert converted.remarks_on("for-training")


def test_edges_may_be_packed_on_request():
    source = model("(float[1, 3, 5, 5] x) => (y) { y = Conv(x, w) }", w=floats(4, 3, 1, 1))
    converted = convert(source, "--keepInputFormat=0")
    assert converted.op_types == ["Convolution"]
    assert converted.inputs["x"].dformat == "NC4HW4"
    feeds = {"x": floats(1, 3, 5, 5)}
    (actual,) = run_module(converted, [feeds], may_be_packed=True)
    np.testing.assert_allclose(actual["y"], reference(source, feeds)["y"], atol=1e-5)


@pytest.mark.parametrize("form", ["none", "tanh"])
def test_gelu_is_exact_unless_the_approximation_is_asked_for(form):
    source = model(f'(float[256] x) => (y) {{ y = Gelu<approximate = "{form}">(x) }}', opset=20)
    feeds = {"x": floats(256, low=-4, high=4)}
    assert not check(source, feeds, tolerance=1e-6).remarks_on("gelu-approximated")
    assert check(source, feeds, "--useGeluApproximation", tolerance=3e-4).remarks_on("gelu-approximated")


def test_one_session_of_a_fixed_size_cnn_is_resized_three_times():
    opened = classifier()
    for axis in (0, 2, 3):
        opened.graph.input[0].type.tensor_type.shape.dim[axis].dim_param = f"d{axis}"
    feeds = [{"x": floats(*shape)} for shape in [(1, 3, 12, 12), (2, 3, 17, 9), (1, 3, 6, 30), (3, 3, 12, 12)]]
    converted = check(classifier(), feeds, expected=[reference(opened, given) for given in feeds], tolerance=2e-3)
    assert not converted.remarks_on("tied-to-sizes")
    assert not converted.remarks_on("needs-module-api")


@pytest.mark.parametrize(
    ("head", "features"),
    [
        ("f = Flatten(r)", 288),
        ("p = GlobalAveragePool(r)  s = Constant<value_ints = [1, 8]>()  f = Reshape(p, s)", 8),
    ],
)
def test_the_report_says_when_sizes_are_baked_in(head, features):
    assert check(classifier(head, features)).remarks_on("tied-to-sizes")


@pytest.mark.skipif(not CORPUS.exists(), reason="there is no ../shared/corpus")
def test_one_session_of_a_text_detector_is_resized_three_times():
    source = onnx.load(CORPUS / "onnx/ppocr_v3_det.onnx")
    stored = np.load(CORPUS / "onnx/ppocr_v3_det.onnx.npz")
    image = np.tile(stored["in:x"], (2, 1, 3, 3))
    feeds = [{"x": image[:n, :, :h, :w]} for n, h, w in [(1, 64, 96), (1, 128, 64), (2, 32, 32), (1, 96, 160)]]
    assert not check(source, feeds, tolerance=1e-2).remarks_on("needs-module-api")


def test_an_expansion_does_not_bloat_the_file():
    source = model("(float[1] x) => (y) { e = Expand(row, shape)  y = Add(x, e) }", row=floats(512), shape=[512, 512])
    assert check(source).size < 8192


def test_computed_weights_are_folded_into_the_convolution():
    source = model(
        "(float[N, 128] x) => (y) { d = MatMul(p, q)  s = Add(w, d)  t = Transpose(s)  y = MatMul(x, t) }",
        w=floats(96, 128),
        p=floats(96, 4),
        q=floats(4, 128),
    )
    assert computing_ops(check(source)) == ["Convolution"]


def test_equal_weights_under_two_names_are_stored_once():
    weights = floats(256, 256)
    source = model("(float[N, 256] x) => (y) { h = MatMul(x, a)  y = MatMul(h, b) }", a=weights, b=weights)
    assert check(source).size < 1.05 * weights.nbytes


def test_weights_in_a_loop_fuse_like_any_others():
    source = model(
        """(float[2, 8] x, int64 n) => (y) {
            y = Loop<body = body (int64 i, bool go, float[2, 8] h) => (bool again, float[2, 8] next) {
                again = Identity(go)
                m = MatMul(h, w)
                s = Add(m, b)
                next = Relu(s)
            }>(n, "", x)
        }""",
        w=floats(8, 8),
        b=floats(8),
    )
    converted = check(source, {"n": np.array(3)})
    assert [parameters.common.relu for parameters in converted.parameters("Convolution")] == [True]
    assert converted.remarks_on("needs-module-api")


def test_a_constant_beyond_32_bits_is_refused_with_its_node():
    source = model("(int64[2] x) => (y) { [shifter] y = Add(x, big) }", big=2**40)
    assert "shifter" in refusal(source, "value-out-of-range")


@pytest.mark.parametrize("batch", [1, 2, 4])
@pytest.mark.parametrize("perm", [[2, 0, 1], [2, 1, 0], [1, 0, 2]])
def test_a_convolution_is_transposed_rightly_whatever_sizes_coincide(batch, perm):
    source = model(
        f"""(float[N, 3, L] x) => (y) {{
            c = Conv(x, w)  a = Transpose<perm = [0, 2, 1]>(c)  r = Reshape(a, same)  y = Transpose<perm = {perm}>(r)
        }}""",
        w=floats(4, 3, 1),
        same=[0, 0, 4],
    )
    check(source, [{"x": (batch, 3, length)} for length in (4, 5, batch)], "--optimizeLevel 0")


@pytest.mark.parametrize("sizes", [(3, 4), (5,)])
@pytest.mark.parametrize(("channels", "between"), [(12, "Sigmoid(c)"), (15, "Slice(c, start, end, axis)")])
def test_zeros_after_the_channels_of_a_packed_tensor_are_zeros(channels, between, sizes):
    ones = [1] * len(sizes)
    source = model(
        f"""(float{[1, 4, *sizes]} x) => (y) {{
            c = Conv(x, w)  s = {between}  p = Pad(s, pads, , axis)  y = Conv(p, u)
        }}""",
        **{"start": [0], "end": [12], "axis": [1], "pads": [0, 4]},
        w=floats(channels, 4, *ones),
        u=floats(4, 16, *ones),
    )
    check(source)


def test_padding_survives_a_slice():
    source = model(
        "(float[2, 2] x) => (y) { p = Pad(x, pads)  r = Reshape(p, flat)  y = Slice(r, start, end) }",
        pads=[0, 0, 1, 2],
        flat=[12],
        start=[1],
        end=[9],
    )
    check(source)


def test_a_slice_across_channels_between_two_convolutions():
    source = model(
        """(float[4, 4, 9, 1] x) => (y) {
            c = Conv(x, w)  r = Reshape(c, mixed)  s = Slice(r, one, two, one)  t = Reshape(s, column)  y = Conv(t, v)
        }""",
        w=floats(2, 4, 1, 1),
        v=floats(1, 1, 1, 1),
        mixed=[0, 3, 6],
        column=[-1, 1, 1, 1],
        one=[1],
        two=[2],
    )
    check(source)


def test_a_session_takes_an_input_of_which_only_the_shape_is_read():
    check(model("(float[N] x, float[1] v) => (y) { s = Shape(x)  y = Expand(v, s) }"))


@pytest.mark.parametrize("group", [1, 4])
def test_a_transposed_convolution_may_crop_whole_windows(group):
    text = f"(float[2, 4, 5, 8] x) => (y) {{ y = ConvTranspose<pads = [0, 2, 1, 1], group = {group}>(x, w) }}"
    check(model(text, w=floats(4, 1, 1, 1)))


@pytest.mark.parametrize("k", [1, 3, 40])
@pytest.mark.parametrize("largest", [0, 1])
def test_top_k_takes_the_first_of_equals(k, largest):
    source = model(f"(float[3, 40] x) => (v, i) {{ v, i = TopK<largest = {largest}>(x, k) }}", k=[k])
    check(source, {"x": integers(3, 40, high=4)})
