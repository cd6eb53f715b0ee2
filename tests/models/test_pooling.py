import numpy as np
import pytest
from harness import check, floats, model, refusal

SIZES = [{"x": (2, 5, height, width)} for height, width in [(7, 8), (9, 6), (10, 11)]]
OPS = ["MaxPool<", "AveragePool<", "AveragePool<count_include_pad = 1, ", "LpPool<p = 3, "]


def pool(op, attributes, shape="N, 5, H, W"):
    return model(f"(float[{shape}] x) => (y) {{ y = {op}{attributes}>(x) }}", opset=19)


@pytest.mark.parametrize("op", OPS[:3])
@pytest.mark.parametrize(
    "attributes",
    [
        "kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]",
        "kernel_shape = [3, 2], strides = [2, 3], pads = [0, 1, 2, 0]",
        "kernel_shape = [2, 3], strides = [2, 3], pads = [1, 1, 1, 1], ceil_mode = 1",
        "kernel_shape = [3, 3], strides = [2, 2], pads = [2, 0, 0, 1], ceil_mode = 1",
        'kernel_shape = [3, 4], strides = [2, 3], auto_pad = "SAME_UPPER"',
        'kernel_shape = [3, 4], strides = [2, 3], auto_pad = "SAME_LOWER"',
        'kernel_shape = [2, 4], auto_pad = "SAME_LOWER"',
    ],
)
def test_one_kernel_serves_every_size(op, attributes):
    # A maximum of values straight from an input has a second pool, for the huge ones.
    converted = check(pool(op, attributes), SIZES, "--backend cpu")
    assert converted.op_types.count("Pooling") == (2 if op.startswith("Max") else 1)
    check(pool(op, attributes), SIZES)


@pytest.mark.parametrize("op", OPS)
def test_dilated_windows(op):
    check(pool(op, "kernel_shape = [2, 3], dilations = [3, 2], strides = [2, 1], pads = [1, 2, 0, 1]"), SIZES)


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize(
    ("shape", "attributes"),
    [
        ("N, 5, L", "kernel_shape = [3], strides = [2], pads = [1, 0]"),
        ("N, 5, D, H, W", "kernel_shape = [3, 2, 2], strides = [2, 1, 2], pads = [1, 0, 1, 1, 1, 0]"),
    ],
)
def test_other_ranks_use_the_kernel(op, shape, attributes):
    sizes = [{"x": (2, 5, *dims[: shape.count(",") - 1])} for dims in [(6, 5, 4), (5, 4, 7)]]
    assert "Pooling" in check(pool(op, attributes, shape), sizes).op_types


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize(
    "padding", ["pads = [1, 0, 1, 1]", 'auto_pad = "SAME_LOWER"', "dilations = [2, 1], ceil_mode = 1"]
)
def test_indices_name_the_first_maximum(order, padding):
    source = model(
        f"""(float[N, 5, H, W] x) => (y, i) {{
            y, i = MaxPool<kernel_shape = [3, 2], strides = [2, 2], storage_order = {order}, {padding}>(x)
        }}"""
    )
    check(source, [{"x": np.round(floats(*size["x"]) * 2)} for size in SIZES])


def test_unpooling_restores_a_size_that_pooling_rounded():
    source = model(
        """(float[N, 5, H, W] x) => (float[N, 5, H, W] y) {
            p, i = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x)
            s = Shape(x)
            y = MaxUnpool<kernel_shape = [2, 2], strides = [2, 2]>(p, i, s)
        }"""
    )
    check(source, SIZES)


@pytest.mark.parametrize(
    ("attributes", "code"),
    [
        ("kernel_shape = [0, 2]", "invalid-graph"),
        ("kernel_shape = [2]", "invalid-graph"),
        ("kernel_shape = [2, 2], strides = [0, 1]", "invalid-graph"),
        ("kernel_shape = [9, 2]", "invalid-graph"),
        ('kernel_shape = [2, 2], auto_pad = "FULL"', "unsupported-attribute"),
    ],
)
def test_bad_windows_are_refused(attributes, code):
    refusal(model(f"(float[1, 1, 4, 4] x) => (float[A, B, C, D] y) {{ y = MaxPool<{attributes}>(x) }}"), code)


@pytest.mark.parametrize("op", OPS[:2])
def test_long_dilated_windows(op):
    check(pool(op, "kernel_shape = [9], dilations = [2], strides = [3], pads = [2, 1]", "N, 5, L"), {"x": (2, 5, 30)})
