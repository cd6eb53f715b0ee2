"""Each limit in docs/limits.md refuses a model just past it, by name and within the caps on time and memory."""

from pathlib import Path

import oversized as make
import oversized_ops as ops
import pytest
from flag_support import needs_the_npm_command
from harness.bounded import convert_within_bounds
from harness.runtime import load

MIB = 2**20
# What writes the model, an amount just too large, the message's words, and the most that converts, where that is quick.
LIMITS = [
    (make.rank, 10, "runtime's 9", 9),
    (make.elements, 2**31, "more elements than", 2**31 - 1),
    (make.sparse_weight, 1024 * MIB + 4, "in memory as a whole", None),
    (make.repeated_value, 2**29 + 2**16, "out of proportion", None),
    (make.doublings, 28, "out of proportion", None),
    (make.matrix_product, 2048, "out of proportion", None),
    (make.computed_tables, 33, "out of proportion", None),
    (make.onnx_branches, 65, "64 deep", 64),
    (make.onnx_calls, 65, "64 levels", 64),
    (make.onnx_expansion, 1001, "1000000 nodes", None),
    (make.onnx_wide_calls, 995, "1000000 nodes", 990),
    (make.overlapping_tensors, 772, "out of proportion", None),
    (make.onnx_long_names, 998, "1000000 nodes", None),
    (make.built_nodes, 1500, "1500000 nodes", None),
    (make.onnx_messages, 8_000_000, "8000000 nodes, attributes", None),
    (make.tensorflow_calls, 64, "64 levels", 63),
    (make.tensorflow_expansion, 2001, "2000000 nodes", None),
    (make.tensorflow_wide_calls, 500, "2000000 nodes", None),
    (make.tensorflow_text, 1024 * MIB + 1, "too large for the text format", None),
    (make.tflite_calls, 65, "64 deep", 64),
    (make.tflite_expansion, 4001, "4000000", None),
    (make.tflite_wide_calls, 400, "4000000", None),
    (make.text_nesting, 65, "64 deep", None),
    (make.text_fields, 4_000_000, "4000000 fields", None),
    (make.caffe_definition, 64 * MIB + 1, "too large to be the definition", None),
    (make.torch_brackets, 200, "200 deep", 199),
    (make.torch_calls, 128, "256 deep", 126),
    (make.torch_steps, 10_000_000, "10000000 steps", None),
    (make.torch_shared_rows, 17, "10000000 steps", None),
    (make.torch_tokens, 4_000_000, "4000000 tokens", None),
    (make.torch_record, 64 * MIB + 1, "64 MiB", None),
    (ops.torch_pieces, 16385, "16384 pieces", None),
    (make.inflation, 1024 * MIB + 1, "1 GiB", None),
    (make.zip_directory, 128 * MIB + 1, "128 MiB", None),
    (ops.einsum, 257, "256 operands", 256),
    (ops.fourier, 2**22 + 2, "too long", None),
    (ops.fourier, 8209, "factor 8209", 8191),
    (ops.response_window, 4097, "4096 channels", None),
    (ops.sampled_axes, 5, "256 pixels", None),
    (ops.scattered_elements, 2**24 + 1, "2^24", 2**24),
    (ops.hidden_units, 2**24 + 1, "16777216 hidden units", None),
    (ops.pool_kernel, 2**20 + 1, "1048576 elements on an axis", None),
    (ops.convolution_stride, 2**20 + 1, "1048576 elements in one of its strides", 2**20),
    (ops.region_bins, 16385, "16384 bins", 16384),
    (ops.region_samples, 16385, "16384 samples", None),
    (ops.mel_filters, 65537, "65536 mel filters", 65536),
    (ops.custom_attributes, 4098, "4096 values and texts", None),
    (ops.custom_results, 4097, "4096 results", None),
    (ops.prior_sizes, 257, "256 sizes", 256),
    (ops.prior_ratios, 257, "256 aspect ratios", 256),
    (ops.detected_classes, 2**20 + 1, "1048576 classes", None),
    (ops.anchor_ratios, 257, "256 ratios", 256),
    (ops.anchor_scales, 257, "256 scales", 256),
    (ops.pyramid_levels, 17, "16 levels", None),
    (ops.bilinear_kernel, 1025, "1024 columns", None),
    (ops.filled_blob, 2**28 + 1, "268435456 elements", None),
    (ops.partitions, 1025, "1024 partitions", None),
    (ops.unpacked_parts, 65537, "65536 parts", None),
    (ops.spectrogram_window, 65537, "65536 samples", None),
    (ops.cepstrum_bands, 1025, "1024 bands", None),
]
FLAGS = {ops.custom_attributes: ["--allowCustomOp"], ops.custom_results: ["--allowCustomOp"]}


def convert(write, amount):
    path = write(amount)
    flags = ["--inputShape", "x:1"] if path.suffix == ".pt" else FLAGS.get(write, [])
    return convert_within_bounds(path, "output.mnn", flags)


def name_of(value):
    return value.__name__ if callable(value) else None


@pytest.mark.parametrize(("write", "amount", "words"), [row[:3] for row in LIMITS], ids=name_of)
def test_just_past_a_limit(write, amount, words):
    ending = convert(write, amount)
    assert ending.status == 1 and "[limit-exceeded]" in ending.output and words in ending.output, ending.output[:2000]
    assert not Path("output.mnn").exists()


@needs_the_npm_command
def test_just_past_the_limit_on_memory():
    ending = convert(make.sparse_weights, 10)
    assert ending.status == 1 and "1280 MiB of memory, which is out of proportion" in ending.output, ending.output
    assert "[limit-exceeded]" in ending.output and not Path("output.mnn").exists()


@needs_the_npm_command
def test_a_check_past_the_limit_on_memory_has_no_verdict():
    ending = convert_within_bounds(make.elements(2**27), "output.mnn", ["--check"])
    assert ending.status == 3 and "not enough memory" in ending.output and "[not-checked]" in ending.output, ending


@pytest.mark.parametrize(("write", "amount"), [(row[0], row[3]) for row in LIMITS if row[3]], ids=name_of)
def test_at_a_limit(write, amount):
    """The deepest of these also show that the module's stack is large enough."""
    ending = convert(write, amount)
    assert ending.status == 0, ending.output[:2000]
    load("output.mnn", with_session=False)
