"""--transformerFuse, on the runtime of the Python package, which has the fused ops."""

import numpy as np
import pytest
from harness import check, convert, floats, model
from harness.converter import tomnn

FUSE = "--transformerFuse"


def attention(batch=1, mask="1, 1, S, S", size=16, scores="raw = MatMul(q, k)  scaled = Div(raw, root)", masked=True):
    return model(
        f"""(float[{batch}, S, 24] x, float[{mask}] mask) => (y) {{
            a = MatMul(x, wq)  ra = Reshape(a, split)  q = Transpose<perm = [0, 2, 1, 3]>(ra)
            b = MatMul(x, wk)  rb = Reshape(b, split)  k = Transpose<perm = [0, 2, 3, 1]>(rb)
            c = MatMul(x, wv)  rc = Reshape(c, split)  v = Transpose<perm = [0, 2, 1, 3]>(rc)
            {scores}  sum = {"Add(mask, scaled)" if masked else "Identity(scaled)"}  p = Softmax<axis = -1>(sum)
            mixed = MatMul(p, v)  rows = Transpose<perm = [0, 2, 1, 3]>(mixed)  y = Reshape(rows, merge)
        }}""",
        **{name: floats(24, 3 * size, seed=name) / 2 for name in ("wq", "wk", "wv")},
        split=[0, 0, 3, size],
        merge=[0, 0, -1],
        root=4.0,
    )


def feeds(length, mask):
    return {"x": floats(1, length, 24), "mask": np.float32(mask)}


@pytest.mark.parametrize(("size", "flags"), [(16, ""), (6, "--backend cpu")])
def test_attention_becomes_one_op(size, flags):
    band = np.where(np.abs(np.arange(150)[:, None] - np.arange(150)) < 5, 0, -np.inf)[None, None]
    runs = [feeds(7, floats(1, 1, 7, 7)), feeds(150, band), feeds(1, floats(1, 1, 1, 1))]
    converted = check(attention(size=size), runs, f"{FUSE} {flags}", tolerance=1e-3)
    assert "Attention" in converted.op_types and "Softmax" not in converted.op_types
    assert converted.remarks_on("needs-runtime-feature") and converted.remarks_on("tied-to-sizes")


def test_a_mask_of_keys_and_a_scale_on_the_query():
    source = attention(mask="1, 1, 1, S", scores="small = Mul(q, root)  scaled = MatMul(small, k)")
    runs = [feeds(5, [[[[0, 0, 0, -3.4e38, -3.4e38]]]]), feeds(3, np.full((1, 1, 1, 3), -3.4e38))]
    assert "Attention" in check(source, runs, FUSE, tolerance=1e-3).op_types


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"size": 6}, "a multiple of 4"),
        ({"batch": "N"}, "a batch"),
        ({"mask": "1, 3, S, S"}, "for all heads"),
        ({"masked": False}, "a mask that"),
    ],
)
def test_what_the_op_cannot_compute_stays_and_says_why(changes, reason):
    converted = check(attention(**changes), flags=FUSE, tolerance=1e-3)
    assert "Attention" not in converted.op_types
    assert reason in converted.output


def test_it_is_never_ignored():
    plain = convert(attention())
    assert "Attention" not in plain.op_types
    assert "no attention" in convert(model("(float[2] x) => (y) { y = Relu(x) }"), FUSE).output
    done = tomnn("--modelFile", plain.path, "--MNNModel", "again.mnn", FUSE)
    assert done.returncode == 2 and "transformerFuse" in done.stderr
