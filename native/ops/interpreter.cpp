#include "ops/interpreter.hpp"

#include "ops/constants/recipes.hpp"
#include "ops/folding_budget.hpp"
#include "ops/inference.hpp"
#include "ops/ops.hpp"

namespace tomnn {
namespace {

// A step takes as long as this many elements, however small its tensors are.
constexpr int64_t kWorkOfAStep = 512;

int64_t scalarOf(const ConstantPtr& constant) {
  require(constant->count() == 1, "a condition or a trip count must be one number");
  return toInts(*constant)[0];
}

}  // namespace

ConstantPtr stacked(Constants entries, const Type& entryType) {
  if (entries.empty()) {
    Ints dims{0};
    for (const Dim& dim : entryType.shape.value_or(Dims{})) dims.push_back(dim.isStatic() ? dim.value() : 0);
    return std::make_shared<Tensor>(entryType.element, dims);
  }
  Ints dims = entries[0]->dims();
  dims.insert(dims.begin(), 1);
  const Ints first = entries[0]->dims();
  for (ConstantPtr& entry : entries) {
    require(entry->dims() == first, "a loop's stacked values differ in shape");
    entry = recipe::reshaped(entry, dims);
  }
  return load(recipe::concatenated(entries, 0));
}

Constants Interpreter::valuesOf(const Values& values) const {
  Constants constants;
  for (const Value* value : values) {
    const auto found = values_.find(value);
    constants.push_back(found != values_.end() ? found->second : value->constant());
    if (!constants.back()) fail(Code::NeedsConstant, "a body uses a value that is not constant");
  }
  return constants;
}

Constants Interpreter::run(const Region& region, const Constants& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) values_[region.arguments()[i]] = arguments[i];
  for (const Node& node : region) {
    Constants results = run(node, valuesOf(node.operands()));
    observe(node, results);
    for (size_t i = 0; i < results.size(); ++i) values_[node.result(i)] = results[i];
  }
  return valuesOf(region.results());
}

Constants Interpreter::run(const Node& node, const Constants& operands) {
  if (--steps_ < 0) fail(Code::LimitExceeded, "evaluating a loop takes too many steps");
  if (node.is(op::If)) return run(*node.regions()[scalarOf(operands[0]) != 0 ? 0 : 1], {});
  if (node.is(op::Loop)) return runLoop(node, operands);
  return evaluate(node, operands);
}

Constants Interpreter::evaluate(const Node& node, const Constants& operands) {
  if (node.op->evaluate == nullptr) fail(Code::UnsupportedOp, cat(node.op->name, " cannot be evaluated"));
  const BoundCall bound(node, operands);
  const Types types = node.op->infer(bound.call());
  FoldingBudget::spend(kWorkOfAStep + workOf(bound.call(), types));
  return node.op->evaluate(bound.call(), types);
}

Constants Interpreter::runLoop(const Node& loop, const Constants& operands) {
  const Region& body = *loop.regions()[0];
  Constants carried(operands.begin() + 2, operands.end());
  const size_t firstStacked = 1 + carried.size();
  std::vector<Constants> stacks(body.results().size() - firstStacked);
  bool goesOn = scalarOf(operands[1]) != 0;
  for (int64_t iteration = 0; goesOn && iteration < scalarOf(operands[0]); ++iteration) {
    if (--steps_ < 0) fail(Code::LimitExceeded, "evaluating a loop takes too many steps");
    FoldingBudget::spend(kWorkOfAStep);
    carried.insert(carried.begin(), intConstant(Element::I64, {}, Ints{iteration}));
    const Constants results = run(body, carried);
    goesOn = scalarOf(results[0]) != 0;
    carried.assign(results.begin() + 1, results.begin() + static_cast<ptrdiff_t>(firstStacked));
    for (size_t i = 0; i < stacks.size(); ++i) stacks[i].push_back(results[firstStacked + i]);
  }
  for (size_t i = 0; i < stacks.size(); ++i)
    carried.push_back(stacked(stacks[i], body.results()[firstStacked + i]->type));
  return carried;
}

}  // namespace tomnn
