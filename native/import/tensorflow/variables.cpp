#include "import/tensorflow/variables.hpp"

#include <algorithm>

#include "support/diagnostic.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn::tensorflow {
namespace {

bool writesVariable(std::string_view op) {
  if (op.starts_with("Resource")) return !op.starts_with("ResourceGather");
  return op.starts_with("Assign") || op.starts_with("Apply") || op == "CountUpTo" || op == "StridedSliceAssign" ||
         (op.starts_with("Scatter") && op != "ScatterNd");
}

// Follows a handle or a reference to where it comes from.
uint32_t originOf(const Body& body, Ref tensor) {
  for (size_t steps = 0; steps < body.nodes.size(); ++steps) {
    const Vertex& vertex = body[tensor.node];
    if (vertex.def->op.ends_with("While") && tensor.output < vertex.inputs.size()) {
      tensor = vertex.inputs[tensor.output];
    } else if (vertex.role != Role::Plain) {
      tensor = vertex.inputs[0];
    } else {
      break;
    }
  }
  return tensor.node;
}

// The checkpoint's key, if the tensor is read from it.
std::optional<std::string> keyOf(const Body& body, Ref tensor) {
  const Ref restored = body.behindIdentities(tensor);
  const Vertex& restore = body[restored.node];
  if (restore.def->op != "RestoreV2" || restore.inputs.size() < 2) return std::nullopt;
  const AttrValue* names = body[body.behindIdentities(restore.inputs[1]).node].def->find("value");
  if (names == nullptr || !names->tensor || restored.output >= names->tensor->strings.size()) return std::nullopt;
  return names->tensor->strings[restored.output];
}

}  // namespace

Callees calleesOf(const NodeDef& node, const Model& model) {
  if (model.functions.contains(node.op)) return {{node.op}};
  Callees callees{{}, node.op.ends_with("If") || node.op.ends_with("Case") ? 1U : 0U};
  for (const char* name : {"f", "then_branch", "else_branch", "branches", "cond", "body"}) {
    const AttrValue* attribute = node.find(name);
    if (attribute == nullptr) continue;
    for (const std::string& callee : attribute->texts) {
      if (model.functions.contains(callee)) callees.names.emplace_back(callee);
    }
  }
  return callees;
}

Variables::Variables(const Model& model, ModelFiles& files, const Body& main, const Structure& structure)
    : model_(model), files_(files) {
  if (!model.isSavedModel) return;
  for (auto& [node, key] : restoredIn(main, 0)) keys_[main[node].def] = std::move(key);
  for (const uint32_t node : structure.reached()) {
    for (const uint32_t variable : writtenBy(main, node, 0)) written_.insert(main[variable].def);
  }
}

// The model's own restoring ops say which key belongs to which variable, in both versions of TensorFlow.
std::map<uint32_t, std::string> Variables::restoredIn(const Body& body, int depth) {
  std::map<uint32_t, std::string> keys;
  for (const Vertex& vertex : body.nodes) {
    if (vertex.def->op.starts_with("Assign") && vertex.inputs.size() == 2) {
      if (const auto key = keyOf(body, vertex.inputs[1])) keys[originOf(body, vertex.inputs[0])] = *key;
    }
    if (depth > 0) continue;
    for (const std::string_view name : calleesOf(*vertex.def, model_).names) {
      const FunctionDef& function = model_.functions.find(name)->second;
      if (std::ranges::count(function.nodes, "RestoreV2", &NodeDef::op) == 0) continue;
      for (auto& [argument, key] : restoredIn(Body(function), depth + 1)) {
        if (argument < vertex.inputs.size()) keys[originOf(body, vertex.inputs[argument])] = std::move(key);
      }
    }
  }
  return keys;
}

std::set<uint32_t> Variables::writtenBy(const Body& body, uint32_t node, int depth) {
  if (depth > limits::kNesting) fail(Code::LimitExceeded, cat("calls nest deeper than ", limits::kNesting, " levels"));
  const Vertex& vertex = body[node];
  std::set<uint32_t> written;
  if (writesVariable(vertex.def->op) && !vertex.inputs.empty()) written.insert(originOf(body, vertex.inputs[0]));
  const Callees callees = calleesOf(*vertex.def, model_);
  for (const std::string_view name : callees.names) {
    const auto [entry, isNew] = writtenArguments_.try_emplace(name);
    if (isNew) {
      const Body callee(model_.functions.find(name)->second);
      for (uint32_t inner = 0; inner < callee.nodes.size(); ++inner)
        entry->second.merge(writtenBy(callee, inner, depth + 1));
    }
    for (const uint32_t argument : entry->second) {
      const size_t input = callees.firstInput + argument;
      if (input < vertex.inputs.size()) written.insert(originOf(body, vertex.inputs[input]));
    }
  }
  return written;
}

ConstantPtr Variables::valueOf(const NodeDef& variable) {
  if (!model_.isSavedModel) {
    fail(Code::NeedsConstant, "the graph is not frozen: it has variables, but not their values",
         "Freeze it with convert_variables_to_constants, or convert the SavedModel.");
  }
  if (written_.contains(&variable)) {
    fail(Code::UnsupportedOp, "the model changes this variable as it runs, and MNN keeps no state",
         "Export it for inference, with any state as inputs and outputs.");
  }
  if (!checkpoint_) checkpoint_.emplace(files_);
  const auto key = keys_.find(&variable);
  return checkpoint_->tensor(key != keys_.end() ? key->second : variable.name);
}

}  // namespace tomnn::tensorflow
