// The fused recurrent cells of TensorFlow 1.
#include "import/tensorflow/table.hpp"

namespace tomnn::tensorflow {
namespace {

// Takes x and the last state; the weights, three peepholes and the bias are the node's inputs from `weights` on.
// Gives i, cs, f, o, ci, co and h.
Values lstmStep(TfNode& node, Builder& build, Value* x, Value* cell, Value* hidden, size_t weights) {
  const bool isV2 = node.op().ends_with("V2");
  Value* gates =
      build.add(build.matMul(build.concat({x, hidden}, 1), node.input(weights, 2)), node.input(weights + 4, 1));
  Value* size = build.div(build.dim(gates, 1), 4);
  const auto gate = [&](int64_t index) {
    return build.slice(gates, 1, build.mul(size, index), build.mul(size, index + 1));
  };
  const auto opened = [&](Value* sum, size_t peephole, Value* seen) {
    if (node.flag("use_peephole")) sum = build.add(sum, build.mul(seen, node.input(weights + peephole, 1)));
    return build.unary(op::Sigmoid, sum);
  };
  Value* input = opened(gate(0), 1, cell);
  Value* forget = opened(build.add(gate(isV2 ? 1 : 2), node.real("forget_bias", isV2 ? 0 : 1)), 2, cell);
  Value* candidate = build.unary(op::Tanh, gate(isV2 ? 2 : 1));
  Value* kept = build.mul(cell, forget);
  cell = build.add(kept, build.mul(candidate, input));
  if (const float limit = node.real("cell_clip", isV2 ? 0 : 3); limit > 0) cell = build.clamp(cell, -limit, limit);
  Value* output = opened(gate(3), 3, cell);
  Value* squashed = build.unary(op::Tanh, cell);
  return {input, cell, forget, output, candidate, squashed, build.mul(squashed, output)};
}

Values importLstmCell(TfNode& node, Builder& build) {
  return lstmStep(node, build, node.input(0, 2), node.input(1, 2), node.input(2, 2), 3);
}

Items importBlockLstm(TfNode& node, Builder& build) {
  Value* x = node.input(1, 3);
  const Values results =
      build.loop(build.dim(x, 0), nullptr, {node.input(2, 2), node.input(3, 2)}, [&](Value* time, const Values& state) {
        Values step = lstmStep(node, build, build.gather(x, time, 0), state[0], state[1], 4);
        step.insert(step.begin(), {nullptr, step[1], step[6]});
        return step;
      });
  Value* isInTime =
      build.unsqueeze(build.less(build.iota(build.dim(x, 0)), build.cast(node.input(0, 0), Element::I64)), {1, 2});
  Items outputs;
  for (size_t i = 2; i < results.size(); ++i) outputs.emplace_back(build.select(isInTime, results[i], 0));
  return outputs;
}

Items importGruCell(TfNode& node, Builder& build) {
  Value* hidden = node.input(1, 2);
  const auto dense = [&](Value* state, size_t weights) {
    return build.add(build.matMul(build.concat({node.input(0, 2), state}, 1), node.input(weights, 2)),
                     node.input(weights + 2, 1));
  };
  Value* gates = build.unary(op::Sigmoid, dense(hidden, 2));
  Value* size = build.div(build.dim(gates, 1), 2);
  Value* reset = build.slice(gates, 1, 0, size);
  Value* update = build.slice(gates, 1, size, kEnd);
  Value* candidate = build.unary(op::Tanh, dense(build.mul(hidden, reset), 3));
  return {reset, update, candidate, build.add(candidate, build.mul(update, build.sub(hidden, candidate)))};
}

}  // namespace

OpRows recurrentOps() {
  constexpr std::string_view kLstmOutputs = "i cs f o ci co h";
  return {
      {"LSTMBlockCell", importLstmCell, outputs(kLstmOutputs)},
      {"BlockLSTM BlockLSTMV2", importBlockLstm, outputs(kLstmOutputs)},
      {"GRUBlockCell", importGruCell, outputs("r u c h")},
  };
}

}  // namespace tomnn::tensorflow
