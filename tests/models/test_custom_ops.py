"""--allowCustomOp. To run such a file, the tests swap its Extra ops for real ones in the JSON form, as users do."""

import numpy as np
import onnx
import pytest
import test_tensorflow as tensorflow
import test_tflite as tflite
import test_torchscript as torchscript
from caffe_files import inputs, layer, stored_layer, write
from harness import convert, floats, model, reference, refusal, run_module
from mnn_files import theirs, tree_of, written

KEEP = "--allowCustomOp"
HEADER = '<ir_version: 10, opset_import: ["" : 18, "mine" : 1]> graph '


def custom_model(text, **weights):
    return model(HEADER + text, **weights)


def attributes_of(extra):
    return {attribute.key: attribute for attribute in extra.attr or []}


def with_tanh(converted):
    tree = tree_of(converted)
    for ops in [tree["oplists"], *(graph["nodes"] for graph in tree.get("subgraphs", []))]:
        for op in ops:
            if op["type"] == "Extra":
                op.update(type="UnaryOp", main_type="UnaryOp", main={"opType": "TANH"})
    return convert(written(tree))


def test_onnx_op_is_kept_as_mnnconvert_keeps_it():
    source = custom_model(
        """(float[2, 3] x) => (float[2, 3] y) {
            y = mine.Warp<a = 7, f = 0.5, s = "text", ints = [1, -2], reals = [0.25], names = ["a", "b"],
                          t = float[2] {1, 2}>(x, w)
        }""",
        w=floats(3),
    )
    assert KEEP in refusal(source, "unsupported-op")
    converted = convert(source, KEEP)
    assert converted.remarks_on("custom-op")
    ours, expected = (
        next(op for op in tree_of(file)["oplists"] if op["type"] == "Extra")
        for file in (converted, theirs(source, KEEP))
    )
    assert ours["main"] == expected["main"]
    assert len(ours["inputIndexes"]) == 2


@pytest.mark.parametrize("declared", ["", "<float[1, 8, 6, 6] t>"])
def test_the_ops_around_it_are_right_at_other_sizes(declared):
    text = """(float[N, 3, H, W] x) => (float[?, ?] y) %s {
        c = Conv<pads = [1, 1, 1, 1]>(x, w)  t = %s(c)  d = Conv(t, v)  s = Shape<end = 1>(t)
        target = Concat<axis = 0>(s, rest)  y = Reshape(d, target)
    }"""
    weights = {"w": floats(8, 3, 3, 3), "v": floats(4, 8, 1, 1), "rest": [-1]}
    converted = convert(custom_model(text % (declared, "mine.Squash"), **weights), KEEP)
    assert ("taken to be of f32" in converted.output) == (not declared)
    feeds = {"x": floats(2, 3, 5, 4)}
    expected = reference(model(text % ("", "Tanh"), **weights), feeds)["y"]
    np.testing.assert_allclose(run_module(with_tanh(converted), [feeds])[0]["y"], expected, atol=1e-4)


def test_results_have_their_declared_types_and_twins_stay_apart():
    source = custom_model(
        """(float[4] x) => (float[2] y, int64[2] j) <int64[2] i> {
            unread, i = mine.Pick(x, "", x)  other, j = mine.Pick(x, "", x)  y = Gather(x, i)
        }"""
    )
    picks = [op for op in convert(source, KEEP).ops if op.type == "Extra"]
    assert [(len(op.inputIndexes), len(op.outputIndexes)) for op in picks] == [(3, 2), (3, 2)]


def test_in_a_loop():
    source = custom_model(
        """(float[3] x, int64 n) => (float[3] y) {
            y = Loop(n, "", x) <body = step (int64 i, bool go, float[3] a) => (bool on, float[3] z)
                { on = Identity(go)  z = mine.Squash(a) }>
        }"""
    )
    (result,) = run_module(with_tanh(convert(source, KEEP)), [{"x": floats(3), "n": np.array(2)}])
    np.testing.assert_allclose(result["y"], np.tanh(np.tanh(floats(3))), atol=1e-4)


def test_what_an_extra_op_cannot_hold_is_refused():
    source = custom_model("(float[3] x) => (float[3] y) { y = mine.Call<body = inner () => (z) { z = Relu(x) }>(x) }")
    assert "'body'" in refusal(source, "unsupported-attribute", KEEP)
    source.graph.node[0].attribute[0].CopyFrom(onnx.helper.make_attribute("words", ["word"] * 5000))
    refusal(source, "limit-exceeded", KEEP)


def test_a_known_op_that_is_refused_stays_refused():
    source = model("(float[3] x) => (float[3] y) { y = Dropout(x, half, yes) }", half=0.5, yes=True)
    assert KEEP not in refusal(source, "unsupported-op", KEEP)


def test_tensorflow():
    settings = {"T": "type: DT_FLOAT", "on": "b: true", "mode": 's: "fast"', "sizes": "list { i: 2 i: 3 }"}
    path = tensorflow.graph(
        tensorflow.node("both", "Fork", "x", **settings), tensorflow.node("y", "Sub", "both:1", "both")
    )
    assert KEEP in refusal(path, "unsupported-op")
    (op,) = [op for op in convert(path, KEEP).ops if op.type == "Extra"]
    kept = attributes_of(op.main)
    assert (op.main.engine, op.main.type, len(op.outputIndexes)) == ("Tensorflow", "Fork", 2)
    assert (kept["T"].type, kept["on"].b, kept["mode"].s, kept["sizes"].list.i) == ("DT_FLOAT", True, "fast", [2, 3])

    path = tensorflow.graph(tensorflow.node("t", "Squash", "x"), tensorflow.node("y", "Neg", "t"))
    (result,) = run_module(with_tanh(convert(path, KEEP)), [{"x": tensorflow.X}])
    np.testing.assert_allclose(result["y"], -np.tanh(tensorflow.X), atol=1e-4)


