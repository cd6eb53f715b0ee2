// The main subgraph: its inputs and outputs, and the cuts that the options ask for.
#include "import/tflite/tflite.hpp"

#include <algorithm>
#include <set>

#include "import/common/boundary.hpp"
#include "import/tflite/subgraph_importer.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

std::vector<std::string> namesOf(const Subgraph& graph, const Ints& tensors) {
  std::vector<std::string> names;
  for (const int64_t index : tensors) names.push_back(graph.tensors[index].name);
  return names;
}

// The names have been checked.
Ints tensorsNamed(const Subgraph& graph, const std::vector<std::string_view>& names) {
  Ints tensors;
  for (const std::string_view name : names)
    tensors.push_back(std::ranges::find(graph.tensors, name, &TensorInfo::name) - graph.tensors.begin());
  return tensors;
}

void requirePassable(const TensorInfo& tensor) {
  if (tensor.isComplex()) fail(Code::UnsupportedType, "MNN has no complex inputs or outputs");
  storedElement(tensor.type);
}

class MainGraph {
 public:
  MainGraph(Model& model, const Boundary& boundary, Graph& graph)
      : importer_(model, boundary.options(), graph), scope_(*model.main), boundary_(boundary), graph_(graph) {}

  std::vector<Diagnostic> build(const Ints& results, const std::vector<std::string>& names,
                                const ImportProgress& progress) {
    const Subgraph& main = scope_.graph;
    Ints inputs = tensorsNamed(main, boundary_.cutInputs());
    const size_t cuts = inputs.size();
    inputs.insert(inputs.end(), main.inputs.begin(), main.inputs.end());
    std::vector<bool> isGiven(main.tensors.size());
    for (const int64_t index : inputs) isGiven[index] = true;
    const std::vector<uint32_t> order = SubgraphImporter::schedule(main, results, isGiven);

    std::set<int64_t> read(results.begin(), results.end());
    for (const uint32_t op : order) read.insert(main.operators[op].inputs.begin(), main.operators[op].inputs.end());
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (i < cuts || !boundary_.cuts() || read.contains(inputs[i])) addInput(inputs[i]);
    }
    addOutputs(results, names, importer_.run(scope_, order, results, progress));
    if (importer_.blockers.empty()) {
      importer_.state.finish();
    } else {
      suggestCut(importer_.blockers, frontier(results));
    }
    return std::move(importer_.blockers);
  }

 private:
  bool isPassable(const TensorInfo& tensor) {
    try {
      requirePassable(tensor);
      return true;
    } catch (Failure& failure) {
      failure.diagnostics.front().node = tensor.name;
      importer_.block(std::move(failure.diagnostics.front()));
      return false;
    }
  }

  void addInput(int64_t index) {
    const TensorInfo& tensor = scope_.graph.tensors[index];
    Item& item = scope_.items[index];
    if (item.isSet()) return;
    if (tensor.isVariable) {
      importer_.state.requested.insert(tensor.name);
      return;
    }
    item.isGuessed = !isPassable(tensor);
    const Type type = boundary_.inputType(tensor.name, item.isGuessed ? Type{} : declaredType(tensor));
    Value* argument = graph_.main().addArgument(type, tensor.name);
    argument->layout = Layout::NHWC;
    graph_.inputs.push_back({tensor.name, std::string(nameOf(tensor.type))});
    item.value = roundedAs(importer_.build, argument, tensor);
    if (tensor.isComplex()) item.imaginary = argument;
  }

  void addOutputs(const Ints& results, const std::vector<std::string>& names, const Items& items) {
    std::set<std::string_view> seen;
    for (size_t i = 0; i < results.size(); ++i) {
      const TensorInfo& tensor = scope_.graph.tensors[results[i]];
      if (!seen.insert(names[i]).second || !isPassable(tensor)) continue;
      require(items[i].value != nullptr, "the output '", names[i], "' is a resource");
      graph_.main().terminator().addOperand(items[i].value);
      graph_.outputs.push_back({names[i], std::string(nameOf(tensor.type))});
    }
  }

  std::vector<std::string> frontier(const Ints& results) const {
    std::vector<std::string> names = importer_.frontier;
    for (const int64_t index : results) {
      if (!scope_.items[index].isGuessed && !scope_.graph.tensors[index].isComplex())
        names.push_back(scope_.graph.tensors[index].name);
    }
    std::set<std::string> seen;
    std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
    return names;
  }

  SubgraphImporter importer_;
  Scope scope_;
  const Boundary& boundary_;
  Graph& graph_;
};

}  // namespace

ImportedModel importModel(ModelFiles& files, const Options& options, const ImportProgress& progress) {
  const Boundary boundary(options);
  Model model(files.model(), options.signature);
  const Subgraph& main = *model.main;
  ImportedModel imported{.graph = std::make_unique<Graph>()};
  imported.graph->sourceFormat = "TFLITE";
  for (const Subgraph& graph : model.subgraphs) {
    for (const Operator& op : graph.operators) ++imported.sourceOps[op.code->name];
  }
  boundary.checkNames(namesOf(main, main.inputs), [&] {
    std::vector<std::string> names;
    for (const TensorInfo& tensor : main.tensors) names.push_back(tensor.name);
    return names;
  });
  const bool isCut = !boundary.cutOutputs().empty();
  const Ints results = isCut ? tensorsNamed(main, boundary.cutOutputs()) : main.outputs;
  require(!results.empty(), "the model has no output");
  imported.blockers = MainGraph(model, boundary, *imported.graph)
                          .build(results, isCut ? namesOf(main, results) : model.outputNames, progress);
  return imported;
}

}  // namespace tomnn::tflite
