"""What ONNX's backend tests leave out of the basic ops: open dimensions, old opsets and rare attributes."""

import re

import numpy as np
import pytest
from harness import check, convert, floats, integers, model, refusal, run_module
from onnx.reference import ReferenceEvaluator

WEIGHTS = {
    "w": floats(4, 4, 3, 2),
    "b": floats(4),
    "positive": floats(4, low=0.5),
    "two": 2,
    "last": -1,
    "middle": [1, 2],
    "crop": [3, 9],
    "pads": [1, -1, 2, 3],
    "far": [-(2**63), 2**63 - 1],
    "starts": [-1, 1],
    "steps": [-2, 3],
}


@pytest.mark.parametrize(
    ("opset", "nodes"),
    [
        (9, "y = Softmax(x)"),
        (11, "y = LogSoftmax<axis = 2>(x)"),
        (11, "y = Hardmax<axis = -2>(x)"),
        (13, "y = Hardmax<axis = 2>(x)"),
        (9, "y = Clip<min = -0.5>(x)"),
        (9, "y = Slice<starts = [1, -3], ends = [1000, -1], axes = [3, 2]>(x)"),
        (9, 'y = Pad<pads = [0, 0, 1, 2, 0, 0, 2, 0], mode = "reflect">(x)'),
        (9, "y, i = TopK<k = 2>(x)"),
        (11, "u, y = Split<axis = 1, split = [1, 3]>(x)"),
        (11, "u = Unsqueeze<axes = [-1, 0]>(x)  y = Squeeze<axes = [0]>(u)"),
        (11, "y = ReduceSum<axes = [-1, 0], keepdims = 0>(x)"),
        (18, "u, y = Split<axis = 3, num_outputs = 2>(x)"),
        (18, "y = Slice(x, starts, far, middle, steps)"),
        (18, 'y = Pad(x, pads, "", middle)'),
        (18, "y = CenterCropPad<axes = [2, 3]>(x, crop)"),
        (18, "y = Flatten(x)"),
        (18, "y = Flatten<axis = 3>(x)"),
        (18, "y = Flatten<axis = 4>(x)"),
        (18, "n = Size(x)  f = Cast<to = 1>(n)  y = Mul(x, f)"),
        (18, "y = Trilu<upper = 0>(x, last)"),
        (18, 'y = DepthToSpace<blocksize = 2, mode = "CRD">(x)'),
        (18, "u = DepthToSpace<blocksize = 2>(x)  y = SpaceToDepth<blocksize = 2>(u)"),
        (18, "k = Constant<value_float = 300.0>()  u = Mul(x, k)  y = ReduceLogSumExp<keepdims = 0>(u, middle)"),
        (18, "u = Round(x)  y = ArgMax<axis = 2, select_last_index = 1>(u)"),
        (18, "y = CumSum<exclusive = 1, reverse = 1>(x, two)"),
        (18, "y = GlobalLpPool<p = 3>(x)"),
        (18, "y = GlobalMaxPool(x)"),
        (18, "y = LRN<size = 3, alpha = 0.7>(x)"),
        (18, "y = LpNormalization<axis = 1, p = 1>(x)"),
        (18, "y = InstanceNormalization(x, positive, b)"),
        (18, "y = BatchNormalization(x, b, b, b, positive)"),
        (21, "y = GroupNormalization<num_groups = 2>(x, positive, b)"),
        (18, 'y = Conv<auto_pad = "SAME_LOWER", strides = [2, 3]>(x, w, b)'),
        (18, 'y = Conv<auto_pad = "SAME_LOWER">(x, w)'),
        (18, 'y = Conv<auto_pad = "SAME_UPPER", strides = [2, 3]>(x, w, b)'),
        (18, 'y = ConvTranspose<auto_pad = "SAME_LOWER", strides = [2, 1]>(x, w, b)'),
        (18, 'y = ConvTranspose<auto_pad = "SAME_UPPER", strides = [2, 2]>(x, w, b)'),
        (18, "y = ConvTranspose<output_shape = [12, 11], strides = [2, 2]>(x, w, b)"),
    ],
)
def test_with_open_dimensions(opset, nodes):
    weights = {name: value for name, value in WEIGHTS.items() if name in re.findall(r"\w+", nodes)}
    check(
        model(f"(float[N, 4, H, W] x) => (y) {{ {nodes} }}", opset=opset, **weights),
        [{"x": (2, 4, 6, 7)}, {"x": (1, 4, 7, 6)}],
    )


