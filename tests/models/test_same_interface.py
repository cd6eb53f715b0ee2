"""An app that was written for MNNConvert's file of a corpus model finds the same inputs and outputs in ours."""

import csv
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from harness import Converted, convert, run_module
from test_tensorflow import CORPUS, agrees, under

# MNNConvert's pip package reads no TorchScript.
FRAMEWORKS = {".onnx": "ONNX", ".pb": "TF", ".tflite": "TFLITE", ".caffemodel": "CAFFE"}


def cases():
    if not CORPUS.exists():
        return [pytest.param(None, None, marks=pytest.mark.skip(reason="there is no ../shared/corpus"))]
    rows = csv.DictReader((CORPUS / "cases.tsv").read_text().splitlines(), delimiter="\t")
    return [(row["file"], float(row["tolerance"])) for row in rows if Path(row["file"]).suffix in FRAMEWORKS]


def by_mnnconvert(source):
    target = Path("theirs.mnn").resolve()
    flags = ["-f", FRAMEWORKS[source.suffix], "--modelFile", source, "--MNNModel", target]
    flags += ["--prototxt", source.with_suffix(".prototxt")] if source.suffix == ".caffemodel" else []
    subprocess.run(
        [sys.executable, "-c", "import sys, _tools; _tools.mnnconvert(sys.argv)", *flags], capture_output=True
    )
    return Converted(target, "") if target.exists() else None


def outputs_of(converted):
    """As a Module lists them. Without names in the file, those are the results that nothing reads."""
    net = converted.net
    if net.outputName:
        return net.outputName
    ops, names = net.oplists, net.tensorName
    read = {index for op in ops for index in op.inputIndexes or []}
    return [names[index] for index in sorted({index for op in ops for index in op.outputIndexes or []} - read)]


def interface_of(converted, order):
    inputs = [(name, table.dtype, table.dformat) for name, table in converted.inputs.items()]
    return inputs, order(outputs_of(converted))


def is_right(converted, answers, tolerance):
    feeds, expected = under(answers, "in:"), under(answers, "out:")
    if converted.inputs.keys() - feeds.keys() or expected.keys() - set(outputs_of(converted)):
        return False
    listed = SimpleNamespace(outputName=outputs_of(converted))
    try:
        [actual] = run_module(
            SimpleNamespace(path=converted.path, inputs=converted.inputs, net=listed), [feeds], may_be_packed=True
        )
    except AssertionError:
        return False
    return all(agrees(actual[name], values, tolerance) for name, values in expected.items())


@pytest.mark.parametrize(("file", "tolerance"), cases())
def test_inputs_and_outputs_are_mnnconverts(file, tolerance):
    theirs = by_mnnconvert(CORPUS / file)
    if theirs is None:
        pytest.skip("MNNConvert refuses the model")
    # Its files of Caffe and TensorFlow models give their outputs no order.
    order = list if theirs.net.outputName else sorted
    ours, wanted = interface_of(convert(CORPUS / file), order), interface_of(theirs, order)
    if ours != wanted and not is_right(theirs, dict(np.load(CORPUS / f"{file}.npz")), tolerance):
        pytest.skip("MNNConvert's file is wrong")
    assert ours == wanted
