"""What lowering works around for the GPUs: right on the CPU always, and on OpenCL and Vulkan when MNN_ROOT is set."""

import numpy as np
import pytest
from flag_support import report_of
from harness import check, convert, floats, integers, model, reference, run_module
from harness.checks import compare
from harness.gpu import GPUS, VULKAN_IN_HALVES, ops_left_to_cpu, run_on_gpu
from harness.mnn_build import needs_mnn_build
from harness.models import complete_feeds
from test_compression_tables import IDS, lookup


def case(text, *feed_sets, **weights):
    return text, list(feed_sets or [{}]), weights


def tied(*shape):
    return integers(*shape, high=50).astype(np.float32)


def wide(*shape, seed=0):
    return integers(*shape, low=-(2**30), high=2**30, dtype=np.int32, seed=seed)


def pool(op, attributes, dims="1, 5, 7, 8", *shapes):
    return case(f"(float[{dims}] x) => (y) {{ y = {op}<{attributes}>(x) }}", *({"x": shape} for shape in shapes))


def top_k(declared, k, *values, attributes=""):
    text = f"({declared} x) => (v, i) {{ v, i = TopK{attributes}(x, k) }}"
    return case(text, *({"x": x} for x in values), k=[k])


def lstm(batch, outputs, *shapes, states=""):
    declared = f", float[2, {batch}, 4] h0, float[2, {batch}, 4] c0" if states else ""
    return case(
        f"""(float[T, {batch}, 3] x{declared}) => ({outputs}) {{
            y, h, c = LSTM<hidden_size = 4, direction = "bidirectional">(x, w, r, b{states})
        }}""",
        *({"x": shape} for shape in shapes),
        w=floats(2, 16, 3),
        r=floats(2, 16, 4),
        b=floats(2, 32),
    )


def layer_norm(shape, axis):
    return case(
        f"(float{list(shape)} x) => (y) {{ y = LayerNormalization<axis = {axis}>(x, g, b) }}",
        g=floats(*shape[axis:]),
        b=floats(*shape[axis:], seed=1),
    )


def scatter(reduction, size):
    return case(
        f"""(float[3, {size}] x, int64[3, 8] i, float[3, 8] u) => (y) {{
            y = ScatterElements<axis = 1, reduction = "{reduction}">(x, i, u)
        }}""",
        {"i": integers(3, 8, low=-3, high=3)},
    )


def suppression(count):
    corners = floats(1, count, 2, low=0, high=200).round()
    return case(
        "(float[1, N, 4] b, float[1, 2, N] s) => (y) { y = NonMaxSuppression(b, s, most, overlap, lowest) }",
        {"b": np.concatenate([corners, corners + 8], 2), "s": integers(1, 2, count, high=512) / 512},
        most=[count],
        overlap=[0.5],
        lowest=[0.125],
    )


