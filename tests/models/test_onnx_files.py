"""Reading ONNX files: how tensors are stored, what is wrong with a file, and the options that cut and shape it."""

import gzip
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import check, convert, floats, model, reference, refusal, run_module
from harness.converter import COMMAND
from onnx import TensorProto, helper, numpy_helper

X = floats(3, 80)


def chain():
    text = "(float[N, 80] x) => (y) { m = MatMul(x, w)  a = Add(m, b)  r = Relu(a)  y = Mul(r, m) }"
    return model(text, w=floats(80, 70), b=floats(70))


def written(data):
    path = Path("given.onnx").resolve()
    path.write_bytes(data)
    return path


def outputs_of(converted, **feeds):
    return run_module(converted, [feeds])[0]


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def make_unknown(node):
    node.op_type, node.domain = f"Mystery{node.op_type}", "example"


def test_nodes_may_come_in_any_order():
    source = chain()
    expected = reference(source, {"x": X})
    source.graph.node.reverse()
    check(source, {"x": X}, expected=expected)


def test_stale_declared_sizes_are_not_trusted():
    source = chain()
    expected = reference(source, {"x": X})
    source.graph.value_info.append(helper.make_tensor_value_info("a", TensorProto.FLOAT, [1, 7]))
    source.graph.output[0].type.tensor_type.shape.dim[0].dim_value = 1
    check(source, {"x": X}, expected=expected)


@pytest.mark.parametrize("count", [7, 20001])
@pytest.mark.parametrize(
    "kind",
    [
        "FLOAT",
        "DOUBLE",
        "FLOAT16",
        "BFLOAT16",
        "FLOAT8E4M3FN",
        "FLOAT8E5M2FNUZ",
        "FLOAT4E2M1",
        "INT64",
        "UINT32",
        "INT8",
        "INT4",
        "UINT2",
        "BOOL",
    ],
)
def test_typed_fields_hold_the_same_as_raw_data(kind, count):
    data_type = getattr(TensorProto, kind)
    values = (np.arange(count) % 4 - (0 if kind.startswith("U") else 2)).astype(
        helper.tensor_dtype_to_np_dtype(data_type)
    )
    text = """(float[N] x) => (float[N] y, float[N] z) {
        a = Cast<to = 1>(typed)  b = Cast<to = 1>(raw)  y = Add(x, a)  z = Sub(x, b) }"""
    source = model(text, opset=25, typed=values, raw=values)
    source.graph.initializer[0].CopyFrom(helper.make_tensor("typed", data_type, [count], values))
    x, wide = floats(count), values.astype(np.float32)
    check(source, {"x": x}, expected={"y": x + wide, "z": x - wide})


