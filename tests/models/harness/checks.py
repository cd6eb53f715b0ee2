"""The comparison that model tests are made of."""

import numpy as np

from .converter import convert
from .models import complete_feeds, inputs_of, reference
from .runtime import run_module, run_session


def check(source, feeds=None, flags="", *, tolerance=1e-4, session=True, expected=None, **module_options):
    """Converts the model, asserts that it keeps its interface and its numbers, and returns the `Converted`.

    `feeds` maps inputs to arrays or to shapes; those left out get seeded values, with 3 for an open dimension. A list
    of such dicts runs one loaded model on each in turn. `expected`, shaped like `feeds`, stands in for onnxruntime.
    Floats may be off by `tolerance` times the output's largest magnitude. The Session API runs too, unless the
    converter says that the file needs a Module. Other options go to `run_module`.
    """
    feed_sets = [complete_feeds(source, given) for given in _as_list(feeds or {})]
    expected_sets = _as_list(expected) if expected else [reference(source, given) for given in feed_sets]
    converted = convert(source, flags)
    assert list(converted.inputs) == [value.name for value in inputs_of(source)]
    assert converted.net.outputName == [value.name for value in source.graph.output]

    compare("Module", run_module(converted, feed_sets, **module_options), expected_sets, tolerance)
    if session and not converted.remarks_on("needs-module-api"):
        compare("Session", run_session(converted, feed_sets), expected_sets, tolerance)
    return converted


def relative_error(actual, expected):
    """The root mean square of the error, over that of the expected values."""
    return float(np.linalg.norm(actual.astype(np.float64) - expected) / np.linalg.norm(expected))


def _as_list(value):
    return value if isinstance(value, list) else [value]


def _runtime_type(dtype):
    if dtype in (np.int8, np.uint8):
        return dtype
    return np.float32 if dtype.kind == "f" else np.int32


def compare(api, actual_sets, expected_sets, tolerance):
    for run, (actual, expected) in enumerate(zip(actual_sets, expected_sets, strict=True)):
        for name, values in expected.items():
            got, want, where = actual[name], np.asarray(values), f"{name} from the {api}, in run {run}"
            assert got.shape == want.shape, where
            assert got.dtype == _runtime_type(want.dtype), where
            if want.dtype.kind == "f":
                largest = float(np.abs(want[np.isfinite(want)]).max(initial=0))
                np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * largest + 1e-7, err_msg=where)
            else:
                np.testing.assert_array_equal(got, want, err_msg=where)
