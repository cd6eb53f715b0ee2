"""Writes each fuzz target's seeds from the project's fixtures: seeds.py FOLDER. TOMNN names a converter.

An input of several files is in the form that bundle.hpp describes.
"""

import contextlib
import io
import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "models"))

import language_files
import numpy as np
import specimens
from caffe_files import message
from damage import fields_of, message_of

Files = dict[str, bytes]
Seeds = Iterator[tuple[str, str, bytes]]

# A fuzzer's speed falls with the size of its inputs.
LARGEST_SEED = 32_000
OPTIONS = [b"", b"", b"", b"fp16", b"weightQuantBits=4", b"optimizeLevel=0", b"optimizeLevel=2", b"saveExternalData"]
MNN_FLAGS = ["", "--fp16", "--weightQuantBits 8", "--saveExternalData"]
MNN_SOURCES = {
    "onnx": "test_if test_loop11 test_lstm_defaults test_gru_defaults test_layer_normalization_default_axis",
    "tflite": "int8_network detection indexing",
    "caffe": "conv conv_uneven scale prelu",
}
# The options of TFLite_Detection_PostProcess are such a map. This is {"a": 1, "scale": 2.5}.
FLEX_MAP = bytes.fromhex("61007363616c6500020908000300000001000000020000000100000000002040060e0a2601")


def bundle(model: bytes, others: Files) -> bytes:
    return model + b"".join(b"\n#file %s\n%s" % (name.encode(), content) for name, content in others.items())


def conversion(target: str, name: str, files: Files) -> Seeds:
    model, *_ = files.values()
    others = {key.replace("model.mnn.", "model."): content for key, content in list(files.items())[1:]}
    yield target, name, bundle(model, others | {"options": OPTIONS[sum(name.encode()) % len(OPTIONS)]})


def single_outputs(graph: bytes) -> Iterator[bytes]:
    """A GraphDef for each node that nothing reads, with what that node needs."""
    fields = fields_of(graph)
    nodes = {dict(fields_of(node))[10]: node for tag, node in fields if tag == 10}
    reads = {
        name: {payload.lstrip(b"^").split(b":")[0] for tag, payload in fields_of(node) if tag == 26}
        for name, node in nodes.items()
    }
    for output in sorted(set(nodes).difference(*reads.values())):
        needed = {output}
        while more := set().union(*(reads[name] for name in needed)) - needed:
            needed |= more
        yield message_of([(10, nodes[name]) for name in nodes if name in needed] + [f for f in fields if f[0] != 10])


def tensorflow_seeds() -> Seeds:
    for name, files in specimens.fixtures("tensorflow").items():
        [model] = files.values()
        if model.startswith(b"PK"):
            members = {
                re.sub(".*?(saved_model|variables/)", r"\1", key): content
                for key, content in specimens.members_of(model).items()
            }
            graph = members.pop("saved_model.pb")
            variables = {key: content for key, content in members.items() if key.startswith("variables/")}
            keys = re.findall(rb"[\w/.]{3,}", variables["variables/variables.index"])
            yield "tensorflow", name, bundle(graph, variables)
            yield "checkpoint", name, bundle(b"\n".join(keys), variables)
        elif fields_of(model):
            for index, part in enumerate(single_outputs(model)):
                yield from conversion("tensorflow", f"{name}_{index}", {"model": part})
        else:
            yield "tensorflow", name, model
            yield "protobuf_text", name, model


def torch_seeds() -> Seeds:
    for name, files in specimens.fixtures("torch").items():
        members = specimens.members_of(files["model.pt"])
        yield "torch", name, bundle(b"", members)
        yield "zip", name, files["model.pt"]
        yield "zip", f"{name}_deflated", specimens.packed(dict(list(members.items())[:2]), zipfile.ZIP_DEFLATED)
        for index, (member, content) in enumerate(members.items()):
            if member.endswith((".pkl", ".py")):
                yield "pickle" if member.endswith(".pkl") else "torch_source", f"{name}_{index}", content
    for path in sorted((specimens.FIXTURES / "torch").glob("exported_*.zip")):
        for name, content in specimens.members_of(path.read_bytes()).items():
            if name.endswith(".pt2"):
                yield "torch_export", f"{path.stem}_{name}", bundle(b"", specimens.members_of(content))


