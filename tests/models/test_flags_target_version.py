"""--targetVersion, and what the report says of runtimes and backends.

To run files on an old runtime, set TOMNN_OLD_MNN to a folder that holds its Python package.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from flag_support import report_of, run, silu_and_rms_norm, wrong_call
from harness import check, convert, floats, model, reference, refusal, run_module
from weight_models import convolution, linear

X = floats(2, 5, 32, low=0.0, high=2.0)


def newer_ops(converted):
    silu = [table.opType for table in converted.parameters("UnaryOp") if table.opType == "SILU"]
    return silu + ["RMSNorm" for table in converted.parameters("LayerNorm") if table.useRMSNorm]


@pytest.mark.parametrize(
    ("version", "kept"),
    [("2.8", []), ("2.80", []), ("2.8.4", ["RMSNorm"]), ("3", ["RMSNorm"]), ("3.0.1", ["SILU", "RMSNorm"])],
)
def test_target_version__composes_what_is_newer(version, kept):
    assert newer_ops(check(silu_and_rms_norm(), flags=f"--targetVersion {version}")) == kept


def test_target_version__composes_in_a_stored_model_too():
    newest = convert(silu_and_rms_norm())
    assert run(f"--modelFile {newest.path} --JsonFile form.json").returncode == 0
    for source in [newest.path, Path("form.json").resolve()]:
        converted = convert(source, "--targetVersion 2.8")
        assert newer_ops(converted) == []
        expected = reference(silu_and_rms_norm(), {"x": X})["y"]
        np.testing.assert_allclose(run_module(converted, [{"x": X}])[0]["y"], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("flags", "too_old", "first"),
    [
        ("--saveExternalData", "2.2", "2.3.0"),
        ("--weightQuantBits 8", "2.8", "2.8.4"),
        ("--weightQuantBits 8 --weightQuantScaleBit 16", "3.5", "3.6.0"),
    ],
)
def test_target_version__refuses_what_cannot_be_composed(flags, too_old, first):
    source = convolution("dense")
    assert f"needs MNN {first}" in refusal(source, "needs-newer-runtime", f"{flags} --targetVersion {too_old}")
    refusal(convert(source, flags).path, "needs-newer-runtime", f"--targetVersion {too_old}")
    assert report_of(source, f"{flags} --targetVersion {first}")["oldestRuntime"] == first


def test_target_version__refuses_wide_quantised_shapes():
    wide = linear(floats(65536, 1))
    assert "needs MNN 2.5.1" in refusal(wide, "needs-newer-runtime", "--weightQuantBits 4 --targetVersion 2.5")


@pytest.mark.parametrize("version", ["new", "2.", "2.8.1.1", "1.2", "2,8"])
def test_target_version__must_be_a_version(version):
    assert "targetVersion" in wrong_call(linear(), f"--targetVersion {version}")


@pytest.mark.parametrize(
    ("graph", "first"),
    [
        ("(int32[4] x) => (y) { y = Cast<to = 3>(x) }", "2.8.1"),
        ("(float[4] x, float[2, 4, 3] m) => (y) { y = MatMul(x, m) }", "3.0.0"),
        ("(float[1, 1, 4, 4] x) => (y) { y = MaxPool<kernel_shape = [2, 2], pads = [1, 1, 0, 0]>(x) }", "3.6.1"),
    ],
)
def test_target_version__refuses_what_old_runtimes_get_wrong(graph, first):
    assert f"needs MNN {first}" in refusal(model(graph), "needs-newer-runtime", "--targetVersion 2.8")


def test_target_version__refuses_external_weights_that_old_runtimes_miss():
    for kind, flags in [("transposed_depthwise", ""), ("depthwise", "--fp16"), ("transposed", "--fp16")]:
        assert report_of(convolution(kind), f"--saveExternalData {flags}")["oldestRuntime"] == "3.0.0"


def test_target_version__warns_of_what_was_not_tested():
    assert "Test it on that runtime" in convert(linear(), "--targetVersion 2.4").output
    assert "setExternalFile" in convert(linear(), "--targetVersion 2.8 --saveExternalData").output
    assert not convert(linear(), "--targetVersion 2.8 --backend cpu").remarks_on("runtime-limit")


def test_the_report_gives_the_oldest_runtime():
    assert report_of(linear())["oldestRuntime"] == "2.8.0"
    assert report_of(silu_and_rms_norm())["oldestRuntime"] == "3.0.1"
    assert report_of(silu_and_rms_norm(), "--targetVersion 2.9")["oldestRuntime"] == "2.8.4"


def test_the_report_gives_what_gpus_hand_back():
    assert report_of(convolution("dense"))["cpuFallbacks"] == {"opencl": [], "metal": [], "vulkan": []}
    source = model("(float[4] x) => (y) { a = Asin(x)  e = Erf(a)  y = NonZero(e) }")
    assert report_of(source)["cpuFallbacks"] == {
        "opencl": ["UnaryOp ASIN", "Where"],
        "metal": ["UnaryOp ERF", "Where"],
        "vulkan": ["BinaryOp as a comparison", "UnaryOp ERF", "Where"],
    }


ON_THE_OLD_RUNTIME = """
import sys
import numpy as np
from MNN import expr, nn
x = np.load("x.npy")
y = nn.load_module_from_file(sys.argv[1], ["x"], ["y"]).forward([expr.const(x, list(x.shape), expr.NCHW)])[0]
np.save("y.npy", np.array(y.read()))
"""


def is_right_on_the_old_runtime(converted):
    np.save("x.npy", X)
    environment = {**os.environ, "PYTHONPATH": os.environ["TOMNN_OLD_MNN"]}
    if subprocess.run([sys.executable, "-c", ON_THE_OLD_RUNTIME, converted.path], env=environment).returncode != 0:
        return False
    return np.allclose(np.load("y.npy"), reference(silu_and_rms_norm(), {"x": X})["y"], atol=1e-3)


@pytest.mark.skipif("TOMNN_OLD_MNN" not in os.environ, reason="TOMNN_OLD_MNN does not name an MNN 2.8 package")
def test_target_version__is_right_on_mnn_2_8():
    newest = convert(silu_and_rms_norm())
    assert not is_right_on_the_old_runtime(newest)
    assert is_right_on_the_old_runtime(convert(silu_and_rms_norm(), "--targetVersion 2.8"))
    assert is_right_on_the_old_runtime(convert(newest.path, "--targetVersion 2.8"))
