// A recurrence as steps. The whole sequence is multiplied by the input weights first, so that a step only has the
// product with the recurrent ones. All weights are right-hand matrices, which fold and compress like any others.
#include <algorithm>

#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/expansions/recurrent.hpp"
#include "ops/inference.hpp"

namespace tomnn {
namespace {

// Sequences up to this long need no Loop, and so no Module.
constexpr int64_t kUnrolledSteps = 4;

Value* activate(Builder& build, const Activation& activation, Value* x) {
  const auto& [name, alpha, beta] = activation;
  if (name == "sigmoid") return build.unary(op::Sigmoid, x);
  if (name == "tanh") return build.unary(op::Tanh, x);
  if (name == "relu") return build.unary(op::Relu, x);
  if (name == "softplus") return build.unary(op::Softplus, x);
  if (name == "softsign") return build.div(x, build.add(build.unary(op::Abs, x), 1));
  if (name == "leakyrelu") return build.apply(op::LeakyRelu, {x}, {{attr::alpha, alpha}});
  if (name == "thresholdedrelu") return build.select(build.greater(x, alpha), x, 0);
  if (name == "scaledtanh") return build.mul(build.unary(op::Tanh, build.mul(x, beta)), alpha);
  if (name == "affine") return build.add(build.mul(x, alpha), beta);
  if (name == "hardsigmoid") return build.clamp(build.add(build.mul(x, alpha), beta), 0, 1);
  require(name == "elu", "'", name, "' is not an activation");
  return build.select(build.greater(x, 0), x, build.mul(build.sub(build.unary(op::Exp, x), 1), alpha));
}

class Direction {
 public:
  Direction(Builder& build, const Recurrence& recurrence, int64_t index)
      : build_(build), recurrence_(recurrence), index_(index), activations_(recurrence.usualActivations()) {
    if (!recurrence.activations.empty()) {
      std::copy_n(recurrence.activations.begin() + index * std::ssize(activations_), activations_.size(),
                  activations_.begin());
    }
    const int64_t gates = recurrence.gates();
    Value* r = build.transpose(own(recurrence.r), {1, 0});
    Value* bias = own(recurrence.bias);
    Value* rBias = part(bias, gates, 2 * gates);
    r_ = r;
    if (isGru() && recurrence.resetAfter) {
      // The reset gate scales the candidate's recurrent bias, so that has to stay with its product.
      rBias_ = rBias;
      bias = part(bias, 0, gates);
    } else {
      bias = build.add(part(bias, 0, gates), rBias);
      if (isGru()) {
        r_ = part(r, 0, 2);
        candidateR_ = part(r, 2, 3);
      }
    }
    projected_ = build.add(build.matMul(recurrence.x, build.transpose(own(recurrence.w), {1, 0})), bias);
    if (recurrence.lengths) lengths_ = build.unsqueeze(build.cast(recurrence.lengths, Element::I64), {1});
  }

  // y[time, batch, hidden], then the last states.
  Values run() {
    Values states;
    for (Value* first : recurrence_.states) states.push_back(own(first));
    const bool backwards = index_ == 1 || recurrence_.direction == "reverse";
    return scanSteps(build_, recurrence_.x, kUnrolledSteps, backwards, states, [&](Operand time, Values& carried) {
      Value* input = entryAtTime(build_, projected_, time);
      return advance(build_.scalar(Element::I64, time), input, carried);
    });
  }

 private:
  bool isGru() const { return recurrence_.cell == &op::Gru; }
  Value* own(Value* stacked) { return entryAt(build_, stacked, 0, index_); }

  // The gates [from, to) of the last axis.
  Value* part(Value* gates, int64_t from, int64_t to) {
    return build_.slice(gates, gates->type.rank() - 1, from * recurrence_.hidden, to * recurrence_.hidden);
  }

  Value* gate(size_t activation, Value* x) {
    if (recurrence_.clip > 0) x = build_.clamp(x, -recurrence_.clip, recurrence_.clip);
    return activate(build_, activations_[activation], x);
  }

  // Updates the states, and returns the output.
  Value* advance(Value* time, Value* input, Values& states) {
    Values next;
    if (recurrence_.cell == &op::Lstm) {
      next = lstmStep(input, states[0], states[1]);
    } else {
      next = {isGru() ? gruStep(input, states[0]) : gate(0, build_.add(input, build_.matMul(states[0], r_)))};
    }
    Value* output = next[0];
    if (lengths_) {
      Value* running = build_.less(time, lengths_);
      output = build_.select(running, output, 0);
      for (size_t i = 0; i < next.size(); ++i) next[i] = build_.select(running, next[i], states[i]);
    }
    states = next;
    return output;
  }

  Value* gruStep(Value* input, Value* h) {
    Value* product = build_.matMul(h, r_);
    if (rBias_) product = build_.add(product, rBias_);
    Value* gates = gate(0, build_.add(part(input, 0, 2), rBias_ ? part(product, 0, 2) : product));
    Value* reset = part(gates, 1, 2);
    Value* past = rBias_ ? build_.mul(reset, part(product, 2, 3)) : build_.matMul(build_.mul(reset, h), candidateR_);
    Value* candidate = gate(1, build_.add(part(input, 2, 3), past));
    return build_.add(candidate, build_.mul(part(gates, 0, 1), build_.sub(h, candidate)));
  }

  Values lstmStep(Value* input, Value* h, Value* c) {
    Value* sums = build_.add(input, build_.matMul(h, r_));
    Value* together = recurrence_.peepholes ? nullptr : gate(0, part(sums, 0, 3));
    const auto opened = [&](int64_t which, Value* seen) {
      if (together) return part(together, which, which + 1);
      Value* peephole = part(own(recurrence_.peepholes), which, which + 1);
      return gate(0, build_.add(part(sums, which, which + 1), build_.mul(seen, peephole)));
    };
    Value* admit = opened(0, c);
    Value* kept = build_.mul(recurrence_.coupled ? build_.sub(1, admit) : opened(2, c), c);
    c = build_.add(kept, build_.mul(admit, gate(1, part(sums, 3, 4))));
    Value* emit = opened(1, c);
    return {build_.mul(emit, activate(build_, activations_[2], c)), c};
  }

  Builder& build_;
  const Recurrence& recurrence_;
  int64_t index_;
  std::vector<Activation> activations_;
  Value* projected_ = nullptr;
  Value* r_ = nullptr;
  Value* rBias_ = nullptr;
  Value* candidateR_ = nullptr;
  Value* lengths_ = nullptr;
};

}  // namespace

Values expandRecurrence(Builder& build, const Recurrence& recurrence) {
  std::vector<Values> parts(1 + recurrence.stateCount());
  for (int64_t index = 0; index < recurrence.directions(); ++index) {
    const Values results = Direction(build, recurrence, index).run();
    for (size_t i = 0; i < parts.size(); ++i) parts[i].push_back(build.unsqueeze(results[i], {i == 0 ? 1 : 0}));
  }
  Values results;
  for (const Values& directions : parts) results.push_back(build.concat(directions, results.empty() ? 1 : 0));
  return results;
}

}  // namespace tomnn
