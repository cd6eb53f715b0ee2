#include "ops/expansions/recurrent.hpp"

#include <algorithm>

#include "ops/expansions/ops.hpp"
#include "ops/inference.hpp"
#include "support/bounds.hpp"

namespace tomnn {
namespace {

constexpr int64_t kLargestHiddenSize = int64_t{1} << 24;

std::vector<Activation> activationsOf(const Attributes& attributes) {
  const Floats& alphas = attributes.get(attr::alphas);
  const Floats& betas = attributes.get(attr::betas);
  const std::string allNames = attributes.get(attr::activations);
  std::vector<Activation> result;
  for (std::string_view names = allNames; !names.empty();) {
    const size_t index = result.size();
    require(index < alphas.size() && index < betas.size(), "an activation lacks its parameters");
    const std::string_view name = names.substr(0, names.find(' '));
    result.push_back({std::string(name), alphas[index], betas[index]});
    names.remove_prefix(std::min(name.size() + 1, names.size()));
  }
  return result;
}

void requireFloats(const Value* value, std::string_view role, const Dims& dims) {
  const Type wanted{Element::F32, dims};
  require(compatible(value->type, wanted), role, " must be ", describe(wanted), ", not ", describe(value->type));
}

constexpr auto kCellKeys = takes<attr::hidden, attr::direction, attr::activations, attr::alphas, attr::betas,
                                 attr::clip, attr::resetAfter, attr::coupled>;

Types inferRecurrence(const Call& call) {
  const Recurrence cell = Recurrence::of(*call.node.op, call.node.operands(), call.attributes);
  requireFloats(cell.x, "the sequence", unknownDims(3));
  const Dims x = call.type(0).shape.value_or(unknownDims(3));
  const int64_t directions = cell.directions();
  const int64_t rows = cell.gates() * cell.hidden;
  requireFloats(cell.w, "the input weights", {directions, rows, x[2]});
  requireFloats(cell.r, "the recurrent weights", {directions, rows, cell.hidden});
  requireFloats(cell.bias, "the bias", {directions, 2 * rows});
  const Dims state{directions, x[1], cell.hidden};
  for (const Value* first : cell.states) requireFloats(first, "an initial state", state);
  if (cell.peepholes) requireFloats(cell.peepholes, "the peepholes", {directions, 3 * cell.hidden});
  if (cell.lengths) {
    const Type& lengths = cell.lengths->type;
    require(compatible(lengths, {lengths.element, Dims{x[1]}}), "each sequence must have one length, unlike in ",
            describe(lengths));
  }
  Types results(1 + cell.stateCount(), Type{Element::F32, state});
  results[0].shape = Dims{x[0], directions, x[1], cell.hidden};
  return results;
}

template <const OpDef& cell>
Values expandCell(Builder& build, const Values& operands, const Attributes& attributes) {
  return expandRecurrence(build, Recurrence::of(cell, operands, attributes));
}

}  // namespace

Recurrence Recurrence::of(const OpDef& cell, const Values& operands, const Attributes& attributes) {
  Recurrence result{&cell, operands[0], operands[1], operands[2], operands[3]};
  size_t next = 4;
  while (result.states.size() < result.stateCount()) result.states.push_back(operands[next++]);
  if (next < operands.size() && !isFloat(operands[next]->type.element)) result.lengths = operands[next++];
  if (next < operands.size() && &cell == &op::Lstm) result.peepholes = operands[next++];
  require(next == operands.size(), "the lengths must be integers, and precede any peepholes");

  result.hidden = attributes.get(attr::hidden);
  require(result.hidden > 0, "the hidden size cannot be ", result.hidden);
  requireAtMost(result.hidden, kLargestHiddenSize, "hidden units");
  result.direction = attributes.get(attr::direction);
  require(result.direction == "forward" || result.direction == "reverse" || result.direction == "both", "'",
          result.direction, "' is not a direction");
  result.activations = activationsOf(attributes);
  const size_t needed = result.usualActivations().size() * result.directions();
  require(result.activations.empty() || result.activations.size() == needed, "there must be ", needed,
          " activations, not ", result.activations.size());
  result.clip = attributes.get(attr::clip);
  require(result.clip >= 0, "the clip ", result.clip, " must be positive");
  result.resetAfter = attributes.get(attr::resetAfter);
  result.coupled = attributes.get(attr::coupled);
  return result;
}

Values Recurrence::operands() const {
  Values result{x, w, r, bias};
  result.insert(result.end(), states.begin(), states.end());
  if (lengths) result.push_back(lengths);
  if (peepholes) result.push_back(peepholes);
  return result;
}

Attributes Recurrence::attributes() const {
  Attributes result{{attr::hidden, hidden}, {attr::direction, direction}};
  if (!activations.empty()) {
    std::vector<std::string> names;
    Floats alphas;
    Floats betas;
    for (const Activation& activation : activations) {
      names.push_back(activation.name);
      alphas.push_back(activation.alpha);
      betas.push_back(activation.beta);
    }
    result.set({attr::activations, join(names, " ")});
    result.set({attr::alphas, alphas});
    result.set({attr::betas, betas});
  }
  if (clip != 0) result.set({attr::clip, clip});
  if (resetAfter) result.set({attr::resetAfter, true});
  if (coupled) result.set({attr::coupled, true});
  return result;
}

int64_t Recurrence::gates() const {
  if (cell == &op::Lstm) return 4;
  return cell == &op::Gru ? 3 : 1;
}

size_t Recurrence::stateCount() const { return cell == &op::Lstm ? 2 : 1; }

std::vector<Activation> Recurrence::usualActivations() const {
  if (cell == &op::Lstm) return {{"sigmoid"}, {"tanh"}, {"tanh"}};
  if (cell == &op::Gru) return {{"sigmoid"}, {"tanh"}};
  return {{"tanh"}};
}

const OpDef op::Rnn{"Rnn", 5, 6, inferRecurrence, evaluateBy<expandCell<op::Rnn>>, {}, kCellKeys};
const OpDef op::Gru{"Gru", 5, 6, inferRecurrence, evaluateBy<expandCell<op::Gru>>, {}, kCellKeys};
const OpDef op::Lstm{"Lstm", 6, 8, inferRecurrence, evaluateBy<expandCell<op::Lstm>>, {}, kCellKeys};

}  // namespace tomnn
