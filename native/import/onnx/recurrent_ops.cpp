#include <algorithm>
#include <array>

#include "import/onnx/table.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/expansions/recurrent.hpp"
#include "support/checked.hpp"

namespace tomnn::onnx {
namespace {

struct ActivationKind {
  std::string_view name;
  int parameters = 0;
  float alpha = 0;
  float beta = 0;
};

constexpr std::array<ActivationKind, 11> kActivations{{
    {"sigmoid"},
    {"tanh"},
    {"relu"},
    {"softsign"},
    {"softplus"},
    {"leakyrelu", 1, 0.01F},
    {"thresholdedrelu", 1, 1},
    {"elu", 1, 1},
    {"affine", 2, 1, 0},
    {"scaledtanh", 2, 1, 1},
    {"hardsigmoid", 2, 0.2F, 0.5F},
}};

// The lists of parameters have entries only for the activations that take them.
std::vector<Activation> readActivations(OnnxNode& node, const Recurrence& recurrence) {
  const Floats alphas = node.floats("activation_alpha", {});
  const Floats betas = node.floats("activation_beta", {});
  size_t nextAlpha = 0;
  size_t nextBeta = 0;
  const std::vector<Activation> usual = recurrence.usualActivations();
  bool allUsual = true;
  std::vector<Activation> result;
  for (std::string name : node.texts("activations")) {
    for (char& letter : name) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    const auto kind = std::ranges::find(kActivations, name, &ActivationKind::name);
    if (kind == kActivations.end()) node.refuse("activations");
    allUsual = allUsual && name == usual[result.size() % usual.size()].name;
    result.push_back({name, kind->parameters >= 1 && nextAlpha < alphas.size() ? alphas[nextAlpha++] : kind->alpha,
                      kind->parameters == 2 && nextBeta < betas.size() ? betas[nextBeta++] : kind->beta});
  }
  // Exporters list an RNN's activation twice, whatever its direction.
  if (recurrence.cell == &op::Rnn && result.size() == 2) result.resize(recurrence.directions());
  return allUsual ? std::vector<Activation>{} : result;
}

int64_t readHiddenSize(OnnxNode& node, const Value& r) {
  if (node.has("hidden_size")) return node.integer("hidden_size");
  if (!r.type.dim(2).isStatic()) fail(Code::NeedsShape, "the hidden size is not known");
  return r.type.dim(2).value();
}

Values importRecurrence(OnnxNode& node, Builder& build, Recurrence recurrence) {
  node.ignore("output_sequence");
  const bool batchFirst = node.flag("layout");
  const auto swapped = [&](Value* value) { return batchFirst ? build.transpose(value, {1, 0, 2}) : value; };
  recurrence.x = swapped(assumeRank(build, node.input(0), 3));
  recurrence.hidden = readHiddenSize(node, *recurrence.r);
  recurrence.direction = node.text("direction", "forward");
  if (recurrence.direction == "bidirectional") recurrence.direction = "both";
  recurrence.activations = readActivations(node, recurrence);
  recurrence.clip = node.real("clip", 0);
  recurrence.lengths = node.optionalInput(4);

  const int64_t directions = recurrence.directions();
  recurrence.bias = node.optionalInput(3);
  if (!recurrence.bias) {
    recurrence.bias = build.fill({directions, checkedMul(2 * recurrence.gates(), recurrence.hidden)}, Element::F32, 0);
  }
  for (size_t index = 5; index < 5 + recurrence.stateCount(); ++index) {
    recurrence.states.push_back(
        node.hasInput(index)
            ? swapped(assumeRank(build, node.input(index), 3))
            : build.fill({directions, build.dim(recurrence.x, 1), recurrence.hidden}, Element::F32, 0));
  }

  Values results = build.create(*recurrence.cell, recurrence.operands(), recurrence.attributes());
  if (batchFirst) results[0] = build.transpose(results[0], {2, 0, 1, 3});
  for (size_t index = 1; index < results.size(); ++index) {
    // An empty sequence has no last state; ONNX Runtime gives zeros.
    if (recurrence.lengths && node.wantsOutput(index)) {
      results[index] = build.select(build.unsqueeze(build.greater(recurrence.lengths, 0), {1}), results[index], 0);
    }
    results[index] = swapped(results[index]);
  }
  return results;
}

Values importRnn(OnnxNode& node, Builder& build) {
  return importRecurrence(node, build, {.cell = &op::Rnn, .w = node.input(1), .r = node.input(2)});
}

Values importGru(OnnxNode& node, Builder& build) {
  return importRecurrence(
      node, build,
      {.cell = &op::Gru, .w = node.input(1), .r = node.input(2), .resetAfter = node.flag("linear_before_reset")});
}

Values importLstm(OnnxNode& node, Builder& build) { return lstmWith(node, build, node.input(1), node.input(2)); }

}  // namespace

Values lstmWith(OnnxNode& node, Builder& build, Value* w, Value* r) {
  return importRecurrence(
      node, build,
      {.cell = &op::Lstm, .w = w, .r = r, .peepholes = node.optionalInput(7), .coupled = node.flag("input_forget")});
}

OpRows recurrentOps() {
  constexpr std::string_view kNote = "Lengths, unusual gates and quantised weights need the Module API.";
  return {
      {"GRU", importGru, "Lengths, unusual gates, quantised weights and large sizes need the Module API."},
      {"LSTM", importLstm, kNote},
      {"RNN", importRnn, kNote},
  };
}

}  // namespace tomnn::onnx
