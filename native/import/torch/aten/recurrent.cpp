#include "ops/expansions/recurrent.hpp"

#include "import/torch/aten/table.hpp"
#include "ops/expansions/ops.hpp"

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

// (x, states, parameters, has biases, layers, dropout, training, bidirectional, batch first)
template <const OpDef& cell, bool usesRelu = false>
Object importLayers(AtenCall& call, Builder& build) {
  if (call.peek(3).isSequence()) AtenCall::refuse("a packed sequence");
  const Values states = &cell == &op::Lstm ? call.tensorList(1) : Values{call.tensor(1)};
  const Values parameters = call.tensorList(2);
  const int64_t layers = call.integer(4);
  const int64_t directions = call.flag(7) ? 2 : 1;
  const int64_t each = directions * (call.flag(3) ? 4 : 2);
  if (layers < 1 || std::ssize(parameters) != layers * each) AtenCall::refuse("a projection");
  const bool isTraining = call.flag(6);
  if (call.real(5) > 0 && isTraining && layers > 1) AtenCall::refuse("dropout in training mode");
  const Ints order = call.flag(8) ? Ints{1, 0, 2} : Ints{0, 1, 2};

  Value* x = build.transpose(call.tensor(0), order);
  std::vector<Values> lastStates(states.size());
  for (int64_t index = 0; index < layers; ++index) {
    Recurrence layer{
        .cell = &cell, .x = x, .direction = directions == 2 ? "both" : "forward", .resetAfter = &cell == &op::Gru};
    if (usesRelu) layer.activations.assign(static_cast<size_t>(directions), {"relu"});
    require(parameters[index * each + 1]->type.rank() == 2 && states.size() == layer.stateCount(),
            "the weights or states do not fit");
    setWeights(build, layer,
               std::span(parameters).subspan(static_cast<size_t>(index * each), static_cast<size_t>(each)));
    for (Value* state : states) {
      require(state->type.rank() == 3, "a state needs 3 axes, not ", describe(state->type));
      layer.states.push_back(layers == 1 ? state : build.slice(state, 0, index * directions, (index + 1) * directions));
    }
    const Values results = build.create(cell, layer.operands(), layer.attributes());
    x = directions == 1 ? build.squeeze(results[0], {1})
                        : build.reshapeKeeping(build.transpose(results[0], {0, 2, 1, 3}), {0, 0, 2 * layer.hidden});
    for (size_t i = 0; i < states.size(); ++i) lastStates[i].push_back(results.at(i + 1));
  }
  Values results{build.transpose(x, order)};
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
  constexpr std::string_view kNote = "Without packed sequences or projections.";
  return {
      {"lstm", importLayers<op::Lstm>, kNote},
      {"gru", importLayers<op::Gru>, kNote},
      {"rnn_tanh", importLayers<op::Rnn>, kNote},
      {"rnn_relu", importLayers<op::Rnn, true>, kNote},
      {"lstm_cell", importLstmCell},
      {"gru_cell", importGruCell},
      {"rnn_tanh_cell", importRnnCell<op::Tanh>},
      {"rnn_relu_cell", importRnnCell<op::Relu>},
  };
}

}  // namespace tomnn::torch
