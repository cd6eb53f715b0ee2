"""With no flag, a file is right on an ARM CPU in float32 and in fp16."""

import ml_dtypes
import numpy as np
import pytest
from harness import check, convert, floats, integers, model, reference, run_module
from harness.arm import error_on_arm
from harness.models import complete_feeds

IN_FLOAT32 = 1e-3
IN_HALVES = 0.01
LOOP = """(float[2, 8] x, int64 n) => (float[2, 8] last, float[N, 2, 8] all) {
  yes = Constant<value = bool {1}>()
  last, all = Loop<body = step (int64 i, bool go, float[2, 8] state) => (bool on, float[2, 8] next, float[2, 8] seen) {
    on = Identity(go)  next = Tanh(state)  seen = Add(next, state)
  }>(n, yes, x)
}"""


def codes(*shape, seed=0):
    return integers(*shape, low=0, high=128, dtype=np.int8, seed=seed)


def dead_row():
    mask = np.ones((6, 6), bool)
    mask[2] = False
    text = "(float[1, 2, 6, 8] q, float[1, 2, 6, 8] k, float[1, 2, 6, 8] v, bool[6, 6] mask) => (y)"
    return model(text + "{ y = Attention(q, k, v, mask) }", opset=23), {"mask": mask}


def mean_of_planes(shape, feed):
    text = f"(float[1, 4, {shape}] x) => (y) {{ r = Relu(x)  y = GlobalAveragePool(r) }}"
    return model(text), {"x": floats(1, 4, *feed, low=0)}


def beside_int8_layers():
    text = """(float[1, 8, H, W] x) => (y) {
      q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)  w = DequantizeLinear(codes, ws, z)  c = Conv(d, w)
      r = QuantizeLinear(c, s, z)  e = DequantizeLinear(r, s, z)  y = GlobalAveragePool(e)
    }"""
    source = model(text, s=0.01, ws=0.002, z=np.int8(0), codes=codes(8, 8, 1, 1))
    return source, {"x": floats(1, 8, 12, 12, low=0)}


def int8_layer(channels):
    text = """(float[1, 64, 3, 3] x) => (y) {
      q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)  w = DequantizeLinear(codes, ws)  c = Conv(d, w)
      r = QuantizeLinear(c, t, z)  y = DequantizeLinear(r, t, z)
    }"""
    weights = integers(channels, 64, 1, 1, low=-127, high=128, dtype=np.int8)
    return model(text, s=0.01, ws=0.002, t=0.02, z=np.int8(0), codes=weights)


CASES = {
    "wide mean": mean_of_planes("112, 112", (112, 112)),
    "mean of open size": mean_of_planes("H, W", (112, 112)),
    "wide window": (
        model("(float[1, 4, 96, 160] x) => (y) { y = AveragePool<kernel_shape = [80, 80], strides = [8, 40]>(x) }"),
        {"x": floats(1, 4, 96, 160, low=0)},
    ),
    "mean beside int8 layers": beside_int8_layers(),
    "grid": (model("(float[1, 4, 9, 9] x, float[1, 5, 5, 2] grid) => (y) { y = GridSample(x, grid) }"), {}),
    "wide grid": (model("(float[1, 4, 3, 4000] x, float[1, 5, 5, 2] grid) => (y) { y = GridSample(x, grid) }"), {}),
    "sum of squares": (
        model("(float[4, 64] x) => (y) { n = ReduceL2(x, axes)  y = Div(x, n) }", axes=[1]),
        {"x": floats(4, 64, low=-900, high=900)},
    ),
    "tiny epsilon": (
        model("(float[4, 8] x) => (y) { a = Abs(x)  e = Add(a, tiny)  y = Log(e) }", tiny=1e-12),
        {"x": floats(4, 8) * (floats(4, 8, seed=1) > 0)},
    ),
    "sum of squares in five axes": (
        model("(float[2, 1, 2, 64, 3] x) => (y) { y = ReduceL2<axes = [3], keepdims = 0>(x) }", opset=17),
        {"x": floats(2, 1, 2, 64, 3, low=-300, high=300)},
    ),
    "indexes as floats": (
        model("(int64[6] i) => (y) { f = Cast<to = 1>(i)  r = Div(f, w)  l = Floor(r)  y = Cast<to = 7>(l) }", w=3.0),
        {"i": np.array([2, 2051, 4097, 70001, 123456, 999998])},
    ),
    "angles of positions": (
        model("(int64[4, 1] p) => (y) { f = Cast<to = 1>(p)  a = MatMul(f, w)  y = Sin(a) }", w=floats(1, 8, low=0.1)),
        {"p": np.array([[3], [900], [4097], [30001]])},
    ),
    "cast to half": (
        model("(float[4, 8] x) => (y) { h = Cast<to = 10>(x)  y = Cast<to = 1>(h) }"),
        {"x": floats(4, 8, low=-200, high=200)},
    ),
    "dynamic quantisation": (
        model(
            """(float[4, 256] x) => (y) {
              q, s, z = DynamicQuantizeLinear(x)  sums = MatMulInteger(q, w, z)
              f = Cast<to = 1>(sums)  both = Mul(s, ws)  y = Mul(f, both)
            }""",
            w=codes(256, 16),
            ws=1e-4,
        ),
        {"x": floats(4, 256, low=0)},
    ),
    "the indexes of an input's maxima": (
        model("(float[1, 2, 4, 4] x) => (y, i) { y, i = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x) }"),
        {},
    ),
    "a long sum of codes": (
        model("(int8[4, 3000] x) => (y) { y = MatMulInteger(x, w) }", w=codes(3000, 32)),
        {"x": codes(4, 3000, seed=1)},
    ),
    "16-bit codes": (
        model(
            "(float[4, 8] x) => (y) { q = QuantizeLinear(x, s, z)  y = DequantizeLinear(q, s, z) }",
            opset=21,
            s=1e-6,
            z=np.uint16(32768),
        ),
        {"x": floats(4, 8, low=-0.04, high=0.04)},
    ),
    "a constant that both precisions read": (
        model("(float[8] x) => (y, z) { a = Mul(x, c)  y = Floor(a)  z = Add(x, c) }", c=1000.3),
        {},
    ),
    "a constant that a comparison and a sum read": (
        model("(float[8] x) => (y, z) { y = Greater(x, c)  z = Add(x, c) }", c=0.25),
        {},
    ),
    "stacked results": (model(LOOP), {"n": np.array(3)}),
    "a query without keys": dead_row(),
}
# ONNX Runtime gives that query NaN on some processors.
KNOWN_ROWS = {"a query without keys": np.s_[:, :, 2]}


