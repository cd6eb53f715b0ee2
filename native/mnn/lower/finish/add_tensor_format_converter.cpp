// Decides for each op whether it runs on packed (NC4HW4) or plain tensors, and converts where the two meet.
// Convolutions and pools must be packed, most other ops must be plain, and elementwise ops and some movements can be
// either. Choosing for the last so that the fewest elements are converted is a minimum cut.
#include <algorithm>

#include "mnn/lower/finish/channel_pads.hpp"
#include "mnn/lower/finish/min_cut.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

using Need = RuntimeOp::Layouts;

bool isImage(const Value* value) {
  return isFloat(value->type.element) && value->type.hasRank() && value->type.rank() == 4;
}

// It takes no part in the layout. Its rank must be lower than an image's, or the result would take its tag.
bool isLooseScalar(const Value* value) { return value->type.count() == 1 && value->type.rank() < 4; }

// Packing fills the last block of channels with zeros, and a convolution may multiply whatever they become by zero
// weights. So they have to stay finite.
bool keepsFillersFinite(const Node& node) {
  if (node.result()->type.dim(1).exactQuotient(kWidestBlock)) return true;
  const std::string& function = node.attributes.text("opType");
  if (function == "REALDIV") return node.operand(1)->constant() && node.operand(1)->type.count() == 1;
  for (const char* safe :
       {"ADD",   "SUB", "MUL", "MINIMUM", "MAXIMUM", "ABS",     "NEG",  "SQUARE",        "SIGN", "FLOOR",     "CEIL",
        "ROUND", "SIN", "COS", "TANH",    "ERF",     "SIGMOID", "GELU", "GELU_STANDARD", "SILU", "HARDSWISH", "BNLL"}) {
    if (function == safe) return true;
  }
  return false;
}

// A conversion from or to a channels-last input or output, which can as well pack or unpack.
bool entersOrLeaves(const Node& node) { return node.is(mnn_op::ConvertTensor); }

// The ops of a language model that work on packed rows say so.
bool takesPackedRows(const Node& node) {
  return node.is(mnn_op::RoPE) || node.is(mnn_op::LinearAttention) || node.attributes.flag("output_c4") ||
         node.attributes.has("defaultDimentionFormat");
}

// Whether an operand is in the layout that its op runs in; all others are plain.
bool followsOp(const Node& node, size_t operand) {
  if (node.is(mnn_op::BinaryOp)) return !isLooseScalar(node.operand(operand)) && !node.operand(operand)->constant();
  if (entersOrLeaves(node)) return node.result()->layout == Layout::NHWC;
  if (node.is(mnn_op::Attention)) return operand == 2;
  if (takesPackedRows(node)) return operand < (node.is(mnn_op::LinearAttention) ? 3 : 2);
  return operand == 0 || node.is(mnn_op::Concat);
}

// Packed, one row keeps its order, and the GPUs leave its sort to the CPU.
bool sortsOneRow(const Node& node) {
  return node.is(mnn_op::TopKV2) && node.operand(0)->type.rank() == 2 && node.operand(0)->type.dim(0) == 1;
}

Need needOf(const Node& node, const Target& target) {
  if (takesPackedRows(node)) return Need::Packed;
  if (sortsOneRow(node) && target.suffers(fault::kNarrowTopK)) return Need::Packed;
  if (const Need need = rowOf(*node.op).layouts; need != Need::Either) return need;
  if (node.results().size() != 1 || !isImage(node.result())) return Need::Plain;
  if (node.is(mnn_op::Padding) && padsIntoLastBlock(node)) return Need::Plain;
  if (!isOneOf(node, {&mnn_op::UnaryOp, &mnn_op::BinaryOp})) return Need::Either;
  if (!keepsFillersFinite(node)) return Need::Plain;
  const auto fits = [](const Value* operand) {
    return operand->constant() || isImage(operand) || isLooseScalar(operand);
  };
  const auto leads = [](const Value* operand) { return !operand->constant() && isImage(operand); };
  return std::ranges::all_of(node.operands(), fits) && std::ranges::any_of(node.operands(), leads) ? Need::Either
                                                                                                   : Need::Plain;
}

int64_t conversionCost(const Value& value) {
  constexpr int64_t kOpenSize = 64;
  constexpr int64_t kCostOfAnOp = 256;
  int64_t elements = 1;
  for (const Dim& dim : value.type.shape.value_or(Dims{})) {
    elements = std::min<int64_t>(elements * std::min<int64_t>(dim.isStatic() ? dim.value() : kOpenSize, 1 << 20),
                                 int64_t{1} << 32);
  }
  return kCostOfAnOp + elements;
}

class Layouts {
 public:
  explicit Layouts(Rewriter& rewriter)
      : rewriter_(rewriter), nodes_(rewriter.nodes()), vertexOfNode_(rewriter.graph().nodeIdLimit(), MinCut::kSink) {}

