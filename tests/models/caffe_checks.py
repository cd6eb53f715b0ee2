"""Holds what the runtime makes of a Caffe model against the expected blobs."""

import numpy as np
from harness import convert, run_module, run_session


def check(path, feeds, expected, flags="", *, session=True):
    converted = convert(path, flags)
    assert list(converted.inputs) == list(feeds)
    assert converted.net.outputName == list(expected)
    for run in [run_module, run_session] if session and not converted.remarks_on("needs-module-api") else [run_module]:
        [actual] = run(converted, [feeds])
        for name, values in expected.items():
            assert actual[name].shape == values.shape, name
            np.testing.assert_allclose(actual[name], values, rtol=0, atol=1e-4 * abs(values).max(), err_msg=name)
    return converted
