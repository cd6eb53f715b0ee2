"""Small .mnn files, ours and MNNConvert's, and their JSON form."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
from harness import Converted, floats, model, reference, relative_error, run_module
from harness.converter import tomnn
from harness.models import complete_feeds


def network():
    return model(
        """(float[N, 16, 6, 6] x) => (y, best) {
            c = Conv<pads = [1, 1, 1, 1]>(x, w, b)  r = Relu(c)
            d = Conv<group = 16>(r, v)  f = Clip(d, low, high)  e = Conv<group = 16>(f, v)
            p = Sigmoid(e)  q = Sigmoid(e)  s = Add(p, q)  y = Mul(s, k)  best = ArgMax<axis = 1>(x)
        }""",
        w=floats(16, 16, 3, 3),
        b=floats(16),
        v=floats(16, 1, 1, 1),
        k=floats(2, 1, 16, 6, 6),
        low=0.0,
        high=6.0,
    )


def looping():
    return model(
        """(float[1, 12, 2, 2] x, int64 n) => (float[1, 12, 2, 2] y) {
            y = Loop(n, yes, x) <body = step (int64 i, bool go, float[1, 12, 2, 2] a) => (bool on, float[1, 12, 2, 2] z)
                { on = Identity(go)  c = Conv(a, w)  z = Tanh(c) }>
        }""",
        w=floats(12, 12, 1, 1, low=-0.3, high=0.3),
        yes=True,
    )


def mnnconvert(*arguments):
    script = "import sys, _tools; _tools.mnnconvert(sys.argv)"
    subprocess.run([sys.executable, "-c", script, *map(str, arguments)], check=True, capture_output=True)


def theirs(source, flags=""):
    onnx.save(source, "source.onnx")
    mnnconvert("-f", "ONNX", "--modelFile", "source.onnx", "--MNNModel", "theirs.mnn", *flags.split())
    return Converted(Path("theirs.mnn").resolve(), "")


def dump(converted):
    target = converted.path.with_suffix(".json")
    done = tomnn("-f", "MNN", "--modelFile", converted.path, "--JsonFile", target)
    assert done.returncode == 0, done.stderr
    return target


def tree_of(converted):
    return json.loads(dump(converted).read_text())


def written(content):
    path = Path("edited.json").resolve()
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def assert_right(converted, source, tolerance=1e-3, run=run_module):
    feeds = complete_feeds(source, {"n": np.array(3)} if len(source.graph.input) > 1 else {})
    (actual,) = run(converted, [feeds])
    for name, expected in reference(source, feeds).items():
        assert relative_error(actual[name], expected) <= tolerance, name


def tiny_net(ops, names, **more):
    source = {"type": "Input", "outputIndexes": [0], "main_type": "Input", "main": {"dims": [4], "dformat": "NCHW"}}
    return {"oplists": [source, *ops], "tensorName": names, "outputName": names[-1:], **more}


def op(kind, inputs, output, table="NONE", **fields):
    return {"type": kind, "inputIndexes": inputs, "outputIndexes": [output], "main_type": table, "main": fields}


def constant(output, values):
    return op("Const", [], output, "Blob", dims=[len(values)], float32s=values)
