#include "eval/source_program.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "eval/tensors.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/recurrent.hpp"
#include "ops/inference.hpp"
#include "ops/interpreter.hpp"

namespace tomnn::check {
namespace {

// A body would read a weight from its file in every iteration. A larger one is a table, of which it reads little.
ConstantPtr heldForBody(const ConstantPtr& tensor) {
  constexpr int64_t kLargestHeldBytes = 64 << 20;
  return tensor->byteSize() <= kLargestHeldBytes ? computed(tensor, Layout::NCHW) : tensor;
}

// The frameworks leave a float that does not fit undefined. On x86 they give the lowest integer, as the runtime does.
ConstantPtr castToInteger(const Constant& reals, Element element) {
  const float limit = element == Element::I32 ? 0x1p31F : 0x1p63F;
  Ints values;
  for (const float real : toFloats(reals))
    values.push_back(static_cast<int64_t>(std::abs(real) < limit ? real : -limit));
  return intConstant(element, reals.dims(), values);
}

bool isPartOfAttention(const Node& node) {
  const std::vector<SourceNode>& sources = node.parent()->graph().sources;
  return !node.origins.empty() && sources[node.origins[0]].op.find("ttention") != std::string::npos;
}

// The attention ops of ONNX Runtime and PyTorch give zeros for a query whose keys are all masked.
ConstantPtr withMaskedRowsZero(const ConstantPtr& shares, const Constant& scores) {
  Floats values = toFloats(*shares);
  const Floats given = toFloats(scores);
  for (size_t i = 0; i < values.size(); ++i) values[i] = given[i] == -HUGE_VALF ? 0 : values[i];
  return floatConstant(shares->dims(), values);
}

// Computes each result at once, where folding leaves a recipe.
class EagerInterpreter final : public Interpreter {
 public:
  EagerInterpreter(RunState& state, bool hasBodies)
      : Interpreter(state.stepsLeft), state_(state), hasBodies_(hasBodies) {}

 private:
  Constants evaluate(const Node& node, const Constants& operands) override {
    if (node.is(op::Constant)) {
      ConstantPtr& held = constants_[node.result()];
      const ConstantPtr& value = node.get(attr::value);
      if (!held) held = hasBodies_ ? heldForBody(value) : tagged(value, Layout::NCHW);
      return {held};
    }
    Constants results = resultsOf(node, operands);
    for (ConstantPtr& result : results) result = computed(result, Layout::NCHW);
    if (hasBodies_) state_.spend(results);
    return results;
  }

  void observe(const Node& node, Constants& results) override {
    if (state_.observer) state_.observer(node, results);
  }

  Constants resultsOf(const Node& node, const Constants& operands) {
    if (node.is(op::Rnn) || node.is(op::Gru) || node.is(op::Lstm))
      return evaluateRecurrence(*node.op, operands, node.attributes);
    // The frameworks leave this undefined, so such inputs prove nothing.
    const bool divides = node.is(op::Div) || node.is(op::Mod) || node.is(op::FloorMod);
    if (divides && !isFloat(operands[1]->element()) && operands[0]->count() > 0)
      require(std::ranges::count(toInts(*operands[1]), 0) == 0, "an integer is divided by zero");
    if (node.is(op::Cast) && isFloat(operands[0]->element())) {
      const Element to = node.result()->type.element;
      if (to == Element::I32 || to == Element::I64) return {castToInteger(*operands[0], to)};
    }
    if (node.is(op::Softmax) && isPartOfAttention(node))
      return {withMaskedRowsZero(Interpreter::evaluate(node, operands)[0], *operands[0])};
    if (!node.is(op::RandomUniform) && !node.is(op::RandomNormal)) return Interpreter::evaluate(node, operands);
    state_.drewRandomNumbers = true;
    const Ints dims = toInts(*operands[0]);
    return {node.is(op::RandomUniform) ? drawUniform(dims, node.get(attr::low), node.get(attr::high))
                                       : drawNormal(dims, node.get(attr::mean), node.get(attr::scale))};
  }

  RunState& state_;
  bool hasBodies_;
  std::unordered_map<const Value*, ConstantPtr> constants_;
};

}  // namespace

Constants SourceProgram::evaluate(const Step& step, const Constants& reads, RunState& state) const {
  EagerInterpreter interpreter(state, !step.node->regions().empty());
  const auto operands = std::ssize(step.node->operands());
  for (auto i = operands; i < std::ssize(reads); ++i) interpreter.bind(step.reads[i], heldForBody(reads[i]));
  return interpreter.run(*step.node, {reads.begin(), reads.begin() + operands});
}

Precision SourceProgram::precisionOf(const Node& node) const {
  Precision precision{
      .roundsActivations = node.is(op::Quantize) || (node.is(op::Dequantize) && !node.operand(0)->constant()),
      .hasTanhGelu = node.is(op::GeluTanh) || node.is(op::Tanh)};
  if (node.is(op::Dequantize)) precision.codeBits = static_cast<int>(node.get(attr::bits));
  for (const Value* operand : node.operands()) {
    const ConstantPtr constant = operand->constant();
    if (!constant) continue;
    if (const Encoding* encoding = constant->encoding()) {
      precision.add(encoding->kind == Encoding::Kind::Half ? Precision{.hasHalves = true}
                                                           : Precision{.codeBits = encoding->bits});
    } else if (constant->element() == Element::I8 || constant->element() == Element::U8) {
      precision.add({.codeBits = 8});
    }
  }
  return precision;
}

std::vector<Program::Body> SourceProgram::bodiesOf(const Node& node) const {
  std::vector<Body> bodies;
  for (const Region* region : node.regions()) bodies.push_back({region, node.is(op::Loop)});
  return bodies;
}

std::vector<std::string> outputNamesOf(const Graph& graph) {
  std::vector<std::string> names;
  for (const Port& output : graph.outputs) names.push_back(output.name);
  return names;
}

Constants evaluateRecurrence(const OpDef& cell, const Constants& operands, const Attributes& attributes) {
  Graph steps;
  Builder build(steps, Builder::Folding::Small);
  for (const ConstantPtr& operand : operands) steps.main().addArgument({operand->element(), toDims(operand->dims())});
  const Values& arguments = steps.main().arguments();
  // For its shape rule, which the expansion relies on.
  build.create(cell, arguments, attributes);
  steps.main().terminator().setOperands(expandRecurrence(build, Recurrence::of(cell, arguments, attributes)));
  const SourceProgram program(steps);
  // The sequence's length bounds this loop.
  RunState state{.stepsLeft = INT64_MAX};
  return Run(program, operands, state).results();
}

}  // namespace tomnn::check