def test_tensorflow_declared_results():
    shapes = "list { shape { dim { size: 3 } dim { size: 5 } } shape { } }"
    path = tensorflow.graph(
        tensorflow.node("both", "Fork", "x", Tout="list { type: DT_INT32 type: DT_FLOAT }", _output_shapes=shapes),
        tensorflow.node("y", "Size", "both"),
        tensorflow.node("z", "Neg", "both"),
    )
    converted = convert(path, KEEP)
    assert [len(op.outputIndexes) for op in converted.ops if op.type == "Extra"] == [2]
    assert [15] in [blob.int32s for blob in converted.parameters("Const")]
    assert "taken to be" not in converted.output


def test_tflite():
    path = tflite.model_file("unsupported")
    assert KEEP in refusal(path, "unsupported-op")
    converted = convert(path, f"{KEEP} --outputs FlexZeta_3")
    kinds = [(extra.engine, extra.type) for extra in converted.parameters("Extra")]
    assert kinds == [("Tflite", "MyLayer"), ("Tflite", "FlexZeta")]
    (result,) = run_module(with_tanh(converted), [{"input_0": floats(2, 3)}])
    np.testing.assert_allclose(result["FlexZeta_3"], np.tanh(np.tanh(np.abs(floats(2, 3)))), atol=1e-4)


def test_tflite_options():
    known, unknown = b"TFLite_Detection_PostProcess", b"TFLite_Detection_PostProcesX"
    name = next(key[:-6] for key, data in tflite.STORED.items() if key.endswith("/model") and known in data.tobytes())
    path = tflite.model_file(name, lambda data: data.replace(known, unknown))
    extra = convert(path, KEEP).parameters("Extra")[0]
    assert np.int8(extra.info).tobytes() in path.read_bytes()
    assert attributes_of(extra)["max_detections"].i > 0


def test_caffe():
    settings = "squash_param { gain: 0.5 axis: 1 axis: 2 mode: FAST inner { on: true } }"
    definition = inputs(x=(1, 2, 3, 3)) + layer("Squash", settings, tops="t") + layer("ReLU", bottoms="t", name="relu")
    path = write(definition, stored_layer("layer", floats(2), kind="Squash"))
    assert KEEP in refusal(path, "unsupported-op")
    converted = convert(path, KEEP)
    (extra,) = converted.parameters("Extra")
    kept = {key.removeprefix("squash_param."): value for key, value in attributes_of(extra).items()}
    assert (extra.engine, extra.type) == ("Caffe", "Squash")
    assert (kept["gain"].f, kept["axis"].list.i, kept["mode"].s, kept["inner.on"].b) == (0.5, [1, 2], "FAST", True)
    assert kept["blob0"].tensor.float32s == floats(2).tolist()
    x = floats(1, 2, 3, 3)
    np.testing.assert_allclose(run_module(with_tanh(converted), [{"x": x}])[0]["y"], np.tanh(x).clip(0), atol=1e-4)


def test_caffe_python_layer():
    path = write(inputs(x=(1, 2)) + layer("Python", 'python_param { module: "mine" layer: "Squash" }'))
    (extra,) = convert(path, KEEP).parameters("Extra")
    assert (extra.type, attributes_of(extra)["python_param.layer"].s) == ("Python", "Squash")


def torchscript_with(code):
    old = b"_0 = __torch__.torch.nn.functional.elu(input, 1., False, )"
    return torchscript.repacked("mlp", lambda _, content: content.replace(old, code))


def test_torchscript():
    path = torchscript_with(b'a, b = ops.mine.fork(input, 2, [0.5, 1.5], mode="fast")\n    _0 = torch.sub(a, b)')
    assert KEEP in refusal(path, "unsupported-op")
    (op,) = [op for op in convert(path, KEEP).ops if op.type == "Extra"]
    kept = attributes_of(op.main)
    assert (op.main.engine, op.main.type, len(op.outputIndexes)) == ("Torch", "mine::fork", 2)
    assert (kept["arg1"].i, kept["arg2"].list.f, kept["mode"].s) == (2, [0.5, 1.5], "fast")


@pytest.mark.parametrize("code", [b"_0 = torch.%s(input)", b"_1 = torch.%s_(input)\n    _0 = input"])
def test_torchscript_results_reach_their_readers(code):
    feeds, flags = [{"input": floats(2, 4)}], f"{KEEP} --inputShape input:2x4"
    expected = run_module(convert(torchscript_with(code % b"tanh"), flags), feeds)[0]["output"]
    actual = run_module(with_tanh(convert(torchscript_with(code % b"squash"), flags)), feeds)[0]["output"]
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_warnings_of_one_kind_stop_at_256():
    steps = "  ".join(f"t{index + 1} = mine.Op{index}(t{index})" for index in range(257))
    assert convert(custom_model(f"(float[1] t0) => (t257) {{ {steps} }}"), KEEP).output.count("[custom-op]") == 256


def test_an_attribute_needs_the_key_that_the_runtime_requires():
    source = custom_model("(float[3] x) => (float[3] y) { y = mine.Warp<a = 7>(x) }")
    tree = tree_of(convert(source, KEEP))
    del tree["oplists"][-1]["main"]["attr"][0]["key"]
    assert "has no key" in refusal(written(tree), "damaged-file", KEEP)
