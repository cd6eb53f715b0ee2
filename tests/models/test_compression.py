import numpy as np
import pytest
from flag_support import report_of
from harness import check, convert, floats, integers, model, reference, refusal, relative_error, run_module
from weight_models import LOADINGS, MODELS, linear, shared_weights


def error_of(source, flags):
    feeds = {"x": floats(16, 128)}
    [outputs] = run_module(convert(source, flags), [feeds])
    return relative_error(outputs["y"], reference(source, feeds)["y"])


def stored_weights(converted):
    [convolution] = converted.parameters("Convolution")
    return convolution.quanParameter


@pytest.mark.parametrize("loading", LOADINGS)
@pytest.mark.parametrize(
    ("flags", "tolerance"),
    [
        ("--fp16", 2e-3),
        ("--weightQuantBits 8", 2e-2),
        ("--weightQuantBits 8 --weightQuantAsymmetric=0 --weightQuantScaleBit 16", 2e-2),
        ("--weightQuantBits 4 --weightQuantBlock 16 --weightQuantScaleBit 16", 0.15),
    ],
)
@pytest.mark.parametrize("name", MODELS)
def test_every_kind_of_weight_loads_in_every_way(name, flags, tolerance, loading):
    source, feeds = MODELS[name]
    converted = check(source, feeds, flags, tolerance=tolerance, session=loading == "plain", **LOADINGS[loading])
    assert converted.remarks_on("compressed")


@pytest.mark.parametrize("low_memory", [False, True])
@pytest.mark.parametrize("asymmetric", [0, 1])
@pytest.mark.parametrize("bits", range(2, 9))
def test_each_width_has_its_size_and_its_error(bits, asymmetric, low_memory):
    flags = f"--weightQuantBits {bits} --weightQuantAsymmetric={asymmetric}"
    weights, x = floats(128, 96), floats(3, 128, seed=1)
    converted = convert(linear(weights), flags)
    [read_back] = run_module(converted, [{"x": np.eye(128, dtype=np.float32)}])
    # Rounding evenly spread weights errs by 0.29 of a step.
    step = 2 / (2**bits - 2 + asymmetric)
    assert 0.15 * step < np.sqrt(np.mean((read_back["y"] - weights) ** 2)) < 0.3 * step
    tolerance = 0.01 if low_memory else 1e-5
    check(
        linear(weights), {"x": x}, flags, tolerance=tolerance, expected={"y": x @ read_back["y"]}, low_memory=low_memory
    )
    assert 0 < len(stored_weights(converted).buffer) - 128 * 96 * bits // 8 <= 6 + 2**bits


def layer_after_large_values(channels, image):
    """The large values are in the memory that the last layer gets."""
    return model(
        f"""(float[1, 64, {image}] x) => (y) {{
            e = Mul(x, large)  a = Conv(e, u)  r = Tanh(a)  w = DequantizeLinear(codes, s)  y = Conv(r, w)
        }}""",
        large=floats(1, 64, 1, 1) * 1000,
        u=floats(channels, 64, 1, 1),
        codes=integers(24, channels, 1, 1, low=-100, high=100, dtype=np.int8),
        s=0.1,
    )


@pytest.mark.parametrize("image", ["16, 16", "H, W"])
@pytest.mark.parametrize("channels", [32, 40, 48, 56, 72, 80])
def test_low_memory_is_right_however_threads_share_the_channels(channels, image):
    check(layer_after_large_values(channels, image), {"x": (1, 64, 16, 16)}, tolerance=0.02, low_memory=True)


@pytest.mark.parametrize("flags", ["--weightQuantBits 8", "--weightQuantBits 4 --weightQuantBlock 32"])
@pytest.mark.parametrize(
    ("rows", "channels", "size", "stored_as"),
    [
        (255, 40, 1, "codes"),
        (256, 40, 1, "halves"),
        ("N", 24, 1, "halves"),
        (256, 56, 1, "codes"),
        (256, 40, 1e-9, None),
    ],
)
def test_a_layer_that_would_leave_a_thread_idle_gets_no_codes(rows, channels, size, stored_as, flags):
    source = model(f"(float[{rows}, {channels}] x) => (y) {{ y = MatMul(x, w) }}", w=floats(channels, 4096) * size)
    stored = stored_weights(convert(source, flags))
    assert (stored and {1: "codes", 3: "halves"}[stored.type]) == stored_as


def test_defaults_are_asymmetric_with_one_float_block_a_channel():
    stored = stored_weights(convert(linear(), "--weightQuantBits 8"))
    assert (stored.readType, len(stored.alpha), stored.scaleStorage) == (96, 2 * 96, "FP32")


def test_blocks_lower_the_error_and_refinement_keeps_the_gain():
    source = linear(np.random.default_rng(0).normal(0, 0.05, (128, 96)).astype(np.float32))
    whole = error_of(source, "--weightQuantBits 3")
    blocks = error_of(source, "--weightQuantBits 3 --weightQuantBlock 16")
    refined = error_of(source, "--weightQuantBits 3 --weightQuantBlock 16 --hqq")
    assert refined != blocks
    assert max(refined, blocks) < 0.8 * whole


