"""The corpus's models that amplify rounding, against TensorFlow itself. With -s it prints the manual's figures.

TOMNN_TENSORFLOW names a Python that has TensorFlow 2.19. TOMNN_SAMPLES may name a folder of photos and sounds.
"""

import itertools
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import convert, run_module
from test_tensorflow import CORPUS, ROOT, agrees, check, under
from test_tflite import PUBLISHED

PYTHON = os.environ.get("TOMNN_TENSORFLOW")
SAMPLES = sorted(Path(os.environ["TOMNN_SAMPLES"]).resolve().iterdir()) if "TOMNN_SAMPLES" in os.environ else []
QUANTIZED = PUBLISHED["QUANTIZED_MODELS"]

pytestmark = [
    pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus is not in ../shared"),
    pytest.mark.skipif(not PYTHON, reason="TOMNN_TENSORFLOW does not name a Python with TensorFlow"),
]


def recorded(factory, script, *arguments):
    folder = factory.mktemp("answers")
    subprocess.run([PYTHON, ROOT / "tests/fixtures" / script, folder, *arguments], check=True)
    return folder


@pytest.fixture(scope="module")
def graphs(tmp_path_factory):
    return recorded(tmp_path_factory, "tensorflow/published.py")


@pytest.fixture(scope="module")
def quantized(tmp_path_factory):
    return recorded(tmp_path_factory, "tflite/layers.py", *SAMPLES)


def runs_in(path):
    stored = dict(np.load(path))
    runs = itertools.takewhile(bool, (under(stored, f"{run}/") for run in itertools.count()))
    return list(runs), under(stored, "scale/")


@pytest.mark.parametrize("name", QUANTIZED)
def test_each_layer_is_within_one_step_on_the_interpreters_inputs(quantized, name):
    runs, scales = runs_in(quantized / f"{name}.npz")
    runs = [under(run, "apart/") for run in runs]
    is_off = []
    for actual, expected in zip(run_module(convert(quantized / f"{name}.apart.tflite"), runs), runs, strict=True):
        for tensor, values in actual.items():
            step = scales[tensor.removesuffix("_next")]
            allowed = 1.01 * step or 1e-4 * np.abs(expected[tensor]).max()
            np.testing.assert_allclose(values, expected[tensor], rtol=0, atol=allowed, err_msg=tensor)
            is_off += [(np.abs(values - expected[tensor]) > step / 2).ravel()] if step else []
    share = np.concatenate(is_off).mean()
    print(f"\n{name}: {share:.2%} of the codes are one step off")
    assert share < 0.03


def distance(a, b):
    return float(np.sqrt(np.mean(np.square(a - b))))


@pytest.mark.parametrize("name", QUANTIZED)
def test_a_whole_model_drifts_as_the_interpreters_own_kernels_do(quantized, name):
    runs, scales = runs_in(quantized / f"{name}.npz")
    converted = convert(quantized / f"{name}.whole.tflite")
    first, *states = converted.inputs
    state, results = {key: np.zeros(converted.inputs[key].dims) for key in states}, []
    for run in runs:
        results += run_module(converted, [{first: run[f"apart/{first}"]} | state])
        state = {key: results[-1][f"{key}_next"] for key in states}
    # A detector's list changes its order with any score. The test above has its last op, and this one that op's inputs.
    for tensor in list(under(runs[0], "optimised/"))[:2]:
        ours = np.stack([each[tensor] for each in results])
        optimised, xnnpack = (np.stack([run[f"{each}/{tensor}"] for run in runs]) for each in ("optimised", "xnnpack"))
        print(f"\n{name} {tensor}, up to {np.abs(optimised).max():.3g}:", end="")
        for label, values in (("tomnn", ours), ("XNNPACK", xnnpack)):
            print(f" {label} {np.abs(values - optimised).max():.2g} (rms {distance(values, optimised):.2g})", end="")
        step = max(scales[tensor], 1 / 256)
        assert np.ptp(optimised, axis=0).max() > 8 * step, "the output hardly depends on the input"
        assert distance(ours, optimised) <= 3 * max(distance(xnnpack, optimised), step / 2)


def test_saved_model(graphs):
    stored = dict(np.load(graphs / "basic_pitch.npz"))
    check(CORPUS / "tensorflow/basic_pitch_savedmodel", [(under(stored, "in/"), under(stored, "out/"))], tolerance=2e-3)


def test_enet_differs_only_by_its_draws_and_by_ties_in_its_pools(graphs):
    stored = dict(np.load(graphs / "enet.npz"))
    image, draws, picks, outputs = (under(stored, f"{part}/") for part in ("in", "draws", "picks", "out"))

    def run(given, wanted):
        flags = ["--inputs", ",".join(given), "--outputs", ",".join(wanted)]
        for name, values in given.items():
            flags += ["--inputShape", f"{name}:{'x'.join(map(str, values.shape))}"]
        return run_module(convert(CORPUS / "tensorflow/enet_segmentation.pb", flags), [image | given])[0]

    for name, ours in run(image | draws, picks).items():
        pooled = stored[f"pooled/{name}"].ravel()
        gap = np.abs(pooled[ours] - pooled[picks[name]]).max() / np.abs(pooled).max()
        print(f"\n{name}: {(ours != picks[name]).sum()} of {ours.size} picks differ, by up to {gap:.2g}")
        assert gap < 1e-4
    for name, values in run(image | draws | picks, outputs).items():
        assert agrees(values, outputs[name], 2e-3)
