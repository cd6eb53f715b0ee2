"""Other people's programs, run with the converter in MNNConvert's place. docs/pipelines.md says how to set them up."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "models"))
pytest.register_assert_rewrite("harness")


@pytest.fixture(autouse=True)
def work_in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