@pytest.mark.parametrize("indexes", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_initializers(indexes):
    source = model("(float[2, 3] x) => (float[2, 3] y) { y = Add(x, s) }")
    values, places = numpy_helper.from_array(np.float32([7, 9]), "s"), numpy_helper.from_array(np.array(indexes))
    source.graph.sparse_initializer.append(helper.make_sparse_tensor(values, places, [2, 3]))
    check(source, {"x": floats(2, 3)}, expected={"y": floats(2, 3) + np.float32([[0, 7, 0], [0, 0, 9]])})


def test_metadata_reaches_the_file():
    source = chain()
    helper.set_model_props(source, {"labels": "cat and dog"})
    assert b"cat and dog" in convert(source).path.read_bytes()


def with_external_data(location=None):
    path = Path("given.onnx").resolve()
    onnx.save(chain(), path, save_as_external_data=True, location="weights.bin", size_threshold=0)
    source = onnx.load(path, load_external_data=False)
    for weight in source.graph.initializer:
        next(entry for entry in weight.external_data if entry.key == "location").value = location or "./weights.bin"
    return written(source.SerializeToString())


def test_external_data_is_read():
    assert_close(outputs_of(convert(with_external_data()), x=X)["y"], reference(chain(), {"x": X})["y"])


def test_missing_external_data_is_named_once():
    assert refusal(with_external_data("lost.bin"), "missing-external-data").count("lost.bin") == 1


def test_short_external_data():
    path = with_external_data()
    Path("weights.bin").write_bytes(bytes(100))
    assert "weights.bin" in refusal(path, "damaged-file")


@pytest.mark.parametrize("location", ["../{folder.name}/weights.bin", "{folder}/weights.bin", "a\\..\\weights.bin"])
def test_external_data_stays_in_the_models_folder(location):
    refusal(with_external_data(location.format(folder=Path.cwd())), "unsafe-path")


@pytest.mark.parametrize(
    ("content", "code", "cause"),
    [
        (b"", "empty-file", "empty"),
        (b"some notes\n" * 20, "unknown-format", "known format"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "unknown-format", "Git LFS"),
        (b"\n<!DOCTYPE html><html></html>", "unknown-format", "web page"),
        (gzip.compress(b"model"), "unknown-format", "gzip"),
        (b"\x1c\0\0\0TFL3" + bytes(40), "damaged-file", "TFLite"),
        (b"\x0a\x06\x0a\x01a\x12\x01b" * 2, "invalid-graph", "two nodes are named"),
        (b"\x0a\x03net\xa2\x06\x03\x0a\x01a", "missing-external-data", ".prototxt"),
        (b"PK\x03\x04" + bytes(26) + b"model/data.pkl", "unknown-format", "zip archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_an_onnx_model(content, code, cause):
    assert cause in refusal(written(content), code)


def test_a_missing_file_a_converted_one_and_the_wrong_format():
    refusal(Path("absent.onnx").resolve(), "file-not-found")
    assert "an MNN model" in refusal(convert(chain()).path, "unknown-format", "-f ONNX")
    assert "an ONNX model" in refusal(chain(), "unknown-format", "-f TFLITE")


@pytest.mark.parametrize("kept", [2, 100, 20000, -6, -1])
def test_a_truncated_file(kept):
    assert "truncated" in refusal(written(chain().SerializeToString()[:kept]), "damaged-file")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda graph: graph.node[1].input.insert(0, "r"), "cycle"),
        (lambda graph: graph.node[2].input.insert(0, "ghost"), "'ghost'"),
        (lambda graph: graph.node[2].output.append("m"), "two producers"),
        (lambda graph: graph.node[2].output.append("w"), "two producers"),
        (lambda graph: graph.node[1].input.pop(), "input 1 is missing"),
    ],
)
def test_a_broken_graph(damage, cause):
    source = chain()
    damage(source.graph)
    assert cause in refusal(source, "invalid-graph")


def test_every_blocker_is_listed_with_the_cut_that_avoids_them():
    source = chain()
    make_unknown(source.graph.node[1])
    source.graph.node[2].attribute.append(helper.make_attribute("leak", 3))
    make_unknown(source.graph.node[3])
    said = refusal(source, "unsupported-op")
    for part in ("MysteryAdd", "Relu (opset 18)", "leak = 3", "MysteryMul", "--outputs m"):
        assert part in said
    assert_close(outputs_of(convert(source, "--outputs m"), x=X)["m"], X @ floats(80, 70))


def test_blockers_inside_bodies_are_listed():
    source = model(
        """(bool c, float[2] x) => (float[2] y) { d = Not(c)
            y = If(d) <then_branch = t () => (float[2] a) { a = Neg(x) },
                       else_branch = e () => (float[2] b) { b = Abs(x) }> }"""
    )
    for node in (source.graph.node[0], *(branch.g.node[0] for branch in source.graph.node[1].attribute)):
        make_unknown(node)
    said = refusal(source, "unsupported-op")
    assert all(f"Mystery{name}" in said for name in ("Not", "Neg", "Abs"))


def test_a_cut_input_takes_its_type_from_upstream():
    converted = convert(chain(), "--inputs a --outputs r")
    assert {name: table.dims for name, table in converted.inputs.items()} == {"a": [-1, 70]}
    assert_close(outputs_of(converted, a=floats(2, 70))["r"], floats(2, 70).clip(0))
    assert list(convert(chain(), "--inputs a").inputs) == ["a", "x"]


def test_a_cut_leaves_an_unsupported_stem_out():
    source = chain()
    make_unknown(source.graph.node[0])
    assert "--inputShape m:" in refusal(source, "needs-shape", "--inputs m")
    assert convert(source, "--inputs m --inputShape m:2x70").inputs["m"].dims == [2, 70]
    source.graph.value_info.append(helper.make_tensor_value_info("m", TensorProto.FLOAT, ["N", 70]))
    assert convert(source, "--inputs m").inputs["m"].dims == [-1, 70]


def test_input_shape_fixes_and_opens_dimensions():
    source = model("(float[N, 4] x) => (y) { y = Softmax(x) }")
    source.graph.input[0].name = source.graph.node[0].input[0] = "scope/x:0"
    converted = convert(source, "--inputShape scope/x:0:2x?")
    assert converted.inputs["scope/x:0"].dims == [2, -1]
    assert_close(outputs_of(converted, **{"scope/x:0": floats(2, 9)})["y"].sum(1), [1, 1])


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--outputs rr", "'r'"),
        ("--inputs mm", "'m'"),
        ("--inputShape xx:1x80", "'x'"),
        ("--inputShape x:80", "dimensions"),
        ("--inputShape x:1xx80", "1x3x?x224"),
        ("-f ONYX", "ONNX"),
    ],
)
def test_a_wrong_option_is_a_wrong_call(flags, advice):
    call = [*COMMAND, "--modelFile", written(chain().SerializeToString()), "--MNNModel", "out.mnn", *flags.split()]
    done = subprocess.run(call, capture_output=True, text=True)
    assert done.returncode == 2
    assert advice in done.stderr


def test_an_opset_past_the_known_ones_is_refused():
    text = "(float[2, 2] x) => (float[2, 2] y) { y = Gemm(x, x) }"
    convert(model(text, opset=29))
    assert "newest known opset" in refusal(model(text, opset=30), "unsupported-op")
