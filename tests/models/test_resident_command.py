"""The process that the other tests convert in answers as the command does when it is started anew."""

import os
import signal
import subprocess
from pathlib import Path

import onnx
import pytest
from harness import floats, model
from harness.converter import COMMAND, ENVIRONMENT, TIME_LIMIT_SECONDS
from harness.resident import ResidentCommand

pytestmark = pytest.mark.skipif(bool(os.environ.get("TOMNN")), reason="TOMNN names another command")

CALLS = ["m.onnx", "m.onnx --fp61", "absent.onnx --json", "m.onnx --check --dumpPass", "m.onnx --checkFile m.mnn", "-v"]
WEIGHTS = floats(8, 4)


@pytest.fixture
def resident():
    command = ResidentCommand(ENVIRONMENT)
    yield command
    command.stop()


def outcomes(run, folder, monkeypatch):
    folder.mkdir()
    monkeypatch.chdir(folder)
    onnx.save(model("(float[2, 8] x) => (y) { y = MatMul(x, w) }", w=WEIGHTS), "m.onnx")
    endings = [(done.returncode, done.stdout, done.stderr) for done in map(run, map(str.split, CALLS))]
    return endings, {path.name: path.read_bytes() for path in folder.iterdir()}


def test_it_prints_writes_and_exits_as_a_new_process_does(resident, tmp_path, monkeypatch):
    def anew(arguments):
        return subprocess.run([*COMMAND, *arguments], capture_output=True, env=ENVIRONMENT)

    expected = outcomes(anew, tmp_path / "anew", monkeypatch)
    assert [ending[0] for ending in expected[0]] == [0, 2, 1, 0, 0, 0]
    processes, descriptors = set(), set()
    for name in ("first", "second"):
        assert outcomes(lambda call: resident.run(call, TIME_LIMIT_SECONDS), tmp_path / name, monkeypatch) == expected
        processes.add(resident.process.pid)
        descriptors.add(len(list(Path(f"/proc/{resident.process.pid}/fd").glob("*"))))
    assert len(processes) == len(descriptors) == 1


def test_a_crash_fails_one_call(resident, monkeypatch):
    assert resident.run(["-v"], TIME_LIMIT_SECONDS).returncode == 0
    # The process cannot enter this folder, and dies of the exception.
    with monkeypatch.context() as patched:
        patched.setattr(os, "getcwd", lambda: "/absent/folder")
        crashed = resident.run(["-v"], TIME_LIMIT_SECONDS)
    assert crashed.returncode == 1 and b"ENOENT" in crashed.stderr
    assert resident.run(["--fp61"], TIME_LIMIT_SECONDS).returncode == 2


def test_a_hang_fails_one_call(resident):
    assert resident.run(["-v"], TIME_LIMIT_SECONDS).returncode == 0
    resident.process.send_signal(signal.SIGSTOP)
    with pytest.raises(subprocess.TimeoutExpired):
        resident.run(["-v"], 0.05)
    assert resident.run(["--fp61"], TIME_LIMIT_SECONDS).returncode == 2
