"""Models that ask for as much of something as they are told to. Each function writes one, and returns its path."""

import struct
import zipfile
from pathlib import Path

import numpy as np
import onnx
from caffe_files import inputs, layer, message, varint
from harness import model
from onnx import TensorProto, helper, numpy_helper
from specimens import packed

X = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1])
Y = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)


def written(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name).resolve()


def sparse_file(name, head, size):
    """The rest is zeros, which take no room on the disk."""
    path = written(name, head)
    with path.open("r+b") as file:
        file.truncate(size)
    return path


def onnx_text(text, **weights):
    return written("model.onnx", model(text, **weights).SerializeToString())


def onnx_nodes(nodes, functions=(), **weights):
    initializers = [numpy_helper.from_array(np.asarray(value), name) for name, value in weights.items()]
    graph = helper.make_graph(nodes, "graph", [X], [Y], initializers)
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("local", 1)]
    return written(
        "model.onnx", helper.make_model(graph, opset_imports=opsets, functions=functions).SerializeToString()
    )


def onnx_graph(graph):
    """From a GraphProto's bytes, which may nest deeper than the protobuf library goes."""
    ports = message(11, X.SerializeToString()) + message(12, Y.SerializeToString())
    return written("model.onnx", b"\x08\x08" + message(8, b"\x10\x12") + message(7, graph + ports))


def chain(op, count, first="x", last="y", **attributes):
    names = [first, *(f"t{index}" for index in range(1, count)), last]
    return [helper.make_node(op, [names[index]], [names[index + 1]], **attributes) for index in range(count)]


def function(name, nodes):
    return helper.make_function("local", name, ["x"], ["y"], nodes, [helper.make_opsetid("", 18)])


def rank(count):
    return onnx_text(f"(float{[1] * count} x) => (y) {{ y = Neg(x) }}")


def elements(count):
    return onnx_text(f"(float[{count}] x) => (y) {{ y = Neg(x) }}")


def onnx_branches(depth):
    def leaf(name):
        node = helper.make_node("Neg", ["x"], [name])
        return message(1, node.SerializeToString())

    def body(name, nodes, output):
        graph = nodes + message(12, message(1, output.encode()))
        return message(5, message(1, name) + message(6, graph) + varint(20 << 3) + varint(onnx.AttributeProto.GRAPH))

    nodes = leaf(f"y{depth}")
    for level in reversed(range(depth)):
        head = helper.make_node("If", ["c"], [f"y{level or ''}"]).SerializeToString()
        bodies = body(b"then_branch", nodes, f"y{level + 1}") + body(b"else_branch", leaf(f"e{level}"), f"e{level}")
        nodes = message(1, head + bodies)
    condition = helper.make_node("Cast", ["x"], ["c"], to=TensorProto.BOOL)
    return onnx_graph(message(1, condition.SerializeToString()) + nodes)


def onnx_calls(depth):
    calls = [chain(f"F{level}", 1, domain="local") for level in range(depth)]
    bodies = [*calls[1:], chain("Neg", 1)]
    return onnx_nodes(calls[0], [function(f"F{level}", body) for level, body in enumerate(bodies)])


def onnx_expansion(thousands):
    """A call counts as one node more than it holds."""
    return onnx_nodes(chain("F", thousands, domain="local"), [function("F", chain("Identity", 999))])


def onnx_wide_calls(count):
    """8,000 operands count as a thousand nodes."""
    wide = helper.make_node("Einsum", ["x"] * 8000, ["unread"])
    return onnx_nodes(chain("F", count, domain="local"), [function("F", [wide, *chain("Identity", 1)])])


def onnx_long_names(count):
    """So does a name of 1,000 KiB."""
    unread = helper.make_node("Neg", ["x"], ["unread"], name="n" * 1_024_000)
    return onnx_nodes(chain("F", count, domain="local"), [function("F", [unread, *chain("Identity", 1)])])


def onnx_messages(count):
    return onnx_graph(message(13, b"") * count)


def built_nodes(thousands):
    """A Sum of 1,001 operands is a thousand additions."""
    return onnx_nodes(
        chain("F", thousands, domain="local"), [function("F", [helper.make_node("Sum", ["x"] * 1001, ["y"])])]
    )


