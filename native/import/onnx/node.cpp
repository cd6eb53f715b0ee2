#include "import/onnx/node.hpp"

#include <algorithm>

#include "import/onnx/graph_importer.hpp"
#include "import/onnx/node_state.hpp"
#include "ops/builders/shapes.hpp"

namespace tomnn::onnx {
namespace {

using Kind = AttributeProto::Kind;

std::string quote(const AttributeProto& attribute) {
  switch (attribute.kind) {
    case Kind::Int: return cat(" = ", attribute.integer);
    case Kind::Float: return cat(" = ", attribute.real);
    case Kind::Ints: return cat(" = ", attribute.ints);
    case Kind::String: return cat(" = '", attribute.texts.empty() ? "" : attribute.texts.front(), "'");
    default: return {};
  }
}

}  // namespace

const Item& NodeState::input(size_t index) const {
  require(index < inputs.size() && !inputs[index].isAbsent(), "input ", index, " is missing");
  return inputs[index];
}

const BoundAttribute& NodeState::attribute(std::string_view name, Kind kind) {
  const auto found = std::ranges::find(attributes, name, &BoundAttribute::name);
  require(found != attributes.end(), "the attribute '", name, "' is missing");
  const AttributeProto& value = *found->value;
  const bool isList = kind == Kind::Ints || kind == Kind::Floats || kind == Kind::Strings;
  const bool isHollow = (kind == Kind::Graph && value.graph == nullptr) ||
                        (kind == Kind::Type && value.type == nullptr) ||
                        ((kind == Kind::Tensor || kind == Kind::Sparse) && value.tensor == nullptr);
  require((value.kind == kind || (value.kind == Kind::None && isList)) && !isHollow, "the attribute '", name,
          "' is of the wrong kind");
  found->isRead = true;
  return *found;
}

const GraphProto& NodeState::graph(std::string_view name) { return *attribute(name, Kind::Graph).value->graph; }

Items NodeState::inlineGraph(std::string_view name, const Items& arguments) {
  const BoundAttribute& body = attribute(name, Kind::Graph);
  return importer.importBody(*body.value->graph, *body.scope, arguments);
}

Values NodeState::give(Items results) {
  outputs = std::move(results);
  return {};
}

Values inlineGraph(OnnxNode& node, Builder& /*build*/, std::string_view attribute, const Values& arguments) {
  Items items;
  for (Value* argument : arguments) items.push_back(Item::of(argument));
  Values results;
  for (const Item& result : node.state().inlineGraph(attribute, items)) results.push_back(result.asTensor());
  return results;
}

std::string_view OnnxNode::opType() const { return state_.proto.opType; }
int64_t OnnxNode::opset() const { return state_.opset; }
size_t OnnxNode::inputCount() const { return state_.inputs.size(); }
bool OnnxNode::hasInput(size_t index) const { return index < inputCount() && !state_.inputs[index].isAbsent(); }
Value* OnnxNode::input(size_t index) const { return state_.input(index).asTensor(); }

Values OnnxNode::inputs() const {
  Values values{input(0)};
  for (size_t i = 1; i < inputCount(); ++i) values.push_back(input(i));
  return values;
}

bool OnnxNode::isConstant(size_t index) const {
  return hasInput(index) && (input(index)->constant() != nullptr || compose::knownInts(input(index)));
}

ConstantPtr OnnxNode::constantInput(size_t index) const {
  const Value* value = input(index);
  if (ConstantPtr constant = value->constant()) return constant;
  const std::optional<Ints> known = compose::knownInts(value);
  if (!known) {
    fail(Code::NeedsConstant,
         cat("input ", index, ", '", state_.proto.reads[index], "', must be known at conversion time"),
         "Export the model with it as a constant, or fix the sizes that it depends on with --inputShape.");
  }
  return intConstant(value->type.element, value->type.staticDims(), *known);
}

Ints OnnxNode::intsInput(size_t index) const { return toInts(*constantInput(index)); }
Floats OnnxNode::floatsInput(size_t index) const { return toFloats(*constantInput(index)); }

int64_t OnnxNode::intInput(size_t index) const {
  require(constantInput(index)->count() == 1, "input ", index, " must be one number");
  return intsInput(index).front();
}

float OnnxNode::floatInput(size_t index) const {
  require(constantInput(index)->count() == 1, "input ", index, " must be one number");
  return floatsInput(index).front();
}

DataType OnnxNode::inputType(size_t index) const { return state_.input(index).type; }

void OnnxNode::setOutputType(size_t index, DataType type) {
  if (index < state_.outputs.size()) state_.outputs[index].type = type;
}

size_t OnnxNode::outputCount() const { return state_.proto.outputs.size(); }
bool OnnxNode::wantsOutput(size_t index) const { return index < outputCount() && state_.isWanted[index]; }

bool OnnxNode::has(std::string_view name) const {
  return std::ranges::find(state_.attributes, name, &BoundAttribute::name) != state_.attributes.end();
}

int64_t OnnxNode::integer(std::string_view name, std::optional<int64_t> fallback) {
  return fallback && !has(name) ? *fallback : state_.attribute(name, Kind::Int).value->integer;
}

float OnnxNode::real(std::string_view name, std::optional<float> fallback) {
  return fallback && !has(name) ? *fallback : state_.attribute(name, Kind::Float).value->real;
}

std::string OnnxNode::text(std::string_view name, std::optional<std::string_view> fallback) {
  if (fallback && !has(name)) return std::string(*fallback);
  const Names& texts = state_.attribute(name, Kind::String).value->texts;
  return std::string(texts.empty() ? "" : texts.front());
}

Ints OnnxNode::ints(std::string_view name) { return state_.attribute(name, Kind::Ints).value->ints; }
Floats OnnxNode::floats(std::string_view name) { return state_.attribute(name, Kind::Floats).value->floats; }

std::vector<std::string> OnnxNode::texts(std::string_view name) {
  if (!has(name)) return {};
  const Names& texts = state_.attribute(name, Kind::Strings).value->texts;
  return {texts.begin(), texts.end()};
}

DataType OnnxNode::dataType(std::string_view name, std::optional<DataType> fallback) {
  return fallback && !has(name) ? *fallback : dataTypeNumbered(integer(name));
}

void OnnxNode::ignore(std::string_view name) {
  for (BoundAttribute& attribute : state_.attributes) attribute.isRead |= attribute.name == name;
}

void OnnxNode::refuse(std::string_view name, std::string_view reason) const {
  const auto found = std::ranges::find(state_.attributes, name, &BoundAttribute::name);
  fail(Code::UnsupportedAttribute,
       cat("the attribute ", name, found != state_.attributes.end() ? quote(*found->value) : "", " is not supported",
           reason.empty() ? "" : ": ", reason));
}

}  // namespace tomnn::onnx
