"""Quantised ops, the standard's and ONNX Runtime's. Weights must stay as small as they came."""

import numpy as np
import onnx
import pytest
from harness import check, convert, floats, integers, model, reference, relative_error, run_module


def codes(*shape, dtype=np.uint8, seed=0):
    # Signed ones stay within 7 bits, as onnxruntime's AVX2 kernels saturate otherwise.
    low, high = (0, 256) if dtype == np.uint8 else (-64, 64)
    return integers(*shape, low=low, high=high, dtype=dtype, seed=seed)


def scales(*shape):
    return floats(*shape, low=0.005, high=0.02)


def check_codes(source, feeds):
    """A result that is within rounding error of a tie may land on the neighbouring code."""
    converted = convert(source)
    (actual,) = run_module(converted, [feeds])
    for name, expected in reference(source, feeds).items():
        assert (actual[name].shape, actual[name].dtype) == (expected.shape, expected.dtype)
        assert len(np.unique(expected)) > 2
        error = np.abs(actual[name].astype(int) - expected)
        assert error.max() <= 1
        assert error.mean() < 0.05
    return converted


@pytest.mark.parametrize(
    ("attributes", "shape"), [("axis = 0", ()), ("axis = -2", (10,)), ("axis = 1, block_size = 4", (2, 3, 5))]
)
@pytest.mark.parametrize("dtype", [np.int8, np.uint16])
def test_quantize_and_dequantize(attributes, shape, dtype):
    text = f"""(float[N, 10, 5] x) => (q, y) {{
        q = QuantizeLinear<{attributes}>(x, s, z)  y = DequantizeLinear<{attributes}>(q, s, z) }}"""
    check(model(text, opset=21, s=scales(*shape), z=integers(*shape, dtype=dtype)), {"x": floats(2, 10, 5) * 3})


def test_ties_round_to_even():
    source = model("(float[N] x) => (y) { y = QuantizeLinear(x, s, z) }", s=0.5, z=np.int8(1))
    check(source, {"x": np.arange(-300, 300) / 4})


@pytest.mark.parametrize(
    "x", [floats(4, 9), floats(4, 9, low=1, high=2), floats(4, 9, low=-2, high=-1), np.zeros((1, 1))]
)
def test_dynamic_quantization(x):
    check(model("(float[N, M] x) => (y, s, z) { y, s, z = DynamicQuantizeLinear(x) }"), {"x": x})


