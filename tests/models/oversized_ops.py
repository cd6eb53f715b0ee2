"""Models of one op that is set to do as much as it is told to. Each function writes one, and returns its path."""

import numpy as np
from caffe_files import inputs, layer
from onnx import helper
from oversized import onnx_nodes, onnx_text, tensorflow, tensorflow_node, torch, written


def einsum(operands):
    equation = ",".join(["i"] * operands) + "->i"
    return onnx_nodes([helper.make_node("Einsum", ["x"] * operands, ["y"], equation=equation)])


def fourier(length):
    return onnx_text(f"(float[1, {length}, 1] x) => (y) {{ y = DFT(x) }}")


def response_window(size):
    return onnx_text(f"(float[1, C, 1, 1] x) => (y) {{ y = LRN<size = {size}>(x) }}")


def sampled_axes(count):
    image, grid = [1, 1, *[2] * count], [1, *[1] * count, count]
    text = f'(float{image} x, float{grid} grid) => (y) {{ y = GridSample<mode = "cubic">(x, grid) }}'
    return onnx_text(text, opset=20)


def scattered_elements(count):
    return onnx_text(f"(float[{count}] x, int32[1] at, float[1] new) => (y) {{ y = ScatterElements(x, at, new) }}")


def hidden_units(count):
    ports = f"float[1, 1, 1] x, float[1, {count}, 1] w, float[1, H, H] r"
    return onnx_text(f"({ports}) => (y) {{ y = RNN<hidden_size = {count}>(x, w, r) }}")


def pool_kernel(size):
    return onnx_text(f"(float[1, 1, N] x) => (y) {{ y = MaxPool<kernel_shape = [{size}]>(x) }}")


def convolution_stride(size):
    text = f"(float[1, 1, 4, 4] x) => (y) {{ y = Conv<strides = [{size}, 1]>(x, w) }}"
    return onnx_text(text, w=np.ones((1, 1, 2, 2), np.float32))


def _regions(setting):
    ports = "float[1, 1, 4, 4] x, float[1, 4] boxes, int64[1] images"
    return onnx_text(f"({ports}) => (y) {{ y = RoiAlign<{setting}>(x, boxes, images) }}")


def region_bins(count):
    return _regions(f"output_height = {count}")


def region_samples(count):
    return _regions(f"sampling_ratio = {count}")


def mel_filters(count):
    text = "(float[1] x) => (y) { m = MelWeightMatrix(count, length, rate, low, high)  y = Mul(m, x) }"
    return onnx_text(text, count=count, length=16, rate=8000, low=0.0, high=4000.0)


def custom_attributes(count):
    """Each attribute is kept as its name and its value."""
    values = {f"a{index}": np.int64(index) for index in range(count // 2)}
    return onnx_nodes([helper.make_node("Mine", ["x"], ["y"], domain="local", **values)])


def _caffe(kind, params, **shapes):
    return written("net.prototxt", inputs(**shapes) + layer(kind, params, " ".join(shapes)))


def _numbers(count):
    return list(range(2, count + 2))


def prior_sizes(count):
    return _caffe("PriorBox", f"prior_box_param {{ min_size: {_numbers(count)} }}", x=(1, 1, 2, 2), z=(1, 3, 8, 8))


def prior_ratios(count):
    params = f"prior_box_param {{ min_size: 2 aspect_ratio: {_numbers(count)} }}"
    return _caffe("PriorBox", params, x=(1, 1, 2, 2), z=(1, 3, 8, 8))


def detected_classes(count):
    params = f"detection_output_param {{ num_classes: {count} }}"
    return _caffe("DetectionOutput", params, boxes=(1, 4), scores=(1, count), priors=(1, 2, 4))


def _proposals(ratios, scales):
    params = f"proposal_param {{ ratio: {_numbers(ratios)} scale: {_numbers(scales)} }}"
    anchors = ratios * scales
    return _caffe("Proposal", params, scores=(1, 2 * anchors, 1, 1), deltas=(1, 4 * anchors, 1, 1), info=(1, 3))


def anchor_ratios(count):
    return _proposals(count, 1)


def anchor_scales(count):
    return _proposals(1, count)


def pyramid_levels(count):
    return _caffe("SPP", f"spp_param {{ pyramid_height: {count} }}", x=(1, 1, 8, 8))


def bilinear_kernel(size):
    params = f'num_output: 1 kernel_size: {size} bias_term: false weight_filler {{ type: "bilinear" }}'
    return _caffe("Deconvolution", f"convolution_param {{ {params} }}", x=(1, 1, 2, 2))


def filled_blob(count):
    params = f"inner_product_param {{ num_output: {count} bias_term: false weight_filler {{ value: 1 }} }}"
    return _caffe("InnerProduct", params, x=(1, 1))


def _tensorflow(op, *reads, **settings):
    attributes = " ".join(f'attr {{ key: "{key}" value {{ i: {value} }} }}' for key, value in settings.items())
    return tensorflow(rest="node " + tensorflow_node("y", op, *reads, attributes=attributes))


def partitions(count):
    return _tensorflow("DynamicPartition", "x", "x", num_partitions=count)


def unpacked_parts(count):
    return _tensorflow("Unpack", "x", num=count)


def spectrogram_window(size):
    return _tensorflow("AudioSpectrogram", "x", window_size=size, stride=1)


def cepstrum_bands(count):
    return _tensorflow("Mfcc", "x", "x", filterbank_channel_count=count)


def custom_results(count):
    nodes = tensorflow_node("c", "Mine", "x"), tensorflow_node("y", "Neg", f"c:{count - 1}")
    return tensorflow(rest="node ".join(["", *nodes]))


def torch_pieces(count):
    return torch(f"    x = torch.unbind(torch.expand(x, [{count}]), 0)[0]")
