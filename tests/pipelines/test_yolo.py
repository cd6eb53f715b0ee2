"""Ultralytics' export arguments and its loader, on a detector with random weights."""

import json
from pathlib import Path

import numpy as np
import pytest
from harness import convert
from harness.mnn_file import read_net
from outside import PROGRAMS, located, run

# The flags, and the error that is allowed, as a share of what another picture changes.
FORMS = {"": 1e-3, "--fp16": 1e-2, "--weightQuantBits 8": 0.15}


@pytest.mark.parametrize("name", ["yolo11n"])
def test_a_detector_is_right_in_all_three_forms(name):
    python = located("TOMNN_PIPELINE_PYTHON")
    run(python, PROGRAMS / "yolo.py", "export", name)
    label = Path("label.json").read_text()
    source = Path(f"{name}.onnx").resolve()
    files = [convert(source, ["-f", "ONNX", "--bizCode", label, *flags.split()]).path for flags in FORMS]
    run(python, PROGRAMS / "yolo.py", "predict", *files)

    answers = np.load("answers.npz")
    for file, (flags, allowed) in zip(files, FORMS.items(), strict=True):
        result = np.load(f"{file}.npz")
        assert read_net(file).bizCode == label
        assert result["first_name"] == json.loads(label)["names"]["0"]
        for part, rows in {"boxes": slice(0, 4), "scores": slice(4, None)}.items():
            expected = answers["expected"][:, rows]
            error, change = (np.linalg.norm(x[:, rows] - expected) for x in (result["actual"], answers["other"]))
            print(f"{name} {flags}: {part} are off by {error / change:.2g} of the change")
            assert error < allowed * change, (flags, part)
    assert files[2].stat().st_size < 0.6 * files[1].stat().st_size < 0.36 * files[0].stat().st_size
