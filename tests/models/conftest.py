import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture(autouse=True)
def work_in_own_folder(tmp_path, monkeypatch):
    """The harness writes to the working folder, and pytest keeps the last runs' for a look after a failure."""
    monkeypatch.chdir(tmp_path)
