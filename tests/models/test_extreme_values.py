"""Huge, infinite and NaN floats, wherever the graph shows that they can arise."""

import numpy as np
import pytest
from harness import check, convert, floats, model, reference
from harness.arm import error_on_arm

INF, NAN = np.float32("inf"), np.float32("nan")
LOWEST = np.finfo(np.float32).min
SPECIAL = np.tile(np.float32([-INF, -1e9, -100, -1, 0, 2, 100, 1e9, INF, NAN]), 3)
KEEP = np.array([[1, 1, 0, 1, 0], [0, 0, 0, 0, 0], [1, 1, 1, 1, 1]], bool)


def masked(rest, filler=-INF):
    """`m` is a layer's result, with some elements and one whole row masked."""
    text = f"(float[3, 4] x, bool[3, 5] keep) => (y) {{ h = MatMul(x, w)  m = Where(keep, h, filler)  {rest} }}"
    return model(text, w=floats(4, 5), filler=filler, zero=0.0, one=1.0, last=[-1])


@pytest.mark.parametrize(
    "rest",
    [
        "y = Relu(m)",
        "y = Max(m, zero)",
        "s = Add(m, h)  y = Relu(s)",
        "n = Neg(m)  d = Sub(h, n)  t = Transpose(d)  y = Relu(t)",
        "y = ReduceLogSumExp(m, last)",
        "e = Exp(m)  s = ReduceSum(e, last)  y = Log(s)",
        "e = Exp(m)  y = Greater(e, zero)",
        "s = Sigmoid(m)  y = Log(s)",
        "y = Elu(m)",
    ],
)
def test_ops_after_an_infinite_mask(rest):
    check(masked(rest), {"keep": KEEP})


def test_logarithm_of_masked_probabilities_is_infinite():
    check(masked("p = Softmax(m)  y = Log(p)", np.float32(-1e9)), {"keep": KEEP})


def test_silu_of_the_lowest_float_is_zero():
    check(masked("s = Sigmoid(m)  y = Mul(m, s)", LOWEST), {"keep": KEEP})


def test_relu_of_a_logarithm():
    source = model("(float[2, 4] x) => (y) { h = MatMul(x, w)  a = Abs(h)  l = Log(a)  y = Relu(l) }", w=floats(4, 4))
    check(source, {"x": np.float32([[0, 0, 0, 0], [5, 6, 7, 8]])})


def test_mask_that_a_loop_carries():
    body = (
        "b (int64 i, bool c, float[3, 5] v) => (bool d, float[3, 5] u) { d = Identity(c)  r = Relu(v)  u = Add(r, m) }"
    )
    rest = f'n = Constant<value_int = 2>()  y = Loop(n, "", h) <body = {body}>'
    check(masked(rest), {"keep": KEEP})


@pytest.mark.parametrize("filler", [-1e9, LOWEST, -INF])
@pytest.mark.parametrize("axes", [1, 2, 3])
def test_max_pool_of_masked_values(axes, filler):
    shape, ones = [1, 2, *[4] * axes], [1] * axes
    keep = floats(*shape) > 0.8
    text = f"""(float{shape} x, bool{shape} keep) => (y) {{
        c = Conv(x, w)  m = Where(keep, c, filler)  y = MaxPool<kernel_shape = {[2] * axes}, pads = {ones * 2}>(m) }}"""
    source = model(text, w=floats(2, 2, *ones), filler=np.float32(filler))
    # ONNX Runtime's own pool starts from the lowest float.
    answer = reference(source, {"keep": keep})["y"]
    check(source, {"keep": keep}, expected={"y": np.where(answer == LOWEST, np.float32(filler), answer)})


def test_inputs_may_be_huge():
    x = np.float32([-1e9, -2e9, -3e9, -4e9]).reshape(1, 1, 2, 2)
    check(model("(float[1, 1, 2, 2] x) => (y) { y = MaxPool<kernel_shape = [2, 2]>(x) }"), {"x": x})
    check(model("(float[2] x) => (y) { y = Relu(x) }"), {"x": np.float32([-INF, 1])})
    softmax = model("(float[2] x) => (y) { e = Exp(x)  s = ReduceSum(e)  y = Div(e, s) }")
    check(softmax, {"x": np.float32([87, 88.3])})