def mnn_seeds() -> Seeds:
    sources = [(form, name) for form, names in MNN_SOURCES.items() for name in names.split()]
    for index, (form, name) in enumerate(sources):
        files = specimens.as_mnn(specimens.fixtures(form)[name], MNN_FLAGS[index % len(MNN_FLAGS)])
        for target in ("mnn", "check", "code"):
            yield from conversion(target, name, files)
        yield from conversion("mnn_json", name, specimens.as_json(files))


def option_file_seeds() -> Seeds:
    graph = b"graph(%x: f32[?n,3], %k: i64[]) {\n  return %x\n}\n"
    for kind in ("<f4", "<f2", "<f8", "<i8", "u1", "?"):
        array, archive = io.BytesIO(), io.BytesIO()
        np.save(array, np.ones((2, 3), kind))
        np.savez(archive, x=np.ones((2, 3), kind), k=np.int64(1))
        yield "numpy", np.dtype(kind).name, bundle(graph, {"x.npy": array.getvalue()})
        yield "numpy", f"{np.dtype(kind).name}_archive", bundle(graph, {"inputs.npz": archive.getvalue()})
    inputs = [{"name": "x", "shape": [2, 3]}, {"name": "k", "shape": [1], "value": 1}]
    folder = {"test/input.json": json.dumps({"inputs": inputs, "outputs": ["y"]}).encode()}
    numbers = b"1.5 -2.25 3e-2 50000 6.0625 7.125e+01\n"
    yield "test_folder", "plain", bundle(graph, folder | {"test/x.txt": numbers, "test/y.txt": numbers})
    yield "input_config", "plain", b"input_size = 2\ninput_names = a,b  # Two.\ninput_dims = 1x3x8x8,\n1x4\n"

    layer = {"opName": "c", "weight": [{"name": "w", "bits": 4, "asymmetric": True, "blockSize": 32}]}
    pipeline = {"version": "3.6.1", "algo": [{"type": "QUANTIZE", "quantParams": {"layer": [layer]}}]}
    yield "compression_params", "json", json.dumps(pipeline).encode()
    weight = message(2, message(1, b"w") + b"\x10\x04\x30\x01\x38\x20")
    yield (
        "compression_params",
        "binary",
        message(1, b"3.6.1") + message(2, message(2, message(4, weight + message(6, b"c")))),
    )


def language_seeds() -> Seeds:
    for index, (name, (base, steps)) in enumerate(language_files.TOKENIZERS.items()):
        folder = language_files.write_folder("llama_least", tokenizer=base)
        language_files.edit_json(folder / "tokenizer.json", **steps)
        files = {file.name: file.read_bytes() for file in sorted(folder.iterdir())}
        yield "language_folder", name, bundle(b"", files | {"options": OPTIONS[index % len(OPTIONS)]})
    for base in ("byte_level", "pieces"):
        path = language_files.write_gguf("llama_least", **language_files.gguf_vocabulary(base))
        yield "gguf", base, path.read_bytes()


def all_seeds() -> Seeds:
    yield from language_seeds()
    yield from option_file_seeds()
    for form in ("onnx", "tflite", "caffe"):
        for name, files in specimens.fixtures(form).items():
            yield from conversion(form, name, files)
    for name, files in specimens.fixtures("onnx").items():
        yield "protobuf", name, files["model.onnx"]
    for name, files in specimens.fixtures("caffe").items():
        yield "protobuf_text", name, files["model.prototxt"]
    for path in (specimens.ROOT / "tests/passes").glob("*.txt"):
        for index, graph in enumerate(re.findall(rb"^graph\(.*?^}\n", path.read_bytes(), re.M | re.S)):
            yield "graph_text", f"{path.stem}_{index}", graph
    yield "flex_map", "numbers", FLEX_MAP
    yield from tensorflow_seeds()
    yield from torch_seeds()
    yield from mnn_seeds()


def main(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for target, name, content in all_seeds():
            if len(content) <= LARGEST_SEED:
                os.makedirs(folder / target, exist_ok=True)
                (folder / target / name).write_bytes(content)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
