"""Finds and runs the programs that are not part of the project."""

import os
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
OFFLINE = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TRANSFORMERS_OFFLINE": "1",
    "YOLO_OFFLINE": "true",
    "YOLO_AUTOINSTALL": "false",
}


def located(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    path = Path(os.environ[variable])
    assert path.is_absolute() and path.exists(), f"{variable} is not the full path of something"
    return path


def run(*command, folder="."):
    settings = {"YOLO_CONFIG_DIR": str(Path(folder).resolve())}
    done = subprocess.run(
        list(map(str, command)), cwd=folder, env=os.environ | OFFLINE | settings, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout
