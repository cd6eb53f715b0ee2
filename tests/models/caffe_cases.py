"""A case or more for each Caffe layer. OpenCV answers those without a definition."""

import caffe_definitions as define
import numpy as np
from caffe_files import Case, seeded

X = (2, 4, 7, 6)
POSITIVE = seeded(X) + 1.5
TIED = np.round(seeded(X) * 2)
MARKERS = [[0, 0], [1, 1], [1, 0], [1, 1]]
PRIORS = np.stack([(seeded((30, 1, 2)) * 0.3 + [[0.3], [0.7]]).ravel(), np.tile([0.1, 0.1, 0.2, 0.2], 30)])[None]
REGIONS = [(1, 12, 5, 6), seeded((1, 24, 5, 6)) / 2, [[80, 96, 1.5]]]


def conv(params, *blobs, kind="Convolution", **others):
    return Case(kind, f"convolution_param {{ {params} }}", blobs=list(blobs), **others)


def pooling(params, **others):
    return Case("Pooling", f"pooling_param {{ {params} }}", **others)


def priors(params):
    return Case("PriorBox", f"prior_box_param {{ {params} }}", [(1, 2, 3, 4), (1, 3, 30, 48)])


def detection(params, batch=1, box_classes=1, **others):
    bottoms = [(batch, 120 * box_classes), seeded((batch, 90)) / 2 + 0.5, PRIORS]
    return Case("DetectionOutput", f"detection_output_param {{ num_classes: 3 {params} }}", bottoms, **others)


def standardized(x, axes, inner=0, outer=0):
    return (x - x.mean(axes, keepdims=True)) / (np.sqrt(x.var(axes, keepdims=True) + inner) + outer)


CASES = {
    "abs": Case("AbsVal"),
    "bnll": Case("BNLL", bottoms=[seeded(X) * 100]),
    "elu": Case("ELU", "elu_param { alpha: 0.5 }", definition=lambda x: np.where(x > 0, x, np.expm1(x) / 2)),
    "exp": Case("Exp", "exp_param { base: 2 scale: 0.5 shift: 1 }"),
    "log": Case("Log", "log_param { base: 10 scale: 2 shift: 3 }", definition=lambda x: np.log10(2 * x + 3)),
    "power": Case("Power", "power_param { power: 3 scale: 2 shift: 0.5 }"),
    "power_0": Case("Power", "power_param { power: 0 }", [TIED], definition=np.ones_like),
    "relu": Case("ReLU", "relu_param { engine: CUDNN }"),
    "leaky_relu": Case("ReLU", "relu_param { negative_slope: 0.1 }"),
    "relu6": Case("ReLU6", bottoms=[seeded(X) * 9]),
    "clip": Case("Clip", "clip_param { min: -0.2 max: 0.5 }", definition=lambda x: x.clip(-0.2, 0.5)),
    "prelu": Case("PReLU", blobs=[(4,)]),
    "prelu_shared": Case("PReLU", "prelu_param { channel_shared: true }", blobs=[(1,)]),
    "sigmoid": Case("Sigmoid"),
    "tanh": Case("TanH"),
    "mish": Case("Mish"),
    "swish": Case("Swish", "swish_param { beta: 2 }", definition=lambda x: x * define.sigmoid(2 * x)),
    "threshold": Case("Threshold", "threshold_param { threshold: -1 }", [TIED], definition=lambda x: 1.0 * (x > -1)),
    "dropout": Case("Dropout", "dropout_param { dropout_ratio: 0.3 }"),
    "dropout_unscaled": Case("Dropout", "dropout_param { dropout_ratio: 0.3 scale_train: false }"),
    "sum": Case("Eltwise", "eltwise_param { coeff: 1 coeff: -2 coeff: 0.5 }", [X, X, X]),
    "product": Case("Eltwise", "eltwise_param { operation: PROD }", [X, X]),
    "maximum": Case("Eltwise", "eltwise_param { operation: 2 }", [X, X, X]),
    "scale": Case("Scale", "scale_param { bias_term: true }", blobs=[(4,), (4,)]),
    "scale_axes": Case("Scale", "scale_param { axis: -2 num_axes: -1 }", blobs=[(7, 6)], definition=np.multiply),
    "scale_scalar": Case("Scale", "scale_param { num_axes: 0 }", blobs=[()], definition=np.multiply),
    "scale_by_bottom": Case("Scale", "scale_param { axis: 0 }", [X, (2, 4)]),
    "bias": Case("Bias", blobs=[(4,)], definition=lambda x, b: x + b[:, None, None]),
    "axpy": Case("Axpy", bottoms=[(2, 4, 1, 1), X, X], definition=lambda a, x, y: a * x + y),
    "conv": conv("num_output: 3 kernel_size: 3 pad: 1 stride: 2", (3, 4, 3, 3), (3,)),
    "conv_uneven": conv(
        "num_output: 6 kernel_h: 3 kernel_w: 2 pad_h: 2 pad_w: 0 stride: 2 stride: 1 dilation: 2 group: 2",
        (6, 2, 3, 2),
        (6,),
    ),
    "conv_3d": conv(
        "num_output: 2 kernel_size: [2, 2, 3] pad: [1, 0, 1] stride: [1, 2, 1] dilation: [1, 1, 1]",
        (2, 3, 2, 2, 3),
        (2,),
        bottoms=[(1, 3, 3, 4, 5)],
    ),
    "conv_two_bottoms": conv(
        "num_output: 1 kernel_size: 1 bias_term: false",
        (1, 4, 1, 1),
        bottoms=[X, X],
        tops=2,
        definition=lambda a, b, w: [(x * w).sum(1, keepdims=True) for x in (a, b)],
    ),
    "depthwise": conv("num_output: 8 group: 4 kernel_size: 3", (8, 1, 3, 3), (8,), kind="ConvolutionDepthwise"),
    "depthwise_without_group": conv(
        "num_output: 4 kernel_size: 3 pad: 1 bias_term: false",
        (4, 1, 3, 3),
        kind="DepthwiseConvolution",
        definition=lambda x, w: (define.windows(x, 3, 1, 1) * w.reshape(4, 9, 1, 1)).sum(2),
    ),
    "deconv": conv("num_output: 3 kernel_size: 4 stride: 2 pad: 1", (4, 3, 4, 4), (3,), kind="Deconvolution"),
    "deconv_groups": conv("num_output: 4 kernel_size: 3 group: 2", (4, 2, 3, 3), (4,), kind="Deconvolution"),
    "im2col": conv(
        "kernel_size: 2 stride: 2 pad: 1 dilation: 2",
        kind="Im2col",
        definition=lambda x: define.windows(x, 2, 2, 1, 2).reshape(2, 16, 4, 3),
    ),
    "inner_product": Case("InnerProduct", "inner_product_param { num_output: 5 }", blobs=[(5, 168), (5,)]),
    "inner_product_transposed": Case(
        "InnerProduct",
        "inner_product_param { num_output: 5 axis: 2 transpose: true bias_term: false }",
        blobs=[(42, 5)],
        definition=lambda x, w: x.reshape(2, 4, 42) @ w,
    ),
    "embed": Case(
        "Embed",
        "embed_param { num_output: 3 input_dim: 5 }",
        [TIED + 2],
        [(5, 3), (3,)],
        definition=lambda x, w, b: w[x.astype(int)] + b,
    ),
    "max_pool": pooling("kernel_size: 3 stride: 2"),
    "max_pool_floor": pooling("kernel_size: 3 stride: 2 ceil_mode: false"),
    "max_pool_clipped": pooling("kernel_size: 2 stride: 2 pad: 1"),
    "max_pool_small_input": pooling(
        "kernel_size: 3 stride: 2", bottoms=[(1, 3, 2, 5)], definition=lambda x: define.pool(x, 3, 2, 0)[0]
    ),
    "max_pool_mask": pooling("kernel_size: 3 stride: 2 pad: 1", tops=2, definition=lambda x: define.pool(x, 3, 2, 1)),
    "average_pool": pooling("pool: AVE kernel_size: 3 stride: 2"),
    "average_pool_padded": pooling("pool: AVE kernel_size: 3 stride: 2 pad: 1"),
    "average_pool_uneven": pooling(
        "pool: AVE kernel_h: 4 kernel_w: 3 stride_h: 3 stride_w: 2 pad_h: 2",
        definition=lambda x: define.pool(x, (4, 3), (3, 2), (2, 0), average=True)[0],
    ),
    "average_pool_floor": pooling(
        "pool: AVE kernel_size: 2 stride: 2 round_mode: FLOOR", definition=lambda x: define.windows(x, 2, 2, 0).mean(2)
    ),
    "global_max_pool": pooling("pool: MAX global_pooling: true"),
    "global_average_pool": pooling("pool: AVE global_pooling: true"),
    "pyramid": Case(
        "SPP", "spp_param { pyramid_height: 3 }", [(2, 3, 13, 8)], definition=lambda x: define.pyramid(x, 3)
    ),
    "roi_pooling": Case(
        "ROIPooling",
        "roi_pooling_param { pooled_h: 2 pooled_w: 3 spatial_scale: 0.5 }",
        [X, [[0, 0, 2, 10, 12], [1, 4, 4, 8, 6], [1, 2, 0, 2, 8]]],
    ),
    "interp": Case("Interp", "interp_param { height: 9 width: 4 }"),
    "interp_zoom": Case("Interp", "interp_param { zoom_factor: 3 }", definition=lambda x: define.interp(x, 19, 16)),
    "interp_shrink": Case(
        "Interp",
        "interp_param { shrink_factor: 2 pad_beg: -1 }",
        definition=lambda x: define.interp(x[..., 1:, 1:], 3, 3),
    ),
    "interp_like": Case("Interp", bottoms=[X, (1, 1, 5, 8)], definition=lambda x, _: define.interp(x, 5, 8)),
    "upsample": Case("Upsample", "upsample_param { scale: 3 }", definition=lambda x: x.repeat(3, 2).repeat(3, 3)),
    "upsample_stride": Case(
        "Upsample", "upsample_param { stride: 2 scale: 3 }", definition=lambda x: 3 * x.repeat(2, 2).repeat(2, 3)
    ),
    "unpool": Case(
        "Upsample",
        "upsample_param { scale: 2 pad_out_h: true }",
        define.pool(seeded(X), 2, 2, 0),
        definition=lambda x, mask: define.unpool(x, mask, (7, 6)),
    ),
    "batch_norm": Case("BatchNorm", "batch_norm_param { eps: 0.01 }", blobs=[(4,), [1, 2, 3, 4], [2.5]]),
    "batch_norm_untrained": Case("BatchNorm", blobs=[(4,), [1, 2, 3, 4], [0]]),
    "batch_norm_of_batch": Case(
        "BatchNorm",
        "batch_norm_param { use_global_stats: false }",
        definition=lambda x: standardized(x, (0, 2, 3), inner=1e-5),
    ),
    "lrn": Case("LRN", "lrn_param { local_size: 3 alpha: 2 beta: 0.6 }"),
    "lrn_within": Case("LRN", "lrn_param { local_size: 3 alpha: 2 norm_region: WITHIN_CHANNEL }"),
    "mvn": Case("MVN", "mvn_param { eps: 0.1 }", definition=lambda x: standardized(x, (2, 3), outer=0.1)),
    "mvn_mean": Case("MVN", "mvn_param { normalize_variance: false across_channels: true }"),
    "normalize": Case("Normalize", "norm_param { across_spatial: false channel_shared: false }", blobs=[(4,)]),
    "normalize_all": Case("Normalize", blobs=[(1,)]),
    "softmax": Case("Softmax"),
    "softmax_axis": Case("Softmax", "softmax_param { axis: 2 }"),
    "reduce_all": Case("Reduction", definition=lambda x: np.array(x.sum())),
    "reduce_squares": Case(
        "Reduction",
        "reduction_param { operation: SUMSQ axis: 2 coeff: 3 }",
        definition=lambda x: 3 * (x * x).sum((2, 3)),
    ),
    "reduce_sizes": Case(
        "Reduction", "reduction_param { operation: ASUM axis: -1 }", definition=lambda x: abs(x).sum(-1)
    ),
    "argmax": Case("ArgMax", "argmax_param { axis: 1 }", [TIED], definition=lambda x: define.best(x, 1, 1)[0]),
    "argmax_flat": Case(
        "ArgMax",
        "argmax_param { top_k: 3 out_max_val: true }",
        [TIED],
        definition=lambda x: np.stack(define.best(x.reshape(2, -1), 1, 3), 1)[..., None],
    ),
    "concat": Case("Concat", "concat_param { axis: -2 }", [X, (2, 4, 1, 6)]),
    "slice": Case("Slice", "slice_param { axis: 2 slice_point: 1 slice_point: 5 }", tops=3),
    "slice_evenly": Case("Slice", "slice_param { slice_dim: 3 }", tops=3, definition=lambda x: np.split(x, 3, 3)),
    "split": Case("Split", tops=2, definition=lambda x: [x, x]),
    "crop": Case("Crop", "crop_param { axis: 1 offset: 1 offset: 0 offset: 2 }", [X, (2, 2, 5, 3)]),
    "flatten": Case("Flatten", "flatten_param { axis: 1 end_axis: 2 }"),
    "reshape": Case("Reshape", "reshape_param { shape { dim: 0 dim: -1 dim: 3 } }"),
    "reshape_axes": Case(
        "Reshape",
        "reshape_param { shape { dim: 0 dim: 1 dim: -1 } axis: -4 num_axes: 2 }",
        definition=lambda x: x[:, :, None],
    ),
    "permute": Case("Permute", "permute_param { order: 0 order: 3 }", definition=lambda x: x.transpose(0, 3, 1, 2)),
    "tile": Case("Tile", "tile_param { axis: 2 tiles: 2 }", definition=lambda x: np.tile(x, (2, 1))),
    "shuffle": Case("ShuffleChannel", "shuffle_channel_param { group: 2 }", [(2, 6, 3, 4)]),
    "im2seq": Case("Im2seq", definition=lambda x: x.transpose(0, 3, 1, 2).reshape(2, 6, 1, 28)),
    "im2seq_capital": Case("Im2Seq", definition=lambda x: x.transpose(0, 3, 1, 2).reshape(2, 6, 1, 28)),
    "reindex": Case("BatchReindex", bottoms=[X, [1, 1, 0]], definition=lambda x, _: x[[1, 1, 0]]),
    "lstm": Case(
        "LSTM",
        "recurrent_param { num_output: 3 }",
        [(4, 2, 5, 1), MARKERS],
        [(12, 5), (12,), (12, 3)],
        definition=lambda *given: define.lstm(*given)[0],
    ),
    "lstm_with_states": Case(
        "LSTM",
        "recurrent_param { num_output: 3 expose_hidden: true }",
        [(4, 2, 5), MARKERS[::-1], (2, 6), (1, 2, 3), (1, 2, 3)],
        [(12, 5), (12,), (12, 6), (12, 3)],
        tops=3,
        definition=lambda x, markers, s, h, c, w, b, ws, r: define.lstm(x, markers, w, b + s @ ws.T, r, h[0], c[0]),
    ),
    "rnn": Case(
        "RNN",
        "recurrent_param { num_output: 3 }",
        [(4, 2, 5), MARKERS],
        [(3, 5), (3,), (3, 3), (3, 3), (3,)],
        definition=define.rnn,
    ),
    "priors": priors(
        "clip: false min_size: 9 min_size: 12 max_size: 14 max_size: 20 aspect_ratio: [2, 0.5, 3] variance: 0.2"
    ),
    "priors_clipped": priors(
        "min_size: 20 aspect_ratio: 2 flip: false clip: true step: 8 offset: 0.3 variance: [0.1, 0.1, 0.2, 0.2]"
    ),
    "detections": detection(
        "background_label_id: 0 share_location: true code_type: CENTER_SIZE keep_top_k: 7 confidence_threshold: 0.3"
        " nms_param { nms_threshold: 0.4 top_k: 12 }",
        batch=2,
    ),
    "detections_by_corners": detection(
        "background_label_id: 1 share_location: false code_type: CORNER keep_top_k: 60 confidence_threshold: 0.1"
        " clip: true nms_param { nms_threshold: 0.3 }",
        box_classes=3,
    ),
    "detections_by_corner_sizes": detection(
        "background_label_id: -1 code_type: CORNER_SIZE variance_encoded_in_target: true keep_top_k: 1",
        definition=define.best_detection_by_corner_size,
    ),
    "no_detections": detection(
        "confidence_threshold: 2", batch=2, definition=lambda *_: np.float32([[[[0] + [-1] * 6, [1] + [-1] * 6]]])
    ),
    "proposal": Case(
        "Proposal",
        "proposal_param { scale: [1, 3] pre_nms_topn: 90 post_nms_topn: 20 nms_thresh: 0.5 }",
        REGIONS,
        tops=2,
        definition=lambda *given: define.proposals(*given, scales=(1, 3), stride=16, before=90, after=20, overlap=0.5),
    ),
    "python_proposal": Case(
        "Python",
        "python_param { module: 'rpn.proposal_layer' layer: 'ProposalLayer'"
        " param_str: \"'feat_stride': 8 \\n'scales': !!python/tuple [2, 4]\" }",
        REGIONS,
        definition=lambda *given: define.proposals(*given, scales=(2, 4), stride=8, before=6000, after=300)[0],
    ),
}
