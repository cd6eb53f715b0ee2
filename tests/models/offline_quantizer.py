"""MNN's offline quantiser, which the Python package holds, and pictures to calibrate with."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from harness import Converted, integers, run_module

MEAN, SCALE = 127.5, 1 / 127.5


def write_pictures(count, size):
    """Returns them as the model's input."""
    Path("pictures").mkdir()
    coarse = integers(count, 4, 4, 3, high=256, dtype=np.uint8)
    places = np.clip((np.arange(size) + 0.5) * 4 / size - 0.5, 0, 3)
    bilinear = np.maximum(0, 1 - abs(places[:, None] - np.arange(4)))
    pictures = np.einsum("yi,xj,nijc->nyxc", bilinear, bilinear, coarse).round().astype(np.uint8)
    for index, picture in enumerate(pictures):
        Path(f"pictures/{index}.ppm").write_bytes(b"P6 %d %d 255\n" % (size, size) + picture.tobytes())
    return np.float32((pictures.transpose(0, 3, 1, 2) - MEAN) * SCALE)


def quantized(converted, size, **settings):
    settings |= {"format": "RGB", "mean": [MEAN] * 3, "normal": [SCALE] * 3, "width": size, "height": size}
    Path("settings.json").write_text(json.dumps({"path": "pictures/", **settings}))
    target = converted.path.with_suffix(".int8.mnn")
    # Not the `mnnquant` command, which reports each run over the network.
    command = [sys.executable, "-c", "import sys, _tools; _tools.mnnquant(sys.argv)"]
    subprocess.run([*command, converted.path, target, "settings.json"], check=True, capture_output=True)
    result = Converted(target, "")
    # The EMA method writes no list of outputs.
    result.net.outputName = converted.net.outputName
    return result


def answers(converted, pictures):
    """One row for each picture."""
    return np.array([run["y"].ravel() for run in run_module(converted, [{"x": picture[None]} for picture in pictures])])


def int8_convolutions(result):
    """Whether each has 8-bit weights and scales for its input and its output."""
    described = {entry.index for entry in result.net.extraTensorDescribe if entry.quantInfo}
    return {
        op.name: bool(op.main.quanParameter) and {*op.inputIndexes, *op.outputIndexes} <= described
        for op in result.ops
        if op.type.startswith("Convolution")
    }