  int64_t assign() {
    const Target target = targetOf(rewriter_.options());
    for (const Node* node : nodes_) {
      const Need need = needOf(*node, target);
      if (need != Need::Plain) vertexOfNode_[node->id()] = need == Need::Packed ? MinCut::kSource : cut_.addVertex();
    }
    const Region& main = rewriter_.graph().main();
    std::vector<std::pair<Value*, uint32_t>> values;
    for (const Node* node : nodes_) {
      for (Value* result : node->results()) {
        const bool isPlain = result->layout == Layout::NHWC || (node->is(mnn_op::TopKV2) && result == node->result(1));
        values.emplace_back(result, isPlain ? MinCut::kSink : vertexOfNode_[node->id()]);
      }
      if (!node->is(op::Return)) continue;
      for (Value* argument : node->parent()->arguments())
        values.emplace_back(argument, node->parent() == &main ? vertexOfInput(*argument) : MinCut::kSink);
    }
    for (const auto& [value, vertex] : values) addCosts(*value, vertex);
    isPacked_ = cut_.solve();
    for (const auto& [value, vertex] : values) convertForReaders(*value, isPacked_[vertex]);
    for (Node* node : nodes_) {
      if (node->is(mnn_op::BinaryOp) && isPacked_[vertexOfNode_[node->id()]]) packConstant(*node);
      if (entersOrLeaves(*node) && isPacked_[vertexOfNode_[node->id()]]) {
        node->attributes.set({node->result()->layout == Layout::NHWC ? "source" : "dest", "NC4HW4"});
      }
    }
    return conversions_;
  }

 private:
  uint32_t vertexOfInput(const Value& input) {
    if (input.layout == Layout::NC4HW4) return MinCut::kSource;
    const bool mayBePacked = !rewriter_.options().keepInputFormat && isImage(&input) && input.layout == Layout::NCHW;
    return mayBePacked ? cut_.addVertex() : MinCut::kSink;
  }

  uint32_t vertexOf(const Use& use) const {
    return followsOp(*use.node, use.index) ? vertexOfNode_[use.node->id()] : MinCut::kSink;
  }

  // One conversion serves all the readers that need it.
  void addCosts(const Value& value, uint32_t maker) {
    if (value.producedBy(op::Constant) != nullptr) return;
    const bool hasChoice = maker > MinCut::kSink || std::ranges::any_of(value.uses(), [&](const Use& use) {
                             return vertexOf(use) > MinCut::kSink;
                           });
    if (!hasChoice) return;
    const uint32_t unpacking = cut_.addVertex();
    const uint32_t packing = cut_.addVertex();
    cut_.addEdge(maker, unpacking, conversionCost(value));
    cut_.addEdge(packing, maker, conversionCost(value));
    for (const Use& use : value.uses()) {
      cut_.addEdge(unpacking, vertexOf(use), MinCut::kUncuttable);
      cut_.addEdge(vertexOf(use), packing, MinCut::kUncuttable);
    }
  }

  Value* converted(Value* value, Layout layout) {
    const Attributes attributes{{"source", std::string(nameOf(value->layout))}, {"dest", std::string(nameOf(layout))}};
    Value* result = rewriter_.createTyped(mnn_op::ConvertTensor, {value}, attributes, {value->type}).result();
    result->layout = layout;
    ++conversions_;
    return result;
  }

  void convertForReaders(Value& value, bool isPacked) {
    if (isPacked || value.layout == Layout::NC4HW4) value.layout = isPacked ? Layout::NC4HW4 : Layout::NCHW;
    std::vector<Use> others;
    for (const Use& use : value.uses()) {
      // A shape is the same in either layout.
      if (isPacked_[vertexOf(use)] != isPacked && !use.node->is(mnn_op::Shape)) others.push_back(use);
    }
    if (others.empty()) return;
    rewriter_.at(value.producer() != nullptr ? *value.producer()->next() : value.region().front());
    if (value.producer() != nullptr) rewriter_.origins = value.producer()->origins;
    Value* other = converted(&value, isPacked ? Layout::NCHW : Layout::NC4HW4);
    for (const Use& use : others) use.node->setOperand(use.index, other);
  }

  // The runtime converts a constant once, when it sizes the graph.
  void packConstant(Node& binary) {
    for (size_t i = 0; i < 2; ++i) {
      const ConstantPtr constant = binary.operand(i)->constant();
      if (!constant || isLooseScalar(binary.operand(i))) continue;
      Ints dims = constant->count() == 1 ? Ints{} : constant->dims();
      if (!dims.empty()) dims.insert(dims.begin(), 4 - dims.size(), 1);
      rewriter_.at(binary);
      Value* shaped = rewriter_.constant(recipe::reshaped(constant, dims));
      rewriter_.setOperand(binary, i, dims.empty() ? shaped : converted(shaped, Layout::NC4HW4));
    }
  }

  Rewriter& rewriter_;
  std::vector<Node*> nodes_;
  std::vector<uint32_t> vertexOfNode_;  // The source's side is packed.
  MinCut cut_;
  std::vector<bool> isPacked_;
  int64_t conversions_ = 0;
};

}  // namespace

int64_t addTensorFormatConverter(Rewriter& rewriter) { return Layouts(rewriter).assign(); }

}  // namespace tomnn