@pytest.mark.parametrize(
    ("node", "choices"),
    [
        ("ReduceMean<keepdims = 0>(x, a)", [[0, 2], [-1, 1]]),
        ("ReduceLogSumExp(x, a)", [[0, 2], [-1, 1]]),
        ("Unsqueeze(x, a)", [[4, 0], [1, -3]]),
        ("Slice(x, starts, ends, a)", [[0, 2], [-1, 1]]),
        ("Slice(x, starts, ends, axes, a)", [[1, 2], [-1, -2], [3, -1]]),
        ('Pad(x, pads, "", a)', [[0, 2], [-1, 1]]),
    ],
)
def test_axes_and_steps_may_come_at_run_time(node, choices):
    weights = {"starts": [1, -2], "ends": [100, 0], "axes": [1, 2], "pads": [1, 0, 2, 3]}
    used = {name: value for name, value in weights.items() if name in node}
    source = model(f"(float[N, 4, 5] x, int64[2] a) => (float[] y) {{ y = {node} }}", **used)
    check(source, [{"a": np.array(choice)} for choice in choices])


def test_squeeze_without_axes_looks_at_the_run_time_shape():
    check(model("(float[N, 1, M] x) => (float[] y) { y = Squeeze(x) }"), [{"x": (2, 1, 3)}, {"x": (1, 1, 3)}])


def test_cumulative_product_of_an_open_length():
    source = model("(float[2, T] x) => (float[2, T] y) { y = CumProd(x, axis) }", opset=26, axis=1)
    arrays = [floats(2, length, low=0.5, high=1.5) for length in (11, 1)]
    check(source, [{"x": x} for x in arrays], expected=[{"y": x.cumprod(1)} for x in arrays])


def test_old_broadcasting_follows_its_axis():
    source = model(
        "(float[2, 3, 3] x) => (float[2, 3, 3] y) { y = Sub<broadcast = 1, axis = 1>(x, b) }", opset=6, b=floats(3)
    )
    check(source, {"x": floats(2, 3, 3)}, expected={"y": floats(2, 3, 3) - floats(3)[:, None]})


def test_integer_powers_are_exact():
    base, exponent = np.array([3, -7, 1, -1, 0, 5]), np.array([19, 11, 1000, 1001, 0, 1])
    source = model("(int64[6] b, int64[6] e) => (y) { y = Pow(b, e) }")
    check(source, {"b": base, "e": exponent}, expected={"y": base**exponent})


@pytest.mark.parametrize("node", ["Mul(a, b)", "Min(a, b)", "Max(a, b)", "Abs(a)", "Neg(a)"])
def test_integers_keep_more_digits_than_a_float(node):
    source = model(f"(int64[N, 1] a, int64[3] b) => (y, z) {{ y = {node}  z = Identity(b) }}")
    check(source, {"a": np.array([[2**29 + 1], [-(2**28) - 3]]), "b": np.array([3, -1, 1])})


@pytest.mark.parametrize("reduction", ["min", "max", "add", "mul"])
@pytest.mark.parametrize("kind", ["float", "int32"])
def test_scatters_combine_repeated_indexes(kind, reduction):
    text = f"""({kind}[N, 4] x, int64[5, 1] rows, int64[5, 4] cells, {kind}[5, 4] u) => (y, z) {{
        y = ScatterND<reduction = "{reduction}">(x, rows, u)
        z = ScatterElements<reduction = "{reduction}">(x, cells, u) }}"""
    feeds = {"rows": integers(5, 1, low=-3, high=3), "cells": integers(5, 4, low=-3, high=3)}
    check(model(text), {**feeds, "u": integers(5, 4, low=-9)})


