// Rnn, Gru, Lstm  ->  mnn.RNN, mnn.RNNSequenceGRU, mnn.LSTM, or steps over matrix products
// The runtime's ops need no Module, but have only the usual activations, no lengths, peepholes or clip, and no way to
// hold quantised weights. They run forwards or both ways, so a reverse recurrence runs forwards over the reversed
// sequence.
#include "ops/expansions/recurrent.hpp"

#include <algorithm>

#include "mnn/ops/ops.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

bool isQuantized(const Value* weight) {
  const ConstantPtr constant = weight->constant();
  return constant && constant->encoding() && constant->encoding()->kind == Encoding::Kind::Quantized;
}

// Whether every sequence is known to be as long as the time axis.
bool runsToTheEnd(const Recurrence& recurrence) {
  const Value* lengths = recurrence.lengths;
  for (const OpDef* keepsValues : {&op::Cast, &op::Expand, &op::Tile}) {
    if (const Node* producer = lengths->producedBy(*keepsValues)) lengths = producer->operand(0);
  }
  const auto isWhole = [&](const Dim& length) { return length == recurrence.x->type.dim(0); };
  return lengths->type.contents && std::ranges::all_of(*lengths->type.contents, isWhole);
}

// The runtime's GRU takes one sequence at a time and hoists nothing, so that beyond a size a Loop is several times
// as fast. The overheads are measured, in multiplications for a step.
bool loopIsFaster(const Recurrence& recurrence) {
  constexpr double kKernelOverhead = 50'000;
  constexpr double kLoopOverhead = 500'000;
  const auto sizeOr = [&](int64_t axis, int64_t guess) {
    const Dim& dim = recurrence.x->type.dim(axis);
    return static_cast<double>(dim.isStatic() ? dim.value() : guess);
  };
  const auto hidden = static_cast<double>(recurrence.hidden);
  const double products = 3 * hidden * (hidden + sizeOr(2, recurrence.hidden));
  return recurrence.cell == &op::Gru && sizeOr(1, 1) * (products + kKernelOverhead) > kLoopOverhead;
}

bool usesKernel(const Recurrence& recurrence, const Options& options) {
  const bool plain = !recurrence.lengths && !recurrence.peepholes && recurrence.activations.empty() &&
                     recurrence.clip == 0 && !recurrence.coupled;
  const bool quantized =
      (options.weightQuantBits > 0 && !options.fp16) || isQuantized(recurrence.w) || isQuantized(recurrence.r);
  return plain && (options.useOriginRNNImpl || (!quantized && !loopIsFaster(recurrence))) &&
         recurrence.x->type.dim(0) != Dim(0);
}

Values lstmOrRnn(Builder& build, const Recurrence& recurrence, const Types& results) {
  const int64_t rows = recurrence.gates() * recurrence.hidden;
  Value* inputBias = build.slice(recurrence.bias, 1, 0, rows);
  Value* bias = build.add(inputBias, build.slice(recurrence.bias, 1, rows, kEnd));
  Values operands{recurrence.x, recurrence.w, recurrence.r, bias};
  operands.insert(operands.end(), recurrence.states.begin(), recurrence.states.end());
  const OpDef& kernel = recurrence.cell == &op::Lstm ? mnn_op::LSTM : mnn_op::RNN;
  return build.createTyped(kernel, operands, {{"outputCount", recurrence.hidden}}, results).results();
}

Values gru(Builder& build, const Recurrence& recurrence, const Types& results) {
  const int64_t hidden = recurrence.hidden;
  Values operands{recurrence.x};
  for (int64_t index = 0; index < recurrence.directions(); ++index) {
    const Values halves{entryAt(build, recurrence.w, 0, index), entryAt(build, recurrence.r, 0, index)};
    Value* weights = build.concat(halves, 1);
    Value* bias = build.slice(recurrence.bias, 0, index, index + 1);
    for (const auto& [from, to] : {std::pair{int64_t{0}, 2 * hidden}, std::pair{2 * hidden, 3 * hidden}}) {
      operands.push_back(build.transpose(build.slice(weights, 0, from, to), {1, 0}));
      operands.push_back(build.slice(bias, 1, from, to));
    }
    operands.push_back(build.slice(bias, 1, 3 * hidden, kEnd));
  }
  operands.push_back(recurrence.states[0]);
  const Attributes parameters{{"numUnits", hidden},
                              {"isBidirectionalRNN", recurrence.directions() == 2},
                              {"linearBeforeReset", recurrence.resetAfter},
                              {"keepAllOutputs", true}};
  Value* y = build.createTyped(mnn_op::RNNSequenceGRU, operands, parameters, {results[0]}).result();
  // The op's own last state is stale for the backward direction.
  Value* last = entryAt(build, y, 0, -1);
  if (recurrence.directions() == 1) return {y, last};
  return {y, build.concat({build.slice(last, 0, 0, 1), build.slice(entryAt(build, y, 0, 0), 0, 1, 2)}, 0)};
}

}  // namespace

bool lowerRecurrent(Node& node, Rewriter& rewriter) {
  if (!node.is(op::Rnn) && !node.is(op::Gru) && !node.is(op::Lstm)) return false;
  rewriter.at(node);
  Recurrence recurrence = Recurrence::of(*node.op, node.operands(), node.attributes);
  if (recurrence.lengths && runsToTheEnd(recurrence)) recurrence.lengths = nullptr;
  if (!usesKernel(recurrence, rewriter.options())) {
    if (rewriter.options().useOriginRNNImpl) {
      rewriter.remark(Severity::Note, Code::RuntimeLimit,
                      "A recurrence is spelt out despite useOriginRNNImpl: the runtime's op has no lengths, peepholes, "
                      "clip or other activations.");
    }
    return rewriter.replace(node, expandRecurrence(rewriter, recurrence));
  }

  const bool reversed = recurrence.direction == "reverse";
  if (reversed) recurrence.x = rewriter.reverse(recurrence.x, 0);
  Types types;
  for (const Value* result : node.results()) types.push_back(result->type);
  Values results = node.is(op::Gru) ? gru(rewriter, recurrence, types) : lstmOrRnn(rewriter, recurrence, types);
  if (reversed) results[0] = rewriter.reverse(results[0], 0);
  return rewriter.replace(node, results);
}

}  // namespace tomnn
