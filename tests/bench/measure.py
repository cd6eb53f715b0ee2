"""Times whole processes, from start to exit, and reads their peak memory."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cases import Case

HERE = Path(__file__).absolute().parent
ROOT = HERE.parents[1]


class Skipped(Exception):
    """Why a figure is missing."""


class Failed(Skipped):
    """The same, when the fault is tomnn's."""


@dataclass(frozen=True)
class Converter:
    name: str
    command: list[str]
    trouble: type[Skipped]


TOMNN = Converter("tomnn", ["node", str(ROOT / "dist/cli.js")], Failed)
SCALAR = Converter("scalar tomnn", ["node", str(ROOT / "build/scalar/cli.js")], Failed)
# The package's mnnconvert command reports usage over the network; the function behind it does not.
PEER = Converter("MNNConvert", [sys.executable, "-c", "import sys, _tools; _tools.mnnconvert(sys.argv)"], Skipped)

# A child inherits its parent's peak memory, so converters are started from a process that holds next to nothing.
LAUNCHER = """
import os, signal, sys, time
start = time.perf_counter()
pid = os.fork()
if pid == 0:
    os.dup2(2, 1)
    signal.alarm(int(sys.argv[1]))
    os.execvp(sys.argv[2], sys.argv[2:])
_, status, usage = os.wait4(pid, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss, usage.ru_utime + usage.ru_stime)
"""
RSS_UNIT = 1 if sys.platform == "darwin" else 1024
TIMED_OUT = -14
# Node reads these certificates at every start, though no converter uses the network.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "NODE_EXTRA_CA_CERTS"}


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def last_line(text: str) -> str:
    return (text.strip().splitlines() or ["no message"])[-1].strip()


@dataclass(frozen=True)
class Bench:
    folder: Path
    runs: int
    limit_seconds: int

    def output_files(self) -> list[Path]:
        """What the last conversion wrote: the model, then any weights."""
        return sorted(self.folder.glob("out.mnn*"))

    def convert(self, converter: Converter, case: Case, flags: Sequence[str] = ()) -> Cost:
        for file in self.output_files():
            file.unlink()
        call = ["-f", "ONNX", "--modelFile", str(case.model), "--MNNModel", str(self.folder / "out.mnn"), *flags]
        return self.launch(converter, call)[0]

    def check_seconds(self, case: Case) -> float:
        """Of checking the last output."""
        call = [str(case.model), "--checkFile", str(self.folder / "out.mnn"), "--json"]
        runs = [self.launch(TOMNN, call) for _ in range(self.runs)]
        if (verdict := json.loads(runs[0][1])["check"]["verdict"]) != "passed":
            raise Failed(f"the check's verdict is {verdict}")
        return min(cost.seconds for cost, _ in runs)

    def launch(self, converter: Converter, call: list[str]) -> tuple[Cost, bytes]:
        """The cost, and all that was printed."""
        launch = [sys.executable, "-S", "-c", LAUNCHER, str(self.limit_seconds), *converter.command, *call]
        result = subprocess.run(launch, cwd=self.folder, env=ENVIRONMENT, capture_output=True, check=True)
        status, seconds, peak, _ = result.stdout.split()
        if int(status) == TIMED_OUT:
            raise converter.trouble(f"{converter.name} took over {self.limit_seconds} s")
        # MNNConvert exits 0 whatever happens.
        if int(status) != 0 or not self.output_files():
            raise converter.trouble(f"{converter.name} failed: {last_line(result.stderr.decode(errors='replace'))}")
        return Cost(float(seconds), int(peak) * RSS_UNIT), result.stderr

    def best(self, converter: Converter, case: Case, flags: Sequence[str] = ()) -> Cost:
        """The shortest time and the largest peak of several runs."""
        costs = [self.convert(converter, case, flags) for _ in range(self.runs)]
        return Cost(min(cost.seconds for cost in costs), max(cost.peak_bytes for cost in costs))

    def copy_seconds(self, case: Case) -> float:
        def copy() -> float:
            start = time.perf_counter()
            with (self.folder / "copy").open("wb") as sink:
                for file in case.files:
                    with file.open("rb") as source:
                        shutil.copyfileobj(source, sink, 1 << 20)
            seconds = time.perf_counter() - start
            (self.folder / "copy").unlink()
            return seconds

        return min(copy() for _ in range(self.runs))

    def in_chromium(self, case: Case, options: str = "{}") -> tuple[list[float], int, list[str]]:
        """Each run's time, the renderer's peak memory, and the SHA-256 of each downloaded file."""
        command = ["node", str(HERE / "chromium.mjs"), str(self.runs), *map(str, case.files)]
        result = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"OPTIONS": options})
        if result.returncode != 0:
            raise Failed(f"Chromium failed: {result.stderr.strip()[:300]}")
        figures = json.loads(result.stdout)
        if "skipped" in figures:
            raise Skipped(figures["skipped"])
        return figures["times"], figures["peakBytes"], figures["digests"]

    def on_runtime(
        self,
        figure: Literal["error", "seconds", "load", "memory"],
        converter: Converter,
        case: Case,
        sample: Path | None = None,
    ) -> float:
        """Measures the last output on the MNN runtime, which runs in a process of its own since it may crash."""
        if not case.reference.exists():
            raise Skipped(f"there is no {case.reference.name}")
        command = [
            sys.executable,
            str(HERE / "on_runtime.py"),
            figure,
            str(self.folder / "out.mnn"),
            str(case.reference),
            *([str(sample)] if sample else []),
        ]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, errors="replace")
        if result.returncode != 0:
            raise converter.trouble(f"{converter.name}'s file does not run: {last_line(result.stderr)}")
        return float(last_line(result.stderr))
