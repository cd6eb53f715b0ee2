"""A branch that cannot run at the sizes of the inputs gives no answer, and does not stand in the way of the other."""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from caffe_files import CORPUS
from control_flow_models import (
    lite_model,
    lite_op,
    lite_subgraph,
    tensorflow_call,
    tensorflow_function,
    tensorflow_integers,
    tensorflow_model,
    torch_model,
)
from harness import check, convert, floats, model, reference, refusal, run_module, run_session
from harness.converter import COMMAND
from oversized import tensorflow_node

X = np.float32([1, 2])
VALID = "v () => (float[] a) { a = Neg(x) }"
INVALID = "i () => (float[] b) { b = Add(x, three) }"


def assert_no_answer(converted, feeds):
    with pytest.raises(AssertionError, match="the Module gave 0 outputs"):
        run_module(converted, [feeds])


def choice(first, second, result="y", condition="c"):
    return f"{result} = If({condition}) <then_branch = {first}, else_branch = {second}>"


def onnx_choice(first, second):
    onnx.save(model(f"(float[N] x, bool c) => (float[] y) {{ {choice(first, second)} }}", three=floats(3)), "m.onnx")
    return Path("m.onnx").resolve()


def tensorflow_choice(first, second):
    functions = [
        tensorflow_function("valid", "x", ["y:y:0"], tensorflow_node("y", "Neg", "x")),
        tensorflow_function(
            "invalid",
            "x",
            ["y:output:0"],
            tensorflow_integers("shape", 3, 1),
            tensorflow_node("y", "Reshape", "x", "shape:output:0"),
        ),
    ]
    return tensorflow_model(tensorflow_call("last", "If", "c", "x", then_branch=first, else_branch=second), *functions)


def lite_choice(first, second):
    valid = lite_subgraph("f", [2], lite_op("NEG", [0], [2]))
    invalid = lite_subgraph("ff", [3], lite_op("CONCATENATION", [0, 0], [2], 0), lite_op("ADD", [0, 2], [3]))
    return lite_model(lite_subgraph("f", [2], lite_op("IF", [1, 0, 1], [2], first, second)), valid, invalid)


def torch_choice(first, second):
    return torch_model("if c:", *(f"  {line}" for line in first), "else:", *(f"  {line}" for line in second))


TORCH_ASSERTION = ["if torch.ne(torch.size(x, 0), 3):", '  ops.prim.RaiseException("needs three")']
CHOICES = {
    "onnx": (onnx_choice, VALID, INVALID, "--inputShape x:2"),
    "tensorflow": (tensorflow_choice, "valid", "invalid", ""),
    "tflite": (lite_choice, 1, 2, ""),
    "torch": (torch_choice, ["x = torch.neg(x)"], ["x = torch.view(x, [3])"], "--inputShape x:2"),
    "torch_assertion": (torch_choice, ["x = torch.neg(x)"], TORCH_ASSERTION, "--inputShape x:2"),
}


@pytest.mark.parametrize("way", [True, False])
@pytest.mark.parametrize("name", CHOICES)
def test_only_the_valid_branch_gives_an_answer(name, way):
    write, valid, invalid, flags = CHOICES[name]
    converted = convert(write(valid, invalid) if way else write(invalid, valid), flags)
    assert "A branch cannot run" in converted.output

    def feeds(c):
        return dict(zip(converted.inputs, [X if c else -X, np.array(c)], strict=False))

    (outputs,) = run_module(converted, [feeds(way)])
    np.testing.assert_array_equal(*outputs.values(), -X if way else X)
    assert_no_answer(converted, feeds(not way))


@pytest.mark.parametrize("name", CHOICES)
def test_two_invalid_branches_refuse_the_model(name):
    write, _, invalid, flags = CHOICES[name]
    refusal(write(invalid, invalid), "invalid-graph", flags)


def test_an_unsupported_op_in_a_branch_still_refuses_the_model():
    refusal(onnx_choice(VALID, "u () => (float[] b) { b = acme.Odd(x) }"), "unsupported-op")


