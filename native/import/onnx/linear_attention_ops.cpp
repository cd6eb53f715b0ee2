// The ops of models that carry a fixed-size state from token to token.
#include "import/onnx/fused_ops.hpp"
#include "ops/builders/attention.hpp"

namespace tomnn::onnx {
namespace {

using namespace compose;

// Up to this many tokens, steps are written out, which spares the model a loop.
constexpr int64_t kUnrolledSteps = 8;

// All are [batch, heads, tokens, size]. `decay` and `rate` may be null.
struct LinearRecurrence {
  Value* query;
  Value* key;
  Value* value;
  Value* decay;
  Value* rate;

  // The next state and the token's output. `token` is an i64 vector of one element.
  Values step(Builder& build, Value* state, Value* token) const {
    const auto row = [&](Value* x) { return build.gather(x, token, 2); };
    const auto column = [&](Value* x) { return build.transpose(row(x), {0, 1, 3, 2}); };
    if (decay != nullptr) state = build.mul(state, column(decay));
    Value* written = row(value);
    if (rate != nullptr) written = build.mul(row(rate), build.sub(written, build.matMul(row(key), state)));
    state = build.add(state, build.mul(column(key), written));
    return {state, groupedMatMul(build, row(query), state)};
  }

  // The last state and all the outputs.
  Values run(Builder& build, Value* state) const {
    const Dim tokens = query->type.dim(2);
    if (tokens.isStatic() && tokens.value() > 0 && tokens.value() <= kUnrolledSteps) {
      Values outputs;
      for (int64_t token = 0; token < tokens.value(); ++token) {
        const Values next = step(build, state, build.ints({token}));
        state = next[0];
        outputs.push_back(next[1]);
      }
      return {state, build.concat(outputs, 2)};
    }
    const Values results = build.loop(build.dim(query, 2), nullptr, {state}, [&](Value* token, const Values& carried) {
      const Values next = step(build, carried[0], build.list({token}));
      return Values{nullptr, next[0], build.squeeze(next[1], {2})};
    });
    return {results[0], build.moveAxis(results[1], 0, 2)};
  }
};

Values importLinearAttention(OnnxNode& node, Builder& build) {
  node.ignore("chunk_size");
  refuseUnlessZero(node, "state_window");
  const std::string rule = node.text("update_rule", "gated_delta");
  const bool gated = rule == "gated" || rule == "gated_delta";
  const bool corrects = rule == "delta" || rule == "gated_delta";
  if (!gated && !corrects && rule != "linear") node.refuse("update_rule");
  const int64_t queryHeads = node.integer("q_num_heads");
  const int64_t keyHeads = node.integer("kv_num_heads");
  const int64_t valueHeads = node.integer("v_num_heads", 0);
  const int64_t heads = valueHeads != 0 ? valueHeads : keyHeads;
  if (keyHeads <= 0 || heads <= 0 || heads % keyHeads != 0 || (valueHeads != 0 && queryHeads != keyHeads))
    node.refuse(valueHeads != 0 ? "v_num_heads" : "kv_num_heads");
  const auto repeated = [&](Value* x) {
    return heads == keyHeads ? x : build.gather(x, build.div(build.iota(heads), heads / keyHeads), 1);
  };
  const LinearRecurrence recurrence{
      .query = repeated(scaledQuery(build, splitHeads(build, node.input(0), queryHeads), readScale(node))),
      .key = repeated(splitHeads(build, node.input(1), keyHeads)),
      .value = splitHeads(build, node.input(2), heads),
      .decay = gated ? splitHeads(build, build.unary(op::Exp, node.input(4)), heads) : nullptr,
      .rate = corrects ? build.unsqueeze(build.transpose(node.input(5), {0, 2, 1}), {3}) : nullptr,
  };
  unify(recurrence.query->type.dim(3), recurrence.key->type.dim(3));
  Value* state = node.optionalInput(3);
  if (state == nullptr) {
    state =
        build.fill({build.shapeOf(recurrence.key, 0, 2), build.dim(recurrence.key, 3), build.dim(recurrence.value, 3)},
                   Element::F32, 0);
  }
  const Values results = recurrence.run(build, state);
  return {mergeHeads(build, results[1]), results[0]};
}

Values importCausalConvWithState(OnnxNode& node, Builder& build) {
  const std::string activation = node.text("activation", "none");
  if (activation != "none" && activation != "silu" && activation != "swish") node.refuse("activation");
  if (node.integer("ndim", 1) != 1) node.refuse("ndim");
  if (node.wantsOutput(2)) fail(Code::UnsupportedOp, "the output state_update is not supported");
  Value* x = node.input(0);
  Value* weight = node.input(1);
  require(x->type.rank() == 3 && weight->type.rank() == 3, "the input and the weight must have rank 3");
  const Ints dims = weight->type.staticDims();

  Window window = Window::plain(1);
  window.dilations = {node.integer("dilation", 1)};
  const int64_t history = Window::of(window.attributes(), 1).span(0, dims[2]) - 1;
  Value* padded = node.hasInput(3) ? build.concat({node.input(3), x}, 2) : build.pad(x, {0, 0, history, 0, 0, 0});
  Value* result = build.conv(padded, weight, node.optionalInput(2), window, dims[0]);
  return {activation == "none" ? result : build.unary(op::Silu, result),
          dims[2] > 1 ? build.slice(padded, 2, -history, kEnd) : build.slice(padded, 2, 0, 0)};
}

}  // namespace

OpRows linearAttentionOps() {
  constexpr std::string_view kLoops = "A loop, unless the length is fixed at 8 or less.";
  return {
      {"LinearAttention", importLinearAttention, Since{27}, kLoops},
      {"CausalConvWithState", importCausalConvWithState, Since{27}},
      {"com.microsoft.LinearAttention", importLinearAttention, kLoops},
      {"com.microsoft.CausalConvWithState", importCausalConvWithState, "Only what the standard's op can do."},
  };
}

}  // namespace tomnn::onnx
