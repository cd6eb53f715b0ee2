"""Ordinary mistakes with a model's other files. test_onnx_files.py has those with the model itself."""

from pathlib import Path

import onnx
import pytest
import specimens
from harness import convert, floats, model, refusal

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 4096\n"
PAGE = b"<!DOCTYPE html>\n<html></html>"


def external_data():
    source = model("(float[32, 32] x) => (y) { y = Add(x, w) }", w=floats(32, 32))
    onnx.save(source, "model.onnx", save_as_external_data=True, location="model.data")
    return Path("model.onnx").resolve(), Path("model.data")


def saved_model():
    for name, content in specimens.members_of(specimens.fixtures("tensorflow")["saved_session"]["model.pb"]).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
    return next(Path.cwd().rglob("saved_model.pb")), next(Path().rglob("variables.data-*"))


def caffe():
    return specimens.write(specimens.fixtures("caffe")["conv"], Path.cwd()).with_suffix(".prototxt"), Path(
        "model.caffemodel"
    )


@pytest.mark.parametrize(("content", "words"), [(POINTER, "Git LFS"), (PAGE, "web page")], ids=["pointer", "page"])
@pytest.mark.parametrize("write", [external_data, saved_model, caffe])
def test_weights_that_were_never_downloaded(write, content, words):
    path, weights = write()
    # Long enough to hold the tensors, so that only its opening gives it away.
    weights.write_bytes(content.ljust(weights.stat().st_size))
    output = refusal(path, "unknown-format")
    assert weights.name in output and words in output


@pytest.mark.parametrize("given", ["MODEL.PROTOTXT", "MODEL.CAFFEMODEL"])
def test_upper_case_caffe_files_find_each_other(given):
    files = specimens.fixtures("caffe")["conv"]
    specimens.write({name.upper(): content for name, content in files.items()}, Path.cwd())
    upper = convert(Path(given).resolve())
    assert upper.path.read_bytes() == convert(specimens.write(files, Path.cwd())).path.read_bytes()
