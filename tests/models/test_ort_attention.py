"""ONNX Runtime's fused attention, with open batches and lengths."""

import numpy as np
import pytest
from harness import check, floats, integers, model, refusal

PROJECTION = {"w": floats(12, 48), "b": floats(48)}
ANGLES = {"cos": np.cos(floats(20, 8) * 3), "sin": np.sin(floats(20, 8) * 3)}
MASKS = {
    "lengths": ("B", [5, 2]),
    "lengths and starts": ("M", [5, 4, 2, 0]),
    "open lengths": ("M", [3, 4]),
    "keys": ("B, T", [[1, 1, 1, 0, 0], [0, 1, 1, 1, 1]]),
    "pairs": ("B, S, T", integers(2, 5, 5, high=2) | np.eye(5, dtype=np.int64)),
}


@pytest.mark.parametrize("mask", MASKS)
def test_attention_masks(mask):
    shape, values = MASKS[mask]
    text = f"""(float[B, S, 12] x, int32[{shape}] m) => (float[] y) {{
        y = com.microsoft.Attention<num_heads = 2, qkv_hidden_sizes = [20, 20, 8]>(x, w, b, m) }}"""
    check(model(text, **PROJECTION), {"x": (2, 5, 12), "m": np.array(values)})


def test_causal_attention_with_past():
    text = """(float[B, S, 12] x, float[2, B, 2, P, 8] p) => (float[] y, float[] n) {
        y, n = com.microsoft.Attention<num_heads = 2, unidirectional = 1, scale = 0.2>(x, w, b, , p) }"""
    feeds = [{"x": (3, s, 12), "p": (2, 3, 2, p, 8)} for s, p in [(4, 0), (1, 4), (2, 5)]]
    check(model(text, **PROJECTION), feeds)


def test_quantised_attention():
    text = """(uint8[B, S, 12] x, int32[B] m) => (float[] y) {
        y = com.microsoft.QAttention<num_heads = 2>(x, w, b, xs, ws, m, xz, wz) }"""
    weights = {"w": integers(12, 48, low=-60, high=60, dtype=np.int8), "ws": floats(48, low=0.005, high=0.01)}
    source = model(text, b=floats(48), xs=0.01, xz=np.uint8(120), wz=np.zeros(48, np.int8), **weights)
    check(source, {"x": integers(2, 5, 12, high=256), "m": np.array([5, 3])})


@pytest.mark.parametrize("causal", [0, 1])
def test_multi_head_attention_with_past(causal):
    text = f"""(float[B, S, 16] q, float[B, S, 16] k, float[B, S, 16] v, int32[B, T] m,
                float[B, 2, P, 8] pk, float[B, 2, P, 8] pv) => (float[] y, float[] nk, float[] nv) {{
        y, nk, nv = com.microsoft.MultiHeadAttention<num_heads = 2, unidirectional = {causal}>(q, k, v, b, m, , pk, pv)
    }}"""
    feeds = [
        dict.fromkeys("qkv", (2, s, 16)) | dict.fromkeys(["pk", "pv"], (2, 2, p, 8)) | {"m": np.tri(2, s + p, 3)}
        for s, p in [(5, 0), (1, 5), (3, 2)]
    ]
    check(model(text, b=floats(48)), feeds)


@pytest.mark.parametrize(("declared", "shape"), [("B, T, 16", (2, 7, 16)), ("B, 2, T, 8", (2, 2, 7, 8))])
def test_multi_head_cross_attention(declared, shape):
    text = f"""(float[B, S, 16] q, float[{declared}] k, float[{declared}] v, float[B, 1, S, T] a) => (float[] y) {{
        y = com.microsoft.MultiHeadAttention<num_heads = 2>(q, k, v, b, , a) }}"""
    check(model(text, b=floats(48)), {"q": (2, 4, 16), "k": shape, "v": shape, "a": (2, 1, 4, 7)})


