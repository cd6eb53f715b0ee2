import numpy as np
import pytest
from harness import check, floats, model, refusal
from onnx.reference import ReferenceEvaluator

# Boxes that stick out of the image, and then ones without an area or inside out.
BOXES = np.array([[1, 2, 15, 13], [-6, -3, 9.5, 30], [4.2, 0.7, 5.1, 19], [3, 3, 3, 3], [9, 8, 2, 1]], np.float32)
IMAGES = np.array([1, 0, 1, 0, 1])


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("aligned", [0, 1])
def test_grid_sample(mode, padding, aligned):
    source = model(
        f"""(float[N, 11, H, W] x, float[N, P, Q, 2] grid) => (y) {{
            y = GridSample<mode = "{mode}", padding_mode = "{padding}", align_corners = {aligned}>(x, grid)
        }}""",
        opset=20,
    )
    converted = check(source, {"x": (2, 11, 4, 6), "grid": floats(2, 5, 7, 2, low=-3.5, high=3.5)})
    assert ("GridSample" in converted.op_types) == (mode == "linear")


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
def test_grid_sample_of_volumes(padding):
    source = model(
        f"""(float[2, 11, 3, 4, 5] x, float[2, 3, 5, 7, 3] g) => (y) {{
            y = GridSample<padding_mode = "{padding}">(x, g)
        }}""",
        opset=20,
    )
    check(source, {"g": floats(2, 3, 5, 7, 3, low=-2, high=2)})


@pytest.mark.parametrize("aligned", [0, 1])
def test_affine_grid_of_an_open_size(aligned):
    source = model(
        f"""(float[N, 2, 3] theta, float[N, 1, H, W] x) => (float[N, 1, H, W] y) {{
            size = Shape(x)
            grid = AffineGrid<align_corners = {aligned}>(theta, size)
            y = GridSample<align_corners = {aligned}>(x, grid)
        }}""",
        opset=20,
    )
    check(source, {"x": (3, 1, 4, 6)})


@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize("samples", [0, 2])
@pytest.mark.parametrize("coordinates", ["half_pixel", "output_half_pixel"])
def test_roi_align(mode, samples, coordinates):
    source = model(
        f"""(float[N, 11, H, W] x, float[R, 4] boxes, int64[R] images) => (y) {{
            y = RoiAlign<mode = "{mode}", sampling_ratio = {samples}, coordinate_transformation_mode = "{coordinates}",
                         output_height = 3, output_width = 2, spatial_scale = 0.5>(x, boxes, images)
        }}"""
    )
    check(source, [{"x": (2, 11, 9, 8), "boxes": BOXES[:count], "images": IMAGES[:count]} for count in (5, 2)])


@pytest.mark.parametrize("live", [True, False])
def test_max_roi_pool_keeps_the_bounds_of_its_bins(live):
    corners = floats(40, 2, low=-3, high=20)
    rois = np.hstack([np.arange(40)[:, None] % 2, corners, corners + floats(40, 2, low=0, high=40, seed=1)])
    values = {"x": floats(2, 11, 20, 24), "rois": rois.astype(np.float32)}
    source = model(
        f"""({"float[2, 11, H, W] x, float[R, 5] rois" if live else ""}) => (y) {{
            y = MaxRoiPool<pooled_shape = [7, 6], spatial_scale = 0.5>(x, rois)
        }}""",
        **({} if live else values),
    )
    check(source, values if live else {})


def test_col2im_sums_overlapping_patches():
    source = model(
        """(float[N, 18, 15] x) => (y) {
            y = Col2Im<strides = [2, 1], dilations = [1, 2], pads = [1, 0, 0, 2]>(x, image, block)
        }""",
        image=[6, 7],
        block=[2, 3],
    )
    check(source)


def test_deformable_convolution_with_groups():
    source = model(
        """(float[N, 4, H, W] x, float[N, 24, P, Q] offsets, float[N, 12, P, Q] mask) => (y) {
            y = DeformConv<group = 2, offset_group = 2, strides = [2, 1], dilations = [1, 2], pads = [1, 1, 1, 1]>(
                x, w, offsets, b, mask)
        }""",
        opset=19,
        w=floats(6, 2, 3, 2),
        b=floats(6),
    )
    feeds = {"x": floats(2, 4, 5, 4), "offsets": floats(2, 24, 3, 4) * 2, "mask": floats(2, 12, 3, 4)}
    check(source, feeds, expected={"y": ReferenceEvaluator(source).run(None, feeds)[0]})


def test_a_box_in_no_image_is_refused():
    source = model("(float[2, 3, 8, 8] x) => (y) { y = RoiAlign(x, boxes, images) }", boxes=BOXES[:1], images=[2])
    assert "no image 2" in refusal(source, "invalid-graph")


@pytest.mark.parametrize("op", ["RoiAlign(x, boxes, images)", "MaxRoiPool<pooled_shape = [2, 3]>(x, rois)"])
def test_no_boxes_give_an_empty_result(op):
    source = model(f"(float[1, 3, 8, 8] x, float[R, 4] boxes, int64[R] images, float[R, 5] rois) => (y) {{ y = {op} }}")
    shape = (0, 3, 1, 1) if op.startswith("RoiAlign") else (0, 3, 2, 3)
    feeds = {"boxes": (0, 4), "images": (0,), "rois": (0, 5)}
    check(source, feeds, expected={"y": np.zeros(shape, np.float32)}, session=False)
