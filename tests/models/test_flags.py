"""MNNConvert's flags that name files or belong to the command, and the manual's table of them all.

A row of the table has its tests in the test_flags files: those of --weightQuantBits are `test_weight_quant_bits__...`.
"""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from flag_support import WRONG_CALL, needs_the_npm_command, run, saved, written, wrong_call
from harness import check, convert, floats, model, reference, refusal, run_module
from weight_models import convolution

HERE = Path(__file__).parent
# As `MNNConvert --help` of 3.6.1 lists them.
MNNCONVERT_FLAGS = """help version framework modelFile batch keepInputFormat optimizeLevel optimizePrefer prototxt
    MNNModel fp16 benchmarkModel bizCode debug forTraining weightQuantBits weightQuantAsymmetric weightQuantBlock hqq
    weightQuantScaleBit compressionParamsFile OP saveStaticModel targetVersion customOpLibs info authCode
    inputConfigFile testdir testconfig thredhold JsonFile alignDenormalizedValue detectSparseSpeedUp saveExternalData
    useGeluApproximation convertMatmulToConv transformerFuse transformerFuseC4 groupConvNative allowCustomOp
    useOriginRNNImpl splitBlockQuant dumpPass"""


def rows():
    return re.findall(r"^\| `(?:-\w, )?--(\w+)", (HERE.parents[1] / "docs/mnnconvert.md").read_text(), re.M)


def test_the_table_has_each_flag_once():
    assert sorted(rows()) == sorted(MNNCONVERT_FLAGS.split())


def test_each_row_has_a_test():
    tests = "".join(path.read_text() for path in HERE.glob("test_flags*.py"))
    tested = {name.replace("_", "") for name in re.findall(r"^def test_(\w+?)__", tests, re.M)}
    assert [flag for flag in rows() if flag.lower() not in tested] == []


def relu():
    return model("(float[2, 3] x) => (y) { y = Relu(x) }")


def test_an_unknown_flag_is_a_wrong_call():
    assert "--fp32" in wrong_call(relu(), "--fp32")


@pytest.mark.parametrize(
    "flag", ["fp16", "saveExternalData", "forTraining", "benchmarkModel", "saveStaticModel", "groupConvNative"]
)
def test_zero_turns_a_switch_off(flag):
    source = convolution("grouped")
    assert convert(source, f"--{flag}=0").path.read_bytes() == convert(source).path.read_bytes()


@needs_the_npm_command
def test_help__names_every_flag_that_works():
    text = run("-h").stdout
    refused = {"customOpLibs", "testconfig", "detectSparseSpeedUp"}
    assert [flag for flag in rows() if flag not in refused and f"--{flag}" not in text] == []


@needs_the_npm_command
def test_version__prints_a_version():
    done = run("-v")
    assert done.returncode == 0
    assert re.search(r"\d+\.\d+\.\d+", done.stdout)
    assert run("--version").stdout == done.stdout


@needs_the_npm_command
def test_op__lists_the_ops_of_a_format():
    done = run("-f ONNX --OP")
    assert done.returncode == 0
    assert {"Conv", "Einsum"} <= set(done.stdout.split())


@needs_the_npm_command
def test_model_file__prints_success_only_on_success():
    assert "Converted Success" in run(f"-f ONNX --modelFile {saved(relu())} --MNNModel a.mnn").stdout
    done = run(f"-f ONNX --modelFile {written('empty.onnx', '')} --MNNModel b.mnn")
    assert done.returncode == 1
    assert "Converted Success" not in done.stdout + done.stderr


def test_mnn_model__names_the_output():
    assert run(f"--modelFile {saved(relu())} --MNNModel=other.name").returncode == 0
    assert Path("other.name").read_bytes() == convert(relu()).path.read_bytes()


def test_framework__must_agree_with_the_file():
    check(relu(), flags="-f ONNX")
    check(relu(), flags="--framework=ONNX")
    assert "TFLITE" in refusal(relu(), "unknown-format", "-f TFLITE")
    assert "TORCH" in wrong_call(relu(), "-f KERAS")


def test_prototxt__names_the_definition():
    definition = written(
        "elsewhere.txt",
        """input: "x" input_shape { dim: 1 dim: 2 dim: 2 dim: 2 }
           layer { name: "r" type: "ReLU" bottom: "x" top: "y" }""",
    )
    # A network's name, and a layer with its name and type.
    weights = written("net.caffemodel", b"\x0a\x03net\xa2\x06\x09\x0a\x01r\x12\x04ReLU")
    x = floats(1, 2, 2, 2)
    [result] = run_module(convert(weights, f"-f CAFFE --prototxt {definition}"), [{"x": x}])
    np.testing.assert_array_equal(result["y"], np.maximum(x, 0))


def test_json_file__writes_a_form_that_converts_back():
    first = convert(relu())
    assert run(f"-f MNN --modelFile {first.path} --JsonFile form.json").returncode == 0
    assert json.loads(Path("form.json").read_text())["outputName"] == ["y"]
    assert convert(Path("form.json").resolve(), "-f JSON").op_types == first.op_types


def test_info__describes_a_model_and_writes_nothing():
    path = convert(model("(float[7, 13] picture) => (answer) { answer = Relu(picture) }")).path
    done = run(f"-f MNN --modelFile {path} --info")
    assert done.returncode == 0
    assert all(word in done.stdout for word in ["picture", "answer", "13"])
    assert list(path.parent.glob("*.mnn")) == [path]


@needs_the_npm_command
def test_debug__changes_nothing_in_the_file():
    assert convert(relu(), "--debug").path.read_bytes() == convert(relu()).path.read_bytes()


def test_dump_pass__shows_the_graph():
    assert "mnn.UnaryOp" in convert(model("(float[2] x) => (y) { y = Neg(x) }"), "--dumpPass").output
    assert "mnn.ReLU" not in convert(relu()).output


@needs_the_npm_command
def test_custom_op_libs__is_refused():
    assert "--customOpLibs" in wrong_call(relu(), "--customOpLibs libmine.so")


@needs_the_npm_command
def test_testconfig__is_refused():
    assert "--testconfig" in wrong_call(relu(), "--testconfig forward.json")


@needs_the_npm_command
def test_detect_sparse_speed_up__is_refused():
    assert "--detectSparseSpeedUp" in wrong_call(relu(), "--detectSparseSpeedUp")


def status_with_answers(scale, flags=""):
    """Of a conversion that is checked against the right answers times `scale`."""
    x = floats(2, 3)
    Path("answers").mkdir(exist_ok=True)
    written("answers/input.json", json.dumps({"inputs": [{"name": "x", "shape": [2, 3]}], "outputs": ["y"]}))
    np.savetxt("answers/x.txt", x.ravel())
    np.savetxt("answers/y.txt", scale * reference(relu(), {"x": x})["y"].ravel())
    status = run(f"--modelFile {saved(relu())} --MNNModel m.mnn --testdir answers {flags}").returncode
    assert status != WRONG_CALL
    return status


def test_testdir__compares_with_the_answers():
    assert status_with_answers(1) == 0
    assert status_with_answers(1.05) == 1


@needs_the_npm_command
def test_thredhold__sets_the_error_that_passes():
    assert status_with_answers(1.05, "--thredhold 0.1") == 0
    assert status_with_answers(1.005, "--thredhold 0.001") == 1
