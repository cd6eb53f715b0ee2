// Keeps a node that no importer knows. A model does not define its ops, so the results are found from their readers.
#include <algorithm>
#include <set>

#include "import/common/custom_op.hpp"
#include "import/tensorflow/evaluator.hpp"
#include "import/tensorflow/node.hpp"
#include "import/tensorflow/tensors.hpp"
#include "support/bounds.hpp"

namespace tomnn::tensorflow {
namespace {

using Kind = AttrValue::Kind;

constexpr int64_t kMostResults = 4096;
constexpr int64_t kNodesScannedAsOneBuilt = 256;

void addAttribute(CustomOp& op, const AttrValue& value, const Model& model) {
  op.attribute(value.name);
  if (value.kind == Kind::Text) {
    op.text(value.texts.at(0));
  } else if (value.kind == Kind::Integer && !value.integers.empty()) {
    op.integer(value.integers[0]).flag(value.integers[0] == 1);
  } else if (value.kind == Kind::Real && !value.reals.empty()) {
    op.real(value.reals[0]);
  } else if (value.kind == Kind::Type) {
    op.dataTypes(value.integers);
  } else if (value.kind == Kind::Tensor) {
    op.tensor(decodeTensor(*value.tensor, model.file));
  } else if (value.kind == Kind::Shape) {
    if (value.shape) op.integers(*value.shape);
  } else if (value.kind == Kind::List && !value.shape && !value.tensor) {
    op.integers(value.integers).reals(value.reals);
    for (const std::string& text : value.texts) op.appendText(text);
  } else {
    fail(Code::UnsupportedAttribute, cat("a custom op cannot keep the attribute '", value.name, "'"));
  }
}

// By the names that TensorFlow's own ops give this attribute.
std::optional<Element> declaredElement(const NodeDef& def, size_t result, size_t results) {
  for (const char* name : {"Tout", "output_types", "out_type", "output_type", "dtype"}) {
    const AttrValue* types = def.find(name);
    if (types != nullptr && types->kind == Kind::Type && types->integers.size() == results)
      return elementOf(types->integers[result]);
  }
  return std::nullopt;
}

// What a node's readers tell of its results.
struct Reads {
  size_t count = 0;
  // A function reads "node:name:1".
  std::set<std::string_view> names;
};

Reads readsOf(const Body& body, uint32_t node) {
  Reads reads;
  const auto add = [&](const Refs& tensors) {
    bool isRead = false;
    for (const Ref& tensor : tensors) {
      if (tensor.node == node) reads.count = std::max(reads.count, size_t{tensor.output} + 1);
      isRead |= tensor.node == node;
    }
    return isRead;
  };
  add(body.results);
  const std::string prefix = body[node].def->name + ":";
  for (const Vertex& reader : body.nodes) {
    if (!add(reader.inputs)) continue;
    for (const std::string_view input : reader.def->inputs) {
      const size_t end = input.rfind(':');
      if (input.starts_with(prefix) && end >= prefix.size()) reads.names.insert(input.substr(0, end));
    }
  }
  return reads;
}

}  // namespace

Items Evaluator::keepCustomOp(const Scope& scope, uint32_t node, const TfNode& view) {
  const NodeDef& def = *scope.body[node].def;
  CustomOp op("Tensorflow", def.op);
  std::vector<ShapeProto> shapes;
  for (const AttrValue& attribute : def.attributes) {
    if (attribute.name == "_output_shapes") {
      shapes.push_back(attribute.shape);
    } else {
      addAttribute(op, attribute, model);
    }
  }
  countWork(std::ssize(scope.body.nodes) / kNodesScannedAsOneBuilt);
  const Reads reads = readsOf(scope.body, node);
  const size_t count = std::max({shapes.size(), reads.count, size_t{1}});
  requireAtMost(static_cast<int64_t>(count), kMostResults, "results");
  if (reads.names.size() > 1 || (!reads.names.empty() && count > reads.count)) {
    fail(Code::UnsupportedOp, "a function reads the op's results by name, and the model does not give their order",
         "Freeze the model first.");
  }
  if (const Item fault = faults.add({}, view.items()); fault.fault != 0) return {fault};

  std::vector<std::optional<Type>> types(count);
  for (size_t i = 0; i < count; ++i) {
    if (const std::optional<Element> element = declaredElement(def, i, count)) types[i] = {*element};
  }
  const Values results = op.build(build, view.inputs(0, view.inputCount()), types);
  for (size_t i = 0; i < shapes.size(); ++i)
    results[i]->type.shape = believedType(declaredType(kFloat, shapes[i]), build.graph(), options).shape;
  return {results.begin(), results.end()};
}

}  // namespace tomnn::tensorflow
