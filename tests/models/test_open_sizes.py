"""Open sizes at their ends: none, the batch of 1 that a Session starts with, and more elements than floats count."""

import numpy as np
import pytest
from harness import check, convert, floats, integers, model, refusal

NUMBERS = {"one": [1], "two": [2], "three": [3], "zero": [0], "end": [2**62]}


@pytest.mark.parametrize(
    "body",
    [
        "s = Slice(x, one, three)  y = ScatterND(table, rows, s)",
        "s = Slice(x, one, two)  r = Squeeze(s, zero)  u = Unsqueeze(r, zero)  y = ScatterND(table, row, u)",
        "s = Slice(x, one, three)  y = ScatterElements(table, places, s)",
        "s = Slice(x, one, end)  y = Gather(s, rows)",
        "s = Slice(x, one, end)  y = GatherND(s, rows)",
        "s = Slice(x, one, end)  y = GatherElements(s, places)",
        "s = Slice(x, one, end)  y = ReduceMax(s, zero)",
        "s = Slice(x, one, end)  y = ReduceMin(s)",
        "s = Slice(x, one, end)  y = ReduceSum(s, zero)",
        "s = Slice(x, one, end)  y = ReduceMean(s, zero)",
        "s = Slice(x, one, end)  y = ArgMax(s)",
        "s = Slice(x, one, end)  y, i = TopK<axis = 0>(s, one)",
        "s = Slice(x, one, end)  t = Transpose(s)  y = MatMul(t, s)",
    ],
)
def test_a_session_survives_sizing_the_batch_as_1(body):
    weights = NUMBERS | {"table": floats(4, 3), "rows": [[1], [0]], "row": [[2]], "places": [[1, 0, 1], [0, 1, 0]]}
    source = model(f"(float[N, 3] x) => (y) {{ {body} }}", **{k: v for k, v in weights.items() if k in body})
    assert not check(source, {"x": (4, 3)}).remarks_on("needs-module-api")


@pytest.mark.parametrize(
    "body",
    [
        "y = ReduceMax(x, one)",
        "y = ReduceMin(x)",
        "y = ReduceSum(x, one)",
        "y = Pad(x, pads, filler)",
        "y = Pad(x, pads)",
        "t = Transpose(x)  y = MatMul(x, t)",
    ],
)
def test_a_size_of_0(body):
    weights = NUMBERS | {"pads": [1, 2, 0, 1], "filler": 1.5}
    source = model(f"(float[2, L] x) => (y) {{ {body} }}", **{k: v for k, v in weights.items() if k in body})
    # A Session answers a sum over nothing with an error.
    check(source, [{"x": (2, 3)}, {"x": (2, 0)}, {"x": (2, 1)}], session="ReduceSum" not in body)


@pytest.mark.parametrize("sizes", ["N, L", "3, 251"])
def test_gathers_are_exact_past_2_to_the_24(sizes):
    source = model(
        f"""(float[{sizes}] x, int64[3, 4] i, int64[K, 2] j) => (y, z) {{
            t = Tile(x, repeats)  y = GatherElements<axis = 1>(t, i)  z = GatherND(t, j)
        }}""",
        repeats=[1, 22_311],
    )
    check(
        source,
        {"x": (3, 251), "i": integers(3, 4, low=-99, high=99), "j": np.array([[2, -1], [2, -2], [-1, 7], [0, 1]])},
    )


def test_gathers_of_open_size_on_any_axes():
    source = model(
        """(float[A, B, C] x, int64[I, J, K] i, int64[P, Q, 2] j) => (first, middle, last, blocks) {
            first = GatherElements(x, i)  middle = GatherElements<axis = 1>(x, i)
            last = GatherElements<axis = -1>(x, i)  blocks = GatherND(x, j)
        }"""
    )
    indexes = {"i": integers(2, 3, 2, low=-3, high=3), "j": integers(2, 3, 2, low=-3, high=3)}
    check(source, [{"x": (3, 4, 5)} | indexes, {"x": (5, 3, 3)} | indexes])


def test_a_scatter_that_may_be_inexact_is_reported():
    source = model("(float[N, L] x, int64[3, 4] i, float[3, 4] u) => (y) { y = ScatterElements<axis = 1>(x, i, u) }")
    assert "2^24" in convert(source).output
    assert "2^24" not in convert(source, "--inputShape x:3x9").output
    refusal(source, "limit-exceeded", "--inputShape x:3x5600001")
