"""The limits on the JSON form and on generated code. Each takes a small .mnn file that shares one part many times."""

from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from harness import convert, refusal
from harness.converter import tomnn
from mnn_files import op, tiny_net, written
from oversized import onnx_text

INT8S, DIMS = 4, 0


def repeating(count, field, values):
    """A file that lists one Const op `count` times, with those values in that field of its Blob."""
    builder = flatbuffers.Builder()

    def table(*fields):
        builder.StartObject(12)
        for slot, add, value in fields:
            add(slot, value, 0)
        return builder.EndObject()

    def listed(offsets):
        builder.StartVector(4, len(offsets), 4)
        for offset in offsets:
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()

    offset, blob_tag, const_type = builder.PrependUOffsetTRelativeSlot, 7, 11
    blob = table((field, offset, builder.CreateNumpyVector(values)))
    outputs = builder.CreateNumpyVector(np.int32([0]))
    kinds = (1, builder.PrependUint8Slot, blob_tag), (5, builder.PrependInt32Slot, const_type)
    shared = table(*kinds, (2, offset, blob), (4, offset, outputs))
    builder.Finish(table((3, offset, listed([shared] * count)), (7, offset, listed([builder.CreateString("y")]))))
    Path("shared.mnn").write_bytes(builder.Output())
    return Path("shared.mnn").resolve()


def test_numbers_in_the_json_form():
    done = tomnn("-f", "MNN", "--modelFile", repeating(49, INT8S, np.zeros(2**20, np.int8)), "--JsonFile", "m.json")
    assert done.returncode == 1 and "share their weights and it cannot [limit-exceeded]" in done.stderr
    assert not Path("m.json").exists()


def test_size_of_the_output():
    """Each op's weights start four bytes after the last one's, so none is stored once for several."""
    count, size = 780, 2**22
    ops = [op("Const", [], index + 1, "Blob", dims=[size // 4], external=[4 * index, size]) for index in range(count)]
    names = ["x", *map(str, range(count))]
    stored = convert(written(tiny_net(ops, names, outputName=names[1:])), "--optimizeLevel 0")
    stored.weight_path.write_bytes(bytes(size + 4 * count))
    assert "the output would take more" in refusal(stored.path, "limit-exceeded", "--optimizeLevel 0 --benchmarkModel")


def test_a_long_list_of_sizes_that_many_ops_share():
    assert "its tables overlap" in refusal(repeating(1000, DIMS, np.ones(2**18, np.int32)), "damaged-file")


def nested_loops(depth):
    step = f"y{depth} = Tanh(a{depth})"
    for level in reversed(range(depth)):
        inner = level + 1
        ports = f"(int64 i{inner}, bool go{inner}, float[1] a{inner}) => (bool on{inner}, float[1] y{inner})"
        step = f"y{level} = Loop(n, , a{level}) <body = b{inner} {ports} {{ on{inner} = Identity(go{inner})  {step} }}>"
    return onnx_text(f"(float[1] a0, int64 n) => (float[1] y0) {{ {step} }}")


def test_nesting_of_emitted_loops():
    program = convert(nested_loops(18), "--emit python").path.with_name("model_graph.py")
    compile(program.read_text(), program.name, "exec")
    assert "nested too deeply for a program" in refusal(nested_loops(19), "limit-exceeded", "--emit python")


def doubling_branches(depth, leaf):
    """Both branches of each If are the subgraph below it, so that a program repeats the last 2^depth times."""

    def choice(level):
        aliases = [{}, {"data": ["a"]}]
        return op("If", [0, 0], 1, "IfParam", then_graph=f"g{level}", else_graph=f"g{level}", aliases_inputs=aliases)

    bodies = [leaf, *([choice(level)] for level in range(depth - 1))]
    start = tiny_net([], [])["oplists"]
    subgraphs = [
        {"name": f"g{level}", "inputs": [0], "outputs": [1], "tensors": ["a", "b"], "nodes": start + ops}
        for level, ops in enumerate(bodies)
    ]
    return written(tiny_net([choice(depth - 1)], ["x", "y"], subgraphs=subgraphs))


TANH = {"type": "TanH", "inputIndexes": [0], "outputIndexes": [1]}
UNREAD = {"type": "TanH", "inputIndexes": [0], "outputIndexes": [0]}
LONG = op("Extra", [0], 1, "Extra", type="Mine", attr=[{"key": "text", "s": "x" * 2**17}])


@pytest.mark.parametrize(
    ("leaf", "words"), [([TANH, *[UNREAD] * 2000], "too many ops"), ([LONG], "128 MiB")], ids=["ops", "text"]
)
def test_length_of_an_emitted_program(leaf, words):
    assert words in refusal(doubling_branches(10, leaf), "limit-exceeded", "--emit python --allowCustomOp")