def test_a_mask_may_select_nothing():
    text = """(float[N, 4] x, float t) => (y, most, least) {
        m = Greater(x, t)  n = NonZero(m)  i = Transpose(n)  y = GatherND(x, i)
        most = ReduceMax(y)  least = ReduceMin<keepdims = 0>(y) }"""
    check(model(text), [{"t": np.array(threshold)} for threshold in (0, 5, 0.5)])


def test_an_input_may_have_no_declared_shape():
    source = model("(float[] x) => (int64[] y) { y = ArgMax<axis = -1, select_last_index = 1>(x) }")
    check(source, {"x": floats(2, 3, 4).round()}, session=False)


def test_gather_nd_with_open_batch_axes():
    source = model("(float[N, M, 5, 2] x, int64[N, M, 4, 1] i) => (y) { y = GatherND<batch_dims = 2>(x, i) }")
    check(source, {"x": (2, 3, 5, 2), "i": integers(2, 3, 4, 1, low=-5, high=5)})


@pytest.mark.parametrize(
    "narrow", [10, 16, 17, 18, 19, 20], ids=["half", "bfloat16", "e4m3", "e4m3uz", "e5m2", "e5m2uz"]
)
def test_a_round_trip_through_a_narrow_float_rounds_exactly(narrow):
    x = np.concatenate([floats(300) * np.logspace(-9, 6, 300), np.arange(-40, 40) / 2, [np.nan, 1e36, -1e36]])
    source = model(f"(float[N] x) => (y) {{ n = Cast<to = {narrow}>(x)  y = Cast<to = 1>(n) }}", opset=21)
    feeds = {"x": x.astype(np.float32)}
    with np.errstate(over="ignore"):
        (expected,) = ReferenceEvaluator(source).run(None, feeds)
    np.testing.assert_array_equal(run_module(convert(source), [feeds])[0]["y"], expected)


def test_bit_casts_keep_every_bit():
    x = np.array([0, -0.0, 1, -1.5, 3.1e38, 1.2e-38, np.inf, -np.inf, 0.1], np.float32)
    text = "(float[9] x) => (int32[9] i, float[9] y) { i = BitCast<to = 6>(x)  y = BitCast<to = 1>(i) }"
    (actual,) = run_module(convert(model(text, opset=26)), [{"x": x}])
    np.testing.assert_array_equal(actual["i"], x.view(np.int32))
    np.testing.assert_array_equal(actual["y"].view(np.int32), x.view(np.int32))


def test_random_ops_follow_their_distributions():
    text = """(float[N] p, float[1, 3] logits) => (u, n, b, m) {
        u = RandomUniformLike<low = 2.0, high = 4.0>(p)  n = RandomNormal<shape = [4000], mean = 1.0, scale = 3.0>()
        b = Bernoulli(p)  m = Multinomial<sample_size = 4000>(logits) }"""
    feeds = {"p": np.full(4000, 0.2, np.float32), "logits": np.log([[0.1, 0.2, 0.7]])}
    (actual,) = run_module(convert(model(text)), [feeds])
    assert 2 <= actual["u"].min() < 2.1 and 3.9 < actual["u"].max() <= 4
    assert (actual["n"].mean(), actual["n"].std()) == pytest.approx((1, 3), abs=0.3)
    assert actual["b"].mean() == pytest.approx(0.2, abs=0.05)
    assert np.bincount(actual["m"][0]) / 4000 == pytest.approx([0.1, 0.2, 0.7], abs=0.05)


@pytest.mark.parametrize(
    ("nodes", "code", "reason"),
    [
        ("y = Dropout(x, half, yes)", "unsupported-op", "training mode"),
        ("s = Cast<to = 8>(x)  y = Cast<to = 1>(s)", "unsupported-type", "string"),
        ("y = LpNormalization<p = 3>(x)", "unsupported-attribute", "p = 3"),
    ],
)
def test_refusals_give_the_reason(nodes, code, reason):
    assert reason in refusal(model(f"(float[2] x) => (float[2] y) {{ {nodes} }}", half=0.5, yes=True), code)
