"""`--precision low` makes a model right in fp16 on an ARM CPU, and the check foresees what that CPU does."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import Converted, check, convert, floats, model, reference
from harness.arm import error_on_arm
from harness.checker import check_report, codes_in, run_check
from harness.converter import tomnn

THRESHOLD = 0.03
X = {"x": floats(4, 64)}


def layers(tail, gain=1.0, **weights):
    """Two sound layers, and a third whose result is `gain` times as large."""
    text = f"""(float[4, 64] x) => (y) {{
      a = MatMul(x, w1)  r = Relu(a)  b = MatMul(r, w2)  s = Relu(b)  wide = MatMul(s, w3)  {tail}
    }}"""
    weights |= {f"w{i}": floats(64, 64, seed=i) / 4 for i in (1, 2)}
    source = model(text, w3=floats(64, 64, seed=3) * np.float32(gain), **weights)
    for node in source.graph.node:
        node.name = f"{node.output[0]}_node"
    return source


def residual_that_overflows():
    return layers("sum = Add(wide, b)  y = LayerNormalization(sum, g)", 2e4, g=floats(64))


def output_that_overflows():
    return layers("y = Add(wide, b)", 2e4)


def small_difference_of_large_numbers():
    return layers("size = Abs(wide)  up = Add(size, far)  t = Abs(up)  y = Sub(t, far)", 0.1, far=3000.0)


def underflow():
    return layers(
        "low = Mul(wide, s)  lower = Mul(low, small)  less = Relu(lower) "
        "y = LayerNormalization<epsilon = 0.0>(less, g)",
        1e-4,
        small=floats(4, 64, low=2e-5, high=4e-5),
        g=floats(64),
    )


def masked():
    mask = np.where(floats(4, 64) > 0, 0, np.finfo(np.float32).min).astype(np.float32)
    return layers("m = Add(wide, mask)  y = Softmax(m)", 0.1, mask=mask)


def repaired(source, *flags, samples=(X,)):
    onnx.save(source, "model.onnx")
    Path("samples").mkdir(exist_ok=True)
    for index, sample in enumerate(samples):
        np.savez(f"samples/{index}.npz", **sample)
    given = ["--samples", "samples"] if samples else []
    done = tomnn("--modelFile", "model.onnx", "--MNNModel", "model.mnn", "--precision", "low", "--json", *given, *flags)
    assert done.returncode == 0, done.stdout + done.stderr
    return Converted(Path("model.mnn").resolve(), ""), json.loads(done.stdout)["report"]


def error_in_halves(converted, source, feeds=X):
    return error_on_arm(converted, feeds, reference(source, feeds), low_precision=True)


BROKEN = [residual_that_overflows, output_that_overflows, small_difference_of_large_numbers, underflow]


@pytest.mark.parametrize("make", BROKEN)
def test_a_broken_model_is_repaired_for_other_inputs_too(make):
    source = make()
    assert error_in_halves(convert(source), source) > THRESHOLD
    converted, report = repaired(source)
    assert (report["repair"]["errorBefore"] or np.inf) > THRESHOLD > report["repair"]["errorAfter"]
    assert error_in_halves(converted, source, {"x": floats(4, 64, seed=1)}) < THRESHOLD
    check(source, flags="--precision low --samples samples")


def test_a_norm_cancels_a_rescaling_so_that_nothing_stays_in_float32():
    converted, report = repaired(residual_that_overflows())
    assert [entry["factor"] < 1 for entry in report["repair"]["rescaled"]] == [True]
    assert report["repair"]["float32"] == []
    assert not converted.net.extraTensorDescribe
    # The residual has another reader, for which one product undoes the factor.
    assert len(converted.op_types) == len(convert(residual_that_overflows()).op_types) + 1


def test_only_the_layer_that_overflows_stays_in_float32():
    repair = repaired(output_that_overflows())[1]["repair"]
    assert {entry["node"]: round(entry["share"], 2) for entry in repair["float32"]} == {"wide_node": 0.33, "y_node": 0}
    assert repair["float32Share"] == pytest.approx(1 / 3)


def test_rounding_that_is_magnified_costs_no_multiply_adds():
    repair = repaired(small_difference_of_large_numbers())[1]["repair"]
    assert repair["float32"]
    assert repair["float32Share"] == 0


def test_a_sound_model_is_left_as_it_is():
    converted, report = repaired(masked())
    assert report["repair"]["errorBefore"] == report["repair"]["errorAfter"] < 0.01
    assert converted.path.read_bytes() == convert(masked()).path.read_bytes()
    assert error_in_halves(converted, masked()) < 0.01


def test_every_sample_counts():
    source, loud = layers("y = Add(wide, b)", 100), {"x": X["x"] * 300}
    assert repaired(source)[1]["repair"]["float32"] == []
    converted, report = repaired(source, samples=[X, loud, X])
    assert report["repair"]["samples"] == 3
    assert error_in_halves(converted, source, loud) < THRESHOLD


def test_made_up_inputs_are_named_as_such():
    report = repaired(output_that_overflows(), samples=[])[1]
    assert report["repair"]["samples"] == 0
    assert report["repair"]["float32"]
    assert "made-up-samples" in codes_in(report)


def test_what_cannot_be_repaired_is_told():
    report = repaired(output_that_overflows(), "--targetVersion", "3.0")[1]
    assert "raise targetVersion" in next(d["hint"] for d in report["diagnostics"] if d["code"] == "not-repaired")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "the folder 'samples' has no .npy or .npz file"),
        (floats(4, 63), "'samples/bad.npy' has f32[4, 63]"),
        (np.full((4, 64), np.nan, np.float32), "'samples/bad.npy' has NaN"),
        (b"\x93NUMPY\x01", "'samples/bad.npy' is not a NumPy array"),
    ],
)
def test_a_bad_sample_is_named_and_nothing_is_written(content, message):
    onnx.save(masked(), "model.onnx")
    Path("samples").mkdir()
    Path("samples/._bad.npy").write_text("what a file manager left")
    if isinstance(content, bytes):
        Path("samples/bad.npy").write_bytes(content)
    elif content is not None:
        np.save("samples/bad.npy", content)
    done = tomnn("--modelFile", "model.onnx", "--MNNModel", "model.mnn", "--precision", "low", "--samples", "samples")
    assert done.returncode in (1, 2)
    assert message in done.stdout + done.stderr
    assert not Path("model.mnn").exists()


def test_samples_that_nothing_uses_are_told():
    np.savez("x.npz", **X)
    assert convert(masked(), "--samples x.npz").remarks_on("unused-samples")


@pytest.mark.parametrize("make", BROKEN)
def test_the_check_at_low_precision_fails_a_broken_file_and_passes_the_repaired_one(make):
    report = check_report(make(), "--precision low", file=convert(make()))
    assert (report["verdict"], report["cause"]) == ("failed", "precision")
    report = check_report(make(), "--precision low")
    assert (report["verdict"], report["threshold"]) == ("passed", pytest.approx(THRESHOLD))
    assert report["divergence"] is None


def test_the_warning_passes_over_a_mask_and_names_the_overflow_that_does_harm():
    assert codes_in(check_report(masked())) == []
    mask = np.where(floats(4, 64) > 0, 0, -1e30).astype(np.float32)
    tail = "m = Add(wide, mask)  p = Softmax(m)  big = MatMul(p, w4)  bigger = Mul(big, big)  y = Add(bigger, b)"
    warnings = check_report(layers(tail, mask=mask, w4=floats(64, 64) * 900))["diagnostics"]
    assert [(warning["code"], warning["node"]) for warning in warnings] == [("half-overflow", "bigger_node")]


def test_the_check_in_low_memory_mode_sees_an_outlier_swamp_its_row():
    weights = floats(64, 64)
    weights[0] = 0
    source, x = model("(float[4, 64] x) => (y) { y = MatMul(x, w) }", w=weights), floats(4, 64)
    x[:, 0] = 100
    np.save("x.npy", x)
    codes = "--weightQuantBits 8 --weightQuantAsymmetric=0"
    flags = f"{codes} --checkInputs x.npy --threshold 0.02"
    assert run_check(source, flags)[0] == 0
    report = check_report(source, f"{flags} --memory low")
    assert (report["verdict"], report["cause"]) == ("failed", "memory")
    real = error_on_arm(convert(source, codes), {"x": x}, reference(source, {"x": x}), low_memory=True)
    assert report["outputs"][0]["error"] == pytest.approx(real, rel=0.25)
