// The main graph: its inputs and outputs.

#include "import/common/format.hpp"
#include "import/common/source_graph.hpp"
#include "import/onnx/graph_importer.hpp"
#include "import/onnx/table.hpp"
#include "import/onnx/tensors.hpp"

namespace tomnn::onnx {
namespace {

std::string notTensor(std::string_view role, std::string_view name) {
  return cat("the ", role, " '", name, "' is a sequence, an optional or a map, and MNN's ", role, "s are tensors");
}

class MainGraph final : public SourceGraph {
 public:
  MainGraph(const ModelProto& model, ModelFiles& files, const Boundary& boundary, Graph& graph)
      : frame_{model.opsets},
        scope_(*model.graph, frame_, nullptr),
        importer_(model, files, boundary.options(), graph),
        boundary_(boundary),
        graph_(graph) {}

  Driver& driver() override { return importer_; }

  // An input with an initializer is a weight.
  std::vector<Input> inputs() const override {
    std::vector<Input> inputs;
    for (const ValueInfo& input : scope_.graph.inputs) {
      if (!scope_.initializers.contains(input.name)) inputs.push_back({input.name});
    }
    return inputs;
  }

  Names outputs() const override {
    Names names;
    std::unordered_set<std::string_view> seen;
    for (const ValueInfo& output : scope_.graph.outputs) {
      if (seen.insert(output.name).second) names.push_back(output.name);
    }
    return names;
  }

  std::vector<std::string> tensors() const override {
    std::vector<std::string> names;
    for (const ValueInfo& input : scope_.graph.inputs) names.emplace_back(input.name);
    for (const TensorProto* tensor : scope_.graph.initializers) names.emplace_back(tensor->name);
    for (const NodeProto& node : scope_.graph.nodes)
      names.insert(names.end(), node.outputs.begin(), node.outputs.end());
    std::erase(names, "");
    return names;
  }

  std::vector<uint32_t> schedule(const Names& results, const Dataflow::IsGiven& isInput) override {
    return scope_.dataflow.schedule(
        results, [&](std::string_view name) { return isInput(name) || scope_.initializers.contains(name); });
  }

  Names readsOf(uint32_t node) const override { return scope_.graph.nodes[node].reads; }
  Driver::Outcome importNode(uint32_t node) override { return importer_.importNode(scope_, scope_.graph.nodes[node]); }

  void addInput(std::string_view name, const SourceGraph* upstream) override {
    const Item* inferred = upstream != nullptr ? static_cast<const MainGraph*>(upstream)->soundItem(name) : nullptr;
    Type type;
    DataType dataType = DataType::Float;
    const bool isSound = importer_.attemptPort(name, [&] {
      if (inferred != nullptr) {
        type = inferred->tensor->type;
        dataType = inferred->type;
      } else if (const TypeProto* declared = scope_.declaredType(name)) {
        if (declared->isSequence || declared->isOptional || declared->isExotic)
          fail(Code::UnsupportedType, notTensor("input", name));
        type = declaredType(*declared);
        dataType = dataTypeNumbered(declared->dataType);
      } else if (!boundary_.setsShapeOf(name)) {
        failUntypedInput(name);
      }
    });
    Value* argument = graph_.main().addArgument(boundary_.inputType(name, type), std::string(name));
    scope_.items[name] = {.tensor = argument, .type = dataType, .isGuessed = !isSound};
    graph_.inputs.push_back(portOf(name, dataType));
  }

  void addOutputs(const Names& results) override {
    for (const std::string_view name : results) {
      Item item = importer_.resolve(scope_, name);
      if (item.tensor == nullptr || item.isPresent != nullptr) {
        importer_.block({Code::UnsupportedType, notTensor("output", name)});
        item = importer_.guess(scope_, name);
      }
      graph_.main().terminator().addOperand(item.rounded(importer_.build));
      graph_.outputs.push_back(portOf(name, item.type));
    }
  }

  const Value* soundValue(std::string_view name) const override {
    const Item* item = soundItem(name);
    return item != nullptr && item->isPresent == nullptr ? item->tensor : nullptr;
  }

 private:
  const Item* soundItem(std::string_view name) const {
    const auto found = scope_.items.find(name);
    return found == scope_.items.end() || found->second.isGuessed || found->second.tensor == nullptr ? nullptr
                                                                                                     : &found->second;
  }

  Port portOf(std::string_view name, DataType type) {
    Port port{std::string(name), std::string(nameOf(type))};
    if (const TypeProto* declared = scope_.declaredType(name)) {
      port.dimNames.assign(declared->dimNames.begin(), declared->dimNames.end());
    }
    return port;
  }

  Frame frame_;
  Scope scope_;
  GraphImporter importer_;
  const Boundary& boundary_;
  Graph& graph_;
};

ImportedModel importModel(ModelFiles& files, const Options& options, const ImportProgress& progress) {
  const Boundary boundary(options);
  const std::unique_ptr<const ModelProto> model = parseModel(*files.model());
  ImportedModel imported = importSourceGraph(
      boundary, progress, [&](Graph& graph) { return std::make_unique<MainGraph>(*model, files, boundary, graph); });
  imported.graph->sourceFormat = "ONNX";
  for (const auto& [key, value] : model->metadata) imported.graph->metadata.emplace_back(key, value);
  for (const auto& [name, count] : model->opCounts) imported.sourceOps.emplace(name, count);
  return imported;
}

Evidence recognize(const File& file, std::string_view /*head*/) {
  return protobufFormatOf(file) == "ONNX" ? Evidence::Fields : Evidence::None;
}

}  // namespace
}  // namespace tomnn::onnx

namespace tomnn {
extern const Format kOnnxFormat{"ONNX", "an ONNX model", onnx::recognize, onnx::importModel, onnx::listOps};
}
