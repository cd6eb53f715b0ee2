"""Every row of the manual's op tables is in a model that is held against its framework's answers."""

import inspect
import io
import json
import re
import zipfile
from pathlib import Path

import pytest
import test_caffe_files
import test_tensorflow
import test_tflite
import test_torch_export
import test_torchscript
from caffe_cases import CASES
from harness import convert

MANUAL = Path(__file__).resolve().parents[2] / "docs/ops.md"


def rows_of(section):
    table = re.search(rf"^## {section}\n(.*?)(?=^## |\Z)", MANUAL.read_text(), re.S | re.M)[1]
    return set(re.findall(r"^\| `?([\w:]+)", table, re.M)[1:])


def entries_of(content, suffix):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name.endswith(suffix)}


def tensorflow_ops():
    found = set(re.findall(r'op: "(\w+)"', "".join(test_tensorflow.RETIRED_OPS)))
    for case in test_tensorflow.TESTED:
        model = test_tensorflow.stored()[f"{case}/model"].tobytes()
        if case.startswith("saved"):
            [model] = entries_of(model, "saved_model.pb").values()
        # A node's op is its field 2.
        for length, text in re.findall(rb"\x12(.)(?=(_?[A-Z]\w+))", model, re.S):
            found.add(text[: ord(length)].decode())
    return found


def tflite_ops():
    return {op for name in [*test_tflite.ANSWERED, "random"] for op in test_tflite.STORED[f"{name}/ops"]}


def caffe_layers():
    """Layers that make no sense alone are in the tests of whole files."""
    checks = [each for each in inspect.getsource(test_caffe_files).split("\ndef test_") if "check(" in each]
    in_nets = set(re.findall(r'layer\("(Silence|Parameter|DummyData|ContinuationIndicator)"', "".join(checks)))
    return in_nets | {case.kind for case in CASES.values()}


def torchscript_ops():
    """Those that the converter runs in the tested conversions, so not one in a branch that is never taken."""
    calls = [(name, {}) for name in test_torchscript.TRACED + test_torchscript.SCRIPTED + ["fixed_sizes", "detector"]]
    calls += [(name, {}) for name in test_torchscript.QUANTIZED]
    calls += [(name, test_torchscript.recorded(name)[-1][0]) for name in test_torchscript.WITH_SIZES]
    assert {name for name, _ in calls} == test_torchscript.TESTED
    found = set()
    for name, feeds in calls:
        flags = " ".join(f"--inputShape {key}:{'x'.join(map(str, x.shape))}" for key, x in feeds.items())
        printed = convert(test_torchscript.model(name), f"--json {flags}").output
        found |= {op.removeprefix("aten::") for op in json.loads(printed)["report"]["sourceOps"]}
    for name in test_torch_export.ARCHIVES["2.9"]:
        found |= set(
            re.findall(r'"target": "torch.ops.(?:aten.)?(\w+(?:\.\w+)?)\.\w+"', test_torch_export.program_text(name))
        )
    found = {name.replace(".", "::") for name in found}
    return found | {name.removesuffix("_") for name in found if not name.endswith("__")}


@pytest.mark.parametrize(
    ("section", "tested"),
    [("TensorFlow", tensorflow_ops), ("TFLite", tflite_ops), ("Caffe", caffe_layers), ("PyTorch", torchscript_ops)],
)
def test_every_row_has_a_test(section, tested):
    rows = rows_of(section)
    assert rows
    assert sorted(rows - tested()) == []