def test_the_search_beats_the_extremes_and_leaves_no_bias():
    weights = np.random.default_rng(0).normal(0, 0.05, (128, 96)).astype(np.float32)
    source = model("(float[128, 128] x) => (y) { y = MatMul(x, w) }", w=weights)
    [outputs] = run_module(convert(source, "--weightQuantBits 3"), [{"x": np.eye(128, dtype=np.float32)}])
    low, step = weights.min(0), np.ptp(weights, axis=0) / 7
    by_extremes = np.round((weights - low) / step) * step + low
    assert np.linalg.norm(outputs["y"] - weights) < 0.92 * np.linalg.norm(by_extremes - weights)
    assert np.abs((outputs["y"] - weights).mean(0)).max() < 1e-6


@pytest.mark.parametrize(("gain", "bits"), [(1, 16), (1e-6, 8), (1e6, 8)])
def test_a_depthwise_layer_stays_wider_and_in_fp16_only_if_that_holds_it(gain, bits):
    text = "(float[1, 64, 8, 8] x) => (y) { d = Conv<group = 64>(x, small)  y = Conv(d, large) }"
    source = model(text, small=floats(64, 1, 3, 3) * np.float32(gain), large=floats(512, 64, 3, 3))
    layers = report_of(source, "--weightQuantBits 4")["compression"]["layers"]
    assert [layer["bits"] for layer in layers] == [bits, 4]
    check(source, flags="--weightQuantBits 4", tolerance=0.1)


def test_a_block_that_does_not_divide_the_channels_is_not_used():
    converted = convert(linear(), "--weightQuantBits 4 --weightQuantBlock 48")
    assert stored_weights(converted).readType == 96
    assert "divides the input channels" in converted.output


def test_fp16_wins_over_bits():
    assert convert(linear(), "--fp16 --weightQuantBits 4").size == convert(linear(), "--fp16").size


def test_fp16_halves_a_table():
    source, _ = MODELS["embedding"]
    plain = convert(source).size
    assert convert(source, "--fp16").size < 0.52 * plain


def test_fp16_keeps_a_small_epsilon():
    check(model("(float[4] x) => (y) { s = Add(x, e)  y = Div(e, s) }", e=1e-12), {"x": [0, 0, 0, 0]}, "--fp16")


def test_values_too_large_for_fp16_are_reported():
    weights = floats(128, 96)
    assert not convert(linear(weights), "--fp16").remarks_on("half-overflow")
    weights[:3, 0] = 1e6
    converted = convert(linear(weights), "--fp16")
    assert converted.remarks_on("half-overflow")
    assert "cannot hold 3 of the values" in converted.output


def test_weights_that_are_not_finite_are_not_quantised():
    weights = floats(128, 96)
    weights[5, 5] = np.inf
    refusal(linear(weights), "value-out-of-range", "--weightQuantBits 8")


@pytest.mark.parametrize(("flags", "bits"), [("", 32), ("--fp16", 16), ("--weightQuantBits 8", 8)])
def test_shared_weights_are_stored_once(flags, bits):
    assert convert(shared_weights(), flags).size < 64 * 64 * bits // 8 + 3000


def test_half_weights_stay_half_without_an_option():
    source = model("(float16[2, 128] x) => (y) { y = MatMul(x, w) }", w=floats(128, 96).astype(np.float16))
    converted = check(source, tolerance=2e-3)
    assert stored_weights(converted).type == 3
    assert not converted.remarks_on("compressed")
    assert stored_weights(convert(source, "--weightQuantBits 4")).aMaxOrBits == 4


@pytest.mark.parametrize("low_memory", [False, True])
@pytest.mark.parametrize("with_zero_points", [False, True])
@pytest.mark.parametrize(
    ("attributes", "scale_shape", "keeps_codes"),
    [
        ("", (), True),
        ("<axis = 1>", (24,), True),
        ("<axis = 0, block_size = 16>", (3, 24), True),
        ("<axis = 0, block_size = 6>", (8, 24), False),
    ],
)
def test_quantised_weights_lose_nothing(attributes, scale_shape, keeps_codes, with_zero_points, low_memory):
    source = model(
        f"(float[2, 48] x) => (y) {{ w = DequantizeLinear{attributes}(q, scale, zero)  y = MatMul(x, w) }}",
        opset=21,
        q=integers(48, 24, low=-128, high=128, dtype=np.int8),
        scale=floats(*scale_shape, low=0.01, high=0.02),
        zero=integers(*scale_shape, low=1, dtype=np.int8) * np.int8(with_zero_points),
    )
    converted = check(source, tolerance=2e-2 if low_memory else 1e-5, low_memory=low_memory)
    if keeps_codes:
        assert stored_weights(converted).aMaxOrBits == 8
