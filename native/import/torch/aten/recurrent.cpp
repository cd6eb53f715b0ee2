#include "ops/expansions/recurrent.hpp"

#include "import/torch/aten/table.hpp"
#include "ops/builders/indexing.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::torch {
namespace {

// PyTorch's gates are r, z, n in a GRU and i, f, g, o in an LSTM.
Value* reorderGates(Builder& build, const Recurrence& layer, Value* weights) {
  if (layer.cell == &op::Rnn) return weights;
  Values gates;
  for (const int64_t gate : layer.cell == &op::Gru ? Ints{1, 0, 2} : Ints{0, 3, 1, 2}) {
    gates.push_back(build.slice(weights, 0, gate * layer.hidden, (gate + 1) * layer.hidden));
  }
  return build.concat(gates, 0);
}

// For each direction, `parameters` has the input's weights, the state's, and then their biases if there are any.
void setWeights(Builder& build, Recurrence& layer, std::span<Value* const> parameters) {
  const size_t each = parameters.size() / static_cast<size_t>(layer.directions());
  layer.hidden = parameters[1]->type.staticDims().at(1);
  Values inputs;
  Values states;
  Values biases;
  for (size_t first = 0; first < parameters.size(); first += each) {
    const auto part = [&](size_t index) {
      if (index >= each) return build.fill({1, layer.gates() * layer.hidden}, Element::F32, 0);
      return build.unsqueeze(reorderGates(build, layer, parameters[first + index]), {0});
    };
    inputs.push_back(part(0));
    states.push_back(part(1));
    biases.push_back(build.concat({part(2), part(3)}, 1));
  }
  layer.w = build.concat(inputs, 0);
  layer.r = build.concat(states, 0);
  layer.bias = build.concat(biases, 0);
}

// An LSTM whose h is projected, which the neutral op cannot express. Its results are as that op's.
Values projectedLayer(Builder& build, const Recurrence& layer, std::span<Value* const> parameters) {
  constexpr int64_t kUnrolledSteps = 16;
  const size_t each = parameters.size() / static_cast<size_t>(layer.directions());
  std::array<Values, 3> results;
  for (int64_t direction = 0; direction < layer.directions(); ++direction) {
    const auto own = parameters.subspan(static_cast<size_t>(direction) * each, each);
    Value* inputs = linear(build, layer.x, own[0], each == 5 ? build.add(own[2], own[3]) : nullptr);
    const int64_t hidden = own.back()->type.staticDims().at(1);
    const auto step = [&](Operand time, Values& states) {
      Value* recurrent = linear(build, states[0], own[1], nullptr);
      Value* gates = build.add(entryAtTime(build, inputs, time), recurrent);
      Values open;
      for (int64_t i = 0; i < 4; ++i)
        open.push_back(
            build.unary(i == 2 ? op::Tanh : op::Sigmoid, build.slice(gates, 1, i * hidden, (i + 1) * hidden)));
      Value* kept = build.mul(open[1], states[1]);
      Value* cell = build.add(kept, build.mul(open[0], open[2]));
      Value* y = linear(build, build.mul(open[3], build.unary(op::Tanh, cell)), own.back(), nullptr);
      if (layer.lengths == nullptr) return (states = {y, cell})[0];
      Value* isLive = build.unsqueeze(build.greater(layer.lengths, time), {1});
      return (states = {build.select(isLive, y, states[0]), build.select(isLive, cell, states[1])})[0];
    };
    const Values first{entryAt(build, layer.states[0], 0, direction), entryAt(build, layer.states[1], 0, direction)};
    const Values last = scanSteps(build, inputs, kUnrolledSteps, direction == 1, first, step);
    for (size_t i = 0; i < 3; ++i) results[i].push_back(build.unsqueeze(last[i], {i == 0 ? 1 : 0}));
  }
  return {build.concat(results[0], 1), build.concat(results[1], 0), build.concat(results[2], 0)};
}

// A packed sequence holds the live entries of [time, batch] in order, and how many there are at each time.
struct Packing {
  Packing(Builder& build, Value* batchSizes) {
    Value* entries = build.iota(build.gather(batchSizes, 0, 0));
    isLive = build.less(entries, build.unsqueeze(batchSizes, {1}));
    lengths = build.reduce(op::ReduceSum, build.cast(isLive, Element::I64), {0}, false);
    Value* starts = build.sub(build.apply(op::CumSum, {batchSizes}, {{attr::axis, 0}}), batchSizes);
    places = build.select(isLive, build.add(build.unsqueeze(starts, {1}), entries), 0);
  }

