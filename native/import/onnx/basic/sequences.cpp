// Sequences and optionals. They exist only inside a model, since MNN's inputs and outputs are tensors.

#include "import/onnx/node_state.hpp"
#include "import/onnx/table.hpp"

namespace tomnn::onnx {
namespace {

using compose::TensorList;

const TensorList& sequenceOf(const OnnxNode& node) { return node.state().input(0).asSequence(); }

// Of the first input's type.
Values giveSequence(OnnxNode& node, TensorList list) {
  return node.state().give({Item::of(std::move(list), node.inputType(0))});
}

Values importSequenceEmpty(OnnxNode& node, Builder& /*build*/) {
  const DataType type = node.dataType("dtype", DataType::Float);
  return node.state().give({Item::of(TensorList(elementOf(type), {}), type)});
}

Values importSequenceConstruct(OnnxNode& node, Builder& /*build*/) {
  const Element element = node.input(0)->type.element;
  for (const Value* tensor : node.inputs()) require(tensor->type.element == element, "the tensors differ in type");
  return giveSequence(node, TensorList(element, node.inputs()));
}

Values importSequenceInsert(OnnxNode& node, Builder& build) {
  return giveSequence(node, sequenceOf(node).inserted(build, node.input(1), node.optionalInput(2)));
}

Values importSequenceErase(OnnxNode& node, Builder& build) {
  return giveSequence(
      node, sequenceOf(node).erased(build, node.hasInput(1) ? node.input(1) : build.scalar(Element::I64, -1)));
}

Value* importSequenceAt(OnnxNode& node, Builder& build) {
  node.setOutputType(0, node.inputType(0));
  return sequenceOf(node).at(build, node.input(1));
}

Value* importSequenceLength(OnnxNode& node, Builder& build) { return sequenceOf(node).length(build); }

Value* importConcatFromSequence(OnnxNode& node, Builder& build) {
  node.setOutputType(0, node.inputType(0));
  const int64_t axis = node.integer("axis");
  return node.flag("new_axis") ? sequenceOf(node).stacked(build, axis) : sequenceOf(node).concatenated(build, axis);
}

Values importSplitToSequence(OnnxNode& node, Builder& build) {
  const int64_t axis = node.integer("axis", 0);
  const bool keepAxis = node.flag("keepdims", true);
  return giveSequence(node, node.hasInput(1) ? TensorList::split(build, node.input(0), axis, node.input(1))
                                             : TensorList::unstack(build, node.input(0), axis, keepAxis));
}

// What an empty optional holds. It has the declared rank, so that it can meet a real tensor after a branch.
Item placeholder(Builder& build, const TypeProto& declared) {
  if (declared.isExotic) fail(Code::UnsupportedType, "an optional can hold only a tensor or a sequence of them");
  const DataType type = dataTypeNumbered(declared.dataType);
  if (declared.isSequence) return Item::of(TensorList(elementOf(type), {}), type);
  const Operands shape(declared.sizes ? declared.sizes->size() : 0, 1);
  return {build.fill(shape, elementOf(type), 0), type};
}

Values importOptional(OnnxNode& node, Builder& build) {
  NodeState& state = node.state();
  node.ignore("type");
  Item item = node.hasInput(0) ? state.input(0)
                               : placeholder(build, *state.attribute("type", AttributeProto::Kind::Type).value->type);
  item.isPresent = build.scalar(Element::Bool, node.hasInput(0));
  return state.give({item});
}

Value* importOptionalHasElement(OnnxNode& node, Builder& build) {
  Value* isPresent = node.hasInput(0) ? node.state().input(0).isPresent : nullptr;
  return isPresent != nullptr ? isPresent : build.scalar(Element::Bool, node.hasInput(0));
}

Values importOptionalGetElement(OnnxNode& node, Builder& /*build*/) {
  Item item = node.state().input(0);
  item.isPresent = nullptr;
  return node.state().give({item});
}

}  // namespace

OpRows sequenceOps() {
  return {
      {"SequenceEmpty", importSequenceEmpty, Since{11}},
      {"SequenceConstruct", importSequenceConstruct, Since{11}},
      {"SequenceInsert", importSequenceInsert, Since{11}},
      {"SequenceErase", importSequenceErase, Since{11}},
      {"SequenceAt", importSequenceAt, Since{11}},
      {"SequenceLength", importSequenceLength, Since{11}},
      {"ConcatFromSequence", importConcatFromSequence, Since{11}},
      {"SplitToSequence", importSplitToSequence, Since{11}},
      {"Optional", importOptional, Since{15}},
      {"OptionalHasElement", importOptionalHasElement, Since{15}},
      {"OptionalGetElement", importOptionalGetElement, Since{15}},
  };
}

}  // namespace tomnn::onnx
