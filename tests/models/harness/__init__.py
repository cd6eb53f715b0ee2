"""Converts small ONNX models, and holds what the real MNN runtime makes of them against onnxruntime.

    def test_conv_takes_its_relu():
        source = model(
            "(float[N, 3, 8, 8] x) => (y) { c = Conv<pads = [1, 1, 1, 1]>(x, w)  y = Relu(c) }",
            w=floats(4, 3, 3, 3),
        )
        assert "ReLU" not in check(source).op_types

The converter is `node dist/cli.js`, or the command in TOMNN, such as `build/dev/tomnn-native`.
"""

from .checks import check, relative_error
from .converter import Converted, convert, refusal
from .models import floats, integers, model, reference
from .runtime import run_module, run_session

__all__ = [
    "Converted",
    "check",
    "convert",
    "floats",
    "integers",
    "model",
    "reference",
    "refusal",
    "relative_error",
    "run_module",
    "run_session",
]
