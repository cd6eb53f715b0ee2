"""Compression that learns from samples, judged on the runtime and on inputs that it has not seen."""

import json
from pathlib import Path

import numpy as np
import pytest
from flag_support import needs_the_npm_command, report_of, wrong_call
from harness import Converted, convert, floats, model, reference, refusal, relative_error, run_module, run_session
from harness.arm import run_on_arm, runs_on_arm
from harness.gpu import GPUS, run_on_gpu
from harness.mnn_build import needs_mnn_build

IMAGE = (1, 16, 12, 12)
# Each of a chain's roundings costs about 1%.
INT8_ERROR = 0.05


def normal(*shape, seed=0):
    weights = np.random.default_rng(seed).normal(size=shape) / np.sqrt(np.prod(shape[1:]))
    return weights.astype(np.float32)


def correlated(seed):
    """As real activations, they fill few of their dimensions."""
    return floats(32, 12, seed=seed) @ normal(12, 128, seed=99) + floats(32, 128, seed=seed + 500) / 50 + 0.3


def image(seed):
    return floats(*IMAGE, seed=seed)


def samples(draw, count=24):
    Path("samples").mkdir(exist_ok=True)
    for seed in range(count):
        np.save(f"samples/{seed}.npy", draw(seed))
    return "--samples samples"


def error_of(converted, source, draw, run=run_module):
    feed_sets = [{"x": draw(1000 + seed)} for seed in range(4)]
    actual = np.stack([outputs["y"] for outputs in run(converted, feed_sets)])
    return relative_error(actual, np.stack([reference(source, feeds)["y"] for feeds in feed_sets]))


def reported(source, flags):
    report = report_of(source, flags)
    return Converted(Path("reported.mnn").resolve(), ""), report


def perceptron():
    text = (
        "(float[32, 128] x) => (y) { a = MatMul(x, u)  r = Relu(a)  b = MatMul(r, v)  s = Tanh(b)  y = MatMul(s, w) }"
    )
    return model(text, u=normal(128, 128), v=normal(128, 128, seed=1), w=normal(128, 128, seed=2))


def between_layers(middle, **weights):
    text = f"""(float{list(IMAGE)} x) => (y) {{
      a = Conv<pads = [1, 1, 1, 1]>(x, first, bias)  b = Conv(x, second)  {middle}  y = Conv(m, last)
    }}"""
    layers = {"first": normal(16, 16, 3, 3), "second": normal(16, 16, 1, 1, seed=1), "bias": floats(16) / 4}
    return model(text, opset=20, last=normal(8, 16, 1, 1, seed=2), **layers, **weights)


SUM = "s = Add(a, b)"
CHAINS = {
    "sum": ("m = Add(a, b)", {}),
    "rectified sum": (f"{SUM}  m = Relu(s)", {}),
    "difference": ("m = Sub(a, b)", {}),
    "product": ("m = Mul(a, b)", {}),
    "max pool": (f"{SUM}  m = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(s)", {}),
    "average pool": (f"{SUM}  m = AveragePool<kernel_shape = [2, 2], strides = [2, 2]>(s)", {}),
    "concatenation": ("m = Concat<axis = 2>(a, b)", {}),
    "nearest resize": (f'{SUM}  m = Resize<mode = "nearest">(s, , twice)', {"twice": [1.0, 1, 2, 2]}),
    "shuffle": (
        f"{SUM}  r = Reshape(s, groups)  t = Transpose<perm = [0, 2, 1, 3, 4]>(r)  m = Reshape(t, whole)",
        {"groups": [1, 4, 4, 12, 12], "whole": list(IMAGE)},
    ),
    "slice": (f"{SUM}  m = Slice(s, start, end, axis)", {"start": [2], "end": [9], "axis": [3]}),
    "depthwise": (
        f"{SUM}  d = Conv<group = 16>(s, small)  m = Clip(d, zero, six)",
        {"small": normal(16, 1, 3, 3), "zero": 0.0, "six": 6.0},
    ),
    "SiLU": (f"{SUM}  g = Sigmoid(s)  m = Mul(s, g)", {}),
    **{name: (f"{SUM}  m = {name}(s)", {}) for name in ("HardSwish", "Gelu", "Sigmoid", "Tanh")},
}


def chain(name):
    middle, weights = CHAINS[name]
    return between_layers(middle, **weights)


def undescribed_ops(converted):
    described = {entry.index for entry in converted.net.extraTensorDescribe}
    # The runtime spreads a description across these by itself.
    spared = ("Input", "Const", "ConvertTensor", "ReLU")
    return [op.type for op in converted.ops if op.type not in spared and op.outputIndexes[0] not in described]


