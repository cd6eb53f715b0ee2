"""A job with next to no work, against a bare start of Node."""

import subprocess
import tempfile
import time
from pathlib import Path

from cases import many_ops
from measure import ENVIRONMENT, TOMNN

RUNS = 30


def seconds_of(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=ENVIRONMENT, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def start_up() -> str:
    with tempfile.TemporaryDirectory(prefix="tomnn-bench-") as scratch:
        model = Path(scratch) / "tiny.onnx"
        many_ops(4).save(model)
        turns = [(seconds_of([*TOMNN.command, str(model)]), seconds_of(["node", "-e", "0"])) for _ in range(RUNS)]
    job, bare = map(min, zip(*turns, strict=True))
    return f"A model of four nodes takes {job * 1e3:.0f} ms, {job / bare:.1f} times as long as `node -e 0`."