def test_multi_head_attention_over_packed_operands():
    text = "(float[B, S, 2, 3, 8] x) => (float[] y) { y = com.microsoft.MultiHeadAttention<num_heads = 2>(x) }"
    x = floats(2, 5, 2, 3, 8)
    q, k, v = x.transpose(3, 0, 2, 1, 4)
    weights = np.exp(q @ k.swapaxes(2, 3) / np.sqrt(8))
    y = (weights / weights.sum(-1, keepdims=True) @ v).swapaxes(1, 2).reshape(2, 5, 16)
    check(model(text), {"x": x}, expected={"y": y})


def group_query_attention(attributes, extra="", packed=False, **weights):
    inputs = "float[B, S, 128] q" if packed else "float[B, S, 64] q, float[B, S, 32] k, float[B, S, 32] v"
    text = f"""({inputs}, float[B, 2, P, 16] pk, float[B, 2, P, 16] pv, int32[B] last, int32 total)
        => (float[] y, float[] nk, float[] nv) {{
        y, nk, nv = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2, {attributes}>(
            q, {", " if packed else "k, v"}, pk, pv, last, total {extra}) }}"""
    return model(text, **weights)


def step(length, cache, totals, packed=False):
    batch = len(totals)
    widths = {"q": 128} if packed else {"q": 64, "k": 32, "v": 32}
    feeds = {name: (batch, length, width) for name, width in widths.items()}
    feeds |= dict.fromkeys(["pk", "pv"], (batch, 2, cache, 16))
    return feeds | {"last": np.array(totals) - 1, "total": np.array(max(totals))}


@pytest.mark.parametrize(
    ("attributes", "extra", "weights"),
    [
        ("scale = 0.4, softcap = 0.7", "", {}),
        ("local_window_size = 3", "", {}),
        ("causal = 0", "", {}),
        ("smooth_softmax = 1", "", {}),
        ("do_rotary = 0", ", , , , , sinks", {"sinks": floats(4)}),
        ("do_rotary = 1", ", cos, sin", ANGLES),
        ("do_rotary = 1, rotary_interleaved = 1", ", cos, sin", ANGLES),
    ],
)
def test_group_query_attention(attributes, extra, weights):
    prompt, token, uneven = step(5, 0, [5, 5]), step(1, 5, [6, 6]), step(1, 5, [6, 3])
    roomy, chunk = step(1, 9, [4, 6]), step(3, 4, [7])
    check(group_query_attention(attributes, extra, **weights), [prompt, token, uneven, roomy, chunk])


def test_group_query_attention_over_packed_operands():
    source = group_query_attention("do_rotary = 1", ", cos, sin", packed=True, **ANGLES)
    check(source, [step(5, 0, [5, 5], packed=True), step(1, 5, [6, 4], packed=True)])


def test_group_query_attention_with_given_positions_and_bias():
    source = group_query_attention("do_rotary = 1", ", cos, sin, positions, bias", **ANGLES)
    source.graph.input.extend(model("(int64[B, S] positions, float[1, 4, S, T] bias) => (bias) {}").graph.input)
    feeds = [
        step(length, cache, totals) | {"positions": (2, length), "bias": (1, 4, length, max(totals))}
        for length, cache, totals in [(4, 0, [4, 4]), (1, 4, [5, 5]), (1, 9, [4, 6])]
    ]
    check(source, feeds)


def test_a_sliding_cache_is_refused():
    assert "sliding_window_cache" in refusal(group_query_attention("sliding_window_cache = 1"), "unsupported-attribute")


@pytest.mark.parametrize(
    ("declared", "shape", "positions", "attributes"),
    [
        ("B, S, 32", (2, 5, 32), integers(2, 5), "interleaved = 1"),
        ("B, S, 48", (2, 5, 48), np.array([4]), "num_heads = 2, rotary_embedding_dim = 16"),
        ("B, 3, S, 16", (2, 3, 5, 16), integers(2, 5), "interleaved = 0"),
    ],
)
def test_rotary_embedding(declared, shape, positions, attributes):
    text = f"""(float[{declared}] x, int64[{"B, S" if positions.ndim == 2 else "1"}] p) => (float[] y) {{
        y = com.microsoft.RotaryEmbedding<{attributes}>(x, p, cos, sin) }}"""
    check(model(text, **ANGLES), {"x": shape, "p": positions})
