"""What a data layer does to its images is in the report, and the generated programs do it."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from caffe_files import blob, data_layer_net, seeded
from code_cases import assert_files_are_required, execute, in_own_process
from flag_support import report_of
from harness import convert
from harness.runtime import isolated

IMAGES = seeded((2, 3, 7, 8)) * 100
MEAN = seeded((1, 3, 7, 8))
CENTRE = np.s_[:, :, 1:5, 2:6]
CHANNELS = np.float32([104, 117, 123]).reshape(3, 1, 1)
NOTHING = {"cropSize": None, "mean": [], "meanFile": None, "scale": 1, "otherSettings": []}
CASES = {
    "one mean": (
        ("MemoryData", "transform_param { scale: 0.00390625 mean_value: 128 }"),
        {"mean": [128], "scale": 0.00390625},
        (IMAGES - 128) / 256,
    ),
    "channels and a crop": (
        ("Data", "transform_param { mirror: true crop_size: 4 mean_value: [104, 117, 123] }"),
        {"cropSize": 4, "mean": [104, 117, 123]},
        IMAGES[CENTRE] - CHANNELS,
    ),
    "a mean file": (
        ("ImageData", 'transform_param { crop_size: 4 scale: 0.1 mean_file: "/data/mean.binaryproto" }'),
        {"cropSize": 4, "meanFile": "/data/mean.binaryproto", "scale": 0.1},
        (IMAGES - MEAN)[CENTRE] * 0.1,
    ),
    "the old format": (
        ("DATA", 'data_param { source: "db" scale: 0.5 mean_file: "mean.binaryproto" crop_size: 4 }'),
        {"cropSize": 4, "meanFile": "mean.binaryproto", "scale": 0.5},
        (IMAGES - MEAN)[CENTRE] * 0.5,
    ),
    "a fork's resizing": (
        ("AnnotatedData", "transform_param { mean_value: 5 resize_param { height: 7 width: 8 } }"),
        {"mean": [5], "otherSettings": ["resize_param"]},
        IMAGES - 5,
    ),
}


def remarks_of(report):
    return [remark for remark in report["diagnostics"] if remark["code"] == "preprocessing"]


@pytest.mark.parametrize("name", CASES)
def test_the_report_gives_the_steps_and_the_programs_take_them(name):
    settings, steps, expected = CASES[name]
    Path("mean.binaryproto").write_bytes(blob(MEAN))
    path = data_layer_net(*settings)
    report = report_of(path)
    assert report["inputs"][0]["preprocessing"] == NOTHING | steps
    assert [remark["severity"] for remark in remarks_of(report)] == ["note", *["warning"] * ("otherSettings" in steps)]

    folder = convert(path, "--driver python --emit python").path.parent
    np.save("raw.npy", IMAGES)
    np.save("ready.npy", expected)
    for program in (folder / "model_driver.py", folder / "model_graph.py"):
        for arguments in (["raw.npy"], ["ready.npy", "--preprocessed"]):
            in_own_process(program, *arguments, "--save", "out")
            np.testing.assert_allclose(np.load("out0.npy"), 2 * expected, atol=1e-4)
        (imported,) = isolated(lambda program=program: runpy.run_path(str(program))["Model"]().run([IMAGES]))
        np.testing.assert_allclose(imported, 2 * expected, atol=1e-4)


def test_the_mean_image_is_a_side_file():
    Path("mean.binaryproto").write_bytes(blob(MEAN))
    folder = convert(data_layer_net(*CASES["a mean file"][0]), "--driver python").path.parent
    np.save(folder / "raw.npy", IMAGES)
    assert_files_are_required([sys.executable, "model_driver.py", "raw.npy"], [folder / "model_mean.bin"])


@pytest.mark.parametrize("content", [None, b"\xff" * 9, blob(seeded((3, 2, 2)))])
def test_without_its_mean_image_the_driver_takes_no_raw_images(content):
    if content:
        Path("mean.binaryproto").write_bytes(content)
    converted = convert(data_layer_net(*CASES["a mean file"][0]), "--driver python")
    assert "The mean file '/data/mean.binaryproto' cannot be used" in converted.output
    np.save(converted.path.with_name("raw.npy"), IMAGES)
    done = execute([sys.executable, "model_driver.py", "raw.npy"], converted.path.parent)
    assert (done.returncode, "must come preprocessed" in done.stderr) == (1, True)


def test_an_input_layer_does_not_transform():
    shape = "input_param { shape { dim: [1, 3, 7, 8] } }"
    report = report_of(data_layer_net("Input", f"{shape} transform_param {{ scale: 0.5 }}"))
    assert "preprocessing" not in report["inputs"][0]
    assert "Caffe ignores transform_param" in remarks_of(report)[0]["message"]


def test_only_the_test_phase_counts():
    report = report_of(data_layer_net("Data", "", before="transform_param { scale: 3 } include { phase: TRAIN }"))
    assert "preprocessing" not in report["inputs"][0]
    assert remarks_of(report) == []
