"""Which pixel a resize picks and which size a factor gives, against each framework's answers in fixtures/sizes."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from harness import check, convert, model, run_module, run_session
from harness.checker import check_report

FIXTURES = Path(__file__).parents[1] / "fixtures/sizes"
SWEEP = runpy.run_path(str(FIXTURES / "sweep.py"))
PAIRS, IMAGES, ramp = SWEEP["PAIRS"], SWEEP["IMAGES"], SWEEP["ramp"]
STORED = dict(np.load(FIXTURES / "torch.npz")) | dict(np.load(FIXTURES / "tensorflow.npz"))
NEAREST = [key.removesuffix("/picks") for key in STORED if key.endswith("/picks")]


def converted_model(key, flags=""):
    path = Path("model")
    path.write_bytes(STORED[key].tobytes())
    return convert(path.resolve(), flags)


def row(mode, length):
    return ramp(1, 1, 1, length) if mode.startswith("nearest") else ramp(length).reshape(1, 1, length, 1)


def pairs_that_differ(mode, picks):
    cuts = np.cumsum([after for _, after in PAIRS])[:-1]
    rows = zip(PAIRS, np.split(picks, cuts), np.split(STORED[f"{mode}/picks"], cuts), strict=True)
    return [pair for pair, got, wanted in rows if not np.array_equal(got, wanted)]


@pytest.mark.parametrize("mode", NEAREST)
def test_nearest_resize_picks_the_frameworks_pixel_at_fixed_sizes(mode):
    converted = converted_model(f"{mode}/fixed", "--inputShape x:1x1x1x64" if mode.startswith("nearest") else "")
    (outputs,) = run_module(converted, [dict.fromkeys(converted.inputs, row(mode, 64))])
    assert pairs_that_differ(mode, outputs[converted.net.outputName[0]].ravel()) == []


@pytest.mark.parametrize("mode", NEAREST)
def test_nearest_resize_picks_the_frameworks_pixel_at_open_sizes(mode):
    flags = "--inputShape x:1x1x1x? --inputShape like:1x1x1x?" if mode.startswith("nearest") else ""
    converted = converted_model(f"{mode}/open", flags)
    runs = run_module(
        converted, [dict(zip(converted.inputs, (row(mode, n) for n in pair), strict=True)) for pair in PAIRS]
    )
    assert pairs_that_differ(mode, np.concatenate([run[converted.net.outputName[0]].ravel() for run in runs])) == []


@pytest.mark.parametrize("mode", ["nearest", "pb/plain", "tflite/plain"])
def test_plain_nearest_resize_to_an_open_size_has_the_runtimes_kernel(mode):
    flags = "--inputShape x:1x1x1x? --inputShape like:1x1x1x?" if mode == "nearest" else ""
    assert "Interp" in converted_model(f"{mode}/open", flags).op_types


def assert_scaled(mode, image, outputs):
    got = np.concatenate(list(outputs.values()))
    # The answers are stored as halves.
    np.testing.assert_allclose(got, STORED[f"{mode}/{image[0]}x{image[1]}"], atol=2e-3, err_msg=str(image))


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact", "bilinear", "bicubic"])
def test_scale_factors_give_pytorchs_sizes_and_pixels(mode):
    feeds = [{"x": ramp(1, 1, *image) % 3} for image in IMAGES]
    converted = converted_model(f"{mode}/factors", "--inputShape x:1x1x?x?")
    for run in (run_module, run_session):
        for image, outputs in zip(IMAGES, run(converted, feeds), strict=True):
            assert_scaled(mode, image, outputs)
    for image in [(1, 10), (1, 90), (130, 9)]:
        converted = converted_model(f"{mode}/factors", f"--inputShape x:1x1x{image[0]}x{image[1]}")
        assert_scaled(mode, image, run_module(converted, [{"x": ramp(1, 1, *image) % 3}])[0])


@pytest.mark.parametrize("flags", ["", "--fp16"])
def test_python_floats_are_doubles_at_open_sizes(flags):
    random = np.random.default_rng(0)
    widths = [1, 2, 49, 98, *range(10, 400, 10), *(10 * random.integers(40, 30_000, 20))]
    sizes = [(int(random.integers(1, 1000)), int(width)) for width in widths]
    converted = converted_model("arithmetic", f"--inputShape h:? --inputShape w:? {flags}")
    runs = run_module(converted, [{"h": np.zeros(h), "w": np.zeros(w)} for h, w in sizes])
    for size, outputs in zip(sizes, runs, strict=True):
        assert outputs["output"].tolist() == SWEEP["python_arithmetic"](*size), size


def test_traced_sizes_are_tensors_and_so_floats():
    def lengths(converted, sizes):
        return [[len(part) for part in run.values()] for run in run_module(converted, [{"x": ramp(n)} for n in sizes])]

    wanted = STORED["traced_crop/lengths"].tolist()
    assert lengths(converted_model("traced_crop", "--inputShape x:?"), range(1, 201)) == wanted
    assert lengths(converted_model("traced_crop", "--inputShape x:90"), [90]) == [wanted[89]]


def onnx_scaled_sizes(dims):
    text = f"""(float[{dims}] x) => (down, up) {{
        s = Shape(x)  d = Cast<to = 11>(s)  p = Mul(d, factors)  down = Cast<to = 7>(p)
        c = Ceil(p)  up = Cast<to = 7>(c) }}"""
    return model(text, factors=np.float64([0.7, 1.1]))


def test_onnx_doubles_scale_sizes_as_doubles():
    check(onnx_scaled_sizes("H, W"), [{"x": (size, size)} for size in (10, 50, 90, 170)])
    check(onnx_scaled_sizes("90, 50"))


def test_imitated_doubles_pass_the_check_without_a_warning():
    report = check_report(onnx_scaled_sizes("H, W"))
    assert (report["verdict"], report["diagnostics"]) == ("passed", [])


def test_tensorflow_doubles_scale_sizes_as_doubles():
    Path("graph.pbtxt").write_text("""
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
               attr { key: "shape" value { shape { dim { size: -1 } } } } }
        node { name: "s" op: "Shape" input: "x" }
        node { name: "d" op: "Cast" input: "s" attr { key: "DstT" value { type: DT_DOUBLE } } }
        node { name: "k" op: "Const" attr { key: "value" value { tensor { dtype: DT_DOUBLE double_val: 0.7 } } } }
        node { name: "p" op: "Mul" input: "d" input: "k" attr { key: "T" value { type: DT_DOUBLE } } }
        node { name: "y" op: "Cast" input: "p" attr { key: "SrcT" value { type: DT_DOUBLE } }
               attr { key: "DstT" value { type: DT_INT32 } } }""")
    sizes = [10, 90, 170]
    runs = run_module(convert(Path("graph.pbtxt").resolve()), [{"x": ramp(size)} for size in sizes])
    assert [run["y"].item() for run in runs] == [int(size * 0.7) for size in sizes]


def test_whole_logarithms_stay_whole():
    """As in T5's buckets of distances."""
    text = "(float[N] x) => (y) { a = Log(x)  b = Div(a, base)  c = Mul(b, count)  y = Cast<to = 6>(c) }"
    source = model(text, base=float(np.log(16)), count=8.0)
    check(source, {"x": np.float32([1, 2, 3, 4, 16])}, expected={"y": np.int32([0, 2, 3, 4, 8])})
