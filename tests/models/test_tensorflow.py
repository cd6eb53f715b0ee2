"""TensorFlow models on the runtime, against TensorFlow's stored answers. tests/fixtures/tensorflow writes them."""

import io
import re
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from flag_support import needs_the_npm_command
from harness import convert, refusal, run_module, run_session
from harness.arm import run_on_arm

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT.parent / "shared/corpus"
OP_CASES = "unary binary movement indexing reductions convolutions images quantization recurrent signal lists calls"
OP_CASES += " complex_numbers matrices counts fused pictures"
CONTROL_CASES = ["nested", "training_switch", "arrays", "detection"]
SAVED_CASES = ["saved_signatures", "saved_keras", "saved_session"]
TESTED = [*OP_CASES.split(), *(f"{case}_v{version}" for case in CONTROL_CASES for version in (1, 2)), *SAVED_CASES]


@cache
def stored():
    members = np.load(ROOT / "tests/fixtures/tensorflow/cases.npz")["arr_0"]
    return dict(np.load(io.BytesIO(members.tobytes())))


def under(tensors, prefix):
    return {key.removeprefix(prefix): value for key, value in tensors.items() if key.startswith(prefix)}


def runs_of(case):
    runs = [(under(stored(), f"{case}/{run}/in/"), under(stored(), f"{case}/{run}/out/")) for run in range(3)]
    return [run for run in runs if run[1]]


def written(name, content):
    path = Path(name).resolve()
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def model_of(case):
    return written(f"{case}.pb", stored()[f"{case}/model"].tobytes())


def agrees(got, want, tolerance):
    margin = tolerance * np.abs(want).max(initial=0) + 1e-7 if want.dtype.kind == "f" else 0
    return got.shape == want.shape and np.allclose(got, want, rtol=0, atol=margin)


def check(path, runs, flags="", tolerance=2e-4):
    converted = convert(path, flags)
    assert sorted(converted.inputs) == sorted(runs[0][0])
    assert sorted(converted.net.outputName) == sorted(runs[0][1])
    for run in [run_module] if converted.remarks_on("needs-module-api") else [run_module, run_session]:
        for got, (_, answers) in zip(run(converted, [feeds for feeds, _ in runs]), runs, strict=True):
            wrong = {
                name: (got[name], want) for name, want in answers.items() if not agrees(got[name], want, tolerance)
            }
            assert not wrong, f"{run.__name__} is wrong on {list(wrong)}"
    return converted


def node(name, op, *inputs, **attributes):
    """In the text format."""
    fields = [f'input: "{each}"' for each in inputs]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
    return f'node {{ name: "{name}" op: "{op}" {" ".join(fields)} }}\n'


def graph(*nodes):
    x = node("x", "Placeholder", dtype="type: DT_FLOAT", shape="shape { dim { size: 2 } }")
    return written("graph.pbtxt", x + "".join(nodes))


X = np.array([1, -2], np.float32)
FLAG = node("flag", "Placeholder", dtype="type: DT_BOOL", shape="shape {}")


@pytest.mark.parametrize("case", OP_CASES.split())
def test_ops(case):
    check(model_of(case), runs_of(case))


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("case", CONTROL_CASES)
def test_control_flow_with_scrambled_names(case, version):
    converted = check(model_of(f"{case}_v{version}"), runs_of(f"{case}_v{version}"))
    assert case != "training_switch" or converted.op_types.count("While") == 2 * 3


def test_combined_suppression_counts_its_boxes_in_halves():
    feeds, expected = runs_of("detection_v2")[0]
    actual = run_on_arm(convert(model_of("detection_v2")), feeds, low_precision=True)
    np.testing.assert_array_equal(actual["out_valid_detections"], expected["out_valid_detections"])


def test_space_to_batch_becomes_a_dilation():
    converted = check(model_of("dilated"), runs_of("dilated"))
    convolutions = converted.parameters("Convolution") + converted.parameters("ConvolutionDepthwise")
    assert sorted(each.common.dilateX for each in convolutions) == [2, 2, 3, 3]


