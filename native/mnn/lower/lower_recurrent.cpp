// Rnn, Gru, Lstm  ->  mnn.RNN, mnn.RNNSequenceGRU, mnn.LSTM, or steps over matrix products
// The runtime's ops need no Module, but have only the usual activations, no lengths, peepholes or clip, and no way to
// hold quantised weights. They run forwards or both ways, so a reverse recurrence runs forwards over the reversed
// sequence. For OpenCL, LSTM and RNN are given one sequence at a time, and an LSTM's last c is computed again.
#include "ops/expansions/recurrent.hpp"

#include <algorithm>

#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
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

Value* lastStates(Builder& build, Value* y, int64_t directions) {
  Value* last = entryAt(build, y, 0, -1);
  if (directions == 1) return last;
  return build.concat({build.slice(last, 0, 0, 1), build.slice(entryAt(build, y, 0, 0), 0, 1, 2)}, 0);
}

Value* summedBias(Builder& build, const Recurrence& recurrence) {
  const int64_t rows = recurrence.gates() * recurrence.hidden;
  Value* inputBias = build.slice(recurrence.bias, 1, 0, rows);
  return build.add(inputBias, build.slice(recurrence.bias, 1, rows, kEnd));
}

Values lstmOrRnn(Builder& build, const Recurrence& recurrence, const Types& results) {
  Values operands{recurrence.x, recurrence.w, recurrence.r, summedBias(build, recurrence)};
  operands.insert(operands.end(), recurrence.states.begin(), recurrence.states.end());
  const OpDef& kernel = recurrence.cell == &op::Lstm ? mnn_op::LSTM : mnn_op::RNN;
  return build.createTyped(kernel, operands, {{"outputCount", recurrence.hidden}}, results).results();
}

// What goes into an Lstm's gates at each step, given its results: [time, directions, batch, gates * hidden]. The
// weights are left operands, so that they are the op's own constants.
Value* gatesOf(Builder& build, const Recurrence& recurrence, Value* y) {
  const int64_t directions = recurrence.directions();
  const int64_t rows = recurrence.gates() * recurrence.hidden;
  Value* first = build.unsqueeze(recurrence.states[0], {0});
  Value* earlier = build.slice(build.concat({first, y}, 0), 0, 0, -1);
  if (directions == 2) {
    Value* later = build.slice(build.concat({y, first}, 0), 0, 1, kEnd);
    earlier = build.concat({build.slice(earlier, 1, 0, 1), build.slice(later, 1, 1, 2)}, 1);
  }
  Value* time = build.dim(y, 0);
  Value* batch = build.dim(y, 2);
  Value* columns = build.mul(time, batch);
  Value* x = build.reshape(build.moveAxis(recurrence.x, 2, 0), {build.dim(recurrence.w, 2), columns});
  Value* h = build.reshape(build.transpose(earlier, {1, 3, 0, 2}), {directions, recurrence.hidden, columns});
  Value* sums = build.add(build.matMul(recurrence.w, x), build.matMul(recurrence.r, h));
  sums = build.add(sums, build.unsqueeze(summedBias(build, recurrence), {2}));
  return build.transpose(build.reshape(sums, {directions, rows, time, batch}), {2, 0, 3, 1});
}

// An Lstm's last c: what each step adds to the cell, times all that the later steps keep of it.
Value* lastCell(Builder& build, const Recurrence& recurrence, Value* y) {
  Value* gates = gatesOf(build, recurrence, y);
  Value* lastFirst = build.reverse(build.slice(gates, 1, 0, 1), 0);
  if (recurrence.directions() == 2) lastFirst = build.concat({lastFirst, build.slice(gates, 1, 1, 2)}, 1);
  const auto gate = [&](int64_t index) {
    return build.slice(lastFirst, 3, index * recurrence.hidden, (index + 1) * recurrence.hidden);
  };
  Value* added = build.mul(build.unary(op::Sigmoid, gate(0)), build.unary(op::Tanh, gate(3)));
  Value* decays = padAxis(build, build.unary(op::Softplus, build.unary(op::Neg, gate(2))), 0, 1, 0, 0);
  Value* kept = build.unary(op::Exp, build.unary(op::Neg, build.apply(op::CumSum, {decays}, {{attr::axis, 0}})));
  Value* terms = build.concat({added, build.unsqueeze(recurrence.states[1], {0})}, 0);
  return build.reduce(op::ReduceSum, build.mul(terms, kept), {0}, false);
}

Types typesForOneSequence(const Recurrence& recurrence) {
  Types types(1 + recurrence.stateCount(), {Element::F32, Dims{recurrence.directions(), 1, recurrence.hidden}});
  types[0].shape->insert(types[0].shape->begin(), recurrence.x->type.dim(0));
  return types;
}