def sparse_weight(size):
    values = numpy_helper.from_array(np.float32([1]), "y")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64([0])), [size // 4])
    return onnx_graph(message(15, sparse.SerializeToString()))


def sparse_weights(count):
    """Of 128 MiB each."""
    values, places = numpy_helper.from_array(np.float32([1])), numpy_helper.from_array(np.int64([0]))
    sparse = helper.make_sparse_tensor(values, places, [2**25])
    nodes = [helper.make_node("Constant", [], [f"c{index}"], sparse_value=sparse) for index in range(count)]
    return onnx_nodes([*nodes, helper.make_node("Sum", ["x", *(node.output[0] for node in nodes)], ["y"])])


def overlapping_tensors(count):
    """Of 2^20 elements each, in one file that is hardly larger than one of them."""
    sparse_file("data", b"", 4 * (2**20 + count))
    graph = message(1, helper.make_node("Sum", ["x", *map(str, range(count))], ["y"]).SerializeToString())
    for index in range(count):
        tensor = TensorProto(
            name=str(index), dims=[2**20], data_type=TensorProto.FLOAT, data_location=TensorProto.EXTERNAL
        )
        for key, value in {"location": "data", "offset": 4 * index, "length": 4 * 2**20}.items():
            tensor.external_data.add(key=key, value=str(value))
        graph += message(5, tensor.SerializeToString())
    return onnx_graph(graph)


def computed_tables(count):
    """Each transform has two matrices of 1,021 squared."""
    steps = "  ".join(f"t{index + 1} = DFT(t{index})" for index in range(count))
    return onnx_text(f"(float[1, 1021, 2] t0) => (t{count}) {{ {steps} }}")


def doublings(count):
    steps = [helper.make_node("Concat", [f"c{index}"] * 2, [f"c{index + 1}"], axis=0) for index in range(count)]
    return onnx_nodes([*steps, helper.make_node("Add", ["x", f"c{count}"], ["y"])], c0=np.float32([1, 2]))


def matrix_product(side):
    """Of a row and a column that double to `side` squared."""
    nodes = [
        helper.make_node("Concat", [f"c{n}"] * 2, [f"c{n + 1}"], axis=n % 2) for n in range(2 * side.bit_length() - 2)
    ]
    square = nodes[-1].output[0]
    nodes += [helper.make_node("MatMul", [square, square], ["p"]), helper.make_node("Add", ["x", "p"], ["y"])]
    return onnx_nodes(nodes, c0=np.float32([[1]]))


def caffe(extra):
    return written("net.prototxt", inputs(x=(1, 2)) + layer("ReLU") + extra)


def text_nesting(depth):
    return caffe("a { " * depth + "} " * depth)


def text_fields(count):
    return caffe("a: [" + "1," * count + "]")


def caffe_definition(size):
    return sparse_file("net.prototxt", caffe("#").read_bytes(), size)


def tensorflow_node(name, op, *reads, attributes=""):
    sources = " ".join(f'input: "{read}"' for read in reads)
    return f'{{ name: "{name}" op: "{op}" {sources} {attributes} }}\n'


def tensorflow(functions=(), rest=None):
    """A function is its name and the ops of its chain of nodes. The graph calls the first."""
    text = "node " + tensorflow_node("x", "Placeholder", attributes='attr { key: "dtype" value { type: DT_FLOAT } }')
    text += rest or "node " + tensorflow_node("y", functions[0][0], "x")
    ports = 'input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT }'
    text += "library {"
    for name, ops in functions:
        reads = ["x", *(f"n{index}:y:0" for index in range(len(ops)))]
        nodes = "".join("node_def " + tensorflow_node(f"n{index}", op, reads[index]) for index, op in enumerate(ops))
        text += f'function {{ signature {{ name: "{name}" {ports} }} {nodes} ret {{ key: "y" value: "{reads[-1]}" }} }}'
    return written("graph.pbtxt", text + "}")


def tensorflow_calls(depth):
    return tensorflow([(f"F{level}", [f"F{level + 1}" if level + 1 < depth else "Neg"]) for level in range(depth)])


def tensorflow_expansion(thousands):
    return tensorflow([("F", ["G"] * thousands), ("G", ["Identity"] * 998)])


def tensorflow_wide_calls(count):
    path = tensorflow([("F", ["G"] * count), ("G", ["IdentityN"])])
    return written(path.name, path.read_text().replace('"IdentityN"', '"IdentityN"' + ' input: "x"' * 31_999))


def tensorflow_text(size):
    return sparse_file("graph.pbtxt", tensorflow_calls(1).read_bytes() + b"#", size)


def repeated_value(count):
    tensor = f"tensor {{ dtype: DT_FLOAT tensor_shape {{ dim {{ size: {count} }} }} float_val: 1 }}"
    constant = tensorflow_node("c", "Const", attributes=f'attr {{ key: "value" value {{ {tensor} }} }}')
    return tensorflow(rest=f"node {constant} node {tensorflow_node('y', 'Add', 'x', 'c')}")


def _flat(value):
    """A FlatBuffer's table from a dict of slots, its vector from a list. Gives the bytes and the place to refer to."""
    items = list(value.values()) if isinstance(value, dict) else value
    head = b""
    if isinstance(value, dict):
        slots = [4 + 4 * list(value).index(slot) if slot in value else 0 for slot in range(8)]
        head = struct.pack("<10H", 20, 4 + 4 * len(items), *slots)
    words, tail = [len(head) or len(items)], b""
    for index, item in enumerate(items):
        if isinstance(item, int):
            words.append(item)
        else:
            content, start = _flat(item)
            words.append(4 * (len(items) - index) + len(tail) + start)
            tail += content
    return head + struct.pack(f"<{len(words)}i", *words) + tail, len(head)


def tflite(*subgraphs, unread=()):
    """A subgraph is its number of tensors and of operators. Each operator is an IF on true that calls the next one."""
    boolean, if_code, if_options = 6, 118, 92
    tables = []
    for index, (tensors, operators) in enumerate(subgraphs):
        calls = [
            {1: [0, at], 2: [at + 1], 3: if_options, 4: {0: index + 1, 1: len(subgraphs)}} for at in range(operators)
        ]
        tables.append({0: [{1: boolean}] * tensors, 1: [0], 2: [operators], 3: calls})
    tables[-1][3] += unread
    tables.append({0: [{1: boolean}], 1: [0], 2: [0]})
    content, start = _flat({0: 3, 1: [{0: if_code}], 2: tables, 4: [{}]})
    return written("model.tflite", struct.pack("<I", 8 + start) + b"TFL3" + content)


def tflite_calls(depth):
    return tflite(*[(2, 1)] * depth, (1, 0))


def tflite_expansion(thousands):
    return tflite((thousands + 1, thousands), (997, 0))


def tflite_wide_calls(count):
    """An operator of the called subgraph lists 80,000 tensors."""
    return tflite((count + 1, count), (2, 0), unread=[{1: [0] * 80_000, 2: [1]}])


def torch(body, rest="", **members):
    code = f"class M(Module):\n  def forward(self: __torch__.M, x: Tensor) -> Tensor:\n{body}\n    return x\n{rest}"
    members = {"data.pkl": b"c__torch__\nM\n)\x81.", "constants.pkl": b").", "code/__torch__.py": code} | members
    return written(
        "model.pt", packed({f"m/{name}": content for name, content in members.items()}, zipfile.ZIP_DEFLATED)
    )


def torch_brackets(depth):
    return torch(f"    a = {'[' * depth}{']' * depth}")


def torch_calls(depth):
    calls = [f"__torch__.f{level}(x)" for level in range(depth)] + ["torch.neg(x)"]
    return torch(
        f"    x = {calls[0]}", "".join(f"def f{n}(x: Tensor):\n  return {calls[n + 1]}\n" for n in range(depth))
    )


def torch_steps(count):
    """Each opcode of a pickle is a step."""
    return torch("    pass", **{"constants.pkl": b"\x80\x02" * count + b")."})


def torch_shared_rows(depth):
    return torch("    rows = [1, 1]\n" + "    rows = [rows, rows]\n" * depth + "    x = torch.tensor(rows)")


def torch_tokens(count):
    return torch("    pass", "," * count)


def torch_record(size):
    return torch("    pass", **{"constants.pkl": b").".ljust(size)})


def inflation(size):
    """An entry that says it has this size."""
    path = torch("    pass")
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.index(b"PK\1\2") + 24, size)
    return written(path.name, content)


def zip_directory(size):
    path = sparse_file("model.pt", torch("    pass").read_bytes()[:64], size)
    with path.open("ab") as file:
        file.write(b"PK\5\6" + struct.pack("<8xIIH", size, 0, 0))
    return path
