"""Whole models of every format, for the tests that damage them and for the fuzzer's seeds.

A specimen maps file names to bytes, with the model first.
"""

import io
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import onnx
from caffe_cases import CASES as CAFFE_CASES
from harness import convert
from harness.converter import tomnn

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
CORPUS = ROOT.parent / "shared/corpus"
SUFFIXES = {"onnx": ".onnx", "tensorflow": ".pb", "tflite": ".tflite", "caffe": ".caffemodel", "torch": ".pt"}


def write(specimen, folder):
    """Returns the model's path."""
    for name, content in specimen.items():
        (folder / name).write_bytes(content)
    return folder / next(iter(specimen))


def members_of(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as source:
        return {name: source.read(name) for name in source.namelist() if not name.endswith("/")}


def packed(members, compression=zipfile.ZIP_STORED):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as target:
        for name, content in members.items():
            target.writestr(zipfile.ZipInfo(name), content, compression)
    return archive.getvalue()


def _read(path):
    paths = [path, path.with_suffix(".prototxt")] if path.suffix == ".caffemodel" else [path]
    return {f"model{each.suffix}": each.read_bytes() for each in paths}


def _stored(arrays, suffix):
    models = {key.removesuffix("/model"): arrays[key].tobytes() for key in arrays if key.endswith("/model")}
    return {name: {f"model{suffix}": content} for name, content in models.items() if content}


def _backend_cases():
    """The first of ONNX's own tests for each op, with every input but the first as a weight."""
    seen = set()
    for folder in sorted((Path(onnx.__file__).parent / "backend/test/data/node").iterdir()):
        source = onnx.load(folder / "model.onnx")
        first = source.graph.node[0]
        kind = (first.op_type, len(first.input), len(first.attribute))
        is_plain = all(value.type.HasField("tensor_type") for value in source.graph.input)
        if kind in seen or not is_plain or "expanded" in folder.name:
            continue
        seen.add(kind)
        for index, value in list(enumerate(source.graph.input))[1:]:
            source.graph.initializer.append(onnx.load_tensor(folder / f"test_data_set_0/input_{index}.pb"))
            source.graph.initializer[-1].name = value.name
        yield folder.name, {"model.onnx": source.SerializeToString()}


@cache
def fixtures(form):
    """By name. Those of Caffe pass through the working folder."""
    if form == "onnx":
        return dict(_backend_cases())
    if form == "tensorflow":
        return _stored(np.load(io.BytesIO(np.load(FIXTURES / "tensorflow/cases.npz")["arr_0"].tobytes())), ".pb")
    if form == "tflite":
        return _stored(np.load(FIXTURES / "tflite/cases.npz"), ".tflite")
    if form == "caffe":
        return {name: _read(case.write()) for name, case in CAFFE_CASES.items()}
    members = members_of((FIXTURES / "torch/cases.zip").read_bytes())
    return {name: {"model.pt": content} for name, content in members.items() if name.endswith(".pt")}


@cache
def corpus(form):
    """The real models beside the project, by name. Empty when they are absent."""
    paths = [path for path in sorted(CORPUS.glob(f"*/*{SUFFIXES[form]}")) if path.is_file()]
    specimens = {path.stem: _read(path) for path in paths}
    for graph in sorted(CORPUS.glob("*/*/saved_model.pb")) if form == "tensorflow" else []:
        files = [path for path in sorted(graph.parent.rglob("*")) if path.is_file()]
        members = {str(path.relative_to(graph.parents[1])): path.read_bytes() for path in files}
        specimens[graph.parent.name] = {"model.zip": packed(members)}
    return specimens


def as_mnn(specimen, flags=""):
    converted = convert(write(specimen, Path.cwd()), flags)
    return {path.name: path.read_bytes() for path in (converted.path, converted.weight_path) if path.exists()}


def as_json(mnn):
    tomnn("--modelFile", write(mnn, Path.cwd()), "--JsonFile", "model.json").check_returncode()
    return {"model.json": Path("model.json").read_bytes()}