@pytest.mark.parametrize(
    "step",
    [
        *(
            f"{op}(x)"
            for op in [
                "Abs",
                "Exp",
                "Tanh",
                "Sigmoid",
                "Relu",
                "LeakyRelu",
                "Elu",
                "Softplus",
                "Softsign",
                "HardSigmoid",
            ]
        ),
        "Clip(x, low, high)",
        "Max(x, low)",
        "Min(high, x)",
        "Max(x, other)",
        "PRelu(x, other)",
    ],
)
def test_nan_reaches_the_test_for_it(step):
    text = f"(float[30] x, float[30] other) => (nan, inf) {{ v = {step}  nan = IsNaN(v)  inf = IsInf(v) }}"
    check(model(text, low=-1.0, high=2.0), {"x": SPECIAL})


@pytest.mark.parametrize("op", ["ReduceMax", "ReduceMin"])
def test_extreme_of_a_nan_is_nan(op):
    source = model(f"(float[3, 2] x) => (y) {{ r = {op}<keepdims = 0>(x, last)  y = IsNaN(r) }}", last=[1])
    check(source, {"x": np.float32([[1, NAN], [NAN, 1], [1, 2]])}, expected={"y": np.array([True, True, False])})


def test_softmax_of_a_row_that_is_all_masked_is_nan_for_the_test():
    check(masked("p = Softmax(m)  n = IsNaN(p)  y = Where(n, one, p)"), {"keep": KEEP})


ZEROED = "p = Softmax(m)  n = IsNaN(p)  y = Where(n, zero, p)"


@pytest.mark.parametrize(
    "masking",
    [
        "m = Where(keep, h, filler)",
        "drop = Not(keep)  m = Where(drop, filler, h)",
        "bias = Where(keep, zero, filler)  m = Add(h, bias)",
        "m = Add(fixed, h)",
    ],
)
def test_attention_zeroes_masked_rows_in_halves_too(masking):
    text = f"(float[3, 4] q, float[4, 5] k, bool[3, 5] keep) => (y) {{ h = MatMul(q, k)  {masking}  {ZEROED} }}"
    source = model(text, filler=-INF, zero=0.0, fixed=np.float32(np.where(KEEP, 0, -INF)))
    feeds = {"q": floats(3, 4), "k": floats(4, 5), "keep": KEEP}
    assert error_on_arm(check(source, feeds), feeds, reference(source, feeds), low_precision=True) < 0.01


def test_a_finite_mask_leaves_a_masked_row_its_weights():
    check(masked(ZEROED, filler=LOWEST), {"keep": KEEP})


def test_attention_whose_fixed_mask_leaves_each_row_a_key_tests_nothing():
    text = f"(float[3, 4] q, float[4, 5] k) => (y) {{ h = MatMul(q, k)  m = Add(h, causal)  {ZEROED} }}"
    source = model(text, zero=0.0, causal=np.triu(np.full((3, 5), -INF, np.float32), 1))
    assert "Select" not in check(source).op_types


def test_results_of_layers_get_no_guard():
    text = """(float[1, 3, H, W] x) => (y) {
        c = Conv(x, w)  p = MaxPool<kernel_shape = [2, 2]>(c)  r = Relu(p)  a = Abs(r)  e = Exp(a)
        y = ReduceMax(e, sides) }"""
    converted = convert(model(text, w=floats(4, 3, 3, 3), sides=[2, 3]))
    computing = [op for op in converted.op_types if op != "ConvertTensor"]
    assert computing == ["Convolution", "Pooling", "ReLU", "UnaryOp", "UnaryOp", "Reduction"]


@pytest.mark.parametrize("classes", [2, 7, 15, "C"])
def test_softmax_of_large_logits_over_a_few_channels(classes):
    source = model(f"(float[1, {classes}, 6, 6] x) => (y) {{ y = Softmax<axis = 1>(x) }}")
    check(source, {"x": floats(1, 3 if classes == "C" else classes, 6, 6, low=95, high=105)})
