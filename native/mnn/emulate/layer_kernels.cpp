// The runtime's reductions, normalisations, matrix products, attention and recurrences.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "eval/source_program.hpp"
#include "mnn/emulate/element_loops.hpp"
#include "ops/evaluation.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/recurrent.hpp"
#include "ops/language/ops.hpp"

namespace tomnn::check {
namespace {

// Calls `rewrite` with the start and the stride of each line along the axis, in a copy of the floats.
template <class Rewrite>
Value* withLinesRewritten(Builder& build, const Value* x, int64_t axis, Rewrite rewrite) {
  const Ints dims = x->type.staticDims();
  const AroundAxis around(dims, axis);
  Floats values = toFloats(*x->constant());
  for (int64_t line = 0; !values.empty() && line < around.outer * around.inner; ++line)
    rewrite(values.data() + line / around.inner * around.extent * around.inner + line % around.inner, around);
  return build.floats(dims, values);
}

// A NaN counts only where it comes first.
Value* extremeOf(const OpDef& function, Value* x, const Ints& axes, Builder& build) {
  for (const int64_t axis : axes) {
    require(x->type.dim(axis) != 0, "it takes a maximum or a minimum of nothing, which crashes the runtime");
    if (hasNans(x->constant())) {
      x = withLinesRewritten(build, x, axis, [](float* line, const AroundAxis& around) {
        for (int64_t i = 1; i < around.extent; ++i) {
          if (std::isnan(line[i * around.inner])) line[i * around.inner] = line[0];
        }
      });
    }
    x = build.reduce(function, x, {axis}, true);
  }
  return x;
}

Values reduction(OpCall& call) {
  const Record& table = call.parameter("ReductionParam");
  Ints axes = table.numbers("dim") || call.arity() < 2 ? table.ints("dim") : call.ints(1);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  if (axes.empty()) {
    axes.resize(call.dims().size());
    std::iota(axes.begin(), axes.end(), 0);
  }
  const std::string_view name = table.member("operation");
  const OpDef* function = name == "SUM"                        ? &op::ReduceSum
                          : name == "MEAN"                     ? &op::ReduceMean
                          : name == "PROD"                     ? &op::ReduceProd
                          : name == "MAXIMUM" || name == "ANY" ? &op::ReduceMax
                          : name == "MINIMUM" || name == "ALL" ? &op::ReduceMin
                                                               : nullptr;
  if (function == nullptr) call.refuse(name);
  Builder& build = call.build;
  const bool keepsDims = table.integer("keepDims") != 0;
  Value* x = call.input();
  if (function == &op::ReduceMean && !isFloat(x->type.element)) {
    Value* sum = build.reduce(op::ReduceSum, x, axes, keepsDims);
    return {build.div(sum, call.tensor(0)->count() / std::max<int64_t>(*sum->type.count(), 1))};
  }
  Value* result = build.reduce(*function, x, axes, keepsDims);
  const bool isExtreme = function == &op::ReduceMax || function == &op::ReduceMin;
  if (!isExtreme || result->type.count() == 0 || (x->type.count() != 0 && !hasNans(result->constant())))
    return {result};
  return {build.reshape(extremeOf(*function, x, checkedAxes(axes, call.rank()), build), {build.shapeOf(result)})};
}

Values cumSum(OpCall& call) {
  const Record& table = call.parameter("CumSum");
  if (table.integer("exclusive") != 0 || table.integer("reverse") != 0) call.refuse("an exclusive or a backward sum");
  return call.build.create(op::CumSum, {call.input()}, {{attr::axis, call.integerOr(1, 0)}});
}

constexpr int64_t kLanes = 8;

// The runtime takes whole runs of lanes through its bounded exponential, and the rest through the exact one. So a line
// of nothing but minus infinity gives zeros.
void softenLine(float* line, const AroundAxis& around) {
  float largest = std::numeric_limits<float>::lowest();
  for (int64_t i = 0; i < around.extent; ++i) largest = std::max(line[i * around.inner], largest);
  float sum = 0;
  for (int64_t i = 0; i < around.extent; ++i) {
    float& value = line[i * around.inner];
    value -= largest;
    value = std::exp(i < around.extent / kLanes * kLanes ? std::min(std::max(-87.0F, value), 87.0F) : value);
    sum += value;
  }
  for (int64_t i = 0; i < around.extent; ++i) line[i * around.inner] /= sum + 1e-20F;
}

Values softmax(OpCall& call) {
  Builder& build = call.build;
  const int64_t axis = call.parameter("Axis").integer("axis");
  const AroundAxis around(call.dims(), axis);
  // It computes many short lines side by side, and there does not subtract their largest value.
  if (around.inner > kLanes && around.extent < kLanes && !call.codes) {
    Value* powers = boundedExp(build, call.input());
    return {build.div(powers, build.reduce(op::ReduceSum, powers, {axis}, true))};
  }
  Value* result = build.softmax(call.input(), axis);
  return {hasNans(result->constant()) ? withLinesRewritten(build, call.input(), axis, softenLine) : result};
}

Values layerNorm(OpCall& call) {
  const Record& table = call.parameter("LayerNorm");
  if (table.integer("group") > 1 || call.arity() > 1 || call.op.member("defaultDimentionFormat") == "NC4HW4")
    call.refuse("groups, a residual or packed tensors");
  requireLayout(call, 0, Packing::Plain);
  const Ints axes = checkedAxes(table.ints("axis"), call.rank());
  if (axes.empty() || axes[0] != call.rank() - std::ssize(axes)) call.refuse("other axes than the last");
  Builder& build = call.build;
  Values operands{call.input()};
  for (size_t i = 0; i < 2 && call.stored[0] && call.stored[1]; ++i)
    operands.push_back(
        build.reshape(build.constant(call.stored[i]), {build.shapeOf(operands[0], axes[0], call.rank())}));
  return build.create(op::LayerNorm, operands,
                      {{attr::normalizedAxes, std::ssize(axes)},
                       {attr::epsilon, table.real("epsilon")},
                       {attr::rms, table.integer("useRMSNorm") != 0}});
}

Values matMul(OpCall& call) {
  const bool isBatched = call.type == "BatchMatMul";
  const Record& table = call.parameter(isBatched ? "BatchMatMulParam" : "MatMul");
  require(isFloat(call.tensor(0)->element()), "MNN's MatMul takes only floats");
  const auto operand = [&](size_t index, const char* flag) {
    const bool isTransposed = table.integer(flag) != 0 && call.rank(index) > 1;
    return isTransposed ? call.build.moveAxis(call.input(index), -1, -2) : call.input(index);
  };
  Value* product =
      call.build.matMul(operand(0, isBatched ? "adjX" : "transposeA"), operand(1, isBatched ? "adjY" : "transposeB"));
  return {call.arity() > 2 ? call.build.add(product, call.input(2)) : product};
}

// Of [batch, length, heads, size], with a mask that is added to the scores.
Values attention(OpCall& call) {
  const Record& table = call.parameter("AttentionParam");
  if (table.integer("kv_cache") != 0 || table.integer("output_c4") != 0 || table.real("attnScale") != 0 ||
      call.arity() != 4 || call.rank() != 4 || call.dims(1) != call.dims() || !isFloat(call.tensor(3)->element())) {
    call.refuse("a cache, shared heads or no mask of floats");
  }
  const Ints& dims = call.dims();
  require(dims[0] == 1 && call.dims(3) == Ints{1, 1, dims[1], dims[1]}, "MNN's Attention takes one batch and one mask");
  Builder& build = call.build;
  Value* scores = build.matMul(build.moveAxis(call.input(0), 1, 2), build.moveAxis(call.input(1), 1, 3));
  scores = build.add(build.div(scores, std::sqrt(static_cast<float>(dims[3]))), call.input(3));
  Value* mixed = build.matMul(build.softmax(scores, 3), build.moveAxis(call.input(2), 1, 2));
  return {build.reshape(build.moveAxis(mixed, 1, 2), {1, dims[1], dims[2] * dims[3]})};
}

// As on its first run, when it has no state yet.
Values linearAttention(OpCall& call) {
  const Record& table = call.parameter("LinearAttentionParam");
  if (call.arity() != 4 || call.rank() != 4) call.refuse("other operands than rows");
  if (table.text("attn_type") == "short_conv")
    return call.build.create(op::GatedShortConv, {call.input(0), call.input(3)});
  if (table.text("attn_type") != "gated_delta_rule" || table.integer("use_qk_l2norm") == 0) call.refuse("this rule");
  return call.build.create(op::GatedDeltaRule, {call.input(0), call.input(1), call.input(2), call.input(3)},
                           {{attr::heads, table.integer("num_v_heads")},
                            {attr::keyHeads, table.integer("num_k_heads")},
                            {attr::keySize, table.integer("head_k_dim")},
                            {attr::valueSize, table.integer("head_v_dim")}});
}

// `operands` lack the first states, which the op has from `firstState` on, or else are 0.
Values recur(OpCall& call, const OpDef& cell, Values operands, size_t firstState, Attributes attributes) {
  Builder& build = call.build;
  const Dim directions = operands[1]->type.dim(0);
  const int64_t hidden = operands[2]->type.dim(2).value();
  for (size_t i = firstState; i < firstState + (&cell == &op::Lstm ? 2 : 1); ++i) {
    Value* zeros = build.fill({directions.value(), build.dim(operands[0], 1), hidden}, Element::F32, 0);
    operands.push_back(i < call.arity() ? call.input(i) : zeros);
  }
  attributes.set({attr::hidden, hidden});
  attributes.set({attr::direction, directions == 2 ? "both" : "forward"});
  Constants tensors;
  for (const Value* operand : operands) tensors.push_back(operand->constant());
  Values results;
  for (const ConstantPtr& result : evaluateRecurrence(cell, tensors, attributes))
    results.push_back(build.constant(result));
  return results;
}

// Its bias is the sum of ONNX's two.
Values lstmOrRnn(OpCall& call) {
  if (call.arity() < 4) call.refuse("Caffe's parameters");
  require(call.rank(2) == 3 && call.dims(2)[2] == call.parameter("LSTM").integer("outputCount"),
          "the recurrent weights do not fit the hidden size");
  Builder& build = call.build;
  Value* given = build.reshape(call.input(3), {call.dims(2)[0], call.dims(2)[1]});
  Value* bias = build.concat({given, build.fill({build.shapeOf(given)}, Element::F32, 0)}, 1);
  return recur(call, call.type == "LSTM" ? op::Lstm : op::Rnn, {call.input(0), call.input(1), call.input(2), bias}, 4,
               {});
}

// For each direction: the gates' weights and bias, the candidate's, and the recurrent bias.
Values gru(OpCall& call) {
  constexpr size_t kOperandsOfADirection = 5;
  const Record& table = call.parameter("RNNParam");
  Builder& build = call.build;
  const size_t end = 1 + kOperandsOfADirection * (table.integer("isBidirectionalRNN") != 0 ? 2 : 1);
  Values weights;
  Values biases;
  for (size_t at = 1; at < end; at += kOperandsOfADirection) {
    weights.push_back(build.unsqueeze(build.concat({call.input(at), call.input(at + 2)}, 1), {0}));
    Values parts;
    for (const size_t part : {at + 1, at + 3, at + 4}) parts.push_back(build.reshape(call.input(part), {1, -1}));
    biases.push_back(build.concat(parts, 1));
  }
  Value* rows = build.moveAxis(build.concat(weights, 0), 1, 2);
  const int64_t hidden = table.integer("numUnits");
  const Values operands{call.input(), build.slice(rows, 2, 0, -hidden), build.slice(rows, 2, -hidden, kEnd),
                        build.concat(biases, 0)};
  const Values results =
      recur(call, op::Gru, operands, end, {{attr::resetAfter, table.integer("linearBeforeReset") != 0}});
  return table.integer("keepAllOutputs") != 0 ? results : Values{results[1]};
}

constexpr auto kLayerKernels = std::to_array<Kernel>({
    {"Reduction", reduction},
    {"CumSum", cumSum, Packing::Plain},
    {"Softmax", softmax},
    {"LayerNorm", layerNorm},
    {"MatMul", matMul, Packing::Plain},
    {"BatchMatMul", matMul, Packing::Plain},
    {"Attention", attention, Packing::Plain},
    {"LinearAttention", linearAttention, Packing::Packed},
    {"LSTM", lstmOrRnn, Packing::Plain},
    {"RNN", lstmOrRnn, Packing::Plain},
    {"RNNSequenceGRU", gru, Packing::Plain},
});

}  // namespace

std::span<const Kernel> layerKernels() { return kLayerKernels; }

}  // namespace tomnn::check