  Value* isLive;
  Value* lengths;
  Value* places;  // Of each entry among the packed ones.
};

Value* liveEntries(Builder& build, Value* padded, Value* isLive) {
  return compose::gatherND(build, padded, build.unary(op::NonZero, isLive));
}

// (x, lengths, batch first)
Object importPack(AtenCall& call, Builder& build) {
  Value* lengths = call.indexes(1);
  require(lengths->type.rank() == 1, "the lengths must be a vector");
  Value* times = build.unsqueeze(build.iota(build.gather(lengths, 0, 0)), {1});
  Value* isLive = build.less(times, lengths);
  return call.tuple({liveEntries(build, build.moveAxis(call.tensor(0), call.flag(2) ? 1 : 0, 0), isLive),
                     build.reduce(op::ReduceSum, build.cast(isLive, Element::I64), {1}, false)});
}

// (entries, batch sizes, batch first, filler, total length)
Object importUnpack(AtenCall& call, Builder& build) {
  const Packing packing(build, call.indexes(1));
  Value* padded = build.gather(call.tensor(0), packing.places, 0);
  Value* filler = build.cast(call.tensor(3), padded->type.element);
  padded = build.select(placeAt(build, packing.isLive, 0, padded->type.rank()), padded, filler);
  padded = padAxis(build, padded, 0, 0, build.max(build.sub(call.operand(4), build.dim(padded, 0)), 0), filler);
  return call.tuple({build.moveAxis(padded, 0, call.flag(2) ? 1 : 0), packing.lengths});
}

// (x, states, parameters, has biases, layers, dropout, training, bidirectional, batch first). A packed x is followed by
// its batch sizes, and has no last argument.
Object importLayers(AtenCall& call, Builder& build) {
  const OpDef& cell = call.name == "lstm" ? op::Lstm : call.name == "gru" ? op::Gru : op::Rnn;
  const size_t shift = call.peek(3).isSequence() ? 1 : 0;
  const Values states = &cell == &op::Lstm ? call.tensorList(shift + 1) : Values{call.tensor(shift + 1)};
  const Values parameters = call.tensorList(shift + 2);
  const int64_t layers = call.integer(shift + 4);
  const int64_t directions = call.flag(shift + 7) ? 2 : 1;
  int64_t each = directions * (call.flag(shift + 3) ? 4 : 2);
  const bool projects = &cell == &op::Lstm && std::ssize(parameters) != layers * each;
  if (projects) each += directions;
  require(layers > 0 && std::ssize(parameters) == layers * each, "the weights do not fit the layers");
  const bool isTraining = call.flag(shift + 6);
  if (call.real(shift + 5) > 0 && isTraining && layers > 1) AtenCall::refuse("dropout in training mode");
  const Ints order = call.flag(shift + 8) ? Ints{1, 0, 2} : Ints{0, 1, 2};
  const std::optional<Packing> packing = shift == 1 ? std::optional(Packing(build, call.indexes(1))) : std::nullopt;
  Value* x = build.transpose(packing ? build.gather(call.tensor(0), packing->places, 0) : call.tensor(0), order);
  std::vector<Values> lastStates(states.size());
  for (int64_t index = 0; index < layers; ++index) {
    Recurrence layer{.cell = &cell,
                     .x = x,
                     .lengths = packing ? packing->lengths : nullptr,
                     .direction = directions == 2 ? "both" : "forward",
                     .resetAfter = &cell == &op::Gru};
    if (call.name == "rnn_relu") layer.activations.assign(static_cast<size_t>(directions), {"relu"});
    const auto own = std::span(parameters).subspan(static_cast<size_t>(index * each), static_cast<size_t>(each));
    require(own[1]->type.rank() == 2 && states.size() == layer.stateCount(), "the weights or states do not fit");
    if (!projects) setWeights(build, layer, own);
    for (Value* state : states) {
      require(state->type.rank() == 3, "a state needs 3 axes, not ", describe(state->type));
      layer.states.push_back(layers == 1 ? state : build.slice(state, 0, index * directions, (index + 1) * directions));
    }
    const Values results =
        projects ? projectedLayer(build, layer, own) : build.create(cell, layer.operands(), layer.attributes());
    x = directions == 1
            ? build.squeeze(results[0], {1})
            : build.reshapeKeeping(build.transpose(results[0], {0, 2, 1, 3}), {0, 0, 2 * own[1]->type.staticDims()[1]});
    for (size_t i = 0; i < states.size(); ++i) lastStates[i].push_back(results.at(i + 1));
  }
  Values results{packing ? liveEntries(build, x, packing->isLive) : build.transpose(x, order)};
  for (const Values& state : lastStates) results.push_back(build.concat(state, 0));
  Objects tensors;
  for (Value* result : results) tensors.push_back(call.tensors.fresh(result, false));
  return call.heap.make(Kind::Tuple, std::move(tensors));
}

// Cells are (x, state, the input's weights, the state's, and their biases).
Value* fromInput(AtenCall& call, Builder& build) {
  require(call.tensor(0)->type.rank() == 2, "a cell's input needs 2 axes");
  return linear(build, call.tensor(0), call.tensor(2), call.optionalTensor(4));
}

Value* fromState(AtenCall& call, Builder& build, Value* state) {
  require(state->type.rank() == 2, "a cell's state needs 2 axes");
  return linear(build, state, call.tensor(3), call.optionalTensor(5));
}

Value* gateOf(AtenCall& call, Builder& build, Value* gates, int64_t index) {
  Value* hidden = build.dim(call.tensor(3), 1);
  return build.slice(gates, 1, build.mul(hidden, index), build.mul(hidden, index + 1));
}

template <const OpDef& activation>
Value* importRnnCell(AtenCall& call, Builder& build) {
  Value* input = fromInput(call, build);
  return build.unary(activation, build.add(input, fromState(call, build, call.tensor(1))));
}

Value* importGruCell(AtenCall& call, Builder& build) {
  Value* input = fromInput(call, build);
  Value* state = fromState(call, build, call.tensor(1));
  Value* opened = build.unary(op::Sigmoid, build.add(input, state));
  Value* kept = build.mul(gateOf(call, build, opened, 0), gateOf(call, build, state, 2));
  Value* candidate = build.unary(op::Tanh, build.add(gateOf(call, build, input, 2), kept));
  return build.add(candidate, build.mul(gateOf(call, build, opened, 1), build.sub(call.tensor(1), candidate)));
}

Object importLstmCell(AtenCall& call, Builder& build) {
  const Values states = call.tensorList(1);
  require(states.size() == 2 && states[1]->type.rank() == 2, "an LSTM cell needs two states of 2 axes");
  Value* input = fromInput(call, build);
  Value* gates = build.add(input, fromState(call, build, states[0]));
  const auto gate = [&](int64_t index) {
    return build.unary(index == 2 ? op::Tanh : op::Sigmoid, gateOf(call, build, gates, index));
  };
  Value* cell = build.add(build.mul(gate(1), states[1]), build.mul(gate(0), gate(2)));
  return call.tuple({build.mul(gate(3), build.unary(op::Tanh, cell)), cell});
}

}  // namespace

OpRows recurrentOps() {
  return {
      {"lstm gru rnn_tanh rnn_relu", importLayers},
      {"_pack_padded_sequence", importPack, "Needs the Module API."},
      {"_pad_packed_sequence", importUnpack},
      {"lstm_cell", importLstmCell},
      {"gru_cell", importGruCell},
      {"rnn_tanh_cell", importRnnCell<op::Tanh>},
      {"rnn_relu_cell", importRnnCell<op::Relu>},
  };
}

}  // namespace tomnn::torch