@pytest.mark.parametrize(("bits", "kind"), [(8, "INT8"), (4, "INT4"), (4, "UINT4")])
def test_dequantized_weights_stay_small(bits, kind):
    text = (
        "(float[N, 256] x) => (float[] y) { f = DequantizeLinear<axis = 0, block_size = 64>(w, s)  y = MatMul(x, f) }"
    )
    source = model(text, opset=21, s=scales(4, 256))
    packed = codes(256 * 256 * bits // 8).tobytes()
    source.graph.initializer.append(
        onnx.helper.make_tensor("w", getattr(onnx.TensorProto, kind), [256, 256], packed, True)
    )
    assert check(source).size < len(packed) + 12_000


@pytest.mark.parametrize("terms", [100, 3000])
def test_integer_products_are_exact_beyond_a_float(terms):
    text = f"(uint8[N, {terms}] x) => (y) {{ y = MatMulInteger(x, w, xz, wz) }}"
    source = model(text, w=codes(terms, 32), xz=np.uint8(3), wz=integers(32, dtype=np.uint8))
    assert check(source, {"x": codes(5, terms)}).size < terms * 32 + 6000


def test_a_rectified_sum_of_codes_is_right_to_its_last_pixel():
    source = model(
        """(float[1, 8, 3, 3] x) => (y) {
            q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)  w = DequantizeLinear(codes, ws)  c = Conv(d, w)
            p = QuantizeLinear(c, s, z)  e = DequantizeLinear(p, s, z)  a = Add(d, e)  r = Relu(a)
            t = QuantizeLinear(r, s, z)  y = DequantizeLinear(t, s, z)
        }""",
        **{"s": 0.02, "z": np.int8(-20), "ws": 0.003},
        codes=integers(8, 8, 1, 1, low=-127, high=128, dtype=np.int8),
    )
    check(source, tolerance=0.03)


@pytest.mark.parametrize("padding", ["pads = [1, 0, 2, 1]", 'auto_pad = "SAME_UPPER"'])
@pytest.mark.parametrize("group", [1, 2, 32])
def test_integer_convolution(group, padding):
    text = f"(uint8[N, 32, H, W] x) => (y) {{ y = ConvInteger<{padding}, group = {group}>(x, w, xz, wz) }}"
    check(model(text, w=codes(32, 32 // group, 3, 3), xz=np.uint8(9), wz=np.uint8(20)), {"x": codes(2, 32, 18, 20)})


@pytest.mark.parametrize(("domain", "attributes"), [("", "group = 1"), ("com.microsoft.", "channels_last = 1")])
def test_qlinear_conv_per_channel(domain, attributes):
    text = f"""(uint8[N, 32, 9, 32] x) => (uint8[] y) {{
        y = {domain}QLinearConv<pads = [1, 0, 1, 2], {attributes}>(x, xs, xz, w, ws, wz, ys, yz, b) }}"""
    weights = {"w": codes(64, 32, 3, 3, dtype=np.int8), "ws": scales(64), "wz": np.zeros(64, np.int8)}
    bias = integers(64, low=-9000, high=9000, dtype=np.int32)
    source = model(text, xs=0.02, xz=np.uint8(120), ys=0.3, yz=np.uint8(130), b=bias, **weights)
    assert check_codes(source, {"x": codes(2, 32, 9, 32)}).size < weights["w"].size + 6000


PARAMETERS = {"s": 0.031, "z": np.uint8(121), "t": 0.017, "u": np.uint8(99), "fine": 1 / 256, "zero": np.uint8(0)}


@pytest.mark.parametrize(
    "call",
    [
        "QLinearAdd(x, s, z, w, t, u, s, u)",
        "QLinearMul(x, s, z, w, t, u, s, u)",
        "QLinearSigmoid(x, s, z, fine, zero)",
        "QLinearLeakyRelu<alpha = 0.2>(x, s, z, t, u)",
        "QLinearSoftmax<opset = 13, axis = 1>(x, s, z, fine, zero)",
        "QLinearSoftmax<opset = 11, axis = 2>(x, s, z, fine, zero)",
        "QLinearConcat<axis = 1>(s, u, x, s, z, x, t, u)",
        "QLinearWhere(c, x, s, z, w, t, u, s, u)",
        "QLinearGlobalAveragePool(x, s, z, t, u)",
        "QLinearGlobalAveragePool<channels_last = 1>(x, s, z, t, u)",
        "QLinearAveragePool<kernel_shape = [3, 2], pads = [1, 0, 1, 1]>(x, s, z, t, u)",
        "QLinearAveragePool<kernel_shape = [2, 2], strides = [2, 2], channels_last = 1>(x, s, z, t, u)",
    ],
)
def test_qlinear_ops(call):
    text = f"(uint8[N, 4, H, 6] x) => (uint8[] y) {{ y = com.microsoft.{call} }}"
    check_codes(model(text, w=codes(6), c=floats(6) > 0, **PARAMETERS), {"x": codes(2, 4, 5, 6)})


MATRIX = {"w": codes(64, 96, dtype=np.int8), "ws": scales(96), "wz": np.zeros(96, np.int8), "b": floats(96)}


@pytest.mark.parametrize(
    "call",
    [
        "QLinearMatMul(x, s, z, w, ws, wz, coarse, u)",
        "com.microsoft.QGemm<alpha = 0.7>(x, s, z, w, ws, wz, c, coarse, u)",
    ],
)
def test_qlinear_products(call):
    bias = integers(96, high=9000, dtype=np.int32)
    source = model(f"(uint8[N, 64] x) => (uint8[] y) {{ y = {call} }}", coarse=0.2, c=bias, **MATRIX, **PARAMETERS)
    assert check_codes(source, {"x": codes(5, 64)}).size < 3 * MATRIX["w"].size


@pytest.mark.parametrize(
    "body",
    [
        "y = com.microsoft.DynamicQuantizeMatMul(x, w, ws, wz, b)",
        "q, s, z = DynamicQuantizeLinear(x)  y = com.microsoft.MatMulIntegerToFloat(q, w, s, ws, z, wz, b)",
        "q, s, z = DynamicQuantizeLinear(x)  y = com.microsoft.QGemm(q, s, z, w, ws, wz)",
        "q, s, z = DynamicQuantizeLinear(x)  i = MatMulInteger(q, w, z, wz)  y = Cast<to = 1>(i)",
    ],
)
def test_dynamically_quantised_products(body):
    assert check(model(f"(float[N, 64] x) => (float[] y) {{ {body} }}", **MATRIX)).size < 3 * MATRIX["w"].size


@pytest.mark.parametrize("shape", [(2,), (2, 256)])
def test_dynamically_quantised_lstm(shape):
    text = """(float[T, B, 96] x) => (float[] y) {
        y = com.microsoft.DynamicQuantizeLSTM<hidden_size = 64, direction = "bidirectional">(
            x, w, r, b, , , , , s, z, s, z) }"""
    weights = {"w": codes(2, 96, 256, dtype=np.int8), "r": codes(2, 64, 256, dtype=np.int8)}
    source = model(text, b=floats(2, 512), s=scales(*shape) / 5, z=np.zeros(shape, np.int8), **weights)
    feeds = {"x": floats(6, 2, 96)}
    converted = convert(source)
    assert relative_error(run_module(converted, [feeds])[0]["y"], reference(source, feeds)["y"]) < 0.02
    assert converted.size < 1.4 * sum(weight.size for weight in weights.values())


@pytest.mark.parametrize(
    ("bits", "inputs", "zeros"),
    [(4, 256, None), (4, 200, "packed"), (4, 256, "float"), (8, 256, "packed"), (2, 256, None)],
)
def test_matmul_n_bits(bits, inputs, zeros):
    blocks = -(-inputs // 32)
    weights = {"w": codes(128, blocks, 4 * bits), "s": scales(128 * blocks), "b": floats(128)}
    if zeros:
        weights["z"] = floats(128, blocks, low=5, high=9) if zeros == "float" else codes(128, -(-blocks * bits // 8))
    text = f"""(float[B, S, {inputs}] x) => (float[] y) {{
        y = com.microsoft.MatMulNBits<K = {inputs}, N = 128, bits = {bits}, block_size = 32>(
            x, w, s, {"z" if zeros else ""}, , b) }}"""
    assert check(model(text, **weights)).size < weights["w"].size + 12_000


@pytest.mark.parametrize(
    ("kind", "bits", "axes", "zeros"),
    [("UINT8", 4, (0, 1), True), ("UINT8", 8, (0, 1), False), ("INT4", 4, (0, 1), False), ("UINT4", 4, (1, 1), True)],
)
def test_gather_block_quantized(kind, bits, axes, zeros):
    attributes = f"bits = {bits}, block_size = 32, gather_axis = {axes[0]}, quantize_axis = {axes[1]}"
    text = f"""(int64[B, S] i) => (float[] y) {{
        y = com.microsoft.GatherBlockQuantized<{attributes}>(w, i, s{", z" if zeros else ""}) }}"""
    source = model(text, opset=21, s=scales(500, 4))
    for name, width in [("w", 128), ("z", 4)][: 1 + zeros]:
        packed = codes(500, width * bits // 8)
        shape = packed.shape if kind == "UINT8" else (500, width)
        tensor = onnx.helper.make_tensor(name, getattr(onnx.TensorProto, kind), shape, packed.tobytes(), raw=True)
        source.graph.initializer.append(tensor)
    stored_bits = bits if kind == "UINT8" else 8
    assert check(source, {"i": integers(2, 5, low=-100, high=100)}).size < 500 * 16 * stored_bits + 18_000
