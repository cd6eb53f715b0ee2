"""Shapes as people type them, and text files as their editors save them."""

import json
import shlex
from pathlib import Path

import pytest
import test_tensorflow
import test_tflite
import test_torchscript
from caffe_files import inputs, layer, stored_layer, write
from flag_support import written, wrong_call
from harness import convert, model, refusal
from harness.converter import tomnn

SPELLINGS = ["1x3x?x8", "1,3,?,8", "[1, 3, -1, 8]", "(1, 3, None, 8)", "1*3*?*8", "1×3×?×8", " 1 x 3 x H x 8 "]
SPELLINGS += ["1 3 ? 8", "[1, 3, max_side, 8,]", "（1，3，2*half，8）"]


def lone():
    return model("(float[N, C, H, W] x) => (y) { t = Neg(x)  y = Relu(t) }")


def pair():
    return model("(float[N, C] a, float[K] b) => (y) { y = Add(a, b) }")


def shapes(source, *flags):
    return [list(table.dims or []) for table in convert(source, flags).inputs.values()]


def config(text):
    return "--inputConfigFile", str(written("config.txt", text))


@pytest.mark.parametrize("text", SPELLINGS)
def test_a_shape_means_what_it_says(text):
    for flags in (("--inputShape", f"x:{text}"), ("--inputShape", text)):
        assert shapes(lone(), *flags) == [[1, 3, -1, 8]]
    for lines in (f"input_size = 1\ninput_names = x\ninput_dims = {text}\n", f"input_dims = {text}"):
        assert shapes(lone(), *config(lines)) == [[1, 3, -1, 8]]


@pytest.mark.parametrize("text", ["a:2x4,b:4", "a:2,4,b:4", "a:[2, 4], b:(4,)", "b:4,a:2*4,"])
def test_a_name_starts_the_next_shape(text):
    assert shapes(pair(), "--inputShape", text) == [[2, 4], [4]]


@pytest.mark.parametrize("text", ["2x4,4", "[2, 4], [4]", "(2,4),\n(4,)", "2*4, 4", '"2x4,4"'])
def test_a_config_lists_several_shapes(text):
    assert shapes(pair(), *config(f"input_size = 2\ninput_names = a, b\ninput_dims = {text}")) == [[2, 4], [4]]


@pytest.mark.parametrize(
    "text", ["x", "1,,3,8,8", "1x3,8x8", "1,3,8,8.5", "[1,3,8,8", "1;3;8;8", "-2,3,8,8", "x=1,3,8,8"]
)
def test_what_is_no_shape_is_refused(text):
    assert f"cannot read '{text}'" in wrong_call(lone(), shlex.join([f"--inputShape={text}"]))


def test_a_shape_that_may_be_for_several_inputs_is_refused():
    both = model("(float[N] a, float[N] b) => (y) { y = Add(a, b) }")
    for flags in ("--inputShape 4", "--inputShape a:4 --inputShape 4", "--inputs a,b --inputShape 4"):
        assert "several, such as 'a' and 'b'" in wrong_call(both, flags)
    unparted = config("input_names = a,b\ninput_dims = 2,4,4")
    assert "2 input_names and 3 input_dims" in wrong_call(pair(), shlex.join(unparted))


def test_the_flag_wins_over_the_config_and_serves_a_cut():
    assert shapes(lone(), *config("input_names = x\ninput_dims = 1x1x1x1"), "--inputShape", "1,2,3,4") == [[1, 2, 3, 4]]
    assert shapes(lone(), "--inputs", "t", "--inputShape", "1,2,3,4") == [[1, 2, 3, 4]]


def caffe_model():
    return write(inputs(x=(1, 2, 4, 4)) + layer("ReLU"), stored_layer("layer"))


def tensorflow_model():
    """A placeholder with a default is no second input."""
    node = test_tensorflow.node
    one = node("one", "Const", value="tensor { dtype: DT_FLOAT float_val: 1 }")
    scale = node("scale", "PlaceholderWithDefault", "one", dtype="type: DT_FLOAT", shape="shape {}")
    return test_tensorflow.graph(one, scale, node("y", "Mul", "x", "scale"))


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (caffe_model, "3,2,5,6"),
        (tensorflow_model, "7"),
        (lambda: test_tflite.model_file("appended_buffers"), "3,8"),
        (lambda: test_torchscript.model("vision"), "2,4,10,14"),
        (lambda: test_torchscript.model("convnet"), "2,3,6,10"),
    ],
)
def test_a_lone_input_needs_no_name_in_any_format(source, text):
    assert shapes(source(), "--inputShape", text) == [json.loads(f"[{text}]")]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_is_named(encoding):
    def widened(path):
        path.write_bytes(path.read_text().encode(encoding))
        return path

    words = f"is text in {encoding[:6].upper()}"
    caffe = caffe_model()
    definition = widened(caffe.with_suffix(".prototxt"))
    for source in (caffe.with_suffix(".caffemodel"), definition, widened(tensorflow_model()), widened(json_form())):
        assert words in refusal(source, "damaged-file")
    for flag, text in (("inputConfigFile", "input_dims = 1x3x8x8"), ("compressionParamsFile", '{"algo": []}')):
        assert words in wrong_call(lone(), f"--{flag} {widened(written('settings.txt', text))}")


def json_form():
    assert tomnn(convert(lone()).path, "--JsonFile", "model.json").returncode == 0
    return Path("model.json").resolve()


def test_no_break_spaces_are_spaces():
    def pasted(path):
        path.write_text(path.read_text().replace(" ", "\u00a0"))
        return path

    for path in (caffe_model().with_suffix(".prototxt"), tensorflow_model(), json_form()):
        plain = convert(path).path.read_bytes()
        assert convert(pasted(path)).path.read_bytes() == plain
    assert shapes(lone(), *config("input_names\u00a0=\u00a0x\ninput_dims\u00a0=\u00a01x2x3x4")) == [[1, 2, 3, 4]]


@pytest.mark.parametrize(
    ("rewrite", "cause"),
    [
        (lambda text: "// Edited\n" + text, "JSON has no comments"),
        (lambda text: f"```json\n{text}```", "Markdown fence"),
        (lambda text: text.rstrip()[:-1] + ",}", "a comma follows the last item"),
    ],
)
def test_what_json_does_not_allow_is_named(rewrite, cause):
    assert cause in refusal(written("edited.json", rewrite(json_form().read_text())), "damaged-file")
    params = written("params.json", rewrite('{"version": "1"}'))
    assert cause in wrong_call(lone(), f"--compressionParamsFile {params}")


def test_typographic_quotes_are_named():
    assert "typographic quotes" in refusal(written("net.prototxt", "name: “net”"), "damaged-file")
