"""The sources of the page's whole journeys, and the verdict of the real MNN runtime on their downloads.

journeys.py write             writes the sources into the working folder
journeys.py JOURNEY PATH      exits with 0 if the download is right
"""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/models"))

import numpy as np  # noqa: E402
import onnx  # noqa: E402
import onnxruntime  # noqa: E402
import test_repair  # noqa: E402
from harness import Converted, floats, run_module  # noqa: E402
from language_engine import Folder  # noqa: E402
from language_files import write_folder  # noqa: E402


def write():
    onnx.save(test_repair.output_that_overflows(), "wide.onnx")
    for seed in range(2):
        np.save(f"input{seed}.npy", floats(4, 64, seed=seed))
    write_folder("llama3")


def int8(path):
    """On a picture that it has not seen, prepared as for ImageNet."""
    pixels = np.random.default_rng(0).integers(0, 256, (1, 64, 64, 3)) / 255
    image = ((pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(0, 3, 1, 2).astype(np.float32)
    [expected] = onnxruntime.InferenceSession(ROOT / "build/web/samples/classifier.onnx").run(None, {"image": image})
    converted = Converted(path, "")
    assert any(tensor.quantInfo for tensor in converted.net.extraTensorDescribe)
    [results] = run_module(converted, [{"image": image}])
    np.testing.assert_allclose(results["scores"], expected, rtol=0, atol=0.02 * np.abs(expected).max())


def halves(path):
    """On an ARM CPU at low precision, and on another input than the samples."""
    feeds = {"x": floats(4, 64, seed=7)}
    error = test_repair.error_in_halves(Converted(path, ""), test_repair.output_that_overflows(), feeds)
    assert error < test_repair.THRESHOLD, f"it is off by {error}"


def language(path):
    """Without samples, 8 bits cost these random weights 4%."""
    error = Folder(path, {}, None).error("llama3")
    assert error < 0.05, f"it is off by {error}"


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write()
    else:
        {"int8": int8, "halves": halves, "language": language}[sys.argv[1]](Path(sys.argv[2]))
