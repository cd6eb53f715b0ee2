#include "eval/inputs/input_plan.hpp"

#include "eval/tensors.hpp"

namespace tomnn::check {
namespace {

using Kind = InputPlan::Kind;

ConstantPtr draw(const InputPlan& plan, int64_t seed) {
  Random random(Hash(plan.name).add(static_cast<uint64_t>(seed)));
  auto reals = std::make_shared<Tensor>(Element::F32, plan.shape);
  if (plan.kind == Kind::Reals) {
    for (float& value : reals->elements<float>())
      value = static_cast<float>(plan.low) + static_cast<float>(plan.high - plan.low) * random.share();
    return reals;
  }
  Ints values(static_cast<size_t>(reals->count()), plan.low);
  if (plan.kind == Kind::Integers) {
    for (int64_t& value : values) value += static_cast<int64_t>(random.next() % (plan.high - plan.low + 1));
  } else if (plan.kind == Kind::Mask) {
    const int64_t row = plan.shape.back();
    for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = i % row < row - row / 4 ? 1 : 0;
  }
  return intConstant(plan.element, plan.shape, values);
}

}  // namespace

Constants drawInputs(Constants given, const InputPlans& plans, const Graph& graph, int64_t seed) {
  for (size_t i = 0; i < given.size(); ++i) {
    if (!given[i]) given[i] = tagged(draw(plans[i], seed), graph.main().arguments()[i]->layout);
  }
  return given;
}

bool drawsOtherInputs(const Constants& given, const InputPlans& plans, const InputPlans& others) {
  for (size_t i = 0; i < given.size(); ++i) {
    if (!given[i] && plans[i] != others[i]) return true;
  }
  return false;
}

InputPlans withPositiveReals(InputPlans plans) {
  for (InputPlan& plan : plans) {
    if (plan.kind == Kind::Reals) plan.low = 0;
  }
  return plans;
}

InputPlans withFalseConditions(InputPlans plans) {
  for (InputPlan& plan : plans) {
    if (plan.kind == Kind::Constant && plan.element == Element::Bool) plan.low = plan.high = 0;
  }
  return plans;
}

}  // namespace tomnn::check
