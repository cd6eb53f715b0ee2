"""Holds a file that the page wrote against the source framework's answers, on the real MNN runtime.

judge.py CASE FILE.mnn     exits with 0 if the file is right
judge.py write FILE.zip    writes the SavedModel of the case `saved-model`
"""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/models"))

import numpy as np  # noqa: E402
import onnxruntime  # noqa: E402
import test_tensorflow  # noqa: E402
import test_tflite  # noqa: E402
import test_torchscript  # noqa: E402
from harness import Converted, run_module  # noqa: E402

TOLERANCE = 5e-4


def classifier(order=(0, 1, 2, 3)):
    """The ONNX, TensorFlow and Caffe samples are one network."""
    image = np.random.default_rng(0).normal(0, 30, (1, 3, 64, 64)).astype(np.float32)
    [scores] = onnxruntime.InferenceSession(ROOT / "build/web/samples/classifier.onnx").run(None, {"image": image})
    return {"image": image.transpose(order)}, {"scores": scores}, TOLERANCE


def tflite():
    feeds, answers = (test_tflite.under(f"int8_network/0/{side}/") for side in ("in", "out"))
    return feeds, answers, test_tflite.TOLERANCES["int8_network"]


CASES = {
    "classifier": classifier,
    "channels-last-classifier": lambda: classifier((0, 2, 3, 1)),
    "tflite": tflite,
    "torch": lambda: (*test_torchscript.recorded("convnet")[0], TOLERANCE),
    "saved-model": lambda: (*test_tensorflow.runs_of("saved_signatures")[0], TOLERANCE),
}


def judge(case, path):
    feeds, answers, tolerance = CASES[case]()
    [results] = run_module(Converted(path, ""), [feeds])
    assert sorted(results) == sorted(answers)
    for name, expected in answers.items():
        assert results[name].shape == expected.shape, name
        np.testing.assert_allclose(results[name], expected, rtol=0, atol=tolerance * np.abs(expected).max())


if __name__ == "__main__":
    case, path = sys.argv[1], Path(sys.argv[2])
    if case == "write":
        path.write_bytes(test_tensorflow.stored()["saved_signatures/model"].tobytes())
    else:
        judge(case, path)