@pytest.mark.parametrize("name", CHAINS)
def test_an_int8_chain_is_unbroken_and_right(name):
    source = chain(name)
    converted, report = reported(source, f"--int8 {samples(image)}")
    assert report["calibration"]["int8Share"] == 1
    # What ends the chain before the output.
    assert undescribed_ops(converted) == ["BinaryOp"]
    for run in (run_module, run_session):
        error = error_of(converted, source, image, run)
        assert 0.002 < error < INT8_ERROR
        assert error == pytest.approx(report["calibration"]["error"], rel=0.5)


@pytest.mark.parametrize("low_precision", [False, True])
@pytest.mark.parametrize("name", CHAINS)
def test_an_int8_chain_is_right_on_arm(name, low_precision):
    def on_arm(converted, feed_sets):
        return runs_on_arm(converted, feed_sets, low_precision=low_precision)

    source = chain(name)
    assert error_of(convert(source, f"--int8 {samples(image)}"), source, image, on_arm) < INT8_ERROR


@needs_mnn_build
@pytest.mark.parametrize("gpu", GPUS, ids=lambda gpu: gpu.name)
@pytest.mark.parametrize("name", CHAINS)
def test_an_int8_chain_is_right_on_a_gpu(name, gpu):
    source = chain(name)
    converted = convert(source, f"--int8 {samples(image)}")
    assert error_of(converted, source, image, lambda *job: run_on_gpu(gpu, *job)) < INT8_ERROR


def wide_image(seed):
    return floats(1, 16, 2, 4200, seed=seed)


def wide_layers(width):
    text = f"(float[1, 16, 2, {width}] x) => (y) {{ a = Conv(x, u)  t = Tanh(a)  y = Conv(t, v) }}"
    return model(text, u=normal(16, 16, 1, 1), v=normal(16, 16, 1, 1, seed=1))


@pytest.mark.parametrize("width", [4200, "W"])
@pytest.mark.parametrize(("flags", "share"), [("", 0), ("--backend cpu", 1)])
def test_layers_too_wide_for_a_gpu_are_int8_only_for_a_cpu(width, flags, share):
    _, report = reported(wide_layers(width), f"--int8 {flags} {samples(wide_image, 2)}")
    assert report["calibration"]["int8Share"] == share
    assert any("--backend cpu" in remark.get("hint", "") for remark in report["diagnostics"]) == (share == 0)


@needs_mnn_build
@pytest.mark.parametrize("gpu", GPUS, ids=lambda gpu: gpu.name)
def test_layers_too_wide_for_an_image_are_right_on_a_gpu(gpu):
    source = wide_layers(4200)
    converted = convert(source, f"--int8 {samples(wide_image, 2)}")
    assert error_of(converted, source, wide_image, lambda *job: run_on_gpu(gpu, *job)) < INT8_ERROR


def test_linear_layers_on_any_number_of_rows_are_int8():
    def rows(seed):
        return correlated(seed)[None]

    text = "(float[1, L, 128] x) => (y) { a = MatMul(x, u)  t = Tanh(a)  y = MatMul(t, v) }"
    source = model(text, u=normal(128, 128), v=normal(128, 128, seed=1))
    converted, report = reported(source, f"--int8 {samples(rows)}")
    assert report["calibration"]["int8Share"] == 1
    assert error_of(converted, source, rows) < INT8_ERROR


def test_a_linear_resize_between_int8_layers_is_right_on_arm():
    source = between_layers(f'{SUM}  m = Resize<mode = "linear">(s, , , sizes)', sizes=[1, 16, 10, 14])
    converted = convert(source, f"--int8 {samples(image)}")
    assert error_of(converted, source, image, runs_on_arm) < INT8_ERROR


def test_an_op_without_an_int8_kernel_is_not_rounded_to_its_neighbours_grid():
    source = between_layers(f"{SUM}  t = Transpose<perm = [0, 1, 3, 2]>(s)  m = Softmax(t)")
    assert error_of(convert(source, f"--int8 {samples(image)}"), source, image) < INT8_ERROR


def test_channels_of_unlike_ranges_are_equalised():
    # On one grid, a third of them would get less than one code.
    gains = np.float32(2) ** np.linspace(-5, 5, 16, dtype=np.float32).reshape(16, 1, 1, 1)
    source = model(
        f"(float{list(IMAGE)} x) => (y) {{ a = Conv(x, u)  r = Relu(a)  d = Conv<group = 16>(r, v)  y = Conv(d, w) }}",
        u=normal(16, 16, 1, 1) * gains,
        v=normal(16, 1, 3, 3) / gains,
        w=normal(8, 16, 1, 1),
    )
    assert error_of(convert(source, f"--int8 {samples(image)}"), source, image) < 0.11


