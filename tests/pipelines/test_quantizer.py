"""MNN's offline quantiser on MobileNetV2, as the converter writes it and as MNNConvert does."""

from pathlib import Path

import numpy as np
import onnx
from harness import convert, relative_error
from mnn_files import theirs
from offline_quantizer import answers, int8_convolutions, quantized, write_pictures
from outside import PROGRAMS, located, run

SIZE = 96


def test_it_calibrates_mobilenet_v2():
    python = located("TOMNN_PIPELINE_PYTHON")
    pictures = write_pictures(16, SIZE)
    np.save("pictures.npy", pictures)
    run(python, PROGRAMS / "mobilenet.py", "pictures.npy", "mobilenet.onnx")
    ours, other = convert(Path("mobilenet.onnx").resolve()), theirs(onnx.load("mobilenet.onnx"))
    exact = answers(ours, pictures)
    for method in ("KL", "EMA"):
        result, usual = (quantized(file, SIZE, feature_quantize_method=method, batch_size=4) for file in (ours, other))
        assert list(int8_convolutions(result).values()) == [True] * 53
        assert result.size < 0.35 * ours.size
        rounded = answers(result, pictures)
        error, usual_error = relative_error(rounded, exact), relative_error(answers(usual, pictures), exact)
        print(f"{method}: off by {error:.3g}, and by {usual_error:.3g} from MNNConvert's file")
        assert error < 1.1 * usual_error
        nearest = np.linalg.norm(rounded[:, None] - exact, axis=2).argmin(1)
        assert list(nearest) == list(range(len(pictures))), "each picture is still told from the others"