def answers(name):
    source, given = CASES[name]
    feeds = complete_feeds(source, given)
    expected = reference(source, feeds)
    if name in KNOWN_ROWS:
        expected["y"][KNOWN_ROWS[name]] = 0
    return source, feeds, expected


@pytest.mark.parametrize("name", CASES)
def test_is_right_in_float32_and_in_halves(name):
    source, feeds, expected = answers(name)
    converted = check(source, feeds, expected=expected, tolerance=IN_FLOAT32)
    assert error_on_arm(converted, feeds, expected) < IN_FLOAT32
    assert error_on_arm(converted, feeds, expected, low_precision=True) < IN_HALVES
    if not converted.remarks_on("needs-module-api"):
        assert error_on_arm(converted, feeds, expected, low_precision=True, session=True) < IN_HALVES


# The fp16 kernel takes `alignCorners` from a stale register, so a small grid is sometimes right. A wide one never is.
@pytest.mark.parametrize("name", ["wide grid", "sum of squares", "indexes as floats", "stacked results"])
def test_an_older_runtime_gets_no_float32_tensors_and_is_then_wrong_in_halves(name):
    source, feeds, expected = answers(name)
    converted = convert(source, "--targetVersion 3.2 --backend cpu")
    assert not any(graph.extraTensorDescribe for graph in [converted.net, *(converted.net.subgraphs or [])])
    assert error_on_arm(converted, feeds, expected, low_precision=True) > 0.1


@pytest.mark.parametrize(("channels", "is_on_codes"), [(2, False), (12, False), (5, True), (16, True)])
def test_an_int8_layer_is_right_whatever_channels_its_kernel_leaves_over(channels, is_on_codes):
    source, feeds = int8_layer(channels), {"x": floats(1, 64, 3, 3)}
    converted = convert(source)
    assert error_on_arm(converted, feeds, reference(source, feeds)) < 0.02
    kinds = {description.quantInfo.type for description in converted.net.extraTensorDescribe or []}
    assert ("DT_INT8" in kinds) == is_on_codes


def four_bit_layer(inputs, is_quantized):
    layer = f"(float[1, {inputs}, 1, 1] x) => (y) {{ y = Conv(x, w) }}"
    if not is_quantized:
        return model(layer, w=floats(4096, inputs, 1, 1))
    steps = integers(160, inputs, 1, 1, low=-8, high=8, dtype=ml_dtypes.int4)
    return model(layer.replace("y = Conv", "w = DequantizeLinear(steps, s)  y = Conv"), opset=21, steps=steps, s=0.1)


@pytest.mark.parametrize(
    ("inputs", "flags"),
    [(24, ""), (36, ""), (24, "--weightQuantBits 4"), (64, "--weightQuantBits 4 --weightQuantBlock 16")],
)
def test_four_bits_are_right_in_low_memory_without_i8mm(inputs, flags):
    converted, feeds = convert(four_bit_layer(inputs, not flags), flags), {"x": floats(1, inputs, 1, 1)}
    expected = run_module(converted, [feeds])[0]
    assert error_on_arm(converted, feeds, expected, processor="cortex-a76", low_precision=True, low_memory=True) < 0.03


def test_bytes_do_not_overflow_the_sums_of_a_cpu_without_dot_products():
    weights, x = floats(2048, 64, 1, 1), floats(1, 64, 1, 1, low=0, high=1)
    # That kernel adds the products of channels that are eight apart, and the least of each side gets the lowest code.
    weights[:, [0, 8]], x[:, [0, 8]] = -2, 0
    source = model("(float[1, 64, 1, 1] x) => (y) { y = Conv(x, w) }", w=weights)
    converted, expected = convert(source, "--weightQuantBits 8"), reference(source, {"x": x})
    assert error_on_arm(converted, {"x": x}, expected, processor="cortex-a53", low_memory=True) < 0.03


def test_an_ordinary_network_keeps_nothing_in_float32():
    source = model(
        """(float[1, 8, 32, 32] x, int64[1, 1, 1, 32] mask) => (y) {
          c = Conv(x, w)  m = GlobalAveragePool(c)  g = Sigmoid(m)  e = Mul(c, g)
          f = Cast<to = 1>(mask)  n = Sub(one, f)  b = Mul(n, lowest)  s = Add(e, b)  y = Softmax(s)
        }""",
        w=floats(8, 8, 1, 1),
        one=1.0,
        lowest=np.finfo(np.float32).min,
    )
    converted = check(source, {"mask": integers(1, 1, 1, 32, high=2)})
    assert not converted.net.extraTensorDescribe
