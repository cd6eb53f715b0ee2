#include "mnn/file/read/main_graph.hpp"

#include <algorithm>
#include <unordered_map>

#include "mnn/ops/ops.hpp"
#include "mnn/ops/result_tags.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn::mnn_file {
namespace {

// Stands for every op that is not modelled. No pass matches it, and as if it were random it has no twin.
const OpDef kOpaque{.name = "mnn.Opaque", .maxOperands = OpDef::kMany, .traits = kHasEffects};

// Null unless a Constant node can stand for the Blob.
ConstantPtr plainConstantOf(const Record& blob) {
  const char* field = dataFieldOf(blob);
  const ConstantPtr elements = field != nullptr ? blob.numbers(field) : nullptr;
  const Ints dims = blob.ints("dims");
  const std::string_view layout = blob.member("dataFormat");
  if (!elements || blob.has("external") || (layout != "NCHW" && layout != "NHWC")) return nullptr;
  return dims.size() <= limits::kRank && elements->count() == product(dims) ? recipe::reshaped(elements, dims)
                                                                            : nullptr;
}

// Null unless the op's attributes and operands are what the passes take them for.
const OpDef* modelledOp(const Record& op, Attributes& attributes) {
  const RuntimeOp& row = rowOf(op.member("type"));
  const OpDef* known = row.measures ? &mnn_op::Shape : row.def;
  const Record* parameter = op.child("main");
  if (known->maxOperands != OpDef::kMany && op.ints("inputIndexes").size() > known->maxOperands) return nullptr;
  // To a pass all that measure are alike.
  if (row.measures) {
    attributes.set({"measure", std::string(op.member("type"))});
    return parameter == nullptr || parameter->addTo(attributes) ? known : nullptr;
  }
  if (row.isOpaque || op.has("externalPath")) return nullptr;
  if (parameter == nullptr) return known->table.empty() ? known : nullptr;
  if (parameter->type() != known->table) return nullptr;
  const bool isFlat = parameter->addTo(attributes);
  if (known == &mnn_op::If || known == &mnn_op::While) return known;
  if (known->table == "Convolution2D" && (parameter->has("symmetricQuan") || op.ints("outputIndexes").size() != 1))
    return nullptr;
  if (known == &mnn_op::ReLU || known == &mnn_op::ReLU6) {
    if (op.ints("outputIndexes").size() != 1) return nullptr;
    if (known == &mnn_op::ReLU && parameter->real("slope") == 0) attributes.remove("slope");
    if (known == &mnn_op::ReLU6) {
      for (const char* bound : {"minValue", "maxValue"})
        attributes.set({bound, AttributeValue(parameter->real(bound))});
    }
  }
  return isFlat ? known : nullptr;
}

class MainGraphImporter {
 public:
  MainGraphImporter(const Record& root, Graph& graph)
      : root_(root), graph_(graph), names_(root.texts("tensorName")), values_(names_.size()), tags_(names_.size()) {}

  bool run() {
    isWhole_ = root_.member("usage") == "INFERENCE" &&
               std::ranges::all_of(root_.records("extraTensorDescribe"), [](const Record& entry) {
                 return !entry.has("quantInfo") && entry.records("regions").empty();
               });
    // Values are matched with tensors by name, when the graph is stored again.
    for (size_t i = 0; i < names_.size(); ++i) isWhole_ &= indexByName_.emplace(names_[i], i).second;
    isWhole_ &= !indexByName_.contains("");
    const Ints outputs = findOutputs();
    isOutput_.resize(names_.size());
    for (const int64_t index : outputs) isOutput_[index] = true;

    for (const Record& op : root_.records("oplists")) addOp(op);
    for (const int64_t index : outputs) {
      graph_.main().terminator().addOperand(valueOf(index));
      graph_.outputs.push_back({names_[index], std::string(tags_[index].type)});
    }
    return isWhole_;
  }

