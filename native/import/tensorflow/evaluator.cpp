#include "import/tensorflow/evaluator.hpp"

#include <algorithm>
#include <unordered_set>

#include "import/common/stand_in.hpp"
#include "import/tensorflow/table.hpp"

namespace tomnn::tensorflow {
namespace {

Bulk bulkOf(const NodeDef& def, std::string_view prefix) {
  Bulk bulk{def.inputs.size() + def.attributes.size(), prefix.size() + def.name.size() + def.op.size()};
  for (const AttrValue& attribute : def.attributes) {
    bulk.parts += attribute.texts.size();
    bulk.bytes += attribute.integers.size() + attribute.reals.size();
    for (const std::string& text : attribute.texts) bulk.bytes += text.size();
    if (attribute.tensor) bulk.bytes += attribute.tensor->bytes.size() + attribute.tensor->integers.size();
  }
  return bulk;
}

SourceNode sourceOf(const NodeDef& def, std::string_view prefix) {
  using Kind = AttrValue::Kind;
  SourceNode source{cat(prefix, def.name), def.op};
  for (const AttrValue& attribute : def.attributes) {
    const bool isList = attribute.kind == Kind::List;
    if (attribute.kind == Kind::Type) continue;  // The tensors show it.
    if (!attribute.texts.empty()) {
      source.addAttribute(attribute.name, join(attribute.texts, ", "));
    } else if (!attribute.integers.empty()) {
      source.addAttribute(attribute.name, isList ? AttributeValue(attribute.integers) : attribute.integers.front());
    } else if (!attribute.reals.empty()) {
      source.addAttribute(attribute.name, isList ? AttributeValue(attribute.reals) : attribute.reals.front());
    }
  }
  return source;
}

}  // namespace

const Items* Scope::find(uint32_t node) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
    if (const auto found = scope->outputs.find(node); found != scope->outputs.end()) return &found->second;
  }
  return nullptr;
}

Item Evaluator::itemOf(const Scope& scope, Ref tensor) {
  const Items& outputs = *scope.find(tensor.node);
  if (tensor.output < outputs.size()) return outputs[tensor.output];
  // A node that failed has one fault for all its outputs, and a Switch has only those up to the way that it goes.
  if (!outputs.empty() && outputs[0].fault != 0) return outputs[0];
  const NodeDef& def = *scope.body[tensor.node].def;
  return faults.add({{Code::InvalidGraph,
                      cat("the op has no output ", tensor.output, " that can be converted"),
                      {},
                      scope.prefix + def.name,
                      def.op}},
                    {});
}

Items Evaluator::itemsOf(const Scope& scope, const Refs& tensors) {
  Items items;
  for (const Ref& tensor : tensors) items.push_back(itemOf(scope, tensor));
  return items;
}

Items Evaluator::evaluate(Scope& scope, const Refs& tensors) {
  const Descent descent(*this);
  countWork(1 + Bulk{tensors.size()}.extraNodes());
  for (const Ref& tensor : tensors) compute(scope, tensor.node);
  return itemsOf(scope, tensors);
}

Refs Evaluator::waitsFor(const Scope& scope, uint32_t node) {
  const Vertex& vertex = scope.body[node];
  if (vertex.role == Role::Merge) return mergeWaitsFor(scope, node);
  if (vertex.role == Role::Exit) {
    const Frame* frame = scope.structure.frameOf(node);
    return frame != nullptr ? frame->entries : Refs{};
  }
  if (vertex.role != Role::Switch) return vertex.inputs;
  const Ref predicate = scope.structure.predicateOf(node);
  return scope.body[predicate.node].role == Role::LoopCond ? Refs{vertex.inputs[0]} : Refs{vertex.inputs[0], predicate};
}

void Evaluator::compute(Scope& scope, uint32_t node) {
  std::unordered_set<uint32_t> waiting;
  for (std::vector<uint32_t> stack{node}; !stack.empty();) {
    const uint32_t top = stack.back();
    const size_t height = stack.size();
    if (scope.find(top) == nullptr) {
      waiting.insert(top);
      const Refs inputs = waitsFor(scope, top);
      for (auto input = inputs.rbegin(); input != inputs.rend(); ++input) {
        if (scope.find(input->node) != nullptr) continue;
        require(!waiting.contains(input->node), "the loop or conditional that ends at '",
                scope.body[input->node].def->name, "' needs its own result");
        stack.push_back(input->node);
      }
      if (stack.size() > height) continue;
      importNode(scope, top);
    }
    stack.pop_back();
  }
}

