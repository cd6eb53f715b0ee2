// The main graph: its inputs and outputs, and the cuts that the options ask for.
#include "import/onnx/onnx.hpp"

#include <algorithm>

#include "import/common/boundary.hpp"
#include "import/onnx/graph_importer.hpp"
#include "import/onnx/tensors.hpp"

namespace tomnn::onnx {
namespace {

struct InputType {
  Type type;
  DataType dataType = DataType::Float;
};

using InputTypes = std::map<std::string_view, InputType>;

std::string notTensor(std::string_view role, std::string_view name) {
  return cat("the ", role, " '", name, "' is a sequence, an optional or a map, and MNN's ", role, "s are tensors");
}

// Builds what some results need, starting at the model's inputs and at some cuts.
class MainGraph {
 public:
  MainGraph(const ModelProto& model, ModelFiles& files, const Boundary& boundary, Graph& graph)
      : frame_{model.opsets},
        scope_(*model.graph, frame_, nullptr),
        importer_(model, files, boundary.options(), graph),
        boundary_(boundary),
        graph_(graph) {}

  // An input with an initializer is a weight.
  Names declaredInputs() const {
    Names names;
    for (const ValueInfo& input : scope_.graph.inputs) {
      if (!scope_.initializers.contains(input.name)) names.push_back(input.name);
    }
    return names;
  }

  // With `keepUnread`, all the model's inputs stay, and not only those that the results need.
  Items build(const Names& cuts, const InputTypes& cutTypes, const Names& results, bool keepUnread,
              const ImportProgress& progress) {
    const Names declared = declaredInputs();
    std::unordered_map<std::string_view, bool> isRead;
    for (const Names* names : {&cuts, &declared}) {
      for (const std::string_view name : *names) isRead[name] = keepUnread;
    }
    order_ = scope_.dataflow.schedule(results, [&](std::string_view name) {
      const auto input = isRead.find(name);
      return input != isRead.end() ? input->second = true : scope_.initializers.contains(name);
    });
    for (const std::string_view name : cuts) addInput(name, cutTypes);
    for (const std::string_view name : declared) {
      if (isRead[name] && !scope_.items.contains(name)) addInput(name, cutTypes);
    }
    return importer_.importNodes(scope_, order_, results, progress);
  }

  void setOutputs(const Names& names, const Items& items) {
    for (size_t i = 0; i < names.size(); ++i) {
      Item item = items[i];
      if (item.tensor == nullptr || item.isPresent != nullptr) {
        importer_.block({Code::UnsupportedType, notTensor("output", names[i])});
        item = importer_.guess(scope_, names[i]);
      }
      graph_.main().terminator().addOperand(item.rounded(importer_.builder()));
      graph_.outputs.push_back(portOf(names[i], item.type));
    }
  }

  std::vector<Diagnostic> takeBlockers(const Names& results) {
    if (!importer_.blockers().empty()) suggestCut(importer_.blockers(), frontier(results));
    return std::move(importer_.blockers());
  }

 private:
  Port portOf(std::string_view name, DataType type) {
    Port port{std::string(name), std::string(nameOf(type))};
    if (const TypeProto* declared = scope_.declaredType(name)) {
      port.dimNames.assign(declared->dimNames.begin(), declared->dimNames.end());
    }
    return port;
  }

  InputType typeOfInput(std::string_view name, const InputTypes& cutTypes) {
    if (const auto inferred = cutTypes.find(name); inferred != cutTypes.end()) return inferred->second;
    if (const TypeProto* declared = scope_.declaredType(name)) {
      if (declared->isSequence || declared->isOptional || declared->isExotic)
        fail(Code::UnsupportedType, notTensor("input", name));
      return {declaredType(*declared), dataTypeNumbered(declared->dataType)};
    }
    if (!boundary_.setsShapeOf(name)) {
      fail(Code::NeedsShape, cat("the type of the input '", name, "' is not known"),
           cat("Give its shape with --inputShape ", name, ":1x3x?x224, and it is taken to be float32."));
    }
    return {};
  }

