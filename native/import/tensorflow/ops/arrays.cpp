// The TensorArrays of TensorFlow 1 and the TensorLists of TensorFlow 2. A TensorArray's contents travel with its flow.
#include "import/tensorflow/table.hpp"
#include "import/tensorflow/tensors.hpp"

namespace tomnn::tensorflow {
namespace {

// From an input that holds a shape, where -1 is an open size or, as a scalar, an unknown rank.
Type itemType(TfNode& node, size_t index) {
  const Type& shape = node.input(index)->type;
  Type item{node.element("element_dtype")};
  if (!shape.hasRank() || shape.rank() != 1 || !shape.contents) return item;
  item.shape.emplace();
  for (const Dim& size : *shape.contents)
    item.shape->push_back(asSize(size.isStatic() && size.value() < 0 ? Dim::unknown() : size));
  return item;
}

// A flow is an op's last input.
const TensorArray& flowOf(TfNode& node) {
  node.ignore({"element_shape", "element_shape_except0"});
  return node.array(node.inputCount() - 1);
}

Items importTensorArray(TfNode& node, Builder& build) {
  node.ignore({"clear_after_read", "identical_element_shapes", "tensor_array_name"});
  TensorArray array =
      TensorArray::blank(build, node.input(0), declaredType(node.integer("dtype"), node.shape("element_shape")));
  array.grows = node.flag("dynamic_size");
  return {array, array};
}

Value* importArrayRead(TfNode& node, Builder& build) { return flowOf(node).read(build, node.input(1)); }
Items importArrayWrite(TfNode& node, Builder& build) {
  return {flowOf(node).written(build, node.input(1), node.input(2))};
}
Value* importArraySize(TfNode& node, Builder& build) { return build.cast(flowOf(node).length(build), Element::I32); }
Items importArrayConcat(TfNode& node, Builder& build) { return {flowOf(node).concatenated(build)}; }

// Whether the positions are 0, 1, ... up to `length`.
bool countsUpTo(const Value* positions, const Value* length) {
  const std::optional<Dims>& count = length->type.contents;
  if (!count) return false;
  if (const std::optional<Ints> known = compose::knownInts(positions)) {
    return *count == Dims{std::ssize(*known)} && *known == compose::axisRange(0, std::ssize(*known));
  }
  const Node* range = positions->producedBy(op::Range);
  return range != nullptr && compose::knownInts(range->operand(0)) == Ints{0} &&
         compose::knownInts(range->operand(2)) == Ints{1} && range->operand(1)->type.contents == count;
}

Value* gathered(Builder& build, const TensorArray& array, Value* positions) {
  return countsUpTo(positions, array.length(build)) ? array.stacked(build)
                                                    : array.picked(build, positions).stacked(build);
}

Item scattered(Builder& build, const TensorArray& array, Value* positions, Value* items) {
  if (!countsUpTo(positions, array.length(build))) return array.scattered(build, positions, items);
  TensorArray whole = TensorArray::ofRows(items);
  whole.grows = array.grows;
  return whole;
}

Value* importArrayGather(TfNode& node, Builder& build) { return gathered(build, flowOf(node), node.input(1, 1)); }
Items importArrayScatter(TfNode& node, Builder& build) {
  return {scattered(build, flowOf(node), node.input(1, 1), node.input(2))};
}

Items importListReserve(TfNode& node, Builder& build) {
  Value* length = node.op() == "EmptyTensorList" ? build.scalar(Element::I64, 0) : node.input(1);
  return {TensorArray::blank(build, length, itemType(node, 0))};
}

Items importListFromTensor(TfNode& node, Builder& /*build*/) { return {TensorArray::ofRows(node.input(0))}; }

// The list, with the shape that the op's input gives its elements.
TensorArray listOf(TfNode& node, size_t shape) { return node.array(0).declaring(itemType(node, shape)); }

Value* importListGetItem(TfNode& node, Builder& build) { return listOf(node, 2).read(build, node.input(1)); }
Value* importListGather(TfNode& node, Builder& build) { return gathered(build, listOf(node, 2), node.input(1, 1)); }
Value* importListLength(TfNode& node, Builder& build) { return build.cast(node.array(0).length(build), Element::I32); }
Items importListResize(TfNode& node, Builder& build) { return {node.array(0).resized(build, node.input(1))}; }

Value* importListStack(TfNode& node, Builder& build) {
  node.ignore({"num_elements"});
  return listOf(node, 1).stacked(build);
}

Items importListConcat(TfNode& node, Builder& build) { return {listOf(node, 1).concatenated(build)}; }

Items importListSetItem(TfNode& node, Builder& build) {
  TensorArray list = node.array(0);
  list.grows = node.flag("resize_if_index_out_of_bounds");
  return {list.written(build, node.input(1), node.input(2))};
}

Items importListPushBack(TfNode& node, Builder& build) {
  Value* end = node.array(0).length(build);
  TensorArray list = node.array(0).resized(build, build.add(end, 1));
  list.grows = false;
  return {list.written(build, end, node.input(1))};
}

Items importListPopBack(TfNode& node, Builder& build) {
  const TensorArray list = listOf(node, 1);
  Value* last = build.sub(list.length(build), 1);
  return {list.resized(build, last), list.read(build, last)};
}

Items importListScatter(TfNode& node, Builder& build) {
  const bool isNew = node.op() == "TensorListScatterV2";
  TensorArray list = isNew ? TensorArray::blank(build, build.max(node.input(3), 0), itemType(node, 2)) : node.array(0);
  list.grows = true;
  return {scattered(build, list, node.input(isNew ? 1 : 2, 1), node.input(isNew ? 0 : 1))};
}

}  // namespace

OpRows arrayOps() {
  constexpr std::string_view kNoLengths = "Without the output `lengths`.";
  return {
      {"TensorArrayV3", importTensorArray, outputs("handle flow"), "Its elements have one rank."},
      {"TensorArrayReadV3", importArrayRead},
      {"TensorArrayWriteV3", importArrayWrite},
      {"TensorArraySizeV3", importArraySize},
      {"TensorArrayGatherV3", importArrayGather},
      {"TensorArrayScatterV3", importArrayScatter},
      {"TensorArrayConcatV3", importArrayConcat, outputs("value lengths"), kNoLengths},
      {"TensorListReserve EmptyTensorList", importListReserve, "Its elements have one rank."},
      {"TensorListFromTensor", importListFromTensor},
      {"TensorListGetItem", importListGetItem},
      {"TensorListSetItem", importListSetItem},
      {"TensorListGather", importListGather},
      {"TensorListLength", importListLength},
      {"TensorListResize", importListResize},
      {"TensorListStack", importListStack},
      {"TensorListConcatV2", importListConcat, outputs("tensor lengths"), kNoLengths},
      {"TensorListPushBack", importListPushBack},
      {"TensorListPopBack", importListPopBack, outputs("output_handle tensor")},
      {"TensorListScatterV2 TensorListScatterIntoExistingList", importListScatter},
  };
}

}  // namespace tomnn::tensorflow