@pytest.mark.parametrize("case", SAVED_CASES)
def test_saved_model_as_a_zip(case):
    check(model_of(case), runs_of(case))


@pytest.mark.parametrize("path", ["model", "model/", "model/saved_model.pb"])
def test_saved_model_as_a_folder(path):
    zipfile.ZipFile(model_of("saved_signatures")).extractall()
    check(f"{Path.cwd()}/{path}", runs_of("scaled"), "--signature scaled")


def test_a_saved_model_is_cut_inside_its_functions():
    path, (feeds, answers) = model_of("saved_keras"), runs_of("saved_keras")[0]
    inner = "functional_1/embedding_1/GatherV2"
    head, tail = convert(path, f"--outputs {inner}"), convert(path, f"--inputs {inner}")
    [middle] = run_module(head, [{name: feeds[name] for name in head.inputs}])
    assert list(middle) == [inner] and inner in tail.inputs
    for scale in (1, 2):
        given = feeds | {inner: scale * middle[inner]}
        [got] = run_module(tail, [{name: given[name] for name in tail.inputs}])
        assert all(agrees(got[name], want, 2e-4) for name, want in answers.items()) == (scale == 1)


def test_saved_model_refusals():
    assert "changes this variable" in refusal(model_of("saved_signatures"), flags="--signature stateful")
    zipfile.ZipFile(model_of("saved_signatures")).extractall()
    index = Path("model/variables/variables.index")
    index.write_bytes(index.read_bytes()[:-9])
    refusal(Path("model").resolve(), "damaged-file")
    index.unlink()
    assert refusal(Path("model").resolve(), "missing-external-data").count("variables.index") == 1


@needs_the_npm_command
@pytest.mark.parametrize("path", ["model", "model/saved_model.pb"])
@pytest.mark.parametrize("moved", ["variables", "variables/variables.data-00000-of-00001"])
def test_variables_cannot_leave_the_saved_model_through_a_link(path, moved):
    zipfile.ZipFile(model_of("saved_signatures")).extractall()
    inside = Path("model", moved)
    inside.symlink_to(inside.rename("outside").resolve())
    assert "through a link" in refusal(Path(path).resolve(), "unsafe-path", "--signature scaled")


def test_keras_files_get_the_line_that_exports_them():
    with zipfile.ZipFile("model.keras", "w") as archive:
        for name in ("metadata.json", "config.json", "model.weights.h5"):
            archive.writestr(name, "{}")
    for path in (Path("model.keras").resolve(), written("model.h5", b"\x89HDF\r\n\x1a\n" + bytes(64))):
        assert ".export(" in refusal(path, "unknown-format")


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: text,
        lambda text: "\ufeff# A comment\r\n" + text.replace("\n", " # and 'another' {\r\n"),
        lambda text: re.sub(r'(name|op|key): "(.*)"', r"\1 : '\2';", text)
        .replace(" {\n", ": <\n")
        .replace("}\n", ">,"),
    ],
)
def test_text_format(rewrite):
    check(written("model.txt", rewrite(stored()["text/model"].tobytes().decode())), runs_of("text"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('node { name: "y"\n  inputs: "x" }', "line 3, column 3: 'inputs' is not a field"),
        ('node { name: "y }', "line 2, column 18: a string is not closed"),
        ('node { name: "y"', "line 2, column 1: 'node' is never closed"),
    ],
)
def test_text_errors_give_their_place(text, message):
    assert message in refusal(graph(text), "damaged-file")


def vector(name, dtype, field, values):
    shape = f"tensor_shape {{ dim {{ size: {len(values)} }} }}"
    return node(name, "HostConst", value=f"tensor {{ dtype: {dtype} {shape} {field}: {values} }}")


