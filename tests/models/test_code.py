"""The Python that --emit and --driver write, run on the real runtime against the source's answers."""

import ast
import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from code_cases import (
    HOSTILE_NAMES,
    MODELS,
    NOT_UTF8,
    check_program,
    cnn,
    custom,
    execute,
    hostile,
    loop_in_branch,
    outputs_of,
    transformer,
    with_bytes_in_names,
)
from harness import convert, floats, integers, model, refusal, run_module
from harness.converter import COMMAND
from harness.models import complete_feeds

BOTH = "--emit python --driver python"
GRAPH, DRIVER = ([sys.executable, f"model_{role}.py"] for role in ("graph", "driver"))


def generate(source, flags=BOTH):
    return convert(source, f"--useGeluApproximation=0 {flags}").path.parent


def forward_of(folder):
    tree = ast.parse((folder / "model_graph.py").read_text())
    return next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.name == "forward")


@pytest.mark.parametrize("name", MODELS)
def test_both_programs_give_the_answers_of_the_source(name):
    source, feeds = MODELS[name]()
    folder = generate(source)
    check_program(DRIVER, folder, source, feeds)
    assert ("createSession" in (folder / "model_driver.py").read_text()) == (name in ("cnn", "transformer"))
    (folder / "model.mnn").unlink()
    check_program(GRAPH, folder, source, feeds)


def test_loops_and_branches_stay_what_they_are():
    folder = generate(loop_in_branch()[0], "--emit python")
    branches = [node for node in forward_of(folder).body if isinstance(node, ast.If)]
    assert [sum(isinstance(node, ast.For) for node in ast.walk(branch)) for branch in branches] == [1, 0]
    for count, take_loop in [(1, True), (50, True), (3, False)]:
        check_program(GRAPH, folder, *loop_in_branch(count, take_loop))


def test_variables_have_the_names_of_the_source():
    text = ast.unparse(forward_of(generate(transformer()[0], "--emit python --backend cpu")))
    assert "def forward(self, ids, mask)" in text
    assert "embedded = F.gather(w['table'], " in text
    assert "attention = F.softmax(masked, " in text


@pytest.mark.parametrize(
    "flags",
    [
        "--fp16",
        "--saveExternalData",
        "--fp16 --saveExternalData",
        "--weightQuantBits 4 --weightQuantBlock 32 --weightQuantAsymmetric",
        "--weightQuantBits 8 --saveExternalData",
    ],
)
def test_stored_weights_stay_as_small_and_as_exact(flags):
    source, feeds = transformer()
    feeds = complete_feeds(source, feeds)
    converted = convert(source, f"--emit python {flags}")
    (expected,) = run_module(converted, [feeds])
    folder = converted.path.parent
    assert (folder / "model_weights.mnn").stat().st_size < 1.1 * converted.size
    converted.weight_path.unlink(missing_ok=True)
    (actual,) = outputs_of(GRAPH, folder, list(feeds.values()))
    np.testing.assert_allclose(actual, expected["y"], atol=1e-4 * np.abs(expected["y"]).max())


def test_int8_kernels_are_rounded_and_clamped():
    source = model(
        """(float[1, 16, 6, 6] x) => (y) {
            q = QuantizeLinear(x, s, z)  a = DequantizeLinear(q, s, z)  f = DequantizeLinear<axis = 0>(w, ws)
            c = Conv(a, f)  r = QuantizeLinear(c, t, z)  y = DequantizeLinear(r, t, z) }""",
        s=0.01,
        t=0.02,
        z=np.uint8(100),
        w=integers(16, 16, 3, 3, low=-64, high=64, dtype=np.int8),
        ws=floats(16, low=0.005, high=0.02),
    )
    converted = convert(source, "--emit python")
    assert converted.net.extraTensorDescribe
    check_program(GRAPH, converted.path.parent, source, tolerance=0.01)


def test_programs_make_up_inputs_and_explain_wrong_ones():
    folder = generate(cnn()[0])
    np.save(folder / "flat.npy", floats(5))
    for program in (GRAPH, DRIVER):
        assert "'scores' float32 [1, 10]" in execute(program, folder).stdout
        wrong = execute([*program, "flat.npy"], folder)
        assert wrong.returncode != 0
        assert "the input 'image' has the shape [-1, 3, 17, 16], not [5]" in wrong.stderr


def test_runtime_options_reach_the_programs():
    source, feeds = cnn()
    folder = generate(source, f"{BOTH} --backend auto --threads 3 --precision high --power low --memory high")
    tree = ast.parse((folder / "model_driver.py").read_text())
    (config,) = (
        node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "config"
    )
    assert ast.literal_eval(config) == {"backend": "AUTO", "numThread": 3, "precision": 1, "power": 2, "memory": 1}
    assert "set_global_executor_config(4, 1, 3)" in (folder / "model_graph.py").read_text()
    for program in (GRAPH, DRIVER):
        check_program(program, folder, source, feeds)


@pytest.mark.parametrize(
    "names", [HOSTILE_NAMES, HOSTILE_NAMES[3:] + HOSTILE_NAMES[:3], HOSTILE_NAMES[9:] + HOSTILE_NAMES[:9]]
)
def test_names_stay_text(names):
    source = hostile(names)
    folder = generate(source)
    for program in (GRAPH, DRIVER):
        check_program(program, folder, source)
        tables = runpy.run_path(str(folder / program[1]))
        assert [name for name, *_ in tables["INPUTS"]] + tables["OUTPUTS"] == names[:3] + names[-3:]


