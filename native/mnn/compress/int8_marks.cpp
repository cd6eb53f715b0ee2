// The runtime runs an op on codes when its operands and its result are described, and converts at the edges. It also
// spreads descriptions across movements, pools and activations. A product with 1 stops both.
#include "mnn/compress/int8_marks.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "mnn/ops/ops.hpp"
#include "mnn/precision/float32_marks.hpp"
#include "mnn/target/target.hpp"
#include "ops/match.hpp"

namespace tomnn {
namespace {

// Any other op may be made of movements.
bool computesByItself(const Node& node) {
  return node.op->table == "Convolution2D" || node.is(mnn_op::Shape) ||
         isOneOf(node, {&mnn_op::UnaryOp, &mnn_op::Scale, &mnn_op::PReLU}) ||
         combinesAlike(node, {"ADD", "SUB", "MUL"}) ||
         (node.is(mnn_op::BinaryOp) && numberOf(node.operands().back()).has_value());
}

}  // namespace

Int8Marks::Int8Marks(const Int8Plan& plan, const Int8Ops& ops, Rewriter& rewriter) : rewriter_(rewriter), ops_(ops) {
  std::vector<Node*> nodes;
  for (Node& node : rewriter.graph().main()) {
    if (ops.contains(&node)) nodes.push_back(&node);
  }
  for (Node* node : nodes) {
    for (Value* operand : codedOperandsOf(*node)) describe(operand, plan.gridOf(operand));
    describe(node->result(), plan.gridOf(node->result()));
    // Its kernel wants the very description of its operand, which only spreading gives.
    if (node->is(mnn_op::ReLU)) node->result()->codes.reset();
    if (tabulatedFunctionOf(*node) != nullptr)
      tabulate(*node, plan.gridOf(node->operand(0)), plan.gridOf(node->result()));
  }
  for (Node* node : nodes) {
    if (node->attributes.flag("activationType")) splitRelu(*node);
  }
  for (Value* value : Values(inOrder_)) isolate(value);
}

void Int8Marks::undo() {
  for (const auto& step : undoing_ | std::views::reverse) step();
  undoing_.clear();
}

void Int8Marks::describe(Value* value, const CodeRange& codes) {
  if (!described_.insert(value).second) return;
  value->codes = codes;
  inOrder_.push_back(value);
  undoing_.emplace_back([value] { value->codes.reset(); });
}

// The sum's kernel takes the code 0 for the bound of its ReLU. The grid's own bound serves on a CPU, but not on a GPU.
void Int8Marks::splitRelu(Node& sum) {
  Value* result = sum.result();
  sum.attributes.remove("activationType");
  undoing_.emplace_back([&sum] { sum.attributes.set({"activationType", 1}); });
  if (result->codes->low == result->codes->zero && !targetOf(rewriter_.options()).suffers(fault::kNoInt8)) return;
  Value* rectified = interpose(result, mnn_op::ReLU, {}, {result->uses().begin(), result->uses().end()});
  ops_.insert(rectified->producer());
  described_.insert(rectified);
  inOrder_.push_back(rectified);
}

void Int8Marks::tabulate(Node& unary, const CodeRange& from, const CodeRange& to) {
  Floats reals;
  for (int code = -127; code <= 127; ++code) reals.push_back((static_cast<float>(code) - from.zero) * from.scale);
  Graph scratch;
  Builder build(scratch, Builder::Folding::Forced);
  const Value* results = build.unary(*tabulatedFunctionOf(unary)->op, build.floats({std::ssize(reals)}, reals));
  Ints table;
  for (const float result : toFloats(*results->constant()))
    table.push_back(static_cast<int64_t>(std::clamp(std::round(result / to.scale) + to.zero, to.low, to.high)));
  unary.attributes.set({"tableInt8", intConstant(Element::I8, {std::ssize(table)}, table)});
  const std::string function(unary.attributes.text("opType"));
  // Only a GPU goes by the name, and OpenCL's images lack this one.
  if (function == "GELU_STANDARD") unary.attributes.set({"opType", "GELU"});
  undoing_.emplace_back([&unary, function] {
    unary.attributes.remove("tableInt8");
    unary.attributes.set({"opType", function});
  });
}

void Int8Marks::isolate(Value* value) {
  const auto isDescribed = [&](const Value* x) { return described_.contains(x); };
  const auto stays = [&](const Node* node) {
    return node != nullptr && (ops_.contains(node) || (computesByItself(*node) && !isDescribed(node->result())));
  };
  const auto barrier = [&](std::vector<Use> uses) {
    return interpose(value, mnn_op::BinaryOp, {{"opType", "MUL"}, {"T", "DT_FLOAT"}}, std::move(uses));
  };
  std::vector<Use> ofFloats, ofCodes;
  for (const Use& use : value->uses()) {
    if (ops_.contains(use.node)) ofCodes.push_back(use);
    if (!stays(use.node)) ofFloats.push_back(use);
  }
  const Node* maker = value->producer();
  if (ops_.contains(maker)) {
    if (!ofFloats.empty()) barrier(std::move(ofFloats));
    return;
  }
  // Whatever makes the value in floats has no described operand, as each gives it to that op through a barrier.
  if (maker != nullptr && computesByItself(*maker) && ofFloats.empty()) return;
  const CodeRange codes = *std::exchange(value->codes, std::nullopt);
  barrier(std::move(ofCodes))->codes = codes;
}

Value* Int8Marks::interpose(Value* value, const OpDef& op, Attributes attributes, std::vector<Use> uses) {
  Node* maker = value->producer();
  rewriter_.at(maker != nullptr ? *maker->next() : value->region().front());
  rewriter_.origins = (maker != nullptr ? maker : uses.front().node)->origins;
  Values operands{value};
  if (&op == &mnn_op::BinaryOp) operands.push_back(rewriter_.scalar(Element::F32, 1));
  Value* result = rewriter_.createTyped(op, operands, std::move(attributes), {value->type}).result();
  result->layout = value->layout;
  for (const Use& use : uses) use.node->setOperand(use.index, result);
  const bool isOutput = std::ranges::any_of(uses, [](const Use& use) { return use.node->is(op::Return); });
  if (isOutput) std::swap(value->name, result->name);
  undoing_.emplace_back([this, value, result, isOutput] {
    if (isOutput) std::swap(value->name, result->name);
    result->replaceUsesWith(value);
    rewriter_.eraseIfUnused(result->producer());
  });
  return result;
}

}  // namespace tomnn
