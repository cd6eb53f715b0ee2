// LSTM and RNN. Their bottoms are x[time, batch, ...], the markers [time, batch] that are 0 where a sequence starts,
// perhaps an input that is the same at all times, and with `expose_hidden` the first states.
#include "ops/expansions/recurrent.hpp"

#include "import/caffe/table.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::caffe {
namespace {

constexpr int64_t kMostUnrolledSteps = 128;

struct Sequence {
  int64_t hidden = 0;
  bool exposesStates = false;
  Value* x = nullptr;        // [time, batch, input]
  Value* markers = nullptr;  // [time, batch]
  Value* inputWeight = nullptr;
  Value* bias = nullptr;
  Value* staticTerm = nullptr;  // [batch, gates * hidden]; may be null.
  Value* stateWeight = nullptr;
  Values states;  // [batch, hidden]
};

Value* project(Builder& build, Value* x, Value* weight) { return build.matMul(x, build.transpose(weight, {1, 0})); }

Sequence readSequence(Layer& layer, Builder& build, int64_t gates, size_t stateCount) {
  const Params params = layer.params("recurrent_param");
  params.ignore({"debug_info"});
  Sequence sequence{params.positive("num_output"), params.flag("expose_hidden", false)};
  const int64_t rows = gates * sequence.hidden;
  Value* x = layer.bottom();
  require(x->type.rank() >= 2, "the sequence must be [time, batch, ...], not ", describe(x->type));
  sequence.x = x = x->type.rank() == 2 ? build.unsqueeze(x, {2}) : compose::mergeAxesFrom(build, x, 2);
  sequence.markers = layer.bottom(1);
  require(compatible(sequence.markers->type, {Element::F32, Dims{x->type.dim(0), x->type.dim(1)}}), "the markers ",
          describe(sequence.markers->type), " do not fit the sequence ", describe(x->type));
  sequence.inputWeight = layer.weight({rows, x->type.dim(2)});
  sequence.bias = layer.weight({rows});
  size_t next = 2;
  if (layer.bottomCount() > next + (sequence.exposesStates ? stateCount : 0)) {
    Value* constant = compose::mergeAxesFrom(build, layer.bottom(next++), 1);
    sequence.staticTerm = project(build, constant, layer.weight({rows, constant->type.dim(1)}));
  }
  sequence.stateWeight = layer.weight({rows, sequence.hidden});
  while (sequence.states.size() < stateCount) {
    sequence.states.push_back(sequence.exposesStates ? build.squeeze(layer.bottom(next++), {0})
                                                     : build.fill({build.dim(x, 1), sequence.hidden}, Element::F32, 0));
  }
  if (!sequence.exposesStates && sequence.markers->constant() == nullptr) {
    build.remark(Severity::Note, Code::RuntimeLimit,
                 "The layer starts each run from zeros, and keeps no state between runs.",
                 "Set expose_hidden to pass the state in and out.");
  }
  return sequence;
}

// Takes the gates' inputs and the states, already cleared where a sequence starts, and gives the next states.
using Cell = Values (*)(Builder& build, Value* gates, const Values& states, int64_t hidden);

// The first state at every time, then the last states.
Values runSteps(Builder& build, const Sequence& sequence, Cell cell) {
  Value* inputs = build.add(project(build, sequence.x, sequence.inputWeight), sequence.bias);
  if (sequence.staticTerm != nullptr) inputs = build.add(inputs, sequence.staticTerm);
  Value* markers = build.unsqueeze(sequence.markers, {2});
  Value* weight = build.transpose(sequence.stateWeight, {1, 0});
  const auto step = [&](Operand time, Values& states) {
    Value* marker = build.gather(markers, time, 0);
    for (Value*& state : states) state = build.mul(state, marker);
    states =
        cell(build, build.add(build.gather(inputs, time, 0), build.matMul(states[0], weight)), states, sequence.hidden);
    return states[0];
  };
  Values tops = scanSteps(build, sequence.x, kMostUnrolledSteps, false, sequence.states, step);
  if (!sequence.exposesStates) return {tops[0]};
  for (size_t i = 1; i < tops.size(); ++i) tops[i] = build.unsqueeze(tops[i], {0});
  return tops;
}

// Caffe's order of the gates.
enum Gate : uint8_t { kInput, kForget, kOutput, kCandidate };

Value* gateOf(Builder& build, Value* x, int64_t axis, Gate gate, int64_t hidden) {
  return build.slice(x, axis, gate * hidden, (gate + 1) * hidden);
}

Values lstmCell(Builder& build, Value* gates, const Values& states, int64_t hidden) {
  const auto open = [&](Gate gate) { return build.unary(op::Sigmoid, gateOf(build, gates, 1, gate, hidden)); };
  Value* kept = build.mul(open(kForget), states[1]);
  Value* candidate = build.unary(op::Tanh, gateOf(build, gates, 1, kCandidate, hidden));
  Value* c = build.add(kept, build.mul(open(kInput), candidate));
  Value* squashed = build.unary(op::Tanh, c);
  return {build.mul(open(kOutput), squashed), c};
}

// Whether each batch entry is one sequence from zeros, which is what op::Lstm computes.
bool isPlain(const Sequence& sequence) {
  const ConstantPtr markers = sequence.markers->constant();
  if (markers == nullptr || markers->count() == 0 || sequence.exposesStates || sequence.staticTerm != nullptr)
    return false;
  return recipe::isSplat(*recipe::sliced(markers, 0, 1, markers->dims()[0] - 1), 1);
}

Values importLstm(Layer& layer, Builder& build) {
  const Sequence sequence = readSequence(layer, build, 4, 2);
  if (!isPlain(sequence)) return runSteps(build, sequence, lstmCell);
  const auto reordered = [&](Value* weight) {
    Values parts;
    for (const Gate gate : {kInput, kOutput, kForget, kCandidate}) {
      parts.push_back(gateOf(build, weight, 0, gate, sequence.hidden));
    }
    return build.unsqueeze(build.concat(parts, 0), {0});
  };
  Value* zeros = build.unsqueeze(sequence.states[0], {0});
  Value* noBias = build.constant(recipe::filled({1, 4 * sequence.hidden}, 0));
  const Recurrence lstm{.cell = &op::Lstm,
                        .x = sequence.x,
                        .w = reordered(sequence.inputWeight),
                        .r = reordered(sequence.stateWeight),
                        .bias = build.concat({reordered(sequence.bias), noBias}, 1),
                        .states = {zeros, zeros},
                        .hidden = sequence.hidden};
  return {build.squeeze(build.apply(op::Lstm, lstm.operands(), lstm.attributes()), {1})};
}

Values rnnCell(Builder& build, Value* gates, const Values& /*states*/, int64_t /*hidden*/) {
  return {build.unary(op::Tanh, gates)};
}

Values importRnn(Layer& layer, Builder& build) {
  const Sequence sequence = readSequence(layer, build, 1, 1);
  Values tops = runSteps(build, sequence, rnnCell);
  Value* output = project(build, tops[0], layer.weight({sequence.hidden, sequence.hidden}));
  tops[0] = build.unary(op::Tanh, build.add(output, layer.weight({sequence.hidden})));
  return tops;
}

Values importContinuationIndicator(Layer& layer, Builder& build) {
  const Params params = layer.params("continuation_indicator_param");
  const int64_t batch = params.positive("batch_size");
  const int64_t length = params.positive("time_step");
  const ConstantPtr first = recipe::filled({1, batch}, 0);
  return {
      build.constant(length == 1 ? first : recipe::concatenated({first, recipe::filled({length - 1, batch}, 1)}, 0))};
}

}  // namespace

OpRows recurrentLayers() {
  constexpr std::string_view kNote =
      "Keeps no state between runs. More than 128 steps, or an open number, may need the Module API.";
  return {
      {"ContinuationIndicator", importContinuationIndicator, "From the warp-ctc fork."},
      {"LSTM", importLstm, kNote},
      {"RNN", importRnn, kNote},
  };
}

}  // namespace tomnn::caffe
