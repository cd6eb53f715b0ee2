"""The ops of opsets 28 and 29, retired ops, and those that exporters add.

Where onnxruntime lacks an op, it computes the same from older ones.
"""

import numpy as np
import pytest
from harness import check, floats, model, reference, refusal

X = "float[N, 4, 4, 6] x"
WEIGHTS = {
    "w": floats(4, 4, 2, 2),
    "c": floats(4),
    "m": floats(6, 3),
    "v": floats(6),
    "experts": floats(3, 6, 6),
    "kernel": floats(4, 1, 3),
    "offsets": floats(3, 8, 3, 5),
    "mask": floats(3, 4, 3, 5),
    "grid": floats(3, 2, 5, 2),
    "boxes": np.float32([[0.5, 0.2, 4, 3], [1, 1, 5, 2.5]]),
    "regions": np.float32([[0, 0.5, 0.2, 4, 3], [1, 1, 1, 5, 2.5]]),
    "picks": [0, 1],
    "one": [1],
    "three": [3],
    "size": 7,
    "axis": 3,
    "half": 0.5,
}
MMCV = "stride = [1, 1], padding = [0, 0], dilation = [1, 1], groups = 1, deform_groups = 1"
ALIGN = "output_height = 2, output_width = 2, sampling_ratio = 2"
# (the opset, the nodes, the same in an older opset)
TWINS = [
    (28, "y = SwiGLU<alpha = 0.5>(x, x)", "a = Mul(x, half) b = Sigmoid(a) d = Mul(x, b) y = Mul(d, x)"),
    (29, 'y = GeGLU<approximate = "tanh">(x, x)', 'a = Gelu<approximate = "tanh">(x) y = Mul(a, x)'),
    (29, "a = Abs(x) b = Log1p(a) y = Expm1(b)", "y = Abs(x)"),
    (29, "y = LogCumSumExp<axis = -1>(x)", "a = Exp(x) b = CumSum(a, axis) y = Log(b)"),
    (29, "y = Gemm<alpha = 0.5>(x, m)", "a = MatMul(x, m) y = Mul(a, half)"),
    (28, "y = Mod(x, half)", "a = Div(x, half) b = Floor(a) d = Mul(b, half) y = Sub(x, d)"),
    (
        28,
        'a = SpaceToDepth<blocksize = 2, mode = "CRD">(x) y = DepthToSpace<blocksize = 2, mode = "CRD">(a)',
        "y = Identity(x)",
    ),
    (
        29,
        "a = HammingWindow<alpha = 0.5, beta = 0.5>(size) b = ReduceL2(a) y = Mul(x, b)",
        "a = HannWindow(size) b = ReduceL2(a) y = Mul(x, b)",
    ),
    (
        29,
        "y = MeanVarianceNormalization<axes = [-1], epsilon = 0.5>(x)",
        "a = ReduceMean(x, three) b = Sub(x, a) d = Mul(b, b) e = ReduceMean(d, three) "
        "f = Sqrt(e) g = Add(f, half) y = Div(b, g)",
    ),
    (
        29,
        "a = ReduceMax<keepdims = 0>(x, one) y, state = CausalConvWithState<dilation = 2>(a, kernel)",
        "a = ReduceMax<keepdims = 0>(x, one) y = Conv<dilations = [2], pads = [4, 0], group = 4>(a, kernel)",
    ),
    (7, "y = ImageScaler<scale = 0.5, bias = [0.5, 0.5, 0.5, 0.5]>(x)", "a = Mul(x, half) y = Add(a, half)"),
    (7, "a = Scale<scale = 0.5>(x) y = Affine<beta = 0.5>(a)", "a = Mul(x, half) y = Add(a, half)"),
    (7, "y = ScaledTanh<alpha = 1.0, beta = 0.5>(x)", "a = Mul(x, half) y = Tanh(a)"),
    (7, "y = ParametricSoftplus<alpha = 0.5, beta = 1.0>(x)", "a = Softplus(x) y = Mul(a, half)"),
    (7, "y = Crop<border = [1, 0, 3, 0]>(x)", "y = Slice(x, one, three, three)"),
    (9, "y = DynamicSlice(x, one, three, three)", "y = Slice(x, one, three, three)"),
    (7, "a = ConstantFill<value = 0.5>(x) y = Add(x, a)", "y = Add(x, half)"),
    (
        7,
        "y = MeanVarianceNormalization<across_channels = 1, normalize_variance = 0>(x)",
        "a = ReduceMean(x) y = Sub(x, a)",
    ),
    (
        11,
        'y = ATen<operator = "group_norm", num_groups = 2, eps = 0.1, cudnn_enabled = 1>(x, c, c)',
        "y = GroupNormalization<num_groups = 2, epsilon = 0.1>(x, c, c)",
    ),
    (
        11,
        'y = org.pytorch.aten.ATen<operator = "layer_norm", normalized_shape = [6]>(x, v, v)',
        "y = LayerNormalization(x, v, v)",
    ),
    (
        11,
        'a = ATen<operator = "triu">(x) y = ATen<operator = "cumsum", dim = 3>(a)',
        "a = Trilu(x) y = CumSum(a, axis)",
    ),
    (
        11,
        "y = mmdeploy.grid_sampler<interpolation_mode = 0, padding_mode = 1, align_corners = 1>(x, grid)",
        'y = GridSample<padding_mode = "border", align_corners = 1>(x, grid)',
    ),
    (
        11,
        f"y = mmdeploy.MMCVModulatedDeformConv2d<{MMCV}>(x, offsets, mask, w, c)",
        "y = DeformConv(x, w, offsets, c, mask)",
    ),
    (11, f"y = mmcv.MMCVDeformConv2d<{MMCV}>(x, offsets, w)", "y = DeformConv(x, w, offsets)"),
    (11, f"y = mmcv.MMCVRoiAlign<{ALIGN}>(x, regions)", f"y = RoiAlign<{ALIGN}>(x, boxes, picks)"),
]


