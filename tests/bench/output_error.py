"""Runs a .mnn file and tells its outputs' relative root-mean-square error: output_error.py MODEL REFERENCE.npz"""

import sys
from typing import Any

import numpy as np
from MNN import expr, nn
from numpy.typing import NDArray


def to_variable(values: NDArray[Any]) -> Any:
    numpy_type, mnn_type = (np.float32, expr.float) if values.dtype.kind == "f" else (np.int32, expr.int)
    return expr.const(values.astype(numpy_type).tobytes(), list(values.shape), expr.NCHW, mnn_type)


def output_error(model: str, reference: str) -> float:
    stored = np.load(reference)
    inputs = [key.removeprefix("in:") for key in stored if key.startswith("in:")]
    outputs = [key.removeprefix("out:") for key in stored if key.startswith("out:")]
    module = nn.load_module_from_file(model, inputs, outputs)
    results = module.forward([to_variable(stored[f"in:{name}"]) for name in inputs])
    plain = [expr.convert(result, expr.NCHW) for result in results]
    actual = np.concatenate([np.array(result.read(), np.float64).ravel() for result in plain])
    expected = np.concatenate([stored[f"out:{name}"].ravel() for name in outputs])
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))


if __name__ == "__main__":
    # The runtime writes its own remarks to standard output.
    print(output_error(sys.argv[1], sys.argv[2]), file=sys.stderr)
