"""Source models, their inputs, and the outputs that onnxruntime gives for them."""

import re
import zlib

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

OPEN_SIZE = 3


def _generator(*key):
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def floats(*shape, low=-1.0, high=1.0, seed=0):
    """The same arguments give the same values, so vary `seed` for two different tensors of one shape."""
    return _generator(shape, seed).uniform(low, high, shape).astype(np.float32)


def integers(*shape, low=0, high=10, dtype=np.int64, seed=0):
    """From `low` to just below `high`."""
    return _generator(shape, seed).integers(low, high, shape).astype(dtype)


def model(text, /, *, opset=18, **weights):
    """A model from a graph in ONNX's textual syntax, which needs no name, and no types on its outputs.

    Each weight becomes an initializer. Python floats are float32 there, and Python integers int64.
    """
    other_domains = ', "com.microsoft" : 1' if "com.microsoft" in text else ""
    header = f'<ir_version: 10, opset_import: ["" : {opset}{other_domains}]>'
    text = re.sub(r"^\s*\(", "graph (", text)
    result = onnx.parser.parse_model(text if text.lstrip().startswith("<") else header + text)
    for name, value in weights.items():
        array = np.asarray(value)
        if array.dtype == np.float64 and not isinstance(value, np.ndarray | np.generic):
            array = array.astype(np.float32)
        result.graph.initializer.append(numpy_helper.from_array(array, name))
    _fill_in_output_types(result)
    return result


def _fill_in_output_types(source):
    inferred = onnx.shape_inference.infer_shapes(source).graph
    types = {value.name: value.type for value in [*inferred.value_info, *inferred.input, *inferred.output]}
    for output in source.graph.output:
        if output.type.WhichOneof("value") is None:
            output.type.CopyFrom(types[output.name])


def inputs_of(source):
    weights = {weight.name for weight in source.graph.initializer}
    return [value for value in source.graph.input if value.name not in weights]


def complete_feeds(source, given):
    """An array for every input. A tuple stands for seeded values of that shape, and so does an input left out."""
    unknown = given.keys() - {value.name for value in inputs_of(source)}
    assert not unknown, f"the model has no inputs {unknown}"
    feeds = {}
    for value in inputs_of(source):
        declared = value.type.tensor_type
        dtype = helper.tensor_dtype_to_np_dtype(declared.elem_type)
        shape = tuple(dim.dim_value if dim.HasField("dim_value") else OPEN_SIZE for dim in declared.shape.dim)
        feed = given.get(value.name, shape)
        if isinstance(feed, tuple):
            make = floats if dtype.kind == "f" else integers
            feed = make(*feed, seed=value.name, **({"high": 2} if dtype.kind == "b" else {}))
        feeds[value.name] = np.asarray(feed, dtype)
    return feeds


def reference(source, feeds=None):
    """The outputs by name, in order."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(source.SerializeToString(), options, ["CPUExecutionProvider"])
    names = [output.name for output in source.graph.output]
    return dict(zip(names, session.run(names, complete_feeds(source, feeds or {})), strict=True))