Values sequenceBySequence(Builder& build, const Recurrence& recurrence) {
  std::vector<Values> parts(1 + recurrence.stateCount());
  for (int64_t index = 0; index < recurrence.x->type.dim(1).value(); ++index) {
    Recurrence one = recurrence;
    one.x = build.slice(one.x, 1, index, index + 1);
    for (Value*& state : one.states) state = build.slice(state, 1, index, index + 1);
    const Values results = lstmOrRnn(build, one, typesForOneSequence(one));
    for (size_t i = 0; i < parts.size(); ++i) parts[i].push_back(results[i]);
  }
  Values results;
  for (const Values& part : parts) results.push_back(build.concat(part, results.empty() ? 2 : 1));
  return results;
}

bool holdsOnlyZeros(const Value* state) {
  while (state->producer() != nullptr && isOneOf(*state->producer(), {&op::Expand, &op::Tile, &op::Slice, &op::Gather,
                                                                      &op::Reshape, &op::Unsqueeze, &op::Transpose}))
    state = state->producer()->operand(0);
  return isFilledWith(state, 0);
}

// An Lstm over the sequences end to end. Between two is a step with one more feature, which shuts the gates and so
// clears both states. The last c is lost.
Values sequencesJoined(Builder& build, Recurrence recurrence) {
  constexpr float kShut = -1e4;
  const int64_t hidden = recurrence.hidden;
  const int64_t directions = recurrence.directions();
  Value* x = recurrence.x;
  Value* time = build.dim(x, 0);
  Value* batch = build.dim(x, 1);
  Value* features = build.add(build.dim(x, 2), 1);
  Value* marks =
      build.concat({build.fill({time, batch, 1}, Element::F32, 0), build.fill({1, batch, 1}, Element::F32, 1)}, 0);
  Value* marked =
      build.concat({build.concat({x, build.fill({1, batch, build.dim(x, 2)}, Element::F32, 0)}, 0), marks}, 2);
  Value* steps = build.add(time, 1);
  recurrence.x = build.reshape(build.moveAxis(marked, 1, 0), {build.mul(batch, steps), 1, features});
  const Values column{build.fill({directions, 3 * hidden, 1}, Element::F32, kShut),
                      build.fill({directions, hidden, 1}, Element::F32, 0)};
  recurrence.w = build.concat({recurrence.w, build.concat(column, 1)}, 2);
  for (Value*& state : recurrence.states) state = build.fill({directions, 1, hidden}, Element::F32, 0);
  Value* joined = lstmOrRnn(build, recurrence, typesForOneSequence(recurrence))[0];
  Value* y = build.reshape(joined, {batch, steps, directions, hidden});
  y = build.transpose(build.slice(y, 1, 0, -1), {1, 2, 0, 3});
  Value* last = lastStates(build, y, directions);
  return {y, last, last};
}

// Empty when the runtime's op cannot be spared its batch.
Values withoutBatch(Builder& build, const Node& node, const Recurrence& recurrence) {
  constexpr int64_t kMostSequences = 4;
  const Dim batch = recurrence.x->type.dim(1);
  if (batch.isStatic()) return batch.value() <= kMostSequences ? sequenceBySequence(build, recurrence) : Values();
  const bool joins =
      node.is(op::Lstm) && node.result(2)->uses().empty() && std::ranges::all_of(recurrence.states, holdsOnlyZeros);
  return joins ? sequencesJoined(build, recurrence) : Values();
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
  return {y, lastStates(build, y, recurrence.directions())};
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
  Recurrence forward = recurrence;
  if (reversed) forward.x = rewriter.reverse(recurrence.x, 0);
  Types types;
  for (const Value* result : node.results()) types.push_back(result->type);
  Values results;
  const Dim batch = recurrence.x->type.dim(1);
  const Target target = targetOf(rewriter.options());
  if (!node.is(op::Gru) && batch != 1 && batch != 0 && target.suffers(fault::kRecurrentBatch)) {
    results = withoutBatch(rewriter, node, forward);
    if (results.empty() && !rewriter.options().useOriginRNNImpl)
      return rewriter.replace(node, expandRecurrence(rewriter, recurrence));
    if (results.empty()) {
      rewriter.remark(Severity::Note, Code::RuntimeLimit,
                      "On OpenCL the runtime's recurrent op is right only for a batch of 1.",
                      "Without useOriginRNNImpl, it is right for any.");
    }
  }
  if (results.empty()) results = node.is(op::Gru) ? gru(rewriter, forward, types) : lstmOrRnn(rewriter, forward, types);
  const bool readsCell = node.is(op::Lstm) && !node.result(2)->uses().empty();
  if (readsCell && recurrence.x->type.dim(0) != 1 && target.suffers(fault::kLastCell))
    results[2] = lastCell(rewriter, forward, results[0]);
  if (reversed) results[0] = rewriter.reverse(results[0], 0);
  return rewriter.replace(node, results);
}

}  // namespace tomnn
