from pathlib import Path

import numpy as np
import pytest
from caffe_cases import CASES
from caffe_checks import check
from caffe_files import CORPUS, DETECTORS, picture
from harness import convert, run_module

ANSWERS = dict(np.load(Path(__file__).parents[1] / "fixtures/caffe/answers.npz"))
needs_corpus = pytest.mark.skipif(not CORPUS.exists(), reason="../shared/corpus is absent")


def check_case(name, flags=""):
    case = CASES[name]
    tops = case.defined_tops() if case.definition else [ANSWERS[f"{name}/{top}"] for top in case.top_names]
    return check(case.write(), case.feeds, dict(zip(case.top_names, tops, strict=True)), flags)


@pytest.mark.parametrize("name", CASES)
def test_layer(name):
    check_case(name)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.kind != "SPP"])
def test_layer_with_open_sizes(name):
    shapes = {key: "x".join("?" * values.ndim) for key, values in CASES[name].feeds.items()}
    flags = [word for key, shape in shapes.items() for word in ("--inputShape", f"{key}:{shape}")]
    check_case(name, flags)


def test_priors_of_a_fixed_image_are_a_constant():
    assert set(check_case("priors").op_types) <= {"Identity"}


@needs_corpus
@pytest.mark.parametrize("answers", sorted(CORPUS.glob("*/*.caffemodel.npz")), ids=lambda path: path.name)
def test_corpus_model(answers):
    stored = np.load(answers)
    converted = convert(answers.with_suffix(""))
    [actual] = run_module(converted, [{name: stored[f"in:{name}"] for name in converted.inputs}])
    for name, values in actual.items():
        expected = stored[f"out:{name}"]
        np.testing.assert_allclose(values, expected, rtol=0, atol=2e-3 * abs(expected).max(), strict=True)


@needs_corpus
@pytest.mark.parametrize("name", DETECTORS)
def test_corpus_detector(name):
    converted = convert(CORPUS / "caffe" / f"{name}.caffemodel")
    [actual] = run_module(converted, [{"data": picture(*DETECTORS[name])}])
    [detections] = actual.values()
    assert detections.shape == ANSWERS[name].shape
    # Nearly equal scores may come in either order.
    matches = abs(detections[0, 0, :, None] - ANSWERS[name][0, 0]).max(2) < 2e-3
    assert matches.any(0).all() and matches.any(1).all()
