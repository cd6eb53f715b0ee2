"""Published models from Hugging Face. The speech models are a 390 MB download, so they need TOMNN_LARGE_MODELS=1."""

import os

import numpy as np
import onnx
import pytest
from harness import check, convert, floats, integers, reference, relative_error, run_module
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

large = pytest.mark.skipif(not os.environ.get("TOMNN_LARGE_MODELS"), reason="TOMNN_LARGE_MODELS is not set")


def download(repository, path):
    try:
        return onnx.load(hf_hub_download(repository, path))
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        pytest.skip(f"{repository} cannot be fetched from the hub: {error}")


def sentences(batch, length):
    mask = np.tri(batch, length, length - batch, dtype=np.int64)
    tokens = integers(batch, length, low=1000, high=20_000) * mask
    return {"input_ids": tokens, "attention_mask": mask, "token_type_ids": np.zeros_like(mask)}


def test_minilm_at_two_lengths():
    source = download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    check(source, [sentences(1, 7), sentences(3, 40)])


def test_quantised_minilm_stays_small():
    """One code that rounds the other way grows to 7% by the last layer, also between onnxruntime's own kernels."""
    source = download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
    first_layer = "/encoder/layer.0/output/LayerNorm/Add_1_output_0"
    source.graph.output.append(onnx.ValueInfoProto(name=first_layer))
    converted = convert(source)
    assert converted.size < 1.02 * source.ByteSize()
    feed_sets = [sentences(1, 7), sentences(3, 40)]
    for feeds, actual in zip(feed_sets, run_module(converted, feed_sets), strict=True):
        expected = reference(source, feeds)
        assert relative_error(actual[first_layer], expected[first_layer]) < 5e-3
        assert relative_error(actual["last_hidden_state"], expected["last_hidden_state"]) < 0.15


@large
def test_piper_without_noise():
    source = download("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
    feed_sets = [
        {
            "input": integers(1, length, low=1, high=100),
            "input_lengths": np.array([length]),
            "scales": np.float32([0, 1, 0]),
        }
        for length in (9, 30)
    ]
    check(source, feed_sets, tolerance=2e-3)


@large
def test_kokoro_on_both_sides_of_its_phases():
    """It takes the sine of a sum that reaches 10^5, then the angles of nearly empty bins, so rounding changes the wave.

    The pitch and features before those steps are compared, and so is the wave that onnxruntime's angles lead to.
    """
    source = download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx")
    pitch, features = "/encoder/F0_proj/Conv_output_0", "/decoder/decoder/decode.3/Div_4_output_0"
    angles = "/decoder/decoder/generator/Concat_3_output_0"
    source.graph.output.extend(onnx.ValueInfoProto(name=name) for name in (pitch, features, angles))
    feeds = {"input_ids": integers(1, 12, low=40, high=100), "style": floats(1, 256) / 8, "speed": np.float32([1])}
    expected = reference(source, feeds)
    (actual,) = run_module(convert(source), [feeds])
    assert actual["waveform"].shape == expected["waveform"].shape
    for name in (pitch, features):
        assert relative_error(actual[name], expected[name]) < 1e-3

    next(node for node in source.graph.node if angles in node.output).output[0] = "unused"
    source.graph.input.append(onnx.helper.make_tensor_value_info(angles, onnx.TensorProto.FLOAT, [1, 22, "frames"]))
    del source.graph.output[1:]
    check(
        source,
        feeds | {angles: expected[angles]},
        expected={"waveform": expected["waveform"]},
        tolerance=2e-3,
    )