NORM_SETTINGS = {"variance_epsilon": "f: 1", "scale_after_normalization": "b: true"}
RETIRED_OPS = [
    vector("shape", "DT_INT32", "int_val", [1, 1, 1, 2]),
    vector("mean", "DT_FLOAT", "float_val", [5, 1]),
    vector("variance", "DT_FLOAT", "float_val", [3, 8]),
    node("image", "Reshape", "x", "shape"),
    node("norm", "BatchNormWithGlobalNormalization", "image", "mean", "variance", "x", "mean", **NORM_SETTINGS),
    node("top", "TopK", "x", k="i: 1"),
    node("sum", "AccumulateNV2", "x", "x", "mean", shape="shape {}"),
]


def test_ops_that_tensorflow_no_longer_writes():
    path = graph(*RETIRED_OPS)
    norm = np.array([[[[-9, -3]]]], np.float32)
    check(path, [({"x": X}, {"norm": norm, "top": X[:1], "top:1": np.array([0]), "sum": 2 * X + [5, 1]})])


def test_cuts_and_further_outputs():
    path = graph(node("a", "Lgamma", "x"), node("b", "Neg", "a"), node("c", "Unpack", "b", num="i: 2"))
    check(path, [({"a": X}, {"c": -X[0], "c:1": -X[1]})], "--inputs a:0 --inputShape a:2")
    check(path, [({"b": X}, {"c:1": X[1]})], "--inputs b --inputShape b:2 --outputs c:1")


def test_a_default_becomes_an_input_when_it_is_named():
    one = node("one", "Const", value="tensor { dtype: DT_FLOAT float_val: 1 }")
    scale = node("scale", "PlaceholderWithDefault", "one", dtype="type: DT_FLOAT", shape="shape {}")
    path = graph(one, scale, node("y", "Mul", "x", "scale"))
    check(path, [({"x": X}, {"y": X})])
    check(path, [({"x": X, "scale": np.array(3, np.float32)}, {"y": X * 3})], "--inputs scale")


def test_every_blocker_is_listed():
    nodes = [
        node("a", "Neg", "x"),
        node("b", "Lgamma", "a"),
        node("c", "Digamma", "b"),
        node("d", "Abs", "x", odd="i: 3"),
    ]
    output = refusal(graph(*nodes))
    assert all(part in output for part in ('"b" (Lgamma)', '"c" (Digamma)', "odd = 3", "--outputs a"))


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([node("a", "Add", "x", "b"), node("b", "Neg", "a"), node("y", "Neg", "b")], "cycle"),
        ([node("y", "Add", "x", "absent")], "nothing produces 'absent'"),
        ([node("v", "VariableV2"), node("y", "Add", "x", "v")], "not frozen"),
        ([node("a", "Neg", "x"), node("y", "Merge", "x", "a")], "not the branches of one predicate"),
        (
            [node("e", "Enter", "x", frame_name='s: "spin"'), node("y", "Exit", "e")],
            "\"y\" (Exit): in the frame 'spin'",
        ),
        (
            [FLAG, node("s", "Switch", "x", "flag"), node("a", "Neg", "s"), node("y", "Merge", "a", "a")],
            "not the branches",
        ),
        (
            [
                node("y", "f", "x"),
                'library { function { signature { name: "f" input_arg { name: "a" } output_arg { name: "b" } } '
                'node_def { name: "again" op: "f" input: "a" } ret { key: "b" value: "again:b:0" } } }',
            ],
            "call themselves",
        ),
    ],
)
def test_graphs_that_are_refused(nodes, message):
    assert message in refusal(graph(*nodes), flags="--outputs y")


def test_a_long_chain_needs_no_deep_stack():
    copies = [node(f"n{i + 1}", "Identity", f"n{i}") for i in range(50_000)]
    check(graph(node("n0", "Neg", "x"), *copies), [({"x": X}, {"n50000": -X})])


@pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not in ../shared")
@pytest.mark.parametrize("answers", sorted(CORPUS.glob("*/*.pb.npz")), ids=lambda path: path.stem)
def test_corpus(answers):
    tensors = dict(np.load(answers))
    check(answers.with_suffix(""), [(under(tensors, "in:"), under(tensors, "out:"))], tolerance=2e-3)