def test_rounding_makes_up_for_its_error_in_a_file_of_the_same_size():
    source, flags = perceptron(), "--weightQuantBits 4 --weightQuantBlock 64"
    plain = convert(source, flags)
    learnt, report = reported(source, f"{flags} {samples(correlated)}")
    error = error_of(learnt, source, correlated)
    assert error < 0.5 * error_of(plain, source, correlated)
    assert learnt.size == pytest.approx(plain.size, rel=0.04)
    assert report["calibration"]["error"] == pytest.approx(error, rel=0.25)
    assert (report["calibration"]["samples"], report["calibration"]["setAside"]) == (21, 3)


@pytest.mark.parametrize("flags", ["--int8", "--maxError 0.05"])
def test_the_same_samples_give_the_same_bytes(flags):
    first, second = (convert(chain("sum"), f"{flags} {samples(image)}") for _ in range(2))
    assert first.path.read_bytes() == second.path.read_bytes()


def test_a_budget_is_kept_and_a_larger_one_gives_a_smaller_file():
    source, sizes = perceptron(), []
    for budget in (0.005, 0.03, 0.2):
        converted = convert(source, f"--maxError {budget} {samples(correlated)}")
        assert error_of(converted, source, correlated) < 1.2 * budget
        sizes.append(converted.size)
    assert sizes[0] > sizes[1] > sizes[2]


def magnifying_its_second_branch():
    return between_layers(
        "c = Add(b, far)  k = Conv<group = 16>(c, one)  d = Conv(k, less, back)  m = Add(a, d)",
        **{
            "far": np.full((1, 16, 1, 1), 40, np.float32),
            "one": np.ones((16, 1, 1, 1), np.float32),
            "less": np.eye(16, dtype=np.float32).reshape(16, 16, 1, 1),
            "back": np.full(16, -40, np.float32),
        },
    )


def test_a_budget_takes_the_costliest_layers_out_of_int8():
    source, flags = magnifying_its_second_branch(), f"--int8 {samples(image)}"
    assert error_of(convert(source, flags), source, image) > 0.06
    converted, report = reported(source, f"{flags} --maxError 0.04")
    assert error_of(converted, source, image) < 0.045
    assert 0.5 < report["calibration"]["int8Share"] < 1


def test_a_budget_that_nothing_meets_writes_nothing():
    refusal(perceptron(), "over-budget", f"--maxError 0.000001 {samples(correlated)}")


@needs_the_npm_command
@pytest.mark.parametrize(("flags", "budget"), [("--weightQuantBits 2", 0.05), ("--int8", 0.04)])
def test_saved_choices_repeat_the_conversion(flags, budget):
    source, flags = magnifying_its_second_branch(), f"{flags} {samples(image)}"
    first = report_of(source, f"{flags} --maxError {budget} --saveCompressionParams")
    assert json.loads(Path("reported.compression.json").read_text())["algo"][0]["quantParams"]["layer"]
    converted, again = reported(source, f"{flags} --compressionParamsFile reported.compression.json")
    assert again["compression"]["layers"] == first["compression"]["layers"]
    assert error_of(converted, source, image) < 1.2 * budget


def test_a_calibrated_model_is_then_repaired_for_fp16():
    source = model(
        "(float[32, 128] x) => (y) { a = MatMul(x, u)  r = Relu(a)  b = MatMul(r, v)  y = LayerNormalization(b, g) }",
        u=normal(128, 128) * 300,
        v=normal(128, 128, seed=1) * 3000,
        g=floats(128),
    )
    converted = convert(source, f"--weightQuantBits 8 --precision low {samples(correlated)}")
    feeds = {"x": correlated(1000)}
    assert relative_error(run_on_arm(converted, feeds, low_precision=True)["y"], reference(source, feeds)["y"]) < 0.02


def test_few_samples_get_a_warning():
    assert convert(chain("sum"), f"--int8 {samples(image, 3)}").remarks_on("few-samples")
    assert not convert(chain("sum"), f"--int8 {samples(image, 16)}").remarks_on("few-samples")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--int8", "int8 needs samples"),
        ("--maxError 0.1", "maxError needs samples"),
        ("--int8 --fp16 --samples samples", "cannot be combined with fp16"),
    ],
)
def test_a_call_that_cannot_be_met_is_wrong(flags, message):
    samples(image, 1)
    assert message in wrong_call(chain("sum"), flags)


@pytest.mark.parametrize(
    ("bad", "message"), [(floats(1, 16, 12, 11), "has f32[1, 16, 12, 11]"), (image(0) * np.nan, "has NaN")]
)
def test_one_bad_sample_among_good_ones_is_named(bad, message):
    flags = f"--int8 {samples(image)}"
    np.save("samples/7.npy", bad)
    assert f"'samples/7.npy' {message}" in wrong_call(chain("sum"), flags)
