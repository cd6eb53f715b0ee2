// The main subgraph: its inputs and outputs.
#include <set>
#include <unordered_map>

#include "import/common/format.hpp"
#include "import/common/source_graph.hpp"
#include "import/tflite/subgraph_importer.hpp"
#include "import/tflite/table.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

class MainGraph final : public SourceGraph {
 public:
  MainGraph(Model& model, const Boundary& boundary, Graph& graph)
      : main_(*model.main),
        importer_(model, boundary.options(), graph),
        scope_(main_),
        boundary_(boundary),
        graph_(graph) {
    for (const TensorInfo& tensor : main_.tensors) indexes_.emplace(tensor.name, &tensor - main_.tensors.data());
  }

  Driver& driver() override { return importer_; }
  bool declaresAllTypes() const override { return true; }
  Names outputs() const override { return namesOf(main_, main_.outputs); }
  Names readsOf(uint32_t node) const override { return namesOf(main_, main_.operators[node].inputs); }
  Driver::Outcome importNode(uint32_t node) override { return importer_.importOperator(scope_, main_.operators[node]); }

  std::vector<Input> inputs() const override {
    std::vector<Input> inputs;
    for (const int64_t index : main_.inputs) inputs.push_back({main_.tensors[index].name});
    return inputs;
  }

  std::vector<std::string> tensors() const override {
    std::vector<std::string> names;
    for (const TensorInfo& tensor : main_.tensors) names.push_back(tensor.name);
    return names;
  }

  std::vector<uint32_t> schedule(const Names& results, const Dataflow::IsGiven& isInput) override {
    return SubgraphImporter::schedule(main_, results, isInput);
  }

  void addInput(std::string_view name, const SourceGraph* /*upstream*/) override {
    const TensorInfo& tensor = main_.tensors[indexes_.at(name)];
    if (tensor.isVariable) {
      importer_.state.requested.insert(tensor.name);
      return;
    }
    Item& item = scope_.items[indexes_.at(name)];
    item.isGuessed = !isPassable(tensor);
    const Type type = boundary_.inputType(name, item.isGuessed ? Type{} : declaredType(tensor));
    Value* argument = graph_.main().addArgument(type, tensor.name);
    argument->layout = Layout::NHWC;
    graph_.inputs.push_back({tensor.name, std::string(nameOf(tensor.type))});
    item.value = roundedAs(importer_.build, argument, tensor);
    if (tensor.isComplex()) item.imaginary = argument;
  }

  void addOutputs(const Names& results) override {
    std::set<std::string_view> seen;
    for (size_t i = 0; i < results.size(); ++i) {
      const int64_t index = indexes_.at(results[i]);
      const TensorInfo& tensor = main_.tensors[index];
      // A signature may give one tensor several names.
      const std::string& name = boundary_.cutOutputs().empty() ? importer_.model.outputNames[i] : tensor.name;
      Value* value = importer_.resolve(scope_, index).value;
      if (!seen.insert(name).second || !isPassable(tensor)) continue;
      require(value != nullptr, "the output '", name, "' is a resource or a list");
      graph_.main().terminator().addOperand(value);
      graph_.outputs.push_back({name, std::string(nameOf(tensor.type))});
    }
    if (importer_.blockers().empty()) importer_.state.finish();
  }

  const Value* soundValue(std::string_view name) const override {
    if (name.empty()) return nullptr;
    const Item& item = scope_.items[indexes_.at(name)];
    return item.isGuessed || item.imaginary != nullptr ? nullptr : item.value;
  }

 private:
  bool isPassable(const TensorInfo& tensor) {
    return importer_.attemptPort(tensor.name, [&] {
      if (tensor.isComplex()) fail(Code::UnsupportedType, "MNN has no complex inputs or outputs");
      storedElement(tensor.type);
    });
  }

  const Subgraph& main_;
  SubgraphImporter importer_;
  Scope scope_;
  const Boundary& boundary_;
  Graph& graph_;
  std::unordered_map<std::string_view, int64_t> indexes_;
};

ImportedModel importModel(ModelFiles& files, const Options& options, const ImportProgress& progress) {
  const Boundary boundary(options);
  Model model(files, options.signature);
  ImportedModel imported = importSourceGraph(
      boundary, progress, [&](Graph& graph) { return std::make_unique<MainGraph>(model, boundary, graph); });
  imported.graph->sourceFormat = "TFLITE";
  for (const Subgraph& graph : model.subgraphs) {
    for (const Operator& op : graph.operators) ++imported.sourceOps[op.code->name];
  }
  return imported;
}

Evidence recognize(const File& /*file*/, std::string_view head) {
  return hasAt(head, 4, "TFL3") ? Evidence::Signature : Evidence::None;
}

}  // namespace
}  // namespace tomnn::tflite

namespace tomnn {
extern const Format kLiteFormat{"TFLITE", "a TFLite model", tflite::recognize, tflite::importModel, tflite::listOps};
}
