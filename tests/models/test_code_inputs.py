"""What the generated Python needs before it can run: its files, and inputs that are read, made up or preprocessed."""

import csv
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from caffe_files import CORPUS
from code_cases import assert_files_are_required, cnn, execute, in_own_process, picky
from harness import convert, floats, model

BOTH = "--emit python --driver python"
GRAPH, DRIVER = ([sys.executable, f"model_{role}.py"] for role in ("graph", "driver"))


def corpus_models():
    """Those with answers. The rest are there to be refused, or need more than a file name."""
    if not CORPUS.exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason="there is no ../shared/corpus"))]
    return [row["file"] for row in csv.DictReader((CORPUS / "cases.tsv").read_text().splitlines(), delimiter="\t")]


@pytest.mark.parametrize("file", corpus_models())
def test_the_driver_of_a_corpus_model_runs_without_arguments(file):
    converted = convert(CORPUS / file, "--driver python")
    in_own_process(converted.path.with_name("model_driver.py"), "--save", "out")
    assert len(list(Path().glob("out*.npy"))) == len(converted.net.outputName)


def stored_pairs():
    """A .mnn file, which takes no batch of one."""
    source = model("(float[N, 9] x) => (y) { y = Reshape(x, shape) }", shape=[2, -1])
    return convert(source).path


@pytest.mark.parametrize("source", [picky, stored_pairs])
def test_made_up_inputs_are_those_that_work(source):
    folder = convert(source(), BOTH).path.parent
    for role in ("graph", "driver"):
        in_own_process(folder / f"model_{role}.py", "--save", role)
        assert np.isfinite(np.load(f"{role}0.npy")).all()


def test_the_driver_requires_its_weights():
    converted = convert(cnn()[0], "--driver python --saveExternalData")
    assert_files_are_required(DRIVER, [converted.weight_path])
    converted.path.unlink()
    assert "model.mnn" in execute(DRIVER, converted.path.parent).stderr


def test_the_graph_requires_its_side_files():
    text = "(float[1, 9, 4] boxes, float[1, 1, 9] s) => (y) { t = Add(s, w)  y = NonMaxSuppression(boxes, t, most) }"
    folder = convert(model(text, w=floats(1, 1, 9), most=[3]), "--emit python").path.parent
    cnn_folder = convert(cnn()[0], "--emit python").path.parent
    assert_files_are_required(GRAPH, [*folder.glob("model_non*.mnn"), cnn_folder / "model_weights.mnn"], count=2)


@pytest.fixture
def driver():
    source = model("(float[2] a, float[2] b, int64[2] c) => (x, y, z) { x = Neg(a)  y = Neg(b)  z = Neg(c) }")
    return convert(source, "--driver python").path.with_name("model_driver.py")


A, B, C = np.float32([1, 2]), np.float64([3, 4]), np.int64([5, 6])
ARRANGEMENTS = {
    "names": {"all.npz": {"c": C, "y": -B, "b": B, "a": A}},
    "numbers": {"all.npz": {"arr_2": C, "arr_0": A, "arr_1": B}},
    "stems": {"c.npy": C, "b.npy": B, "a.npy": A},
    "order around a stem": {"first.npy": A, "second.npy": C, "b.npy": B},
    "a lone array": {"one.npz": {"any": A}, "rest.npz": {"c": C, "b": B}},
}


def saved(files):
    for name, content in files.items():
        np.savez(name, **content) if isinstance(content, dict) else np.save(name, content)
    return list(files)


@pytest.mark.parametrize("name", ARRANGEMENTS)
def test_arrays_find_their_inputs_as_in_the_check(driver, name):
    in_own_process(driver, *saved(ARRANGEMENTS[name]), "--save", "out")
    np.testing.assert_array_equal([np.load(f"out{index}.npy") for index in range(3)], [-A, -B, -C])


def test_inputs_that_an_archive_leaves_out_are_made_up(driver):
    in_own_process(driver, *saved({"some.npz": {"b": B, "c": C}}), "--save", "out")
    np.testing.assert_array_equal(np.load("out1.npy"), -B)


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"typo.npz": {"a": A, "bb": B}}, "no input left for 'bb'"),
        ({"a.npy": A, "again.npz": {"a": A, "b": B}}, "no input left for 'a'"),
        ({f"{index}.npy": A for index in range(4)}, "no input left for '3'"),
        ({"empty.npz": {}}, "holds no array"),
    ],
)
def test_arrays_without_an_input_are_an_error(driver, files, problem):
    with pytest.raises(ValueError, match=problem):
        runpy.run_path(str(driver))["read_inputs"](saved(files))
