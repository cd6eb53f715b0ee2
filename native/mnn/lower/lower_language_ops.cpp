// A language model's ops  ->  mnn.RoPE, mnn.Attention, mnn.LinearAttention and mnn.MoE, which hold the cache
// These need MNN 3.6.1 with its transformer ops. That runtime also has a norm of packed rows, which takes in the sum
// before it, and a product with a SiLU. With them a whole layer runs without a layout conversion.
#include <algorithm>

#include "mnn/ops/ops.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/language/ops.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

void lowerRotaryAttention(Node& node, int64_t layer, Rewriter& build) {
  const int64_t heads = node.get(attr::heads);
  const int64_t keyHeads = node.get(attr::keyHeads);
  const Type& rows = node.result()->type;
  const int64_t size = rows.dim(1).value() / heads;
  const Values& operands = node.operands();
  Attributes rotation{{"rope_cut_head_dim", operands[3]->type.dim(-1).value()},
                      {"num_head", heads},
                      {"kv_num_head", keyHeads},
                      {"head_dim", size}};
  for (size_t i = 6; i < operands.size(); ++i) {
    const char* norm = i == 6 ? "q_norm." : "k_norm.";
    rotation.set({cat(norm, "axis"), Ints{-1}});
    rotation.set({cat(norm, "epsilon"), node.get(attr::epsilon)});
    rotation.set({cat(norm, "gamma"), operands[i]->constant()});
    rotation.set({cat(norm, "beta"), recipe::filled({size}, 0)});
    rotation.set({cat(norm, "useRMSNorm"), true});
  }
  const auto split = [&](int64_t count) { return Type{Element::F32, Dims{1, rows.dim(0), count, size}}; };
  const Node& rotated = build.createTyped(mnn_op::RoPE, {operands[0], operands[1], operands[3], operands[4]},
                                          std::move(rotation), {split(heads), split(keyHeads)});
  for (Value* result : rotated.results()) result->layout = Layout::NHWC;
  Value* mask = operands[5];
  // Keys are taken in blocks, and one that lies wholly before a window must not be all minus infinity in fp16.
  constexpr float kLowestMask = -30000;
  if (mask->producer() != nullptr) mask = build.max(mask, kLowestMask);
  build.replace(node, build
                          .createTyped(mnn_op::Attention, {rotated.result(0), rotated.result(1), operands[2], mask},
                                       {{"layer_index", layer}, {"output_c4", true}}, {rows})
                          .result());
}

void lowerLinearAttention(Node& node, Rewriter& build) {
  Values operands = node.operands();
  Attributes attributes;
  if (node.is(op::GatedDeltaRule)) {
    attributes = {{"attn_type", "gated_delta_rule"},         {"num_k_heads", node.get(attr::keyHeads)},
                  {"num_v_heads", node.get(attr::heads)},    {"head_k_dim", node.get(attr::keySize)},
                  {"head_v_dim", node.get(attr::valueSize)}, {"use_qk_l2norm", true}};
  } else {
    const int64_t channels = node.result()->type.dim(1).value();
    attributes = {{"attn_type", "short_conv"},
                  {"num_k_heads", 1},
                  {"num_v_heads", 1},
                  {"head_k_dim", channels},
                  {"head_v_dim", channels}};
    // It has no gates, but the op keeps their places.
    operands = {operands[0], operands[0], operands[0], operands[1]};
  }
  build.replace(node, build.createTyped(mnn_op::LinearAttention, operands, attributes, {node.result()->type}).result());
}

void lowerRowNorm(Node& node, Rewriter& build) {
  const Type& type = node.result()->type;
  const Attributes attributes{{"axis", Ints{-1}},
                              {"epsilon", node.get(attr::epsilon)},
                              {"gamma", node.operand(1)->constant()},
                              {"beta", recipe::filled({type.dim(1).value()}, 0)},
                              {"useRMSNorm", true},
                              {"defaultDimentionFormat", "NC4HW4"}};
  Node* sum = node.operand(0)->producedBy(op::Add);
  if (sum == nullptr || !sameShape(sum->operand(0)->type, sum->operand(1)->type)) {
    build.replace(node, build.createTyped(mnn_op::LayerNorm, {node.operand(0)}, attributes, {type}).result());
    return;
  }
  build.insertBefore(*sum);
  const Node& both = build.createTyped(mnn_op::LayerNorm, sum->operands(), attributes, {type, type});
  build.replace(*sum, both.result(0));
  build.replace(node, both.result(1));
}

bool lowerGate(Node& product, Rewriter& build) {
  const Node* gate = soleProducer(product.operand(1), op::Silu, product);
  if (gate == nullptr || !sameShape(product.operand(0)->type, gate->result()->type)) return false;
  return build.replace(product, build
                                    .createTyped(mnn_op::BinaryOp, {product.operand(0), gate->operand(0)},
                                                 {{"opType", "MUL_SILU"}, {"T", "DT_FLOAT"}}, {product.result()->type})
                                    .result());
}

void lowerLastRows(Node& node, Rewriter& build) {
  const Values operands{node.operand(0), node.operand(1), build.ints({kEnd}), build.ints({0}), build.ints({1})};
  build.replace(node,
                build.createTyped(mnn_op::StridedSlice, operands, {{"fromType", 1}}, {node.result()->type}).result());
}

bool keepsState(const Node* node) {
  return isOneOf(*node, {&op::RotaryAttention, &op::GatedDeltaRule, &op::GatedShortConv});
}

bool isRowNorm(const Node& node) {
  return node.is(op::LayerNorm) && node.get(attr::rms) && node.get(attr::normalizedAxes) == 3 &&
         node.operands().size() == 2 && node.operand(1)->constant();
}

}  // namespace

int64_t lowerLanguageOps(Rewriter& rewriter) {
  const std::vector<Node*> nodes = rewriter.nodes();
  if (std::ranges::none_of(nodes, keepsState)) return 0;
  int64_t lowered = 0;
  int64_t layer = 0;
  for (Node* node : nodes) {
    if (node->parent() == nullptr) continue;
    rewriter.at(*node);
    if (node->is(op::RotaryAttention)) {
      lowerRotaryAttention(*node, layer++, rewriter);
    } else if (keepsState(node)) {
      lowerLinearAttention(*node, rewriter);
      ++layer;
    } else if (isRowNorm(*node)) {
      lowerRowNorm(*node, rewriter);
    } else if (node->is(op::LastRows)) {
      lowerLastRows(*node, rewriter);
    } else if (node->is(op::Experts)) {
      node->op = &mnn_op::MoE;
    } else if (!node->is(op::Mul) || !lowerGate(*node, rewriter)) {
      continue;
    }
    ++lowered;
  }
  return lowered;
}

}  // namespace tomnn
