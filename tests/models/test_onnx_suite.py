"""ONNX's own backend tests, with every input but the first turned into a weight, as exporters leave them."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import convert, refusal, run_module
from onnx import TensorProto, numpy_helper

DATA = Path(onnx.__file__).parent / "backend/test/data"
# No answer to compare with, or no tensors of numbers.
NOT_COMPARABLE = re.compile("bernoulli|training_dropout(?!_zero_ratio)")
# The cases that must be refused, and the diagnostic's code.
REFUSALS = {
    "test_(adagrad|adam|(nesterov_)?momentum|gradient)": "unsupported-op",
    "image_decoder|tfidf": "unsupported-op",
    "training_dropout.*-live": "needs-constant",
}
BOUNDARY_TYPES = {
    getattr(TensorProto, name)
    for name in [
        "FLOAT",
        "DOUBLE",
        "FLOAT16",
        "BOOL",
        "INT8",
        "UINT8",
        "INT16",
        "UINT16",
        "INT32",
        "UINT32",
        "INT64",
        "UINT64",
    ]
}


def _inputs(graph):
    weights = {weight.name for weight in graph.initializer}
    return [value for value in graph.input if value.name not in weights]


def _is_comparable(folder):
    graph = onnx.load(folder / "model.onnx").graph
    types = {value.type.tensor_type.elem_type for value in [*_inputs(graph), *graph.output]}
    return types <= BOUNDARY_TYPES and not NOT_COMPARABLE.search(folder.name)


CASES = [
    folder
    for group in ("node", "pytorch-converted", "pytorch-operator", "simple")
    for folder in sorted((DATA / group).glob("test_*"))
    if _is_comparable(folder)
]


def _arrays(folder, kind, values):
    paths = (folder / "test_data_set_0" / f"{kind}_{index}.pb" for index in range(len(values)))
    return {
        value.name: numpy_helper.to_array(onnx.load_tensor(path)) for value, path in zip(values, paths, strict=True)
    }


def _fits_the_runtime(array):
    finite = np.abs(array[np.isfinite(array)].astype(np.float64))
    return finite.max(initial=0) <= (np.finfo(np.float32).max if array.dtype.kind == "f" else 2**31)


def _modes():
    """Operands after the first are weights, and then live inputs, which take other lowerings."""
    for folder in CASES:
        name = folder.name.removeprefix("test_")
        yield pytest.param(folder, False, id=name)
        if (folder / "test_data_set_0/input_1.pb").exists():
            yield pytest.param(folder, True, id=f"{name}-live")


@pytest.mark.parametrize(("folder", "live"), list(_modes()))
def test_backend_case(folder, live):
    source = onnx.load(folder / "model.onnx")
    inputs = _inputs(source.graph)
    feeds, expected = _arrays(folder, "input", inputs), _arrays(folder, "output", source.graph.output)
    if not all(map(_fits_the_runtime, [*feeds.values(), *expected.values()])):
        pytest.skip("its values need more than 32 bits")
    # An input with an initializer is a weight.
    weights = [] if live else inputs[1:]
    source.graph.initializer.extend(numpy_helper.from_array(feeds.pop(value.name), value.name) for value in weights)

    for pattern, code in REFUSALS.items():
        if re.search(pattern, folder.name + ("-live" if live else "")):
            refusal(source, code)
            return
    (actual,) = run_module(convert(source), [feeds])
    tolerance = 5e-3 if any(want.dtype == np.float16 for want in expected.values()) else 1e-3
    for name, want in expected.items():
        assert actual[name].shape == want.shape, name
        exact = want.astype(np.float64)
        allowed = tolerance * np.abs(exact[np.isfinite(exact)]).max(initial=0) + 1e-6 if want.dtype.kind == "f" else 0
        np.testing.assert_allclose(actual[name], exact, rtol=0, atol=allowed, err_msg=name)
