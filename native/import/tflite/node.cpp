#include "import/tflite/node.hpp"

#include "ops/builders/shapes.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {

const TensorInfo& LiteNode::inputInfo(size_t index) const {
  require(hasInput(index), "the op lacks its input ", index);
  return scope_.graph.tensors[op_.inputs[index]];
}

const TensorInfo& LiteNode::outputInfo(size_t index) const {
  require(index < outputCount(), "the op lacks its output ", index);
  return scope_.graph.tensors[op_.outputs[index]];
}

const Item& LiteNode::item(size_t index) const {
  inputInfo(index);
  return importer_.resolve(scope_, op_.inputs[index]);
}

Items LiteNode::items() const {
  Items all;
  for (size_t i = 0; i < inputCount(); ++i) all.push_back(item(i));
  return all;
}

Value* LiteNode::input(size_t index) const {
  const Item& found = item(index);
  require(found.value != nullptr, "the input '", inputInfo(index).name, "' is a resource or a list, and not a tensor");
  return readsImaginary_ && found.imaginary != nullptr ? found.imaginary : found.value;
}

Values LiteNode::inputs() const {
  Values all{input(0)};
  for (size_t i = 1; i < inputCount(); ++i) all.push_back(input(i));
  return all;
}

Ints LiteNode::constantInts(size_t index, std::string_view role) const {
  const std::optional<Ints> known = compose::knownInts(input(index));
  if (!known) fail(Code::NeedsConstant, cat(role, " must be known at conversion time"));
  return *known;
}

int64_t LiteNode::constantInt(size_t index, std::string_view role) const {
  const Ints numbers = constantInts(index, role);
  require(numbers.size() == 1, role, " must be one number, not ", numbers);
  return numbers[0];
}

Value* LiteNode::weights(size_t index) const {
  const TensorInfo& stored = inputInfo(index);
  const bool isHybrid = stored.isQuantized() && stored.data.count > 0 && inputInfo(0).type == TensorType::Float32;
  if (!isHybrid || stored.type != TensorType::Uint8) return input(index);
  // The first models with float activations stored signed weights under this type.
  TensorInfo tensor = stored;
  tensor.type = TensorType::Int8;
  tensor.zeros.assign(tensor.zeros.size(), 0);
  const Model& model = importer_.model;
  return importer_.build.constant(realConstant(storedConstant(tensor, model), tensor, scope_.graph, model));
}

Value* LiteNode::bias(size_t index, size_t data, size_t weights) const {
  Value* sums = optionalInput(index);
  if (sums == nullptr || sums->type.count() == 0) return nullptr;
  Builder& build = importer_.build;
  sums = build.reshape(sums, {sums->type.count().value_or(-1)});
  if (isFloat(sums->type.element)) return sums;
  const Floats& unit = inputInfo(data).scales;
  Floats scales = inputInfo(weights).scales;
  require(unit.size() == 1 && !scales.empty(), "a bias of integers needs inputs and weights with scales");
  for (float& scale : scales) scale *= unit[0];
  return build.mul(build.cast(sums, Element::F32), build.floats({std::ssize(scales)}, scales));
}

FlatTable LiteNode::options(std::string_view type) const {
  const std::string name = cat(type, "Options");
  return op_.options.type() == name ? op_.options : FlatTable::absent(name);
}

Value* activate(Builder& build, Value* x, int64_t activation) {
  enum : uint8_t { kNone, kRelu, kUnitClip, kRelu6, kTanh, kSignBit };
  switch (activation) {
    case kNone: return x;
    case kRelu: return build.unary(op::Relu, x);
    case kUnitClip: return build.clamp(x, -1, 1);
    case kRelu6: return build.clamp(x, 0, 6);
    case kTanh: return build.unary(op::Tanh, x);
    case kSignBit: return build.cast(build.less(x, 0), x->type.element);
    default: fail(Code::UnsupportedAttribute, cat("the fused activation ", activation, " is not known"));
  }
}

}  // namespace tomnn::tflite
