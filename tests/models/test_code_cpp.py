"""The C++ that --emit and --driver write, compiled against the MNN build that MNN_ROOT names."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from caffe_files import blob, data_layer_net
from code_cases import (
    HOSTILE_NAMES,
    MODELS,
    NOT_UTF8,
    assert_files_are_required,
    check_program,
    cnn,
    custom,
    execute,
    hostile,
    loop_in_branch,
    outputs_of,
    picky,
    with_bytes_in_names,
)
from harness import convert, floats
from harness.mnn_build import build_flags, needs_mnn_build
from test_caffe_transform import CASES, IMAGES, MEAN

pytestmark = needs_mnn_build


def compiled(folder, role):
    flags = [
        "-std=c++11",
        "-Wall",
        "-Werror",
    ]
    done = execute([os.environ.get("CXX", "c++"), *flags, f"model_{role}.cpp", *build_flags(), "-o", role], folder)
    assert done.returncode == 0, done.stderr
    return [str(folder / role)]


def generate(source, flags=""):
    return convert(source, f"--emit cpp --driver cpp --useGeluApproximation=0 {flags}").path.parent


@pytest.mark.parametrize("role", ["graph", "driver"])
@pytest.mark.parametrize("name", MODELS)
def test_program_gives_the_answers_of_the_source(name, role):
    source, feeds = MODELS[name]()
    folder = generate(source)
    program = compiled(folder, role)
    check_program(program, folder, source, feeds)
    if name == "loop_in_branch":
        check_program(program, folder, *loop_in_branch(50))
        check_program(program, folder, *loop_in_branch(3, take_loop=False))


@pytest.mark.parametrize("role", ["graph", "driver"])
def test_compressed_weights_runtime_options_and_the_command_line(role):
    source, feeds = cnn()
    folder = generate(source, "--weightQuantBits 8 --saveExternalData --threads 2 --precision high --power low")
    text = (folder / f"model_{role}.cpp").read_text()
    assert all(word in text for word in ("Precision_High", "Power_Low", "Memory_Normal", "MNN_FORWARD_CPU"))
    program = compiled(folder, role)
    check_program(program, folder, source, feeds, tolerance=0.05)
    assert "scores <f4 (1,10,)" in execute(program, folder).stdout
    for wrong, problem in [(np.zeros((1, 3, 17, 16)), "of the type <f4"), (floats(5), "rank of image")]:
        np.save(folder / "wrong.npy", wrong)
        done = execute([*program, "wrong.npy"], folder)
        assert (done.returncode, problem in done.stderr) == (1, True)


@pytest.mark.parametrize("role", ["graph", "driver"])
def test_names_stay_text(role):
    source = hostile(['"\n??/', "end\\", "@@@@", *HOSTILE_NAMES, "*/?\0?", "v@@@@1"])
    folder = generate(with_bytes_in_names(source, NOT_UTF8[1]))
    check_program(compiled(folder, role), folder, source)


def test_stubs_compile_and_can_be_filled_in():
    folder = generate(custom(), "--allowCustomOp")
    assert "the custom op Stretch" in execute(compiled(folder, "graph"), folder).stderr
    text = (folder / "model_graph.cpp").read_text()
    assert text.count("// TODO") == 2
    for body in (
        'inputs[0] * _Scalar<float>(attributes.at("factor").numbers[0])',
        "inputs[0] * _Scalar(3.f), inputs[0]",
    ):
        text = re.sub(r'fail\("the custom op .*', f"return {{{body}}};", text, count=1)
    (folder / "model_graph.cpp").write_text(text)
    x = floats(2, 3)
    np.testing.assert_allclose(outputs_of(compiled(folder, "graph"), folder, [x])[0], -5 * x, rtol=1e-5)


@pytest.mark.parametrize(("role", "file"), [("graph", "model_weights.mnn"), ("driver", "model.mnn.weight")])
def test_files_are_required(role, file):
    folder = generate(cnn()[0], "--saveExternalData")
    assert_files_are_required(compiled(folder, role), [folder / file])


@pytest.mark.parametrize("role", ["graph", "driver"])
def test_made_up_inputs_are_those_that_work(role):
    folder = generate(picky())
    assert np.isfinite(outputs_of(compiled(folder, role), folder, [])[0]).all()


@pytest.mark.parametrize("role", ["graph", "driver"])
@pytest.mark.parametrize("name", ["channels and a crop", "a mean file"])
def test_images_are_preprocessed(name, role):
    settings, _, expected = CASES[name]
    Path("mean.binaryproto").write_bytes(blob(MEAN))
    folder = generate(data_layer_net(*settings))
    program = compiled(folder, role)
    for command, images in [(program, IMAGES), ([*program, "--preprocessed"], expected)]:
        np.testing.assert_allclose(outputs_of(command, folder, [images])[0], 2 * expected, atol=1e-4)
