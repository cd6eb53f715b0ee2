"""What the tests of MNNConvert's flags share."""

import json
import shlex
from pathlib import Path

import onnx
import pytest
from harness import floats, model
from harness.converter import COMMAND, tomnn

WRONG_CALL = 2

needs_the_npm_command = pytest.mark.skipif(
    Path(COMMAND[-1]).name == "tomnn-native", reason="the native command has only the flags that shape a model"
)


def saved(source, name="source.onnx"):
    if not isinstance(source, onnx.ModelProto):
        return Path(source)
    onnx.save(source, name)
    return Path(name).resolve()


def run(arguments):
    return tomnn(*shlex.split(arguments))


def wrong_call(source, flags):
    """Asserts that the call is refused as wrong and leaves no file, and returns what was printed."""
    done = run(f"--modelFile {saved(source)} --MNNModel unwanted.mnn {flags}")
    assert done.returncode == WRONG_CALL, done.stdout + done.stderr
    assert not list(Path().glob("unwanted*"))
    assert "Converted Success" not in done.stdout
    return done.stderr


def report_of(source, flags=""):
    done = run(f"--modelFile {saved(source)} --MNNModel reported.mnn --json {flags}")
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)["report"]


def written(name, contents):
    Path(name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return Path(name).resolve()


def silu_and_rms_norm():
    return model(
        """(float[N, 5, 32] x) => (y) {
            square = Mul(x, x)
            mean = ReduceMean(square, last)
            safe = Add(mean, epsilon)
            root = Sqrt(safe)
            normed = Div(x, root)
            scaled = Mul(normed, gain)
            h = MatMul(scaled, w)
            gate = Sigmoid(h)
            y = Mul(h, gate)
        }""",
        last=[-1],
        epsilon=1e-5,
        gain=floats(32),
        w=floats(32, 24),
    )
