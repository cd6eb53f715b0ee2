"""Runs the converter under test."""

import atexit
import os
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import onnx

from .mnn_file import read_net
from .resident import ResidentCommand

REFUSED = 1
TIME_LIMIT_SECONDS = 300


def _command():
    words = shlex.split(os.environ.get("TOMNN", "")) or ["node", str(Path(__file__).parents[3] / "dist/cli.js")]
    # Tests run in folders of their own.
    return [os.path.abspath(word) if os.path.isfile(word) else word for word in words]


COMMAND = _command()
# Node would read those certificates at every start, which takes as long as a small conversion.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "NODE_EXTRA_CA_CERTS"}

_resident = ResidentCommand(ENVIRONMENT)
atexit.register(_resident.stop)


def tomnn(*arguments):
    """Runs the command in the working folder, and gives its `returncode`, `stdout` and `stderr`."""
    arguments = list(map(str, arguments))
    if os.environ.get("TOMNN"):
        done = subprocess.run([*COMMAND, *arguments], capture_output=True, timeout=TIME_LIMIT_SECONDS, env=ENVIRONMENT)
    else:
        done = _resident.run(arguments, TIME_LIMIT_SECONDS)
    done.stdout, done.stderr = (printed.decode(errors="replace") for printed in (done.stdout, done.stderr))
    return done


@dataclass
class Converted:
    path: Path
    output: str  # All that the command printed.

    @cached_property
    def net(self):
        return read_net(self.path)

    @cached_property
    def ops(self):
        """Those of the main graph, then those of the subgraphs."""
        return [*self.net.oplists, *(op for graph in self.net.subgraphs or [] for op in graph.nodes)]

    @property
    def op_types(self):
        """In order, without Input and Const."""
        return [op.type for op in self.ops if op.type not in ("Input", "Const")]

    def parameters(self, op_type):
        """The parameter table of each op of that type."""
        return [op.main for op in self.ops if op.type == op_type]

    @cached_property
    def inputs(self):
        """Each input's table by its name, in order."""
        names = self.net.tensorName
        return {names[op.outputIndexes[0]]: op.main for op in self.net.oplists if op.type == "Input"}

    @property
    def weight_path(self):
        return self.path.with_name(self.path.name + ".weight")

    @property
    def size(self):
        return sum(path.stat().st_size for path in (self.path, self.weight_path) if path.exists())

    def remarks_on(self, code):
        return f"[{code}]" in self.output


def _run(source, flags):
    folder = Path(tempfile.mkdtemp(dir=".")).resolve()
    if isinstance(source, onnx.ModelProto):
        onnx.save(source, folder / "model.onnx")
        source = folder / "model.onnx"
    target = folder / "model.mnn"
    flags = shlex.split(flags) if isinstance(flags, str) else list(flags)
    done = tomnn("--modelFile", source, "--MNNModel", target, "--verifyEachPass", *flags)
    return done.returncode, Converted(target, done.stdout + done.stderr)


def convert(source, flags=""):
    """`source` is a model or a path."""
    status, converted = _run(source, flags)
    assert status == 0, converted.output
    return converted


def refusal(source, code=None, flags=""):
    """Asserts that the model is refused, with that diagnostic code if one is given, and returns what was printed."""
    status, converted = _run(source, flags)
    assert status == REFUSED, converted.output
    assert code is None or converted.remarks_on(code), converted.output
    assert not list(converted.path.parent.glob("*.mnn*")), "a refusal left a file behind"
    return converted.output
