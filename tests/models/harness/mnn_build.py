"""The build of MNN that MNN_ROOT names, for tests that compile programs against it."""

import os
from pathlib import Path

import pytest

ROOT = os.environ.get("MNN_ROOT")
needs_mnn_build = pytest.mark.skipif(not ROOT, reason="MNN_ROOT names no MNN build")


def build_flags():
    """From a checkout with its build/ folder, or from an install prefix. Express may be part of libMNN."""
    folders = [Path(ROOT, name).resolve() for name in ("build", "build/express", "lib", "lib64")]
    found = [
        next((path for folder in folders for path in sorted(folder.glob(f"lib{name}.*"))), None)
        for name in ("MNN_Express", "MNN")
    ]
    assert found[1], f"there is no libMNN under {ROOT}"
    libraries = [flag for path in found if path for flag in (str(path), f"-Wl,-rpath,{path.parent}")]
    return ["-isystem", str(Path(ROOT, "include").resolve()), "-pthread", *libraries]
