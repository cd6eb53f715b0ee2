"""Runs the converter's own check, and plants faults for it to find."""

import json
import shlex
import tempfile
from pathlib import Path

import numpy as np
import onnx

from .converter import Converted, convert, tomnn

EXIT_CODES = {"passed": 0, "failed": 1, "not-checked": 3}


def _saved(source):
    if not isinstance(source, onnx.ModelProto):
        return source
    path = Path(tempfile.mkdtemp(dir=".")).resolve() / "model.onnx"
    onnx.save(source, path)
    return path


def run_check(source, flags="", file=None):
    """The exit code and the printed JSON, for a fresh conversion or else for `file`, a `Converted`."""
    target = ["--checkFile", file.path] if file else ["--MNNModel", "checked.mnn", "--check"]
    done = tomnn("--modelFile", _saved(source), *target, "--json", *shlex.split(flags))
    # A flag that the command itself refuses gives no JSON.
    return done.returncode, json.loads(done.stdout) if done.stdout else {"stderr": done.stderr}


def check_report(source, flags="", file=None):
    status, printed = run_check(source, flags, file)
    assert printed.get("check"), printed
    assert status == EXIT_CODES[printed["check"]["verdict"]], printed
    return printed["check"]


def codes_in(report):
    return [diagnostic["code"] for diagnostic in report["diagnostics"]]


def edited(converted, edit):
    """The file after `edit` has changed its JSON form in place."""
    text = converted.path.with_suffix(".json")
    assert tomnn("-f", "MNN", "--modelFile", converted.path, "--JsonFile", text).returncode == 0
    net = json.loads(text.read_text())
    edit(net)
    text.write_text(json.dumps(net))
    return Converted(convert(text).path, "")


def write_test_folder(feeds, answers, folder="answers"):
    """In MNNConvert's form."""
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    for name, values in (answers | feeds).items():
        path = folder / f"{name}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        array = np.asarray(values)
        np.savetxt(path, array.ravel(), "%.9g" if array.dtype.kind == "f" else "%d")
    inputs = [{"name": name, "shape": list(np.shape(values))} for name, values in feeds.items()]
    (folder / "input.json").write_text(json.dumps({"inputs": inputs, "outputs": list(answers)}))
    return folder
