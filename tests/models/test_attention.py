"""The standard's attention ops, with open batches and lengths."""

import numpy as np
import pytest
from harness import check, floats, model
from onnx.reference import ReferenceEvaluator


def evaluated(source, feeds):
    results = ReferenceEvaluator(source).run(None, feeds)
    return {output.name: result for output, result in zip(source.graph.output, results, strict=True)}


def test_grouped_causal_attention_from_prompt_to_decoding():
    source = model(
        """(float[B, S, 32] q, float[B, S, 16] k, float[B, S, 12] v, float[B, 2, P, 8] pk, float[B, 2, P, 6] pv)
        => (y, nk, nv) {
        y, nk, nv = Attention<q_num_heads = 4, kv_num_heads = 2, is_causal = 1>(q, k, v, , pk, pv) }""",
        opset=23,
    )
    feeds = [
        {"q": (2, s, 32), "k": (2, s, 16), "v": (2, s, 12), "pk": (2, 2, p, 8), "pv": (2, 2, p, 6)}
        for s, p in [(5, 0), (1, 5), (3, 6)]
    ]
    check(source, feeds)


def test_attention_with_a_mask_lengths_and_open_heads():
    source = model(
        """(float[B, H, S, D] q, float[B, G, T, D] k, float[B, G, T, D] v, bool[B, 1, S, M] mask, int64[B] n) => (y) {
            y = Attention<softcap = 0.5>(q, k, v, mask, , , n)
        }""",
        opset=24,
    )
    feeds = {"q": floats(2, 6, 3, 4), "k": floats(2, 2, 7, 4), "v": floats(2, 2, 7, 4, seed=1)}
    feeds |= {"mask": np.tile(np.tri(3, 6, 2, dtype=bool), (2, 1, 1, 1)), "n": np.array([6, 2])}
    check(source, feeds, expected=evaluated(source, feeds))


def test_causal_attention_over_a_padded_cache():
    inputs = "float[B, 2, S, 4] q, float[B, 2, T, 4] k, float[B, 2, T, 4] v, int64[B] n"
    source = model(f"({inputs}) => (y) {{ y = Attention<is_causal = 1>(q, k, v, , , , n) }}", opset=24)
    check(source, {"q": (2, 2, 3, 4), "k": (2, 2, 8, 4), "v": (2, 2, 8, 4), "n": np.array([7, 3])})


@pytest.mark.parametrize("interleaved", [0, 1])
def test_rotary_embedding(interleaved):
    attributes = f"interleaved = {interleaved}, num_heads = 2, rotary_embedding_dim = 6"
    text = f"(float[B, S, 16] x, int64[B, S] p) => (y) {{ y = RotaryEmbedding<{attributes}>(x, cos, sin, p) }}"
    check(model(text, opset=23, cos=floats(10, 3), sin=floats(10, 3, seed=1)), {"x": (2, 5, 16), "p": (2, 5)})


@pytest.mark.parametrize(("mode", "starts"), [("linear", [0, 4]), ("circular", [5, 13])])
def test_tensor_scatter(mode, starts):
    inputs = "float[B, 2, L, 4] c, float[B, 2, S, 4] u, int64[B] i"
    source = model(f'({inputs}) => (y) {{ y = TensorScatter<mode = "{mode}">(c, u, i) }}', opset=24)
    feeds = {"c": floats(2, 2, 7, 4), "u": floats(2, 2, 3, 4), "i": np.array(starts)}
    check(source, feeds, expected=evaluated(source, feeds))


def test_linear_attention_loops_over_an_open_length():
    source = model(
        """(float[B, T, 16] q, float[B, T, 8] k, float[B, T, 6] v, float[B, T, 2] g, float[B, T, 1] b)
        => (float[] y, float[] s) { y, s = LinearAttention<q_num_heads = 4, kv_num_heads = 2>(q, k, v, , g, b) }""",
        opset=27,
    )
    widths = {"q": 16, "k": 8, "v": 6, "g": 2, "b": 1}
    feeds = [{name: floats(2, length, width) / 2 for name, width in widths.items()} for length in (1, 11)]
    check(source, feeds, expected=[evaluated(source, feed) for feed in feeds])


def test_causal_convolution_carries_its_state():
    source = model(
        """(float[B, 6, T] x, float[B, 6, 3] s) => (float[] y, float[] n) {
            y, n = CausalConvWithState<activation = "silu">(x, w, b, s)
        }""",
        opset=27,
        w=floats(6, 1, 4),
        b=floats(6),
    )
    feeds = [{"x": floats(2, 6, length), "s": floats(2, 6, 3)} for length in (1, 9)]
    check(source, feeds, expected=[evaluated(source, feed) for feed in feeds])
