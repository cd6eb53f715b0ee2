import numpy as np
import pytest
from harness import check, floats, integers, model, refusal

SIZES = [{"x": (2, 5, height, width)} for height, width in [(7, 8), (4, 13)]]
COORDINATES = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]


def resize(attributes, shape="N, 5, H, W", opset=18, **target):
    operands = '"", scales' if "scales" in target else '"", "", sizes'
    return model(f"(float[{shape}] x) => (y) {{ y = Resize<{attributes}>(x, {operands}) }}", opset=opset, **target)


def how(mode, coordinates):
    return f'mode = "{mode}", coordinate_transformation_mode = "{coordinates}"'


@pytest.mark.parametrize("coordinates", COORDINATES)
@pytest.mark.parametrize("scales", [[1.0, 1, 2, 3], [1.0, 1, 0.3, 1.7]])
def test_linear_is_one_kernel_at_any_size(coordinates, scales):
    assert check(resize(how("linear", coordinates), scales=scales), SIZES).op_types.count("Interp") == 1


@pytest.mark.parametrize("coordinates", COORDINATES)
@pytest.mark.parametrize("scales", [[1.0, 1, 2, 1.5], [1.0, 1, 0.6, 0.5]])
def test_cubic(coordinates, scales):
    check(resize(how("cubic", coordinates), scales=scales), SIZES)


@pytest.mark.parametrize("coordinates", ["half_pixel", "asymmetric"])
@pytest.mark.parametrize("rounding", ["floor", "round_prefer_floor"])
def test_nearest_doubling_is_one_kernel(coordinates, rounding):
    source = resize(f'{how("nearest", coordinates)}, nearest_mode = "{rounding}"', scales=[1.0, 1, 2, 2])
    assert check(source, SIZES).op_types.count("Interp") == 1


@pytest.mark.parametrize("rounding", ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
@pytest.mark.parametrize("shape", ["2, 5, 14, 26", "N, 5, H, W"])
def test_nearest_breaks_ties_like_onnxruntime(rounding, shape):
    source = resize(
        f'{how("nearest", "asymmetric")}, nearest_mode = "{rounding}", axes = [2, 3]', shape, sizes=[46, 22]
    )
    check(source, {"x": (2, 5, 14, 26)})


def test_sizes_taken_from_another_input():
    source = model(
        """(float[N, 5, H, W] x, float[M, 1, P, Q] like) => (y) {
            kept = Shape<end = 2>(x)
            wanted = Shape<start = 2>(like)
            sizes = Concat<axis = 0>(kept, wanted)
            resized = Resize<mode = "linear">(x, "", "", sizes)
            y = Add(resized, like)
        }"""
    )
    converted = check(source, [{"x": (2, 5, 4, 6), "like": (1, 1, 9, 7)}, {"x": (1, 5, 8, 3), "like": (1, 1, 5, 11)}])
    assert converted.op_types.count("Interp") == 1


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize(
    ("shape", "scales"),
    [((2, 5, 6), [1.0, 1, 2]), ((2, 3, 4, 5, 6), [1.0, 1, 2, 2, 2]), ((2, 4, 6, 3), [1.0, 2, 2, 1])],
)
def test_other_axes_use_the_kernel(mode, shape, scales):
    source = resize(f'mode = "{mode}"', ", ".join("ABCDE"[: len(shape)]), scales=scales)
    assert "Interp" in check(source, {"x": shape}).op_types


@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_antialias_with_open_sizes(mode):
    check(resize(f'mode = "{mode}", antialias = 1, exclude_outside = 1, axes = [2, 3]', sizes=[3, 5]), SIZES)


@pytest.mark.parametrize(
    ("op", "opset", "scales"), [("Upsample", 9, [1.0, 1, 2, 1.5]), ("Resize", 10, [1.0, 1, 0.6, 2.5])]
)
@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_old_opsets(op, opset, scales, mode):
    check(model(f'(float[N, 5, H, W] x) => (y) {{ y = {op}<mode = "{mode}">(x, s) }}', opset=opset, s=scales), SIZES)


def test_nearest_keeps_large_integers():
    source = model('(int32[1, 2, 3, 4] x) => (y) { y = Resize(x, "", s) }', s=[1.0, 1, 2, 2])
    check(source, {"x": integers(1, 2, 3, 4, low=2**29, high=2**30, dtype=np.int32)})


def test_aligning_to_a_fraction_is_reported():
    source = resize(how("linear", "align_corners"), "1, 1, 1, 4", opset=19, scales=[1.0, 1, 1, 0.625])
    x = floats(1, 1, 1, 4)
    assert check(source, {"x": x}, expected={"y": x[..., [0, 2]]}).remarks_on("runtime-limit")


@pytest.mark.parametrize("scales", [[1.0, 1, 0, 2], [1.0, 1, -2, 2], [2.0, 2]])
def test_bad_scales_are_refused(scales):
    source = model('(float[1, 1, 4, 4] x) => (float[A, B, C, D] y) { y = Resize(x, "", s) }', s=scales)
    refusal(source, "invalid-graph")


@pytest.mark.parametrize("shape", ["2, 5, 7, 30", "N, 5, H, W"])
def test_a_half_that_floats_miss_is_still_a_half(shape):
    source = resize(
        f'{how("nearest", "asymmetric")}, nearest_mode = "round_prefer_ceil", axes = [2, 3]', shape, sizes=[2, 4]
    )
    check(source, {"x": (2, 5, 7, 30)})


@pytest.mark.parametrize("scales", [[1.0, 1, 2, 4], [1.0, 1, 1, 3]])
def test_cubic_by_whole_scales_is_one_kernel(scales):
    source = resize(how("cubic", "half_pixel"), scales=scales)
    assert check(source, SIZES, "--backend cpu").op_types.count("Interp") == 1