@pytest.mark.parametrize("replacement", [NOT_UTF8[1], b"a\0\0b"])
def test_names_that_python_cannot_pass_to_the_runtime(replacement):
    source = hostile(["x@@@@", "y", "z", "@@@@", "u", "v@@@@"])
    folder = generate(with_bytes_in_names(source, replacement))
    for program in (GRAPH, DRIVER):
        check_program(program, folder, source)


@pytest.mark.parametrize(("name", "stem"), [("MNN.mnn", "MNN"), ("it's a.b-c.mnn", "it_s_a_b_c"), ("模型.mnn", "模型")])
def test_files_are_named_after_the_model(name, stem):
    source, feeds = cnn()
    onnx.save(source, "source.onnx")
    subprocess.run([*COMMAND, "source.onnx", "--MNNModel", name, *BOTH.split()], check=True)
    written = {name, f"{stem}_graph.py", f"{stem}_weights.mnn", f"{stem}_driver.py"}
    assert {path.name for path in Path().iterdir()} == {"source.onnx", *written}
    for role in ("graph", "driver"):
        check_program([sys.executable, f"{stem}_{role}.py"], Path(), source, feeds)


def test_each_kind_of_custom_op_has_one_stub_to_fill_in():
    folder = generate(custom(), "--emit python --allowCustomOp")
    text = (folder / "model_graph.py").read_text()
    assert text.count("# TODO") == 2
    assert "NotImplementedError: the custom op Stretch" in execute(GRAPH, folder).stderr
    assert """{"axes": [1, 0], "factor": 2.5, "mode": "say \\"hi\\"", """ in text

    for body in ("[inputs[0] * attributes['factor']]", "[inputs[0] * 3.0, inputs[0]]"):
        text = text.replace("raise NotImplementedError", f"return {body}  #", 1)
    (folder / "model_graph.py").write_text(text)
    x = floats(2, 3)
    np.testing.assert_allclose(outputs_of(GRAPH, folder, [x])[0], -5 * x, rtol=1e-5)


def test_a_merged_session_is_emitted_as_its_graph():
    source, feeds = cnn()
    check_program(GRAPH, generate(source, "--emit python --mergeSession"), source, feeds)


@pytest.mark.parametrize("name", ["cnn", "loop_in_branch"])
def test_files_of_mnnconvert(name):
    source, feeds = MODELS[name]()
    onnx.save(source, "source.onnx")
    arguments = ["-f", "ONNX", "--modelFile", "source.onnx", "--MNNModel", "theirs.mnn"]
    execute([sys.executable, "-c", "import sys, _tools; _tools.mnnconvert(sys.argv)", *arguments], ".")
    converted = convert(Path("theirs.mnn").resolve(), BOTH)
    feeds = complete_feeds(source, feeds)
    (expected,) = run_module(converted, [feeds], may_be_packed=True)
    for program in (GRAPH, DRIVER):
        actual = outputs_of(program, converted.path.parent, [feeds[name] for name in converted.inputs])
        for got, want in zip(actual, expected.values(), strict=True):
            np.testing.assert_allclose(got, want, atol=1e-4)


def _op(kind, inputs, output, table=None, **fields):
    parameter = {"main_type": table, "main": fields} if table else {}
    return {"type": kind, "inputIndexes": inputs, "outputIndexes": [output], **parameter}


def _input(index):
    return _op("Input", [], index, "Input", dformat="NCHW")


def test_a_loop_in_the_style_of_tensorflow_without_its_dead_nodes():
    """Doubles x while it is below the limit."""
    test = [_input(0), _input(1), _op("BinaryOp", [1, 0], 2, "BinaryOp", opType="GREATER")]
    body = [_input(0), _op("UnaryOp", [0], 1, "UnaryOp", opType="COS"), _op("BinaryOp", [0, 0], 2, "BinaryOp")]
    loop = {
        "cond_graph": "test",
        "body_graph": "body",
        "aliases_inputs": [{"data": ["value"]}, {"data": ["limit"]}],
        "aliases_updates": [{"data": ["twice", "value"]}],
        "aliases_outputs": ["value"],
    }
    net = {
        "oplists": [_input(0), _input(1), _op("While", [0, 1], 2, "WhileParam", **loop)],
        "tensorName": ["x", "bound", "y"],
        "outputName": ["y"],
        "subgraphs": [
            {"name": "test", "nodes": test, "tensors": ["value", "limit", "more"], "inputs": [0, 1], "outputs": [2]},
            {"name": "body", "nodes": body, "tensors": ["value", "dead", "twice"], "inputs": [0], "outputs": [2]},
        ],
    }
    Path("net.json").write_text(json.dumps(net))
    folder = generate(Path("net.json").resolve())
    assert "cos" not in ast.unparse(forward_of(folder))
    for program in (GRAPH, DRIVER):
        assert outputs_of(program, folder, [np.array(3.0), np.array(20.0)]) == [24]


def test_an_op_that_express_cannot_run_is_refused_by_name():
    array = {**_op("TensorArray", [0], 1, "TensorArray"), "name": "steps", "outputIndexes": [1, 2]}
    net = {"oplists": [_input(0), array], "tensorName": ["size", "handle", "flow"], "outputName": ["flow"]}
    Path("net.json").write_text(json.dumps(net))
    assert '"steps" (TensorArray)' in refusal(Path("net.json").resolve(), "unsupported-op", "--emit python")
