"""Writes control flow in each format, without its framework. Each function returns the model's path."""

import struct

import onnx
from caffe_files import message, varint
from onnx import TensorProto, helper
from oversized import _flat, tensorflow_node, torch, written


def onnx_node(op, inputs, outputs, bodies=None, **attributes):
    """As a field of a graph's bytes, which may nest deeper than the protobuf library goes."""
    node = helper.make_node(op, inputs.split(","), outputs.split(","), **attributes).SerializeToString()
    for name, graph in (bodies or {}).items():
        kind = varint(20 << 3) + varint(onnx.AttributeProto.GRAPH)
        node += message(5, message(1, name.encode()) + message(6, graph) + kind)
    return message(1, node)


def onnx_body(inputs, outputs, *nodes):
    ports = [(11, name) for name in inputs.split()] + [(12, name) for name in outputs.split()]
    return b"".join(nodes) + b"".join(message(field, message(1, name.encode())) for field, name in ports)


def onnx_model(*nodes):
    """From x, a vector of 2, and the boolean c, to y."""
    inputs = [("x", TensorProto.FLOAT, [2]), ("c", TensorProto.BOOL, [])]
    ports = b"".join(message(11, helper.make_tensor_value_info(*port).SerializeToString()) for port in inputs)
    return written("model.onnx", b"\x08\x08" + message(8, b"\x10\x12") + message(7, onnx_body("", "y", *nodes) + ports))


def tensorflow_function(name, inputs, results, *nodes):
    types = {"c": "DT_BOOL"}
    ports = "".join(f'input_arg {{ name: "{port}" type: {types.get(port, "DT_FLOAT")} }} ' for port in inputs)
    ports += "".join(f'output_arg {{ name: "r{index}" type: DT_FLOAT }} ' for index in range(len(results)))
    returns = "".join(f'ret {{ key: "r{index}" value: "{read}" }} ' for index, read in enumerate(results))
    return f'function {{ signature {{ name: "{name}" {ports} }} {"".join("node_def " + n for n in nodes)} {returns} }}'


def tensorflow_call(name, op, *reads, **functions):
    attributes = (f'attr {{ key: "{key}" value {{ func {{ name: "{f}" }} }} }}' for key, f in functions.items())
    return tensorflow_node(name, op, *reads, attributes=" ".join(attributes))


def tensorflow_integers(name, *values):
    """A lone one is a scalar."""
    shape = f"tensor_shape {{ dim {{ size: {len(values)} }} }}" if len(values) > 1 else "tensor_shape {}"
    tensor = f"tensor {{ dtype: DT_INT32 {shape} int_val: {list(values)} }}"
    return tensorflow_node(name, "Const", attributes=f'attr {{ key: "value" value {{ {tensor} }} }}')


def tensorflow_model(last, *functions):
    """From x, a vector of 2, and the boolean c. y is the first result of the node `last`, which is named "last"."""
    text = ""
    for name, kind, shape in [("x", "DT_FLOAT", "dim { size: 2 }"), ("c", "DT_BOOL", "")]:
        attributes = (
            f'attr {{ key: "dtype" value {{ type: {kind} }} }} attr {{ key: "shape" value {{ shape {{ {shape} }} }} }}'
        )
        text += "node " + tensorflow_node(name, "Placeholder", attributes=attributes)
    text += f"node {last} node {tensorflow_node('y', 'Identity', 'last')}"
    return written("graph.pbtxt", f"{text} library {{ {' '.join(functions)} }}")


LITE_CODES = {"ADD": 0, "CONCATENATION": 2, "NEG": 59, "LOGICAL_NOT": 87, "IF": 118, "WHILE": 119}
LITE_OPTIONS = {"CONCATENATION": 10, "IF": 92, "WHILE": 93}


def lite_op(name, inputs, outputs, *options):
    op = {0: list(LITE_CODES).index(name), 1: inputs, 2: outputs}
    return op | {3: LITE_OPTIONS[name], 4: dict(enumerate(options))} if options else op


def lite_subgraph(tensors, outputs, *ops):
    """Its inputs are the tensors 0, a vector of 2, and 1, a boolean. Each further one is "f" or "b"."""
    kinds = {"f": {0: [2], 1: 0}, "b": {1: 6}}
    return {0: [kinds[kind] for kind in "fb" + tensors], 1: [0, 1], 2: outputs, 3: list(ops)}


def lite_model(*subgraphs):
    content, start = _flat({0: 3, 1: [{0: code} for code in LITE_CODES.values()], 2: list(subgraphs), 4: [{}]})
    return written("model.tflite", struct.pack("<I", 8 + start) + b"TFL3" + content)


def torch_model(*lines):
    """Of x alone, so that c is whether its first element is positive. Convert it with --inputShape x:2."""
    lines = ("c = bool(torch.gt(torch.select(x, 0, 0), 0))", *lines)
    return torch("\n".join(f"    {line}" for line in lines))


def indented(lines):
    return [f"  {line}" for line in lines]
