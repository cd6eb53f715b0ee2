"""Runs a .mnn file on one thread and tells one figure: on_runtime.py error|seconds|load|memory MODEL REFERENCE [SAMPLE]

A sample's inputs stand in for the reference's.
"""

import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from MNN import expr, nn
from numpy.typing import NDArray

TIMED_RUNS = 10


def to_variable(values: NDArray[Any]) -> Any:
    numpy_type, mnn_type = (np.float32, expr.float) if values.dtype.kind == "f" else (np.int32, expr.int)
    return expr.const(values.astype(numpy_type).tobytes(), list(values.shape), expr.NCHW, mnn_type)


class Model:
    def __init__(self, path: str, reference: str, sample: str | None = None) -> None:
        stored = np.load(reference)
        inputs = [key.removeprefix("in:") for key in stored if key.startswith("in:")]
        outputs = [key.removeprefix("out:") for key in stored if key.startswith("out:")]
        self.runtime = nn.create_runtime_manager(({"backend": "CPU", "numThread": 1},))
        self.runtime.set_external(f"{path}.weight")
        self.inputs = [to_variable(np.load(sample)[name] if sample else stored[f"in:{name}"]) for name in inputs]
        start = time.perf_counter()
        self.module = nn.load_module_from_file(path, inputs, outputs, runtime_manager=self.runtime)
        self.load_seconds = time.perf_counter() - start
        self.expected = np.concatenate([stored[f"out:{name}"].ravel() for name in outputs])

    def run(self) -> NDArray[np.float64]:
        plain = [expr.convert(result, expr.NCHW) for result in self.module.forward(self.inputs)]
        return np.concatenate([np.array(result.read(), np.float64).ravel() for result in plain])

    def error(self) -> float:
        """The outputs' relative root-mean-square error."""
        return float(np.linalg.norm(self.run() - self.expected) / np.linalg.norm(self.expected))

    def seconds(self) -> float:
        def once() -> float:
            start = time.perf_counter()
            self.run()
            return time.perf_counter() - start

        return min(once() for _ in range(TIMED_RUNS))

    def memory(self) -> float:
        """The process's peak, in bytes. That of getrusage would include the parent's."""
        self.run()
        return 1024 * float(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


if __name__ == "__main__":
    figure, model = sys.argv[1], Model(*sys.argv[2:])
    # The runtime writes its own remarks to standard output.
    figures: dict[str, Callable[[], float]] = {
        "error": model.error,
        "seconds": model.seconds,
        "load": lambda: model.load_seconds,
        "memory": model.memory,
    }
    print(figures[figure](), file=sys.stderr)
