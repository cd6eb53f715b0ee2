"""Embedding tables and other large constants are stored as codes, and decoded by the file's own ops."""

import json
from pathlib import Path

import numpy as np
import pytest
from flag_support import report_of
from harness import check, convert, floats, integers, model, reference, run_module
from harness.arm import error_on_arm

ROWS, WIDTH = 400, 128
TABLE = floats(ROWS, WIDTH)
IDS = {"i": integers(2, 7, low=-ROWS, high=ROWS)}


def lookup(table=TABLE):
    return model("(int64[B, S] i) => (y) { y = Gather(table, i) }", table=table)


def tied(head):
    text = f"(int64[B, S] i) => (y) {{ e = Gather(table, i)  h = Tanh(e)  {head} }}"
    return model(text, table=TABLE, **({"copy": TABLE.T.copy()} if "copy" in head else {}))


@pytest.mark.parametrize("bits", range(2, 9))
def test_each_width_has_its_size_and_rounds_by_half_a_step(bits):
    flags, everything = f"--weightQuantBits {bits}", {"i": np.arange(ROWS).reshape(4, -1)}
    # The search may draw the ends in.
    converted = check(lookup(), everything, flags, tolerance=1.6 / (2**bits - 1) + 0.002)
    assert converted.size < ROWS * (WIDTH * bits // 8 + 8) + 9000
    report = report_of(lookup(), flags)["compression"]
    assert [(layer["name"], layer["bits"]) for layer in report["layers"]] == [("table", bits)]
    [outputs] = run_module(converted, [everything])
    error = np.linalg.norm(outputs["y"].reshape(TABLE.shape) - TABLE) / np.linalg.norm(TABLE)
    assert report["largestErrors"][0]["relativeError"] == pytest.approx(error, rel=0.01)


@pytest.mark.parametrize("bits", [3, 4, 8])
def test_a_table_is_as_right_in_halves_on_arm(bits):
    converted = convert(lookup(), f"--weightQuantBits {bits}")
    [on_x86] = run_module(converted, [IDS])
    assert error_on_arm(converted, IDS, on_x86, low_precision=True) < 0.003


@pytest.mark.parametrize("ids", ["int64 i", "int32[N] i", "int64[2, N, 3] i"])
def test_indexes_of_any_rank(ids):
    shape = {"int64 i": (), "int32[N] i": (5,)}.get(ids, (2, 4, 3))
    source = model(f"({ids}) => (y) {{ y = Gather(table, i) }}", table=TABLE)
    check(source, {"i": integers(*shape, low=-ROWS, high=ROWS)}, "--weightQuantBits 4", tolerance=0.1)


@pytest.mark.parametrize("more", ["", "--saveExternalData", "--weightQuantBlock 32 --weightQuantScaleBit 16"])
@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("head", ["t = Transpose(table)  y = MatMul(h, t)", "y = MatMul(h, copy)"])
def test_a_tied_table_is_stored_once_and_its_product_is_a_convolution(head, bits, more):
    converted = check(tied(head), IDS, f"--weightQuantBits {bits} {more}", tolerance=2 / 2**bits)
    [product] = converted.parameters("Convolution")
    assert product.quanParameter.aMaxOrBits == bits
    stored = sum(path.stat().st_size for path in converted.path.parent.glob("model.mnn*"))
    assert stored < ROWS * (WIDTH * bits // 8 + 36) + 9000


def test_other_large_constants_get_eight_bits():
    source = model("(float[128, 8] x, float[400, 8] z) => (y) { p = MatMul(w, x)  y = Add(p, z) }", w=TABLE)
    assert check(source, flags="--weightQuantBits 4", tolerance=0.01).size < ROWS * (WIDTH + 8) + 4000


def test_recurrent_weights_get_eight_bits():
    text = "(float[5, 1, 64] x) => (y) { y = LSTM<hidden_size = 64>(x, w, r) }"
    source = model(text, w=floats(1, 256, 64) / 4, r=floats(1, 256, 64, seed=1) / 4)
    assert check(source, flags="--weightQuantBits 8", tolerance=0.02).size < 0.4 * convert(source).size


@pytest.mark.parametrize(
    "table",
    [
        np.triu(np.full((ROWS, WIDTH), -np.inf, np.float32)),
        np.arange(ROWS * WIDTH, dtype=np.float32).reshape(ROWS, WIDTH) % 1000 + 0.5,
    ],
    ids=["mask", "grid"],
)
def test_what_is_no_weight_stays_exact(table):
    [outputs] = run_module(convert(lookup(table), "--weightQuantBits 4"), [IDS])
    np.testing.assert_array_equal(outputs["y"], reference(lookup(table), IDS)["y"])


@pytest.mark.parametrize(("bits", "size"), [(0, 4), (16, 2), (6, 0.75)])
def test_a_table_takes_its_bits_from_the_file_of_settings(bits, size):
    layer = {"opName": "table", "weight": [{"bits": bits}]}
    Path("bits.json").write_text(json.dumps({"algo": [{"quantParams": {"layer": [layer]}}]}))
    converted = check(lookup(), IDS, "--weightQuantBits 2 --compressionParamsFile bits.json", tolerance=0.03)
    assert 0 < converted.size - size * TABLE.size < 12000