void Evaluator::importNode(Scope& scope, uint32_t node) {
  const NodeDef& def = *scope.body[node].def;
  Graph& graph = build.graph();
  const std::vector<uint32_t> origins{addSource(sourceOf(def, scope.prefix))};
  const std::vector<uint32_t> outerOrigins = std::exchange(build.origins, origins);
  const size_t firstNewValue = graph.valueIdLimit();
  Items outputs;
  try {
    countWork(1 + (depth() > 1 ? bulkOf(def, scope.prefix).extraNodes() : 0));
    const int64_t expected = std::ssize(model.graph.nodes);
    if (progress_ && nodesBuilt_ % kProgressStep == 0) progress_(std::min(nodesBuilt_, expected), expected);
    ++nodesBuilt_;
    outputs = importOp(scope, node);
  } catch (Failure& failure) {
    graph.locate(failure.diagnostics, origins);
    if (isExhausted()) throw;
    outputs = {faults.add(std::move(failure.diagnostics), itemsOf(scope, waitsFor(scope, node)))};
  }
  if (outputs.size() == 1 && outputs[0].fault != 0) {
    Values reads;
    for (const Ref& input : scope.body[node].inputs) {
      const Items* items = scope.find(input.node);
      if (items == nullptr || items->empty()) continue;
      const Item& item = (*items)[input.output < items->size() ? input.output : 0];
      reads.push_back(item.fault != 0 ? item.standIn : item.tensor);
    }
    outputs[0].standIn = standIn(build, reads, {}, scope.prefix + def.name);
    if (onTensor) onTensor(scope, def, *outputs[0].standIn, outputs[0]);
  }
  build.origins = outerOrigins;
  for (uint32_t i = 0; i < outputs.size(); ++i) {
    Value* value = outputs[i].tensor;
    if (value != nullptr && value->id() >= firstNewValue && value->name.empty()) {
      value->name = scope.prefix + scope.body.nameOf({node, i});
      if (onTensor) onTensor(scope, def, *value, outputs[i]);
    }
  }
  scope.outputs[node] = std::move(outputs);
}

Items Evaluator::importOp(Scope& scope, uint32_t node) {
  const Vertex& vertex = scope.body[node];
  switch (vertex.role) {
    case Role::Plain: break;
    case Role::Switch: return importSwitch(scope, node);
    case Role::Merge: return importMerge(scope, node);
    case Role::Exit: return importExit(scope, node);
    default: return {itemOf(scope, vertex.inputs[0])};
  }
  const NodeDef& def = *vertex.def;
  TfNode view(*this, scope, node);
  if (model.functions.contains(def.op)) return view.call(def.op, view.items());
  const OpRow* row = opTable().find(def.op);
  if (row == nullptr && options.allowCustomOp && def.op != kMissingOp) return keepCustomOp(scope, node, view);
  if (row == nullptr) refuseOp(def);
  if (!row->traits.passesFaults) {
    if (const Item fault = faults.add({}, view.items()); fault.fault != 0) return {fault};
  }
  return applyRow(*row, view, build);
}

const Program& Evaluator::function(std::string_view name) {
  const auto definition = model.functions.find(name);
  require(definition != model.functions.end(), "the model has no function '", name, "'");
  Program& program = functions_.try_emplace(definition->first, definition->second).first->second;
  if (!program.structure) program.structure.emplace(program.body);
  return program;
}

Items Evaluator::call(std::string_view name, const Items& arguments, std::string prefix) {
  const Program& program = function(name);
  require(arguments.size() == program.body.argumentCount, "the function '", name, "' has ", program.body.argumentCount,
          " arguments, but is given ", arguments.size());
  Scope scope{program.body, *program.structure, std::move(prefix)};
  for (uint32_t i = 0; i < arguments.size(); ++i) scope.outputs[i] = {arguments[i]};
  return evaluate(scope, program.body.results);
}

}  // namespace tomnn::tensorflow