def built(opset, nodes):
    domains = "".join(f', "{name}" : 1' for name in ("mmdeploy", "mmcv", "org.pytorch.aten"))
    used = {name: value for name, value in WEIGHTS.items() if f" {name}," in nodes or f"{name})" in nodes}
    return model(
        f'<ir_version: 10, opset_import: ["" : {opset}{domains}]> graph ({X}) => (float[] y) {{ {nodes} }}', **used
    )


@pytest.mark.parametrize(("opset", "nodes", "twin"), TWINS, ids=[nodes[:40] for _, nodes, _ in TWINS])
def test_against_older_ops(opset, nodes, twin):
    check(built(opset, nodes), expected=reference(built(21 if "Roi" in twin else 22, twin)))


def test_scatters_take_means():
    text = """(float[3] x, float[3] u) => (float[3] y, float[3] z) {
        y = ScatterElements<reduction = "mean">(x, i, u)  z = ScatterND<reduction = "mean">(x, rows, u) }"""
    feeds, means = {"x": np.float32([1, 2, 3]), "u": np.float32([5, 6, 7])}, np.float32([4, 2, 5])
    check(model(text, opset=29, i=[0, 0, -1], rows=[[0], [0], [2]]), feeds, expected={"y": means, "z": means})


def test_grouped_matrix_product():
    text = "(float[2, 4] x, int64[2, 2] g) => (float[2, 2, 3] y) { y = GroupedMatMul<transB = 1>(x, w, g, b) }"
    x, w, b, g = floats(2, 4), floats(5, 3, 4), floats(5, 3), np.int64([[4, 0], [2, 2]])
    check(model(text, opset=29, w=w, b=b), {"x": x, "g": g}, expected={"y": np.einsum("mk,msnk->msn", x, w[g]) + b[g]})


def test_linear_attention_with_more_value_heads():
    text = """(float[1, 3, 4] q, float[1, 3, 4] k, float[1, 3, 8] v) => (float[1, 3, 8] y) {
        y, s = LinearAttention<q_num_heads = 2, kv_num_heads = 2, v_num_heads = 4,
                               update_rule = "linear", scale = 1.0>(q, k, v) }"""
    q, k, v = floats(1, 3, 4, seed=1), floats(1, 3, 4, seed=2), floats(1, 3, 8)
    scores = np.tril(np.einsum("thd,shd->hts", q.reshape(3, 2, 2), k.reshape(3, 2, 2))).repeat(2, 0)
    y = np.einsum("hts,shd->thd", scores, v.reshape(3, 4, 2)).reshape(1, 3, 8)
    check(model(text, opset=29), {"q": q, "k": k, "v": v}, expected={"y": y})


@pytest.mark.parametrize(
    ("way", "codes", "words"),
    [
        ("bits = 3", range(8), [136, 198, 250]),
        ("bits = 4", [1, 2, 3], [33, 3]),
        ("radix = 3, group_size = 5", [0, 1, 2, 0, 1, 1, 2], [102, 7]),
    ],
)
def test_packed_codes(way, codes, words):
    """The first and the last are examples of the specification."""
    text = f"""(uint8[N] x) => (uint8[] p, uint8[] y, uint8[] z) {{
        p = Pack<{way}>(x)  y = Unpack<{way}>(p, count)  z = Unpack<{way}>(stored, count) }}"""
    codes, words = np.uint8(codes), np.uint8(words)
    check(
        model(text, opset=29, count=len(codes), stored=words),
        {"x": codes},
        expected={"p": words, "y": codes, "z": codes},
    )


def test_another_op_of_pytorch_is_named():
    assert "'lgamma'" in refusal(built(11, 'y = ATen<operator = "lgamma">(x)'), "unsupported-op")
