#include "import/tensorflow/ends.hpp"

#include <algorithm>

#include "import/tensorflow/structure.hpp"
#include "ops/inference.hpp"

namespace tomnn::tensorflow {
namespace {

// Up to this version of the format, an empty shape could also stand for an unknown one.
constexpr int64_t kLastAmbiguousProducer = 21;

// Null when the model has none.
const Signature* chooseSignature(const Model& model, const std::string& wanted, bool isNeeded) {
  const auto& signatures = model.signatures;
  if (const auto found = signatures.find(wanted.empty() ? "serving_default" : wanted); found != signatures.end()) {
    return &found->second;
  }
  if (wanted.empty() && signatures.size() == 1) return &signatures.begin()->second;
  if (wanted.empty() && model.isSavedModel && signatures.empty() && isNeeded) {
    fail(Code::InvalidGraph, "the SavedModel has no signature",
         "Save it with tf.saved_model.save(model, path, signatures=...), or name tensors with --outputs.");
  }
  if (wanted.empty() && (signatures.empty() || !isNeeded)) return nullptr;
  std::vector<std::string> names;
  for (const auto& [name, signature] : signatures) names.push_back(name);
  fail(Code::InvalidOption,
       wanted.empty() ? "the model has several signatures; choose one with --signature"
                      : cat("--signature: the model has no signature '", wanted, "'"),
       names.empty() ? "" : cat("Its signatures are ", join(names, ", "), "."));
}

Ends endsOf(const Body& body, const TensorsByKey& tensors) {
  Ends ends;
  for (const auto& [key, name] : tensors) {
    if (name.empty()) fail(Code::UnsupportedType, cat("the signature's '", key, "' is sparse or ragged"));
    const std::optional<Ref> tensor = body.find(name);
    require(tensor.has_value(), "the signature names '", name, "', which nothing produces");
    ends.push_back({key, *tensor});
  }
  return ends;
}

bool canBeOutput(const Vertex& vertex) {
  const std::string_view op = vertex.def->op;
  for (const char* start : {"NoOp", "Assert", "Assign", "Save", "Restore", "Apply", "ResourceApply", "VarIsInit",
                            "IsVariableInit", "MergeV2Check", "InitializeTable", "LookupTableImport", "PrintV2",
                            "Placeholder", "ReadVariable", "QueueEnqueue", "QueueClose", "TensorArrayClose"}) {
    if (op.starts_with(start)) return false;
  }
  return !vertex.inputs.empty() && !op.ends_with("Summary");
}

// The nodes that nothing reads, but for leftovers: pivots of branches, and copies of constants.
Ends findSinks(const Model& model) {
  Body body(model.graph);
  std::vector<bool> isRead(body.nodes.size());
  for (const Vertex& vertex : body.nodes) {
    for (const Ref& input : vertex.inputs) isRead[input.node] = true;
    for (const uint32_t control : vertex.controls) isRead[control] = true;
  }
  for (uint32_t node = 0; node < body.nodes.size(); ++node) {
    if (!isRead[node] && canBeOutput(body[node]) && body[node].role != Role::Switch) body.results.push_back({node});
  }
  const Structure structure(body);
  Ends sinks;
  Ends leftovers;
  for (const Ref& sink : body.results) {
    const Vertex& origin = body[body.behindIdentities(sink).node];
    const bool isLeftover = origin.inputs.empty() && !isPlaceholder(*origin.def);
    if (!structure.isGuarded(sink.node)) (isLeftover ? leftovers : sinks).push_back({body.nameOf(sink), sink});
  }
  return sinks.empty() ? leftovers : sinks;
}

std::vector<std::string> innerNames(const Model& model, const Body& body, const std::vector<std::string_view>& names,
                                    const Ends& keyed) {
  std::vector<std::string> inner;
  for (const std::string_view name : names) {
    if (!model.functions.empty() && !body.find(name) && std::ranges::count(keyed, name, &End::name) == 0)
      inner.emplace_back(name);
  }
  return inner;
}

void checkNames(const Body& body, const Boundary& boundary, const Ends& keyed, const Interface& interface) {
  std::vector<std::string> inputs;
  for (const Vertex& vertex : body.nodes) {
    if (isPlaceholder(*vertex.def)) inputs.insert(inputs.end(), {vertex.def->name, vertex.def->name + ":0"});
  }
  for (const End& end : keyed) inputs.push_back(end.name);
  for (const std::string_view name : boundary.cutInputs()) {
    if (const std::optional<Ref> tensor = body.find(name)) inputs.push_back(body.nameOf(*tensor));
  }
  boundary.checkNames(inputs, [&] {
    std::vector<std::string> names = interface.innerInputs;
    names.insert(names.end(), interface.innerOutputs.begin(), interface.innerOutputs.end());
    for (const Vertex& vertex : body.nodes) names.push_back(vertex.def->name);
    for (const End& end : keyed) names.push_back(end.name);
    for (const auto* cuts : {&boundary.cutInputs(), &boundary.cutOutputs()}) {
      for (const std::string_view name : *cuts) {
        if (body.find(name)) names.emplace_back(name);
      }
    }
    return names;
  });
}

// The names are checked. A signature's key wins over a node's name.
Ends endsNamed(const Body& body, const std::vector<std::string_view>& names, const Ends& keyed,
               const std::vector<std::string>& inner) {
  Ends ends;
  for (const std::string_view name : names) {
    if (std::ranges::count(inner, name) > 0) continue;
    const auto key = std::ranges::find(keyed, name, &End::name);
    const std::optional<Ref> tensor = key != keyed.end() ? key->tensor : body.find(name);
    if (!tensor) fail(Code::InvalidOption, cat("the model has no tensor '", name, "'"));
    const End end{key != keyed.end() ? key->name : body.nameOf(*tensor), *tensor};
    if (std::ranges::count(ends, end.name, &End::name) == 0) ends.push_back(end);
  }
  return ends;
}

// A placeholder with a default is that value, unless the user gives it a shape or it is the only way in.
bool isFed(const Body& body, const Vertex& vertex, const Boundary& boundary, bool hasOtherInput) {
  const NodeDef& node = *vertex.def;
  if (node.op != "PlaceholderWithDefault" || vertex.inputs.empty()) return false;
  if (boundary.setsShapeOf(node.name) || boundary.setsShapeOf(node.name + ":0")) return true;
  const AttrValue* shape = node.find("shape");
  const bool isScalar = shape != nullptr && shape->shape == Ints{};
  return !hasOtherInput && !isScalar && body[vertex.inputs[0].node].def->op != "PlaceholderWithDefault";
}

}  // namespace

bool isPlaceholder(const NodeDef& node) { return node.op.starts_with("Placeholder"); }

Ends placeholders(const Body& body) {
  Ends ends;
  for (uint32_t node = 0; node < body.nodes.size(); ++node) {
    if (isPlaceholder(*body[node].def) && body[node].inputs.empty())
      ends.push_back({body[node].def->name, {node}, true});
  }
  return ends;
}

ShapeProto declaredShape(const Model& model, const NodeDef& placeholder) {
  const AttrValue* declared = placeholder.find("shape");
  if (declared == nullptr) return std::nullopt;
  if (declared->shape != Ints{} || model.producer > kLastAmbiguousProducer) return declared->shape;
  // Freezing drops the version. A scalar is believed when another placeholder says more.
  const bool othersSayMore = std::ranges::any_of(model.graph.nodes, [](const NodeDef& node) {
    return isPlaceholder(node) && (node.find("shape") == nullptr || node.find("shape")->shape != Ints{});
  });
  return othersSayMore ? declared->shape : std::nullopt;
}

Interface chooseInterface(const Model& model, const Body& body, const Boundary& boundary,
                          const std::string& signature) {
  const Signature* chosen = chooseSignature(model, signature, boundary.cutOutputs().empty());
  const Ends keyedInputs = chosen != nullptr ? endsOf(body, chosen->inputs) : Ends{};
  const Ends keyedOutputs = chosen != nullptr ? endsOf(body, chosen->outputs) : Ends{};
  Ends keyed = keyedInputs;
  keyed.insert(keyed.end(), keyedOutputs.begin(), keyedOutputs.end());
  Interface interface{.innerInputs = innerNames(model, body, boundary.cutInputs(), keyed),
                      .innerOutputs = innerNames(model, body, boundary.cutOutputs(), keyed)};
  checkNames(body, boundary, keyed, interface);

  interface.inputs = endsNamed(body, boundary.cutInputs(), keyedInputs, interface.innerInputs);
  interface.outputs = endsNamed(body, boundary.cutOutputs(), keyedOutputs, interface.innerOutputs);
  if (!interface.innerOutputs.empty()) {
    interface.beyondInnerOutputs = chosen != nullptr ? keyedOutputs : findSinks(model);
  } else if (interface.outputs.empty()) {
    interface.endsInSinks = chosen == nullptr;
    interface.outputs = chosen != nullptr ? keyedOutputs : findSinks(model);
  }
  const auto offer = [&](End input) {
    input.isOptional = boundary.cuts() || chosen == nullptr;
    if (std::ranges::count(interface.inputs, input.tensor, &End::tensor) == 0) interface.inputs.push_back(input);
  };
  std::ranges::for_each(keyedInputs, offer);
  const bool hasInput = !interface.inputs.empty() || !placeholders(body).empty();
  for (uint32_t node = 0; node < body.nodes.size(); ++node) {
    if (isFed(body, body[node], boundary, hasInput)) offer({body[node].def->name, {node}});
  }
  return interface;
}

}  // namespace tomnn::tensorflow