  void addInput(std::string_view name, const InputTypes& cutTypes) {
    InputType input;
    bool isGuessed = false;
    try {
      input = typeOfInput(name, cutTypes);
    } catch (Failure& failure) {
      failure.diagnostics.front().node = name;
      importer_.block(std::move(failure.diagnostics.front()));
      isGuessed = true;
    }
    Value* argument = graph_.main().addArgument(boundary_.inputType(name, input.type), std::string(name));
    scope_.items[name] = {.tensor = argument, .type = input.dataType, .isGuessed = isGuessed};
    graph_.inputs.push_back(portOf(name, input.dataType));
  }

  // The last tensors that were computed without a guess.
  std::vector<std::string> frontier(const Names& results) const {
    std::vector<std::string> names;
    std::unordered_set<std::string_view> seen;
    const auto offer = [&](std::string_view name) {
      const auto found = scope_.items.find(name);
      if (found == scope_.items.end() || found->second.isGuessed || found->second.isPresent != nullptr) return;
      const Value* value = found->second.tensor;
      const bool isComputed = value != nullptr && value->producer() != nullptr && value->constant() == nullptr;
      if (isComputed && seen.insert(name).second) names.emplace_back(name);
    };
    const auto isGuessed = [&](std::string_view name) {
      const auto found = scope_.items.find(name);
      return found != scope_.items.end() && found->second.isGuessed;
    };
    std::ranges::for_each(results, offer);
    for (const uint32_t index : order_) {
      const NodeProto& node = scope_.graph.nodes[index];
      if (std::ranges::any_of(node.outputs, isGuessed)) std::ranges::for_each(node.reads, offer);
    }
    return names;
  }

  Frame frame_;
  Scope scope_;
  GraphImporter importer_;
  const Boundary& boundary_;
  Graph& graph_;
  std::vector<uint32_t> order_;
};

std::vector<std::string> tensorNames(const GraphProto& graph) {
  std::vector<std::string> names;
  for (const ValueInfo& input : graph.inputs) names.emplace_back(input.name);
  for (const TensorProto* tensor : graph.initializers) names.emplace_back(tensor->name);
  for (const NodeProto& node : graph.nodes) names.insert(names.end(), node.outputs.begin(), node.outputs.end());
  std::erase(names, "");
  return names;
}

// Imports what is upstream of the cuts into a graph of its own. A cut that is not reached so is left out.
InputTypes inferCutTypes(const ModelProto& model, ModelFiles& files, const Boundary& boundary) {
  const Names& cuts = boundary.cutInputs();
  InputTypes types;
  if (cuts.empty()) return types;
  Graph scratch;
  try {
    const Items items = MainGraph(model, files, boundary, scratch).build({}, {}, cuts, false, {});
    for (size_t i = 0; i < cuts.size(); ++i) {
      if (!items[i].isGuessed && items[i].tensor != nullptr) types[cuts[i]] = {items[i].tensor->type, items[i].type};
    }
  } catch (const Failure& failure) {
    if (failure.diagnostics.front().code == Code::InvalidOption) throw;
  }
  return types;
}

}  // namespace

ImportedModel importModel(ModelFiles& files, const Options& options, const ImportProgress& progress) {
  const Boundary boundary(options);
  const std::unique_ptr<const ModelProto> model = parseModel(*files.model());
  ImportedModel imported{.graph = std::make_unique<Graph>()};
  Graph& graph = *imported.graph;
  graph.sourceFormat = "ONNX";
  for (const auto& [key, value] : model->metadata) graph.metadata.emplace_back(key, value);
  for (const auto& [name, count] : model->opCounts) imported.sourceOps.emplace(name, count);

  MainGraph main(*model, files, boundary, graph);
  const Names inputs = main.declaredInputs();
  boundary.checkNames({inputs.begin(), inputs.end()}, [&] { return tensorNames(*model->graph); });
  Names results = boundary.cutOutputs();
  if (results.empty()) {
    std::unordered_set<std::string_view> seen;
    for (const ValueInfo& output : model->graph->outputs) {
      if (seen.insert(output.name).second) results.push_back(output.name);
    }
  }
  require(!results.empty(), "the model has no output");
  const InputTypes cutTypes = inferCutTypes(*model, files, boundary);
  main.setOutputs(results, main.build(boundary.cutInputs(), cutTypes, results, !boundary.cuts(), progress));
  imported.blockers = main.takeBlockers(results);
  return imported;
}

}  // namespace tomnn::onnx
