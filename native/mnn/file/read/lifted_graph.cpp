#include "mnn/file/read/lifted_graph.hpp"

#include <algorithm>
#include <unordered_map>

#include "mnn/file/op_record.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/ops/result_tags.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"
#include "support/limits.hpp"

namespace tomnn::mnn_file {
namespace {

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
  const OpDef* known = row.def;
  const Record* parameter = op.child("main");
  if (known->name.empty() ||
      (known->maxOperands != OpDef::kMany && op.ints("inputIndexes").size() > known->maxOperands))
    return nullptr;
  if (parameter == nullptr) return known->table.empty() ? known : nullptr;
  if (parameter->type() != known->table && !row.measures) return nullptr;
  const bool isFlat = addFields(*parameter, attributes);
  if (known == &mnn_op::If || known == &mnn_op::While) return known;
  const bool mayBeFused = known->table == "Convolution2D" || known == &mnn_op::ReLU || known == &mnn_op::ReLU6;
  if (mayBeFused && (row.isOpaque || op.ints("outputIndexes").size() != 1)) return nullptr;
  if (known->table == "Convolution2D" && parameter->has("symmetricQuan")) return nullptr;
  if (known == &mnn_op::ReLU && parameter->real("slope") == 0) attributes.remove("slope");
  if (known == &mnn_op::ReLU6) {
    for (const char* bound : {"minValue", "maxValue"}) attributes.set({bound, AttributeValue(parameter->real(bound))});
  }
  return isFlat ? known : nullptr;
}

// Of the Net, or of a SubGraphProto.
class BodyLifter {
 public:
  BodyLifter(const Record& body, Region& region)
      : body_(body),
        region_(region),
        graph_(region.graph()),
        names_(distinctTensorNames(body)),
        values_(names_.size()),
        tags_(names_.size()),
        isInput_(names_.size()),
        isOutput_(names_.size()) {}

  bool run() {
    isWhole_ = std::ranges::equal(names_, body_.texts(tensorListOf(body_))) &&
               std::ranges::all_of(body_.records("extraTensorDescribe"), [](const Record& entry) {
                 return !entry.has("quantInfo") && entry.records("regions").empty();
               });
    const Ints outputs = isMain() ? mainOutputs() : body_.ints("outputs");
    for (const int64_t index : outputs) isOutput_[index] = true;
    for (const int64_t index : isMain() ? Ints() : body_.ints("inputs")) isInput_[index] = true;

    for (const Record& op : body_.records(opListOf(body_))) addOp(op);
    for (const int64_t index : outputs) {
      region_.terminator().addOperand(valueOf(index));
      if (isMain()) graph_.outputs.push_back(portOf(index));
    }
    return isWhole_;
  }

 private:
  bool isMain() const { return &region_ == &graph_.main(); }
  Port portOf(int64_t index) const { return {body_.texts("tensorName")[index], std::string(tags_[index].type)}; }

  // Those that are named, and else every result that nothing reads.
  Ints mainOutputs() const {
    std::unordered_map<std::string_view, int64_t> indexes;
    for (int64_t index = 0; const std::string& name : body_.texts("tensorName")) indexes.emplace(name, index++);
    Ints outputs;
    for (const std::string& name : body_.texts("outputName")) outputs.push_back(indexes.at(name));
    if (!outputs.empty()) return outputs;
    std::vector<bool> isUnread(names_.size());
    for (const Record& op : body_.records("oplists")) {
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
    // A subgraph's input need not have an Input op.
    if (index >= 0 && values_[index] == nullptr && isInput_[index]) define(index, region_.addArgument({}), {});
    if (index >= 0 && values_[index] != nullptr) return values_[index];
    isWhole_ = false;
    Value* unwritten = graph_.createNode(mnn_op::Unwritten, {}, {}, region_.terminator()).addResult({});
    if (index >= 0) unwritten->name = names_[index];
    return unwritten;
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

    Values operands;
    std::vector<Tag> operandTags;
    for (const int64_t index : op.ints("inputIndexes")) {
      operands.push_back(valueOf(index));
      operandTags.push_back(index >= 0 ? tags_[index] : Tag());
    }
    const bool givesOutput = std::ranges::any_of(results, [&](int64_t index) { return isOutput_[index]; });
    const bool mayBeConstant = op.member("type") == "Const" && operands.empty() && !givesOutput;
    const ConstantPtr constant = mayBeConstant ? plainConstantOf(*op.child("main")) : nullptr;
    Node& node = constant ? graph_.createNode(op::Constant, {}, {{attr::value, constant}}, region_.terminator())
                          : createOp(op, operands, givesOutput, place);
    node.origins = {place};
    node.record = &op;
    for (size_t i = 0; i < results.size(); ++i)
      define(results[i], node.addResult(constant ? typeOf(*constant) : Type()), resultTag(op, i, operandTags));
  }

  Node& createOp(const Record& op, const Values& operands, bool givesOutput, uint32_t place) {
    Attributes attributes;
    const OpDef* known = modelledOp(op, attributes);
    if (known == nullptr) attributes = {{"type", std::string(op.member("type"))}};
    attributes.set({"defaultDimentionFormat", op.integer("defaultDimentionFormat")});
    if (op.has("externalPath")) attributes.set({"externalPath", std::string(op.text("externalPath"))});
    // An output keeps its own tensor, and a body may do anything: this attribute keeps such nodes from having a twin.
    if (givesOutput || known == &mnn_op::If || known == &mnn_op::While) attributes.set({"place", place});
    return graph_.createNode(known != nullptr ? *known : mnn_op::Opaque, operands, std::move(attributes),
                             region_.terminator());
  }

  void addInput(const Record& op, int64_t index) {
    Dims dims;
    for (const int64_t size : op.child("main")->ints("dims")) dims.push_back(size < 0 ? Dim::unknown() : Dim(size));
    // The runtime goes by what a subgraph is given, and converters declare anything there.
    define(index, region_.addArgument(isMain() ? Type{Element::F32, std::move(dims)} : Type()), resultTag(op, 0, {}));
    if (isMain()) graph_.inputs.push_back(portOf(index));
  }

  const Record& body_;
  Region& region_;
  Graph& graph_;
  // These five are by tensor index.
  Texts names_;
  Values values_;
  std::vector<Tag> tags_;
  std::vector<bool> isInput_;
  std::vector<bool> isOutput_;
  bool isWhole_ = true;
};

}  // namespace

bool lift(Graph& graph) {
  const Record& net = graph.stored->root;
  for (const Record& subgraph : net.records("subgraphs")) {
    Node& holder = graph.createNode(mnn_op::Subgraph, {}, {{"name", std::string(subgraph.text("name"))}},
                                    graph.main().terminator());
    holder.record = &subgraph;
    holder.isPinned = true;
    Region& region = graph.createRegion();
    holder.addRegion(region);
    const bool isWhole = BodyLifter(subgraph, region).run();
    for (Node& node : region) node.isPinned = !isWhole;
  }
  const bool isWhole = BodyLifter(net, graph.main()).run();
  // A Session lists only the inputs that some op reads.
  for (Node& node : graph.main()) {
    if (node.is(mnn_op::Identity) && node.operand(0)->producer() == nullptr && node.isUnused()) node.isPinned = true;
  }
  return isWhole && net.member("usage") == "INFERENCE";
}

}  // namespace tomnn::mnn_file
