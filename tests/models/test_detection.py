import numpy as np
import pytest
from harness import check, floats, integers, model


def candidates(count, best=1.0):
    """Scores have one decimal, so that many are equal."""
    corners = floats(2, count, 2, low=0, high=6)
    boxes = np.concatenate([corners, corners + floats(2, count, 2, low=1, high=4, seed=1)], axis=2)
    return {"boxes": boxes, "scores": np.round(floats(2, 3, count, low=-1, high=best), 1)}


@pytest.mark.parametrize("centres", [0, 1])
@pytest.mark.parametrize("limits", ["few, overlap, threshold", "all, overlap", "few"])
def test_suppression_prefers_the_first_of_equal_scores(centres, limits):
    source = model(
        f"""(float[B, N, 4] boxes, float[B, 3, N] scores) => (y) {{
            y = NonMaxSuppression<center_point_box = {centres}>(boxes, scores, {limits})
        }}""",
        few=[4],
        all=[2**63 - 1],
        overlap=[0.3],
        threshold=[0.2],
    )
    check(source, [candidates(60), candidates(9, best=0), candidates(1), candidates(0)])


@pytest.mark.parametrize("ordered", [0, 1])
@pytest.mark.parametrize("element", ["float", "int64"])
def test_unique(ordered, element):
    source = model(f"({element}[N, M] x) => (y, i, j, n) {{ y, i, j, n = Unique<sorted = {ordered}>(x) }}")
    check(source, [{"x": integers(*shape, low=-5, high=6)} for shape in [(7, 9), (1, 1)]])


@pytest.mark.parametrize("columns", ["3", "M"])
def test_unique_rows(columns):
    source = model(f"(float[N, {columns}] x) => (y, i, j, n) {{ y, i, j, n = Unique<axis = 0>(x) }}")
    check(source, {"x": integers(30, 3, low=-1, high=2)})


@pytest.mark.parametrize("size", ["4", "M"])
@pytest.mark.parametrize("scale", [1, 1e-7])
def test_determinant_pivots(size, scale):
    x = floats(2, 3, 4, 4)
    x[0, 0, 0, 0] = 0
    x[0, 1, 0, 0] = 2e-6
    x[1, 0, :, 1] = 0
    source = model(f"(float[A, B, {size}, {size}] x) => (y) {{ d = Det(x)  y = Mul(d, back) }}", back=scale**-4.0)
    check(source, {"x": x * scale})


def test_unique_of_nothing():
    source = model("(float[N] x) => (y, i, j, n) { y, i, j, n = Unique(x) }")
    check(source, [{"x": (0,)}, {"x": (4,)}])
