"""--mergeSession, and reading such files. The packed graph is read here without the converter."""

import flatbuffers
import numpy as np
import pytest
from harness import convert, refusal, run_module
from harness.mnn_file import ENUMS, Table
from mnn_files import assert_right, looping, network, op, theirs, tiny_net, tree_of, written


def packed_graph(converted):
    (extra,) = converted.parameters("Extra")
    assert (extra.engine, extra.type) == ("MNN", "Session")
    data = np.int8(extra.info).tobytes()
    return Table("Merge", data, int.from_bytes(data[:4], "little"))


def test_the_file_is_its_inputs_and_one_op_with_the_settings():
    plain = convert(network())
    merged = convert(network(), "--mergeSession --backend opencl --threads 2 --precision low --power high --memory low")
    assert merged.remarks_on("merged-session")
    assert [op.type for op in merged.ops] == ["Input", "Extra"]
    assert [merged.net.tensorName[index] for index in merged.ops[1].outputIndexes] == ["y", "best"]
    graph = packed_graph(merged)
    backend = graph.backend
    assert (backend.type, backend.numberThread, backend.precision, backend.power, backend.memroy) == (
        "OPENCL",
        2,
        2,
        1,
        2,
    )
    assert [op.type for op in graph.oplists] == [op.type for op in plain.ops[1:]]
    convolution = next(op.main for op in graph.oplists if op.type == "Convolution")
    assert convolution.weight == plain.parameters("Convolution")[0].weight


@pytest.mark.parametrize("flags", ["", "--weightQuantBits 8", "--saveExternalData"])
@pytest.mark.parametrize("make", [network, looping])
def test_a_merged_file_read_back_is_right(make, flags):
    unpacked = convert(convert(make(), f"--mergeSession {flags}").path, "--optimizeLevel 0")
    assert unpacked.remarks_on("merged-session")
    assert tree_of(unpacked) == tree_of(convert(make(), flags))
    assert_right(unpacked, make(), 2e-2 if "Quant" in flags else 1e-3)


def test_mnnconvert_accepts_it_and_its_files_can_be_merged():
    merged = convert(theirs(network(), "--saveExternalData").path, "--mergeSession")
    assert_right(convert(merged.path), network())


def old_graph(ops, inputs, outputs, tensors):
    """As MNN's own optimiser packed it, with tensor numbers of its own. An op is a type, its inputs and its output."""
    builder = flatbuffers.Builder()
    numbers = {name: number for number, name in ENUMS["OpType"][1].items()}

    def table(offsets, integers):
        builder.StartObject(7)
        for slot, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        for slot, value in integers.items():
            builder.PrependInt32Slot(slot, value, 0)
        return builder.EndObject()

    def vector(values):
        return builder.CreateNumpyVector(np.int32(values))

    tables = [table({0: vector(reads), 4: vector([result])}, {5: numbers[kind]}) for kind, reads, result in ops]
    builder.StartVector(4, len(tables), 4)
    for offset in reversed(tables):
        builder.PrependUOffsetTRelative(offset)
    builder.Finish(table({4: builder.EndVector(), 0: vector(outputs), 1: vector(inputs)}, {2: tensors}))
    return np.frombuffer(builder.Output(), np.int8).tolist()


def old_model(info):
    session = op("Extra", [0], 1, "Extra", engine="MNN", type="Session", info=info) | {"outputIndexes": [1, 2]}
    return written(tiny_net([session], ["x", "y", "z"], outputName=["y", "z"]))


def test_an_old_model_is_rescued():
    info = old_graph([("TanH", [3], 0), ("TanH", [0], 1), ("Sigmoid", [1], 2)], [3], [2, 2], 4)
    x = np.float32([-1, 0, 0.5, 2])
    (result,) = run_module(convert(old_model(info)), [{"x": x}])
    for name in "yz":
        np.testing.assert_allclose(result[name], 1 / (1 + np.exp(-np.tanh(np.tanh(x)))), atol=1e-3)


@pytest.mark.parametrize(
    "info",
    [
        [],
        [1, 2, 3],
        old_graph([("TanH", [0], 1)], [0], [1, 1], 2)[:-12],
        old_graph([("TanH", [0], 9)], [0], [1, 1], 2),
        old_graph([("TanH", [2], 1)], [0], [1, 1], 3),
        old_graph([("TanH", [0], 1)], [0], [1], 2),
        old_graph([("TanH", [0], 1)], [0], [1, 2], 4),
    ],
    ids=["empty", "noise", "truncated", "index", "unwritten operand", "outputs", "unwritten output"],
)
def test_a_damaged_graph_is_refused(info):
    refusal(old_model(info), "damaged-file")
