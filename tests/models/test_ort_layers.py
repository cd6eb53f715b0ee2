"""The activations, norms and products that ONNX Runtime's optimiser fuses."""

import numpy as np
import pytest
from harness import check, floats, model, reference, refusal

WEIGHTS = {"g": floats(8), "b": floats(8, seed=1), "c": floats(8, seed=2)}
INPUTS = "float[B, S, 8] x, float[B, S, 8] s"


@pytest.mark.parametrize(
    "call",
    [
        "y = com.microsoft.Gelu(x)",
        "y = com.microsoft.BiasGelu(x, b)",
        "y = com.microsoft.FastGelu(x)",
        "y = com.microsoft.FastGelu(x, b)",
        "y = com.microsoft.QuickGelu(x)",
        "y = com.microsoft.QuickGelu<alpha = 1.0>(x)",
        "y = SimplifiedLayerNormalization<epsilon = 0.1>(x, g)",
        "y, r = SimplifiedLayerNormalization(x, g)",
        "y = com.microsoft.SkipLayerNormalization(x, s, g)",
        'y, "", "", r = com.microsoft.SkipLayerNormalization<epsilon = 0.1>(x, s, g, b, c)',
        'y, "", "", r = com.microsoft.SkipSimplifiedLayerNormalization(x, s, g, c)',
    ],
)
def test_layers_over_tokens(call):
    outputs = "float[] y, float[] r" if ", r =" in call else "float[] y"
    source = model(f"({INPUTS}) => ({outputs}) {{ {call} }}", **WEIGHTS)
    check(source, {"x": floats(2, 5, 8, low=-4, high=4), "s": (2, 5, 8)})


@pytest.mark.parametrize(
    ("fused", "plain"),
    [
        ("y = com.microsoft.BiasAdd(x, b, s)", "t = Add(x, b)  y = Add(t, s)"),
        (
            "y = com.microsoft.BiasSplitGelu(x, b)",
            "t = Add(x, b)  l, r = Split<axis = 2, num_outputs = 2>(t)  u = Gelu(r)  y = Mul(l, u)",
        ),
        (
            "y = com.microsoft.GemmFastGelu(x, w, b)",
            'p = MatMul(x, w)  t = Add(p, b)  y = Gelu<approximate = "tanh">(t)',
        ),
    ],
)
def test_ops_without_a_cpu_kernel_match_their_parts(fused, plain):
    fused, plain = (
        model(f"({INPUTS}) => (float[] y) {{ {body} }}", opset=20, w=floats(8, 8), **WEIGHTS) for body in (fused, plain)
    )
    check(fused, expected=reference(plain), tolerance=1e-3)


@pytest.mark.parametrize("skips", [False, True])
def test_group_norm(skips):
    call = (
        "SkipGroupNorm<groups = 2, activation = 1>(x, g, b, s, c)"
        if skips
        else "GroupNorm<groups = 2, activation = 1>(x, g, b)"
    )
    source = model(f"(float[B, H, W, 8] x, float[B, 8] s) => (float[] y) {{ y = com.microsoft.{call} }}", **WEIGHTS)
    feeds = {"x": floats(2, 3, 5, 8), "s": floats(2, 8)}
    groups = (feeds["x"] + skips * (feeds["s"][:, None, None] + WEIGHTS["c"])).reshape(2, 15, 2, 4)
    plain = (groups - groups.mean((1, 3), keepdims=True)) / np.sqrt(groups.var((1, 3), keepdims=True) + 1e-5)
    y = plain.reshape(2, 3, 5, 8) * WEIGHTS["g"] + WEIGHTS["b"]
    check(source, feeds, expected={"y": y / (1 + np.exp(-y))})


@pytest.mark.parametrize("operands", ["w, t, words, places, types, g, b, m", "w, , words, places, , g, b, , t"])
def test_embed_layer_normalization(operands):
    text = f"""(int32[B, S] w, int32[B, S] t, int32[B, S] m) => (float[] y, int32[] n, float[] e) {{
        y, n, e = com.microsoft.EmbedLayerNormalization({operands}) }}"""
    tables = {name: floats(10, 8, seed=name) for name in ("words", "places", "types")}
    check(model(text, **tables, **WEIGHTS), {"w": (2, 5), "t": (2, 5), "m": np.tri(2, 5, 2)})


@pytest.mark.parametrize(
    ("activation", "parameters"),
    [("Relu", ""), ("Tanh", ""), ("LeakyRelu", "0.2"), ("Clip", "-0.5, 1.0"), ("HardSigmoid", "0.3, 0.4")],
)
def test_fused_conv(activation, parameters):
    attributes = f'activation = "{activation}"' + (f", activation_params = [{parameters}]" if parameters else "")
    text = f"""(float[N, 3, H, W] x, float[N, 8, H, W] z) => (float[] y) {{
        y = com.microsoft.FusedConv<pads = [1, 1, 1, 1], {attributes}>(x, w, b, z) }}"""
    check(model(text, w=floats(8, 3, 3, 3), b=floats(8)))


@pytest.mark.parametrize(
    "activation",
    [
        '"Sigmoid"',
        '"Softsign"',
        '"Softplus"',
        '"Elu", activation_alpha = 0.5',
        '"Selu", activation_alpha = 1.5, activation_gamma = 1.2',
        '"ThresholdedRelu", activation_alpha = 0.3',
        '"ScaledTanh", activation_alpha = 2.0, activation_beta = 0.3',
    ],
)
def test_fused_gemm(activation):
    text = f"""(float[N, 5] x) => (float[] y) {{
        y = com.microsoft.FusedGemm<transB = 1, alpha = 0.5, activation = {activation}>(x, w, b) }}"""
    check(model(text, w=floats(8, 5), b=floats(8)))


def test_an_unknown_activation_is_refused():
    text = '(float[N, 5] x) => (float[] y) { y = com.microsoft.FusedGemm<activation = "Mish">(x, w) }'
    assert "Mish" in refusal(model(text, w=floats(5, 8)), "unsupported-attribute")


@pytest.mark.parametrize(
    ("attributes", "a", "b"),
    [
        ("transA = 1, alpha = 0.5", (2, 3, 4, 5), (2, 3, 4, 6)),
        ("transBatchA = 1, transB = 1", (5, 2, 3, 4), (2, 3, 6, 4)),
        ("transBatchA = 1, transA = 1, transBatchB = 1", (4, 2, 3, 5), (4, 2, 3, 6)),
    ],
)
def test_fused_matmul(attributes, a, b):
    text = f"""(float[?, ?, ?, ?] a, float[?, ?, ?, ?] b) => (float[] y) {{
        y = com.microsoft.FusedMatMul<{attributes}>(a, b) }}"""
    check(model(text), {"a": a, "b": b})
