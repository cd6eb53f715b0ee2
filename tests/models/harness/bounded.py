"""Runs the converter under the caps that hold for bad input. Time is the processor's, so a busy machine adds none."""

import os
import resource
import subprocess
from dataclasses import dataclass

from .converter import COMMAND, ENVIRONMENT

MOST_SECONDS = 10
MOST_BYTES = 2 * 10**9


@dataclass
class Ending:
    status: int
    output: str
    seconds: float
    peak_bytes: int


def convert_within_bounds(source, target, flags=()):
    process = subprocess.Popen(
        [*COMMAND, "--modelFile", str(source), "--MNNModel", str(target), *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=ENVIRONMENT,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS + 1, MOST_SECONDS + 1)),
    )
    with process.stdout:
        output = process.stdout.read().decode(errors="replace")
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    ending = Ending(process.returncode, output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
    assert ending.seconds <= MOST_SECONDS and ending.peak_bytes <= MOST_BYTES, ending
    return ending
