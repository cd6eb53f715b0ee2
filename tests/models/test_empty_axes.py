"""An open axis whose size turns out to be 0."""

import numpy as np
import pytest
from harness import check, floats, model

SHAPES = {"N": [0], "2, N": [1], "2, N, 3": [1], "1, 2, N, 4": [2], "1, 2, N, 4 ": [2, 3], "1, N, 2, 2, 3": [1]}


def empty_then_not(shape):
    return [{"x": tuple(size if dim.strip() == "N" else int(dim) for dim in shape.split(","))} for size in (0, 3)]


@pytest.mark.parametrize("shape", SHAPES)
def test_reductions(shape):
    ops = ["Max", "Min", "Sum", "Prod", "Mean", "L2", "LogSumExp"]
    nodes = " ".join(f"{op} = Reduce{op}<keepdims = 0>(x, axes)" for op in ops)
    check(model(f"(float[{shape}] x) => ({', '.join(ops)}) {{ {nodes} }}", axes=SHAPES[shape]), empty_then_not(shape))


def test_integer_sum():
    check(model("(int64[2, N] x) => (y) { y = ReduceSum(x, axes) }", axes=[1]), empty_then_not("2, N"))


@pytest.mark.parametrize("value", [0.0, 7.0])
@pytest.mark.parametrize("shape", ["2, N", "1, 2, N, 4", "1, 2, 4, N"])
def test_padding(shape, value):
    pads = [int(dim.strip() == "N") for dim in shape.split(",")] * 2
    source = model(f"(float[{shape}] x) => (y) {{ y = Pad(x, pads, value) }}", pads=pads, value=value)
    check(source, empty_then_not(shape)[::-1])


@pytest.mark.parametrize("batch", ["", "2, 2, "])
def test_matrix_product_over_no_elements_is_zero(batch):
    source = model(f"(float[{batch}3, N] x, float[{batch}N, 4] v) => (y) {{ y = MatMul(x, v) }}")
    front = (2, 2) if batch else ()
    check(source, [{"x": (*front, 3, size), "v": (*front, size, 4)} for size in (5, 0)])


def test_mean_of_an_empty_bag():
    text = """(int64[6] ids, int64[1] start, int64[1] end) => (y) {
        bag = Slice(ids, start, end)  rows = Gather(table, bag)  y = ReduceMean<keepdims = 0>(rows, first) }"""
    source = model(text, table=floats(10, 4), first=[0])
    check(source, [{"start": np.array([2]), "end": np.array([end])} for end in (5, 2)])


def test_layers_on_an_empty_sequence_then_its_maximum():
    text = """(float[1, 2, N, 4] x) => (y) {
        h = MatMul(x, w)  r = Relu(h)  n = LayerNormalization(r, gain)  p = Softmax(n)  y = ReduceMax(p, axes) }"""
    check(model(text, w=floats(4, 5), gain=floats(5), axes=[2]), empty_then_not("1, 2, N, 4"))


def test_running_sum_and_scatter():
    text = """(float[N] x, int64[N] at) => (sums, put) {
        sums = CumSum(x, axis)  put = ScatterElements<reduction = "add">(base, at, x) }"""
    check(model(text, axis=0, base=floats(10)), [{"x": (size,), "at": (size,)} for size in (3, 0)])