TINY = np.float32([[1e-20, 1e-12, 3e-9], [1e-7, 0.5, 300]])
MASKED = np.where(integers(3, 40) < 8, -np.inf, tied(3, 40))
EVERY_STRIDE = np.where(np.arange(3000) % 128 == 0, 1000 + np.arange(3000) // 128, tied(2, 3000))
BOXES = np.float32([[0, 1, 1, 6, 5], [1, 0, 2, 12, 3], [1, 20, 20, 22, 22], [0, -3, -3, 2, 2]])

CASES = {
    "clip with one bound": case("(float[2, 5] x) => (y, z) { y = Max(x, c)  z = Min(x, c) }", c=0.25),
    "clip to a tiny bound": case(
        "(float[2, 5] x) => (y) { c = Clip(x, low, high)  y = Reciprocal(c) }", low=1e-9, high=1.0
    ),
    "roots and logarithms of tiny numbers": case(
        "(float[2, 3] x) => (y, z) { s = Sqrt(x)  y = Reciprocal(s)  z = Log(x) }", {"x": TINY}
    ),
    "a tiny divisor": case("(float[2, 5] x) => (y) { y = Div(x, c) }", c=1e-9),
    "powers of negatives": case(
        "(float[3, 5] x, float[3, 5] e) => (y, z, w) { y = Pow(x, e)  z = Pow(x, four)  w = Pow(x, five) }",
        {"e": integers(3, 5, high=5)},
        four=4.0,
        five=5.0,
    ),
    "zero to the power of zero": case(
        "(float[3, 1] x, float[3] e) => (y, z, w) { y = Pow(x, e)  z = Pow(x, degrees)  w = Pow(x, none) }",
        {"x": np.float32([[0], [-2], [3]]), "e": np.float32([0, 1, 2])},
        degrees=[0.0, 1.0, 2.0],
        none=0.0,
    ),
    "a remainder of floats": case("(float[3, 5] x, float[5] d) => (y) { y = Mod<fmod = 1>(x, d) }"),
    "tests for NaN": case(
        "(float[5] x) => (y, z) { y = IsNaN(x)  z = IsInf(x) }", {"x": np.float32([1, np.nan, np.inf, -np.inf, 0])}
    ),
    "a division by zero that is tested": case(
        "(float[4] x, float[4] d) => (y, z) { q = Div(x, d)  y = IsNaN(q)  l = Log(x)  z = IsInf(l) }",
        {"x": np.float32([0, 1, 2, -1]), "d": np.float32([0, 0, 1, 1])},
    ),
    "a softmax of a masked row that is tested": case(
        """(float[3, 5] x, bool[3, 5] keep) => (y) {
            m = Where(keep, x, lowest)  p = Softmax(m)  n = IsNaN(p)  y = Where(n, one, p)
        }""",
        {"keep": np.arange(15).reshape(3, 5) > 6},
        lowest=-np.inf,
        one=1.0,
    ),
    "a softmax": case("(float[3, 40] x, float[1, 2, 9, 300] s) => (y, z) { y = Softmax(x)  z = Softmax(s) }"),
    "a loop that reads its counter and slices by it": case(
        """(float[N, 5] x) => (float[N, 1, 5] y) {
            n = Shape<end = 1>(x)  count = Squeeze(n)
            y = Loop(count, yes)<body = step(int64 i, bool c) => (bool d, float[1, 5] o) {
                d = Identity(c)  start = Unsqueeze(i, zero)  stop = Add(start, one)
                row = Gather(x, start)  scaled = Mul(x, row)  e = Erf(scaled)  part = Slice(e, start, stop)
                o = Add(part, row)
            }>
        }""",
        {"x": (12, 5)},
        yes=True,
        zero=[0],
        one=[1],
    ),
    "a loop that may not run, and stacks vectors, numbers and indexes": case(
        """(float[5] x, int64 n) => (float[N, 5] y, float[N] z, int64[N] k) {
            last, y, z, k = Loop(n, yes, x)<body = step(int64 i, bool c, float[5] s) =>
                    (bool d, float[5] t, float[5] o, float m, int64 j) {
                d = Identity(c)  t = Add(s, x)  o = Neg(t)  m = ReduceSum<keepdims = 0>(t)  j = ArgMax<keepdims = 0>(t)
            }>
        }""",
        *({"n": np.array(count)} for count in (4, 0, 2)),
        yes=True,
    ),
    "a sort of open rows": case(
        "(float[N, L] x) => (v) { k = Shape<start = 1>(x)  v, i = TopK<largest = 0>(x, k) }",
        {"x": (12, 5)},
        {"x": (4, 2)},
    ),
    "selections of integers": case(
        "(bool[3, 1] c, int32[5] a, int32[3, 5] b) => (y, z) { y = Where(c, a, b)  z = Max(a, b) }",
        {"a": wide(5), "b": wide(3, 5)},
    ),
    "sums and comparisons of large integers": case(
        "(int32[8] x) => (s, d, e, g) { s = Add(x, c)  d = Sub(c, x)  e = Equal(x, c)  g = Greater(x, c) }",
        {"x": 2**29 + np.arange(-3, 5)},
        c=np.int32(2**29 + 1),
    ),
    "extremes of integers": case(
        "(int32[4, 9] x) => (y, z) { y = ReduceMax(x, axes)  z = ReduceMin<keepdims = 0>(x, axes) }",
        {"x": wide(4, 9)},
        {"x": -(2**27) + integers(4, 9, high=5000)},
        axes=[1],
    ),
    "the first of equal maxima": case(
        "(float[3, 300] x, int64[3, N] n) => (y, z) { y = ArgMax<axis = 1>(x)  z = ArgMin<axis = 1>(n) }",
        {"x": tied(3, 300), "n": (3, 700)},
    ),
    "the best channel of each pixel": case(
        """(float[2, 3, H, W] x, float[2, 5, 8] v) => (y, z) {
            c = Conv(x, w)  y = ArgMax<axis = 1>(c)  z = ArgMin<axis = 1, keepdims = 0>(v)
        }""",
        {"x": (2, 3, 6, 6)},
        {"x": (2, 3, 3, 5)},
        w=floats(21, 3, 1, 1),
    ),
    "top k of one long row": top_k("float[5000]", 2100, tied(5000)),
    "top k of an open batch": top_k("float[N, 2, 40]", 5, tied(3, 2, 40), tied(1, 2, 40)),
    "top k of long rows": top_k("float[N, 3000]", 20, EVERY_STRIDE),
    "top k of masked rows": top_k("float[3, 40]", 20, MASKED),
    "a sort of rows": top_k("float[40, 3]", 40, -MASKED.T, attributes="<axis = 0, largest = 0>"),
    "top k of integers": top_k("int64[3, 30]", 7, integers(3, 30)),
    "top k of many rows of integers": top_k("int64[N, 30]", 7, integers(3, 30), integers(10, 30)),
    "an open k": case(
        "(float[1, 60] x, int64[1] k) => (v, i) { v, i = TopK(x, k) }",
        *({"x": tied(1, 60), "k": [k]} for k in (3, 9, 1)),
    ),
    "suppression": suppression(2500),
    "gathered elements": case(
        "(float[3, 4, 5] x, int64[2, 6, 5] i) => (y) { y = GatherElements<axis = 1>(x, i) }",
        {"i": integers(2, 6, 5, low=-4, high=4)},
    ),
    "elements past 2^24": case(
        "(float[3, 251] x, int64[4, 2] i) => (y) { t = Tile(x, repeats)  y = GatherND(t, i) }",
        {"i": np.array([[2, -1], [2, -2], [-1, 7], [0, 1]])},
        repeats=[1, 22_311],
    ),
    "a scatter that adds": scatter("add", 100),
    "a scatter that multiplies": scatter("mul", 4),
    "a scatter of maxima": scatter("max", 6),
    "uneven pads": pool("MaxPool", "kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1], ceil_mode = 1"),
    "pads that count": pool("AveragePool", "kernel_shape = [3, 3], pads = [1, 1, 1, 1], count_include_pad = 1"),
    "a maximum wider than its image": pool("MaxPool", "kernel_shape = [9, 9], pads = [4, 4, 4, 4]"),
    "a mean wider than its image": pool(
        "AveragePool", "kernel_shape = [5, 5], pads = [2, 2, 2, 2]", "1, 5, H, W", (1, 5, 3, 4), (1, 5, 8, 6)
    ),
    "SAME at open sizes": pool(
        "AveragePool",
        'kernel_shape = [3, 3], strides = [2, 2], auto_pad = "SAME_UPPER"',
        "1, 5, H, W",
        (1, 5, 7, 8),
        (1, 5, 6, 5),
    ),
    "a dilated transposed convolution": case(
        """(float[1, 3, 5, 4] x) => (y, z) {
            y = ConvTranspose<dilations = [2, 3], strides = [2, 1], pads = [1, 1, 0, 2]>(x, w)
            z = ConvTranspose<dilations = [2, 2], group = 3>(x, d)
        }""",
        w=floats(3, 2, 3, 2),
        d=floats(3, 1, 2, 2),
    ),
    "a depthwise transposed convolution of a batch": case(
        "(float[N, 6, 3, 4] x) => (y) { y = ConvTranspose<strides = [2, 2], group = 6>(x, w, b) }",
        {"x": (3, 6, 3, 4)},
        w=floats(6, 1, 3, 3),
        b=floats(6),
    ),
    "a depthwise transposed convolution with uneven padding": case(
        """(float[2, 6, 3, 4] x, float[6, 1, 3, 3] v) => (y, z) {
            y = ConvTranspose<strides = [2, 2], group = 6, pads = [2, 0, 0, 1]>(x, w)
            z = ConvTranspose<strides = [2, 1], group = 6, auto_pad = "SAME_LOWER">(x, v)
        }""",
        w=floats(6, 1, 3, 3),
    ),
    "a 1x1 convolution with uneven padding": case(
        "(float[2, 3, 6, 5] x) => (y) { y = Conv<strides = [1, 2], pads = [0, 1, 1, 1]>(x, w) }", w=floats(4, 3, 1, 1)
    ),
    "a bias of two before an integer that reads as NaN": case(
        "(float[1, 3, 4, 4] x, int32[2] n) => (y, z) { c = Conv(x, w, b)  z = Add(n, minus)  y = Conv(c, v) }",
        w=floats(2, 3, 1, 1),
        b=floats(2),
        minus=np.int32([-1, -1]),
        v=floats(5, 2, 1, 1),
    ),
    "sums that drop an inner axis": case(
        """(float[2, 3, 5, 6] x, float[2, 3, 2, 4, 5] v) => (y, z) {
            y = ReduceSum<keepdims = 0>(x, one)  z = ReduceSum<keepdims = 0>(v, three)
        }""",
        one=[1],
        three=[3],
    ),
    "a single element of a higher rank": case(
        "(float[1, 1, 1] x, float[2, 7] v) => (y, z) { y = Mul(x, w)  z = Sub(v, x) }", w=floats(7)
    ),
    "products of a matrix and a vector": case(
        "(float[3, 4] m, float[3] u, float[4] v) => (y, z) { y = MatMul(m, v)  z = MatMul(u, m) }"
    ),
    "a 1x1 convolution that is padded only at the end": case(
        "(float[2, 5, 4, 3] x) => (y) { y = Conv<pads = [0, 0, 2, 1]>(x, w) }", w=floats(3, 5, 1, 1)
    ),
    "zeros after the channels": case(
        "(float[1, 4, 3, 4] x) => (y) { c = Conv(x, w)  s = Sigmoid(c)  p = Pad(s, after)  y = Conv(p, u) }",
        w=floats(2, 4, 1, 1),
        u=floats(4, 4, 1, 1),
        after=[0, 0, 0, 0, 0, 2, 0, 0],
    ),
    "a running sum of two": case("(float[2, 3] x) => (y) { y = CumSum(x, a) }", a=0),
    "a running sum of any length": case(
        "(float[3, N] x) => (y) { y = CumSum(x, a) }", *({"x": (3, size)} for size in (1, 2, 5)), a=1
    ),
    "a cubic resize": case('(float[1, 3, 5, 4] x) => (y) { y = Resize<mode = "cubic">(x, , s) }', s=[1.0, 1, 2, 2]),
    "sampling a volume": case("(float[1, 3, 4, 5, 6] x, float[1, 2, 3, 4, 3] g) => (y) { y = GridSample(x, g) }"),
    "pooled regions": case(
        "(float[2, 5, 8, 9] x, float[4, 5] r) => (y) { y = MaxRoiPool<pooled_shape = [2, 3]>(x, r) }", {"r": BOXES}
    ),
    "a norm of a matrix": layer_norm((3, 10), 1),
    "a norm of images": layer_norm((2, 5, 3, 4), 1),
    "a norm of five axes": layer_norm((2, 3, 2, 3, 6), 4),
    "an LSTM of a fixed batch": lstm(3, "y, h, c", (5, 3, 3), states=", , h0, c0"),
    "an LSTM's last cell": lstm(1, "c", (1, 1, 3), (2, 1, 3), (300, 1, 3), states=", , h0, c0"),
    "an LSTM of an open batch": lstm("N", "y, h", (5, 3, 3), (2, 1, 3)),
    "an LSTM of an open batch with states": lstm("N", "y, h, c", (5, 3, 3), states=", , h0, c0"),
}
# Their operands are whole numbers that fp16 holds, so their results are exact there too.
EXACT_IN_HALVES = [name for name in CASES if "integers" in name or "top k" in name or name == "suppression"]


def prepared(name):
    text, given, weights = CASES[name]
    source = model(text, opset=20, **weights)
    return source, [complete_feeds(source, feeds) for feeds in given]


def check_on(gpu, name, flags=""):
    source, feed_sets = prepared(name)
    actual = run_on_gpu(gpu, convert(source, flags), feed_sets)
    compare(gpu.name, actual, [reference(source, feeds) for feeds in feed_sets], 1e-4)


@pytest.mark.parametrize("flags", ["--check", "--backend cpu"])
@pytest.mark.parametrize("name", CASES)
def test_right_on_the_cpu(name, flags):
    check(*prepared(name), flags)


@needs_mnn_build
@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("gpu", GPUS, ids=lambda gpu: gpu.name)
def test_the_default_file_is_right_on_a_gpu(gpu, name):
    check_on(gpu, name)


@needs_mnn_build
@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("gpu", GPUS, ids=lambda gpu: gpu.name)
def test_a_named_backend_keeps_what_it_needs(gpu, name):
    check_on(gpu, name, f"--backend {gpu.backend}")


@needs_mnn_build
@pytest.mark.parametrize("name", EXACT_IN_HALVES)
def test_indexes_and_integers_survive_fp16(name):
    check_on(VULKAN_IN_HALVES, name)


@needs_mnn_build
def test_a_loop_stacks_exact_indexes_in_fp16():
    source, feed_sets = prepared("a loop that may not run, and stacks vectors, numbers and indexes")
    actual = run_on_gpu(VULKAN_IN_HALVES, convert(source), feed_sets)
    compare("vulkan", actual, [reference(source, feeds) for feeds in feed_sets], 0.01)


def quantised_block(low, high, width=6):
    """Layers whose activations a quantiser has left to their grids, from `low` to `high`."""
    nodes = """q = QuantizeLinear(x, si, zi)  a = DequantizeLinear(q, si, zi)
        w = DequantizeLinear(codes, sw)  v = DequantizeLinear(few, sw, shift)"""
    for name, op in {"b": "Conv<group = 8>(a, v)", "c": "Conv(b, w)", "d": "Add(c, a)", "y": "Conv(d, w)"}.items():
        nodes += f" {name}0 = {op}  {name}1 = QuantizeLinear({name}0, s, z)  {name} = DequantizeLinear({name}1, s, z)"
    scale = np.float32((high - low) / 255)
    return model(
        f"(float[1, 8, 6, {width}] x) => (y) {{ {nodes} }}",
        **{"si": np.float32(1 / 127), "zi": np.int8(0), "s": scale, "z": np.int8(-128 - low // scale)},
        **{"sw": np.float32(0.01), "shift": np.int8(3)},
        codes=integers(8, 8, 1, 1, low=-100, high=100, dtype=np.int8),
        few=integers(8, 1, 1, 1, low=-128, high=127, dtype=np.int8),
    )


GRIDS = [(0, 6), (0, 1), (-1, 1), (0, 10)]


@pytest.mark.parametrize("grid", GRIDS)
def test_activations_by_grid_are_right_on_the_cpu(grid):
    check(quantised_block(*grid), flags="--check", tolerance=0.05)


@pytest.mark.parametrize(
    ("width", "flags", "is_int8"), [(8192, "", True), (8193, "", False), ("W", "", False), ("W", "--backend cpu", True)]
)
def test_a_quantised_layer_is_int8_only_if_it_fits_an_image(width, flags, is_int8):
    converted = check(quantised_block(0, 6, width), {"x": (1, 8, 6, 9)} if width == "W" else {}, flags, tolerance=0.05)
    assert any(entry.quantInfo.type == "DT_INT8" for entry in converted.net.extraTensorDescribe or []) == is_int8


@needs_mnn_build
@pytest.mark.parametrize("grid", [*GRIDS, (0, 6, 8193)])
@pytest.mark.parametrize("gpu", GPUS, ids=lambda gpu: gpu.name)
def test_activations_by_grid_hold_on_a_gpu(gpu, grid):
    source = quantised_block(*grid)
    feeds = complete_feeds(source, {})
    compare(gpu.name, run_on_gpu(gpu, convert(source), [feeds]), [reference(source, feeds)], 0.05)


@needs_mnn_build
@pytest.mark.parametrize("bits", [3, 4, 8])
@pytest.mark.parametrize("gpu", GPUS, ids=lambda gpu: gpu.name)
def test_a_quantised_table_is_as_right_on_a_gpu(gpu, bits):
    converted = convert(lookup(), f"--weightQuantBits {bits}")
    compare(gpu.name, run_on_gpu(gpu, converted, [IDS]), run_module(converted, [IDS]), 1e-4)


@needs_mnn_build
def test_a_scatter_that_would_overrun_its_buffer_in_images_is_left_to_the_cpu():
    source, (feeds,) = prepared("a scatter that adds")
    assert "ScatterNd" in ops_left_to_cpu(GPUS[1], convert(source), feeds)


@pytest.mark.parametrize(("flags", "channels"), [("", 8), ("--backend cpu", 5)])
def test_a_transposed_convolution_has_all_the_weights_that_opencl_reads(flags, channels):
    source = model("(float[2, 5, 3, 4] x) => (y) { y = ConvTranspose<strides = [2, 2]>(x, w) }", w=floats(5, 3, 3, 3))
    (layer,) = check(source, flags=flags).parameters("Deconvolution")
    assert len(layer.weight) == channels * 3 * 3 * 3


def linear_layer(rows):
    return model(f"(float[{rows}, 3] x) => (y) {{ y = MatMul(x, w) }}", w=floats(3, 4))


@pytest.mark.parametrize(
    ("rows", "flags", "is_said"),
    [("N", "", True), ("N", "--backend opencl", False), ("N", "--backend vulkan", False), (2, "", False)],
)
def test_the_report_says_that_vulkan_cannot_grow_a_linear_layer(rows, flags, is_said):
    assert ("larger than its first" in convert(linear_layer(rows), flags).output) == is_said


@needs_mnn_build
def test_vulkan_is_right_when_the_largest_input_comes_first():
    source = linear_layer("N")
    feed_sets = [{"x": floats(rows, 3)} for rows in (50, 3, 40)]
    compare("vulkan", run_on_gpu(GPUS[-1], convert(source), feed_sets), [reference(source, x) for x in feed_sets], 1e-4)


def growing_layers():
    text = """(float[N, 3, H, W] x) => (y, z, padded, same, uneven) {
        uneven = Conv<pads = [0, 0, 2, 1]>(x, w)
        padded = Conv<pads = [1, 0, 2, 1]>(x, square)  same = Conv<auto_pad = "SAME_UPPER">(x, square)
        c = Conv(x, w, b)  r = Relu(c)  y = Conv<auto_pad = "SAME_UPPER">(r, u)
        m = ReduceMean<keepdims = 0>(x, axes)  z = MatMul(m, v)
    }"""
    weights = {"w": floats(5, 3, 1, 1), "u": floats(4, 5, 1, 1), "square": floats(4, 3, 3, 3)}
    source = model(text, b=floats(5), v=floats(3, 4), axes=[2, 3], **weights)
    return source, [{"x": floats(*shape)} for shape in [(1, 3, 5, 5), (9, 3, 7, 5), (2, 3, 1, 30)]]


def test_a_file_for_vulkan_is_right_on_the_cpu():
    check(*growing_layers(), "--backend vulkan --check")


@needs_mnn_build
def test_a_file_for_vulkan_takes_inputs_that_grow():
    source, feed_sets = growing_layers()
    actual = run_on_gpu(GPUS[-1], convert(source, "--backend vulkan"), feed_sets)
    compare("vulkan", actual, [reference(source, feeds) for feeds in feed_sets], 1e-4)


@pytest.mark.parametrize(("flags", "axes"), [("", {2, 3}), ("--backend cpu", {1})])
def test_the_best_channel_is_sought_along_the_last_axis_for_opencl(flags, axes):
    source, _ = prepared("the best channel of each pixel")
    assert {found.axis for found in convert(source, flags).parameters("ArgMax")} == axes


def narrow_layers_in_a_body():
    text = """(float[1, 6, 3, 3] x, bool c) => (y) { y = If(c) <
        then_branch = t () => (float[] a) { p = Conv(x, first)  q = Conv(p, w, b)  r = Conv(q, u)  a = Conv(r, last) },
        else_branch = e () => (float[] d) { d = Neg(x) }>
    }"""
    weights = {"w": floats(5, 5, 1, 1), "u": floats(5, 5, 1, 1, seed=1), "b": floats(5)}
    source = model(text, first=floats(5, 6, 1, 1), last=floats(6, 5, 1, 1), **weights)
    return source, complete_feeds(source, {"c": np.array(True)})


@pytest.mark.parametrize(("flags", "channels"), [("", {8}), ("--backend cpu", {5, 6})])
def test_a_layer_in_a_body_has_all_the_bias_that_vulkan_reads(flags, channels):
    converted = check(*narrow_layers_in_a_body(), flags)
    assert {len(layer.bias) for layer in converted.parameters("Convolution")} == channels


@needs_mnn_build
def test_compressed_layers_in_a_body_are_right_on_vulkan():
    source, feeds = narrow_layers_in_a_body()
    compare("vulkan", run_on_gpu(GPUS[-1], convert(source, "--fp16"), [feeds]), [reference(source, feeds)], 0.01)


@pytest.mark.parametrize(
    "name", ["top k of an open batch", "top k of long rows", "an LSTM of an open batch", "an LSTM's last cell"]
)
def test_a_session_can_still_run(name):
    assert not convert(prepared(name)[0]).remarks_on("needs-module-api")


def test_a_named_backend_drops_what_only_others_need():
    source, _ = prepared("a cubic resize")
    assert "Interp" in convert(source, "--backend opencl").op_types
    assert "Interp" not in convert(source, "--backend vulkan").op_types


# OpenCL's images also decline ops for their sizes, which the report does not foresee.
DECLINED_FOR_SIZES = ("pooled regions", "elements past 2^24", "a loop that may not run")
OF_FIXED_SIZES = [name for name, (text, *_) in CASES.items() if not set("NHT") & set(text.split("=>")[0])]


@needs_mnn_build
@pytest.mark.parametrize("name", [name for name in OF_FIXED_SIZES if not name.startswith(DECLINED_FOR_SIZES)])
@pytest.mark.parametrize("backend", ["opencl", "vulkan"])
def test_the_report_lists_what_is_left_to_the_cpu(backend, name):
    source, feed_sets = prepared(name)
    listed = {entry.split()[0] for entry in report_of(source)["cpuFallbacks"][backend]}
    converted = convert(source)
    modes = [gpu for gpu in GPUS if gpu.backend == backend]
    assert listed == set().union(*(ops_left_to_cpu(gpu, converted, feed_sets[0]) for gpu in modes))
