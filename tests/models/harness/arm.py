"""Runs a .mnn file on MNN's ARM wheel under QEMU, which computes as a phone's CPU does."""

import atexit
import functools
import json
import os
import pickle
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np

# An emulated Python takes seconds to start, so one stays. MNN prints to the descriptor of its output.
SERVER = """
import os, pickle, sys, traceback
replies = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
sys.path.insert(0, sys.argv[1])
import runtime
while sys.stdin.buffer.peek(1):
    function, arguments, options = pickle.load(sys.stdin.buffer)
    try:
        pickle.dump((getattr(runtime, function)(*arguments, **options), None), replies)
    except Exception:
        pickle.dump((None, traceback.format_exc()), replies)
    replies.flush()
"""


@functools.cache
def _server():
    command = [*json.loads(os.environ["TOMNN_ARM_PYTHON"]), "-c", SERVER, str(Path(__file__).parent)]
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    atexit.register(server.kill)
    return server


def run_on_arm(converted, feeds, *, session=False, **options):
    """The outputs by name. `options` are those of `run_module` or `run_session`."""
    inputs = {name: SimpleNamespace(dtype=it.dtype, dformat=it.dformat) for name, it in converted.inputs.items()}
    file = SimpleNamespace(path=converted.path, inputs=inputs, net=SimpleNamespace(outputName=converted.net.outputName))
    server = _server()
    pickle.dump(("run_session" if session else "run_module", (file, [feeds]), options), server.stdin)
    server.stdin.flush()
    results, error = pickle.load(server.stdout)
    assert error is None, error
    return results[0]


def error_on_arm(converted, feeds, expected, **options):
    """The worst output's largest difference, as a share of its largest value. Any wrong integer is infinitely far."""
    actual = run_on_arm(converted, feeds, **options)

    def error_of(got, want):
        if got.shape != want.shape or not np.isfinite(got).all():
            return np.inf
        if want.dtype.kind != "f":
            return 0 if np.array_equal(got, want) else np.inf
        return np.abs(got - want).max(initial=0) / np.abs(want).max(initial=1e-30)

    return max(error_of(actual[name], np.asarray(want)) for name, want in expected.items())
