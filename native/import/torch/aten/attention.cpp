// Scaled dot-product attention, and the fused layers that torch.nn uses when gradients are off.
#include "ops/builders/attention.hpp"

#include "import/torch/aten/table.hpp"
#include "ops/builders/normalization.hpp"

namespace tomnn::torch {
namespace {

// (query, key, value, mask, dropout, causal)
Value* importAttention(AtenCall& call, Builder& build) {
  if (call.real(4, 0) > 0) AtenCall::refuse("dropout");
  const Object scale = call.keyword("scale");
  const bool isGrouped = call.keyword("enable_gqa").integer != 0;
  const auto multiply = [&](Value* a, Value* b) {
    return isGrouped ? compose::groupedMatMul(build, a, b) : build.matMul(a, b);
  };
  Value* query = scale.is(Kind::None) ? compose::scaledQuery(build, call.tensor(0), {})
                                      : build.mul(call.tensor(0), build.cast(call.tensors.read(scale), Element::F32));
  Value* scores = multiply(query, build.moveAxis(call.tensor(1), -1, -2));
  if (call.flag(5)) {
    Value* queries = build.unsqueeze(build.iota(build.dim(scores, -2)), {1});
    Value* isEarlier = build.greaterOrEqual(queries, build.iota(build.dim(scores, -1)));
    scores = build.add(scores, compose::maskBias(build, isEarlier));
  }
  Value* mask = call.optionalTensor(3);
  if (mask == nullptr) return multiply(build.softmax(scores, -1), call.tensor(2));
  Value* bias = isFloat(mask->type.element) ? mask : compose::maskBias(build, call.mask(3));
  const auto [weights, seesAny] = compose::maskedSoftmax(build, scores, bias);
  return build.mul(multiply(weights, call.tensor(2)), seesAny);
}

struct Attended {
  Value* result;
  Value* weights;
};

// `first` is where the joint weight of the queries, keys and values is. Its bias and the output's two follow it.
Attended attend(AtenCall& call, Builder& build, const Values& inputs, size_t first, size_t maskAt, size_t maskTypeAt) {
  const int64_t width = call.integer(first - 2);
  Values heads;
  for (int64_t i = 0; i < 3; ++i) {
    const auto rows = [&](size_t index) { return build.slice(call.tensor(index), 0, i * width, (i + 1) * width); };
    Value* weight = rows(first);
    heads.push_back(
        compose::splitHeads(build, linear(build, inputs[i], weight, rows(first + 1)), call.integer(first - 1)));
  }
  Value* scores = compose::attentionScores(build, heads[0], heads[1], {});
  constexpr int64_t kKeyPadding = 1;
  const bool padsKeys = call.integer(maskTypeAt, 0) == kKeyPadding;
  if (Value* mask = call.optionalTensor(maskAt)) {
    Value* bias = build.select(build.cast(mask, Element::Bool), compose::kMasked, 0.0F);
    scores = build.add(scores, padsKeys ? build.unsqueeze(bias, {1, 2}) : bias);
  }
  Value* weights = build.softmax(scores, -1);
  Value* merged = compose::mergeHeads(build, build.matMul(weights, heads[2]));
  return {linear(build, merged, call.tensor(first + 2), call.tensor(first + 3)), weights};
}

// (query, key, value, width, heads, four weights, mask, needs weights, averages them, mask type)
Object importMultiHeadAttention(AtenCall& call, Builder& build) {
  const Attended attended = attend(call, build, {call.tensor(0), call.tensor(1), call.tensor(2)}, 5, 9, 12);
  call.ignore(10);
  return call.tuple({attended.result, call.flag(11, true) ? build.reduce(op::ReduceMean, attended.weights, {1}, false)
                                                          : attended.weights});
}

// (x, width, heads, four weights, GELU, norm first, epsilon, two norms, two linear layers, mask, mask type)
Value* importEncoderLayer(AtenCall& call, Builder& build) {
  const bool normsFirst = call.flag(8);
  const auto norm = [&](Value* x, size_t first) {
    return compose::layerNorm(build, x, 1, call.real(9), call.tensor(first), call.tensor(first + 1));
  };
  Value* x = call.tensor(0);
  x = build.add(x, attend(call, build, Values(3, normsFirst ? norm(x, 10) : x), 3, 18, 19).result);
  if (!normsFirst) x = norm(x, 10);
  Value* inner = normsFirst ? norm(x, 12) : x;
  inner = build.unary(call.flag(7) ? op::Gelu : op::Relu, linear(build, inner, call.tensor(14), call.tensor(15)));
  x = build.add(x, linear(build, inner, call.tensor(16), call.tensor(17)));
  return normsFirst ? x : norm(x, 12);
}

// (query, key, value, dropout, causal), with the mask and the scale named.
Object importFlashAttention(AtenCall& call, Builder& /*build*/) {
  const Objects given = call.leading(5);
  const bool isGrouped = conflict(call.tensor(0)->type.dim(1), call.tensor(1)->type.dim(1));
  return call.firstOf(
      call.apply(
          "scaled_dot_product_attention", {given[0], given[1], given[2], call.keyword("attn_mask"), given[3], given[4]},
          {Object::ofText("scale"), call.keyword("scale"), Object::ofText("enable_gqa"), Object::ofBool(isGrouped)}),
      2);
}

}  // namespace

OpRows attentionOps() {
  return {
      {"scaled_dot_product_attention", importAttention},
      {"_native_multi_head_attention", importMultiHeadAttention},
      {"_transformer_encoder_layer_fwd", importEncoderLayer},
      {"_scaled_dot_product_flash_attention_for_cpu", importFlashAttention},
  };
}

}  // namespace tomnn::torch
