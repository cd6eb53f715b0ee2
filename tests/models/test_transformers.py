"""What makes a transformer fast leaves it right: on x86, on ARM and, when MNN_ROOT is set, on the GPUs."""

import numpy as np
import pytest
from flag_support import report_of
from harness import check, convert, floats, model, reference, run_module
from harness.arm import error_on_arm
from harness.checks import compare
from harness.gpu import GPUS, run_on_gpu
from harness.mnn_build import needs_mnn_build
from harness.models import complete_feeds

PICKS = {"first": "Gather<axis = 1>(out, zero)", "last": "Slice(out, minus, end, one)", "all": "Identity(out)"}
SIZES = [{"x": (2, 9, 16), "mask": (2, 1, 1, 9)}, {"x": (1, 5, 16), "mask": (1, 1, 1, 5)}]


def encoder(pick):
    """One block with open sizes, of which `pick` names the tokens that are read."""
    weights = {name: floats(16, 16, seed=seed) / 4 for seed, name in enumerate(["wq", "wk", "wv", "wo"])}
    return model(
        f"""(float[N, L, 16] x, float[N, 1, 1, L] mask) => (y) {{
            q = MatMul(x, wq)  qh = Reshape(q, heads)  qt = Transpose<perm = [0, 2, 1, 3]>(qh)
            k = MatMul(x, wk)  kh = Reshape(k, heads)  kt = Transpose<perm = [0, 2, 3, 1]>(kh)
            v = MatMul(x, wv)  vh = Reshape(v, heads)  vt = Transpose<perm = [0, 2, 1, 3]>(vh)
            scores = MatMul(qt, kt)  scaled = Div(scores, root)  masked = Add(scaled, mask)  p = Softmax(masked)
            mixed = MatMul(p, vt)  mt = Transpose<perm = [0, 2, 1, 3]>(mixed)  joined = Reshape(mt, whole)
            o = MatMul(joined, wo)  h = Add(o, x)  n = LayerNormalization(h, gain, bias)
            up = MatMul(n, wu)  g = Gelu(up)  down = MatMul(g, wd)  out = Add(down, h)
            y = {PICKS[pick]}
        }}""",
        opset=20,
        **weights,
        **{"wu": floats(16, 64), "wd": floats(64, 16) / 8, "gain": floats(16), "bias": floats(16, seed=1)},
        **{"heads": [0, 0, 2, 8], "whole": [0, 0, 16], "root": 8**0.5, "zero": 0, "one": [1], "minus": [-1]},
        end=[2**31],
    )


def gelu_of_each_input():
    identity = np.eye(64, dtype=np.float32)
    return model("(float[N, 64] x) => (y) { h = MatMul(x, w)  y = Gelu(h) }", opset=20, w=identity)


def rewrites_of(source):
    return {entry["name"] for entry in report_of(source)["passes"]}


@pytest.mark.parametrize("pick", PICKS)
def test_an_encoder_is_right_on_x86(pick):
    check(encoder(pick), SIZES, "--check", tolerance=1e-5)
    rewrites = rewrites_of(encoder(pick))
    assert {"HoistScales", "ComposeGelu"} <= rewrites
    assert ("HoistPicks" in rewrites) == (pick != "all")


def test_an_encoder_is_right_on_arm():
    source = encoder("first")
    feeds = complete_feeds(source, SIZES[0])
    converted, expected = convert(source), reference(source, feeds)
    assert error_on_arm(converted, feeds, expected) < 1e-5
    assert error_on_arm(converted, feeds, expected, low_precision=True) < 0.01


@needs_mnn_build
@pytest.mark.parametrize("pick", PICKS)
@pytest.mark.parametrize("gpu", GPUS, ids=lambda gpu: gpu.name)
def test_an_encoder_is_right_on_a_gpu(gpu, pick):
    source = encoder(pick)
    feed_sets = [complete_feeds(source, sizes) for sizes in SIZES]
    actual = run_on_gpu(gpu, convert(source), feed_sets)
    compare(gpu.name, actual, [reference(source, feeds) for feeds in feed_sets], 1e-4)


def test_a_composed_gelu_is_within_its_stated_error_at_any_magnitude():
    x = np.concatenate([np.linspace(-9, 9, 64 * 99), np.geomspace(9, 1e30, 32), -np.geomspace(9, 1e30, 32)])
    feeds = {"x": x.astype(np.float32).reshape(-1, 64)}
    converted = convert(gelu_of_each_input())
    assert "ComposeGelu" in rewrites_of(gelu_of_each_input())
    expected = reference(gelu_of_each_input(), feeds)["y"]
    np.testing.assert_allclose(run_module(converted, [feeds])[0]["y"], expected, rtol=2e-7, atol=5e-6)


def test_a_composed_gelu_survives_the_overflow_of_halves():
    feeds = {"x": np.linspace(-300, 300, 64 * 9, dtype=np.float32).reshape(-1, 64)}
    expected = reference(gelu_of_each_input(), feeds)
    assert error_on_arm(convert(gelu_of_each_input()), feeds, expected, low_precision=True) < 1e-3


@pytest.mark.parametrize("flags", ["--precision low", "--backend opencl", "--skipPasses ComposeGelu"])
def test_gelu_stays_one_op_where_that_is_fast_or_asked_for(flags):
    converted = check(gelu_of_each_input(), flags=flags, tolerance=1e-6)
    assert converted.op_types.count("UnaryOp") == 1
    assert "BinaryOp" not in converted.op_types