 private:
  // Those that are named, and else every result that nothing reads.
  Ints findOutputs() {
    Ints outputs;
    for (const std::string& name : root_.texts("outputName")) {
      const auto found = indexByName_.find(name);
      isWhole_ &= found != indexByName_.end();
      if (found != indexByName_.end()) outputs.push_back(static_cast<int64_t>(found->second));
    }
    if (!outputs.empty()) return outputs;
    std::vector<bool> isUnread(names_.size());
    for (const Record& op : root_.records("oplists")) {
      for (const int64_t index : op.ints("inputIndexes")) {
        if (index >= 0) isUnread[index] = false;
      }
      for (const int64_t index : op.ints("outputIndexes")) isUnread[index] = true;
    }
    for (size_t i = 0; i < isUnread.size(); ++i) {
      if (isUnread[i]) outputs.push_back(static_cast<int64_t>(i));
    }
    return outputs;
  }

  Value* valueOf(int64_t index) {
    if (index >= 0 && values_[index] != nullptr) return values_[index];
    isWhole_ = false;
    return graph_.createNode(kOpaque, {}, {}, graph_.main().terminator()).addResult({});
  }

  void define(int64_t index, Value* value, const Tag& tag) {
    isWhole_ &= values_[index] == nullptr;
    values_[index] = value;
    tags_[index] = tag;
    value->name = names_[index];
    value->layout = tag.layout;
  }

  void addOp(const Record& op) {
    const auto place = static_cast<uint32_t>(graph_.sources.size());
    graph_.sources.push_back({std::string(op.text("name")), std::string(op.member("type"))});
    const Ints results = op.ints("outputIndexes");
    if (op.member("type") == "Input") return addInput(op, results.front());
    isWhole_ &= !results.empty();

    Values operands;
    std::vector<Tag> operandTags;
    for (const int64_t index : op.ints("inputIndexes")) {
      operands.push_back(valueOf(index));
      operandTags.push_back(index >= 0 ? tags_[index] : Tag());
    }
    const bool givesOutput = std::ranges::any_of(results, [&](int64_t index) { return isOutput_[index]; });
    const bool mayBeConstant = op.member("type") == "Const" && operands.empty() && !givesOutput;
    const ConstantPtr constant = mayBeConstant ? plainConstantOf(*op.child("main")) : nullptr;
    Node& node = constant ? graph_.createNode(op::Constant, {}, {{attr::value, constant}}, graph_.main().terminator())
                          : createOp(op, operands, givesOutput, place);
    node.origins = {place};
    for (size_t i = 0; i < results.size(); ++i)
      define(results[i], node.addResult(constant ? typeOf(*constant) : Type()), resultTag(op, i, operandTags));
  }

  Node& createOp(const Record& op, const Values& operands, bool givesOutput, uint32_t place) {
    Attributes attributes;
    const OpDef* known = modelledOp(op, attributes);
    if (known == nullptr) attributes = {{"type", std::string(op.member("type"))}};
    attributes.set({"defaultDimentionFormat", op.integer("defaultDimentionFormat")});
    // An output keeps its own tensor, and a body may do anything: this attribute keeps such nodes from having a twin.
    if (givesOutput || known == &mnn_op::If || known == &mnn_op::While) attributes.set({"place", place});
    return graph_.createNode(known != nullptr ? *known : kOpaque, operands, std::move(attributes),
                             graph_.main().terminator());
  }

  void addInput(const Record& op, int64_t index) {
    Dims dims;
    for (const int64_t size : op.child("main")->ints("dims")) dims.push_back(size < 0 ? Dim::unknown() : Dim(size));
    const Tag tag = resultTag(op, 0, {});
    define(index, graph_.main().addArgument({Element::F32, std::move(dims)}), tag);
    graph_.inputs.push_back({names_[index], std::string(tag.type)});
  }

  const Record& root_;
  Graph& graph_;
  std::span<const std::string> names_;
  std::unordered_map<std::string_view, size_t> indexByName_;
  // These three are by tensor index.
  Values values_;
  std::vector<Tag> tags_;
  std::vector<bool> isOutput_;
  bool isWhole_ = true;
};

}  // namespace

bool importMainGraph(const Record& root, Graph& graph) { return MainGraphImporter(root, graph).run(); }

}  // namespace tomnn::mnn_file
