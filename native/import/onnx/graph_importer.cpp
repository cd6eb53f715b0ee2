#include "import/onnx/graph_importer.hpp"

#include <algorithm>

#include "import/common/custom_op.hpp"
#include "import/common/stand_in.hpp"
#include "import/onnx/bulk.hpp"
#include "import/onnx/custom_ops.hpp"
#include "import/onnx/implied_ranks.hpp"
#include "import/onnx/table.hpp"
#include "import/onnx/tensors.hpp"

namespace tomnn::onnx {
namespace {

int64_t opsetOf(const NodeProto& proto, const Opsets& opsets) {
  const auto found = opsets.find(proto.domain);
  return found != opsets.end() ? found->second : 1;
}

SourceNode sourceOf(const NodeProto& proto, const Opsets& opsets, std::string_view prefix) {
  return {cat(prefix, proto.name),
          cat(proto.domain, proto.domain.empty() ? "" : ".", proto.opType, " (opset ", opsetOf(proto, opsets), ")")};
}

SourceNode withAttributes(SourceNode source, const std::vector<BoundAttribute>& attributes) {
  using Kind = AttributeProto::Kind;
  for (const BoundAttribute& bound : attributes) {
    const AttributeProto& value = *bound.value;
    if (value.kind == Kind::Float) source.addAttribute(bound.name, value.real);
    if (value.kind == Kind::Int) source.addAttribute(bound.name, value.integer);
    if (value.kind == Kind::Floats) source.addAttribute(bound.name, value.floats);
    if (value.kind == Kind::Ints) source.addAttribute(bound.name, value.ints);
    if (value.kind == Kind::String || value.kind == Kind::Strings)
      source.addAttribute(bound.name, join(std::vector<std::string>(value.texts.begin(), value.texts.end()), ", "));
  }
  return source;
}

std::vector<BoundAttribute> bindAttributes(const NodeProto& proto, Scope& scope) {
  std::vector<BoundAttribute> bound;
  for (const AttributeProto& attribute : proto.attributes) {
    // The first opsets had this hint on memory use.
    if (attribute.name == "consumed_inputs") continue;
    if (attribute.reference.empty()) {
      bound.push_back({attribute.name, &attribute, &scope});
      continue;
    }
    const auto given = std::ranges::find(scope.frame.attributes, attribute.reference, &BoundAttribute::name);
    if (given != scope.frame.attributes.end()) bound.push_back({attribute.name, given->value, given->scope});
  }
  return bound;
}

DataType inheritedType(const Items& inputs, Element element) {
  for (const Item& input : inputs) {
    if (input.tensor != nullptr && input.tensor->type.element == element) return input.type;
  }
  return dataTypeOf(element);
}

}  // namespace

Scope::Scope(const GraphProto& graph, const Frame& frame, Scope* outer) : graph(graph), frame(frame), outer(outer) {
  for (const TensorProto* tensor : graph.initializers) initializers[tensor->name] = tensor;
  std::unordered_set<std::string_view> inputs;
  for (const ValueInfo& input : graph.inputs) {
    require(inputs.insert(input.name).second, "two inputs are named '", input.name, "'");
  }
  for (const NodeProto& node : graph.nodes) {
    dataflow.addNode(node.name, node.reads, node.outputs);
    for (const std::string_view name : node.outputs) {
      require(name.empty() || (!inputs.contains(name) && !initializers.contains(name)), "the tensor '", name,
              "' has two producers: the node '", node.name, "' and an input or initializer");
    }
  }
}

const TypeProto* Scope::declaredType(std::string_view name) {
  if (declared_.empty()) {
    for (const auto* infos : {&graph.inputs, &graph.outputs, &graph.valueInfos}) {
      for (const ValueInfo& info : *infos) {
        if (info.type.dataType != 0 || info.type.isExotic) declared_.emplace(info.name, &info.type);
      }
    }
    declared_[""] = nullptr;
  }
  const auto found = declared_.find(name);
  return found != declared_.end() ? found->second : nullptr;
}

bool Scope::sees(std::string_view name) const {
  return items.contains(name) || initializers.contains(name) ||
         (outer != nullptr && !dataflow.produces(name) && outer->sees(name));
}

// A node's reads include its bodies', so an initializer is always built in its own graph's region.
const Item& GraphImporter::resolve(Scope& scope, std::string_view name) {
  if (const auto found = scope.items.find(name); found != scope.items.end()) return found->second;
  const auto initializer = scope.initializers.find(name);
  if (initializer == scope.initializers.end()) {
    require(scope.outer != nullptr, "nothing produces '", name, "'");
    return resolve(*scope.outer, name);
  }
  Value* value = build.constant(decodeTensor(*initializer->second, files));
  value->name = name;
  return scope.items[name] = {value, dataTypeNumbered(initializer->second->dataType)};
}

Item GraphImporter::guess(Scope& scope, std::string_view name, const Items& reads) {
  Type type;
  try {
    if (const TypeProto* declared = scope.declaredType(name)) type = declaredType(*declared);
  } catch (const Failure&) {
    type = {};  // Any type will do for one that the graph cannot hold.
  }
  Values tensors;
  for (const Item& read : reads) tensors.push_back(read.tensor);
  Item item = Item::of(standIn(build, tensors, type, scope.frame.prefix.empty() ? name : ""));
  item.isGuessed = true;
  return item;
}

const FunctionProto* GraphImporter::functionFor(const NodeProto& proto) const {
  const auto found = model_.functions.find({proto.domain, proto.opType, proto.overload});
  return found != model_.functions.end() ? &found->second : nullptr;
}

// The bodies of a refused node may not have been reached.
void GraphImporter::listUnknownOps(const NodeProto& refused, const Frame& frame) {
  struct Pending {
    const NodeProto* node;
    const Opsets* opsets;
    std::string prefix;
  };
  std::vector<Pending> pending{{&refused, &frame.opsets, frame.prefix}};
  for (size_t next = 0; next < pending.size(); ++next) {
    const Pending at = pending[next];
    const auto search = [&](const GraphProto* body, const Opsets* opsets, const std::string& prefix) {
      if (body == nullptr || !searched_.insert(body).second) return;
      for (const NodeProto& node : body->nodes) pending.push_back({&node, opsets, prefix});
    };
    for (const AttributeProto& attribute : at.node->attributes) search(attribute.graph, at.opsets, at.prefix);
    if (const FunctionProto* function = functionFor(*at.node)) {
      search(&function->body, &function->opsets, cat(at.node->name, "/"));
    } else if (!options.allowCustomOp &&
               findOp(at.node->domain, at.node->opType, opsetOf(*at.node, *at.opsets)) == nullptr) {
      const SourceNode source = sourceOf(*at.node, *at.opsets, at.prefix);
      block({Code::UnsupportedOp, whyUnsupported(at.node->domain, at.node->opType), kCustomOpHint, source.name,
             source.op});
    }
  }
}

Items GraphImporter::call(const FunctionProto& function, NodeState& state) {
  Frame frame{function.opsets, state.attributes, cat(state.proto.name, "/")};
  Scope scope(function.body, frame, nullptr);
  for (const AttributeProto& fallback : function.defaults)
    frame.attributes.push_back({fallback.name, &fallback, &scope});
  Items arguments = state.inputs;
  arguments.resize(std::max(arguments.size(), function.body.inputs.size()));
  return importScope(scope, arguments);
}

void GraphImporter::buildNode(Scope& scope, NodeState& state) {
  const NodeProto& proto = state.proto;
  if (const FunctionProto* function = functionFor(proto)) {
    state.outputs = call(*function, state);
    return;
  }
  const OpRow* row = findOp(proto.domain, proto.opType, state.opset);
  if (row == nullptr && options.allowCustomOp) return keepCustomOp(state, scope, options);
  if (row == nullptr) fail(Code::UnsupportedOp, whyUnsupported(proto.domain, proto.opType), kCustomOpHint);
  applyImpliedRanks(state, build);
  OnnxNode node(state);
  const Values values = row->import(node, build);
  for (const BoundAttribute& attribute : state.attributes) {
    if (!attribute.isRead) node.refuse(attribute.name);
  }
  for (size_t i = 0; i < std::min(values.size(), state.outputs.size()); ++i) {
    Item& output = state.outputs[i];
    output.tensor = values[i];
    if (values[i] != nullptr && output.type == DataType::Undefined) {
      output.type = inheritedType(state.inputs, values[i]->type.element);
    }
  }
}

void GraphImporter::bindOutputs(Scope& scope, NodeState& state, size_t firstNewValue) {
  for (size_t i = 0; i < state.proto.outputs.size(); ++i) {
    if (!state.isWanted[i]) continue;
    const std::string_view name = state.proto.outputs[i];
    require(i < state.outputs.size() && !state.outputs[i].isAbsent(), "the op has no output ", i);
    if (Value* value = state.outputs[i].tensor; value != nullptr && value->id() >= firstNewValue) {
      if (scope.frame.prefix.empty()) value->name = name;
      // Exporters often declare stale sizes, so only a rank is taken, and only where there is no other.
      const TypeProto* declared = value->type.hasRank() ? nullptr : scope.declaredType(name);
      if (declared != nullptr && declared->sizes) value->type.shape = unknownDims(std::ssize(*declared->sizes));
    }
    scope.items[name] = state.outputs[i];
  }
}

Driver::Outcome GraphImporter::importNode(Scope& scope, const NodeProto& proto) {
  NodeState state{*this, proto, opsetOf(proto, scope.frame.opsets), bindAttributes(proto, scope)};
  state.outputs.resize(proto.outputs.size());
  for (const std::string_view name : proto.outputs) state.isWanted.push_back(scope.dataflow.needs(name));
  const uint32_t source =
      addSource(withAttributes(sourceOf(proto, scope.frame.opsets, scope.frame.prefix), state.attributes));
  const Outcome outcome = attempt(source, [&] {
    if (depth() > 0) countWork(bulkOf(state.attributes, scope.frame).extraNodes());
    for (const std::string_view name : proto.reads) {
      const Item item = name.empty() ? Item{} : resolve(scope, name);
      if (item.isGuessed) noteGuess();
      if (state.inputs.size() < proto.inputCount) state.inputs.push_back(item);
    }
    const size_t firstNewValue = build.graph().valueIdLimit();
    buildNode(scope, state);
    bindOutputs(scope, state, firstNewValue);
  });
  if (outcome == Outcome::Refused) listUnknownOps(proto, scope.frame);
  for (const std::string_view name : proto.outputs) {
    if (!scope.dataflow.needs(name)) continue;
    if (outcome == Outcome::Refused) scope.items[name] = guess(scope, name, state.inputs);
    scope.items[name].isGuessed = outcome != Outcome::Sound;
  }
  return outcome;
}

Items GraphImporter::importScope(Scope& scope, const Items& arguments) {
  const GraphProto& graph = scope.graph;
  const Descent descent(*this);
  countWork(workOf(graph));
  // Before IR version 4, a graph's initializers were listed as its last inputs.
  for (size_t i = 0; i < std::max(arguments.size(), graph.inputs.size()); ++i) {
    require(i < graph.inputs.size() && (i < arguments.size() || scope.initializers.contains(graph.inputs[i].name)),
            "a body with ", graph.inputs.size(), " inputs is given ", arguments.size());
    if (i < arguments.size()) scope.items[graph.inputs[i].name] = arguments[i];
  }
  Names results;
  for (const ValueInfo& output : graph.outputs) results.push_back(output.name);
  for (const uint32_t node : scope.dataflow.schedule(results, [&](std::string_view name) { return scope.sees(name); }))
    importNode(scope, graph.nodes[node]);
  Items items;
  for (const std::string_view name : results) items.push_back(resolve(scope, name));
  return items;
}

Items GraphImporter::importBody(const GraphProto& body, Scope& outer, const Items& arguments) {
  Scope scope(body, outer.frame, &outer);
  return importScope(scope, arguments);
}

}  // namespace tomnn::onnx
