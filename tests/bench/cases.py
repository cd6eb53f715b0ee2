"""The models to measure: those found in folders, or small ones made here."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper


@dataclass(frozen=True)
class Case:
    name: str
    model: Path

    @property
    def reference(self) -> Path:
        """Arrays named in:NAME and out:NAME: inputs, and the source model's answers."""
        return self.model.with_name(f"{self.model.name}.npz")

    @property
    def files(self) -> list[Path]:
        """The model, then its external data, whose names start with the model's."""
        namesakes = self.model.parent.glob(f"{self.model.name}*")
        return sorted(file for file in namesakes if file.is_file() and file != self.reference)

    @property
    def samples(self) -> list[Path]:
        """To calibrate on, one in each file."""
        return sorted(self.model.with_name(f"{self.model.name}.samples").glob("*.npz"))

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files)

    @property
    def kind(self) -> str:
        """fold for fold_32, ops for ops_2000."""
        return self.model.stem.partition("_")[0]


def find_cases(folder: Path) -> list[Case]:
    cases = [Case(str(model.relative_to(folder).with_suffix("")), model.absolute()) for model in folder.rglob("*.onnx")]
    return sorted(cases, key=lambda case: case.name)


class Chain:
    """A model in which each node reads the one before."""

    def __init__(self, *input_shape: int) -> None:
        self.random = np.random.default_rng(0)
        self.input = self.random.standard_normal(input_shape, np.float32)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []
        self.last = "x"

    def weight(self, *shape: int, scale: float = 0.03, centre: float = 0) -> str:
        values = self.random.standard_normal(shape, np.float32) * scale + centre
        self.weights.append(numpy_helper.from_array(values, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def node(self, op: str, *inputs: str) -> str:
        self.nodes.append(helper.make_node(op, inputs, [f"t{len(self.nodes)}"]))
        return str(self.nodes[-1].output[0])

    def then(self, op: str, *others: str) -> None:
        self.last = self.node(op, self.last, *others)

    def save(self, file: Path) -> None:
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, self.input.shape)
        y = helper.make_tensor_value_info(self.last, TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, file.stem, [x], [y], self.weights)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), file)
        (answer,) = onnxruntime.InferenceSession(file).run(None, {"x": self.input})
        np.savez(Case(file.stem, file).reference, **{"in:x": self.input, f"out:{self.last}": answer})


def convolutions(layers: int) -> Chain:
    chain = Chain(1, 256, 32, 32)
    for _ in range(layers):
        chain.then("Conv", chain.weight(256, 256, 3, 3))
        chain.then("BatchNormalization", *(chain.weight(256, centre=centre) for centre in (1, 0, 0, 1)))
        chain.then("Relu")
    return chain


def computed_weights(layers: int) -> Chain:
    chain = Chain(1, 1024)
    for _ in range(layers):
        update = chain.node("MatMul", chain.weight(1024, 256), chain.weight(256, 1024))
        updated = chain.node("Add", chain.weight(1024, 1024), update)
        chain.then("MatMul", chain.node("Transpose", chain.node("Mul", updated, chain.weight(1024, 1, centre=1))))
    return chain


def many_ops(count: int) -> Chain:
    chain = Chain(1, 16)
    for _ in range(count // 4):
        chain.then("MatMul", chain.weight(16, 16, scale=0.1))
        chain.then("Add", chain.weight(16, scale=1))
        chain.then("Identity")
        chain.then("Tanh")
    return chain


def write_small_models(folder: Path) -> None:
    folder.mkdir()
    convolutions(8).save(folder / "convolutions.onnx")
    computed_weights(8).save(folder / "fold_8.onnx")
    for count in (400, 4000):
        many_ops(count).save(folder / f"ops_{count}.onnx")