def test_tensorflow_keeps_a_branch_whose_invalid_result_nobody_reads():
    invalid = [tensorflow_integers("shape", 3, 1), tensorflow_node("r", "Reshape", "x", "shape:output:0")]
    functions = [
        tensorflow_function("first", "x", ["y:y:0", "x"], tensorflow_node("y", "Neg", "x")),
        tensorflow_function("second", "x", ["x", "r:output:0"], *invalid),
    ]
    last = tensorflow_call("last", "If", "c", "x", then_branch="first", else_branch="second")
    (outputs,) = run_module(convert(tensorflow_model(last, *functions)), [{"x": X, "c": np.array(False)}])
    np.testing.assert_array_equal(outputs["y"], X)


def test_the_failure_leaves_loops_and_branches_and_reaches_every_output():
    """No output needs more of the inner branch than its shape."""
    inner = choice(VALID, INVALID, "t", "early")
    body = f"""b (int64 i, bool go) => (bool on, int64[1] row) {{
        on = Identity(go)  early = Less(i, two)  {inner}  row = Shape(t) }}"""
    looping = f'l () => (int64[?, 1] rows) {{ rows = Loop(n, "") <body = {body}> }}'
    text = f"""(float[N] x, bool c, int64 n) => (int64[?, 1] y, float sum, uint8[N] bytes) {{
        {choice(looping, "e () => (int64[1, 1] fixed) { fixed = Identity(matrix) }")}
        sum = ReduceSum<keepdims = 0>(x)  bytes = Cast<to = 2>(x) }}"""
    source = model(text, three=floats(3), two=2, matrix=[[7]])
    feeds = [{"x": X, "c": np.array(c), "n": np.array(n)} for c, n in [(True, 2), (False, 5), (True, 0), (True, 3)]]
    assert_no_answer(check(source, feeds[:3], "--inputShape x:2"), feeds[3])


def test_an_input_stays_an_output_of_its_own_name():
    text = f"(float[N] x, bool c) => (float[N] x, float[] y) {{ {choice(VALID, INVALID)} }}"
    converted = check(model(text, three=floats(3)), {"x": X, "c": np.array(True)}, "--inputShape x:2")
    assert converted.net.tensorName.count("x") == 1


def test_a_condition_on_a_size_fails_a_session_too():
    text = f"""(float[N] x, float[M] other) => (float[] y) {{
        size = Size(other)  c = Less(size, four)  {choice(VALID, INVALID)} }}"""
    converted = check(model(text, three=floats(3), four=4), {"x": X, "other": (3,)}, "--inputShape x:2")
    assert not converted.remarks_on("needs-module-api")
    with pytest.raises(AssertionError, match="the Session failed"):
        run_session(converted, [{"x": X, "other": floats(5)}])


def test_a_loop_that_never_runs_at_this_size():
    body = """b (int64 i, bool go, float[N] a) => (bool on, float[N] a2, float[3] row) {
        on = Identity(go)  row = Add(a, three)  a2 = Neg(a) }"""
    text = f"""(float[N] x) => (float[N] y, float[?, 3] rows) {{
        size = Size(x)  n = Sub(size, two)  y, rows = Loop(n, "", x) <body = {body}> }}"""
    check(model(text, three=floats(3), two=2), {"x": X}, "--inputShape x:2")


@pytest.mark.skipif(not CORPUS.exists(), reason="there is no ../shared/corpus")
def test_silero_at_its_real_shape():
    path = CORPUS / "onnx/silero_vad.onnx"
    command = [*COMMAND, path, "--MNNModel", "checked.mnn", "--inputShape", "input:1x576", "--check", "--json"]
    assert json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["check"]["verdict"] == "passed"
    converted = convert(path, "--inputShape input:1x576")
    feeds = {"input": floats(1, 576), "state": floats(2, 1, 128), "sr": np.array(16000)}
    (outputs,) = run_module(converted, [feeds])
    for name, expected in reference(onnx.load(path), feeds).items():
        np.testing.assert_allclose(outputs[name], expected, atol=1e-4)
    assert_no_answer(converted, feeds | {"sr": np.array(8000)})
