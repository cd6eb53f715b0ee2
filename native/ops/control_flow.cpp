// If, Loop and Require.
#include "ops/inference.hpp"
#include "ops/interpreter.hpp"
#include "ops/ops.hpp"
#include "ops/require.hpp"

namespace tomnn::op {
namespace {

// A longer constant loop is left to the runtime.
constexpr int64_t kFoldingSteps = 20'000;

void requireCondition(const Type& type) {
  require(type.element == Element::Bool && type.count().value_or(1) == 1, "a condition must be one boolean");
}

// What is known of a body's value outside it. Its symbols may stand for something else in each iteration.
Type outside(Type type) {
  type.contents.reset();
  if (!type.shape) return type;
  for (Dim& dim : *type.shape) dim = dim.isStatic() ? dim : Dim::unknown();
  return type;
}

Types inferIf(const Call& call) {
  requireCondition(call.type(0));
  const std::vector<Region*>& branches = call.node.regions();
  require(branches.size() == 2 && branches[0]->arguments().empty() && branches[1]->arguments().empty() &&
              branches[0]->results().size() == branches[1]->results().size(),
          "the two branches must give the same number of results");
  Types types;
  for (size_t i = 0; i < branches[0]->results().size(); ++i) {
    const Type& a = branches[0]->results()[i]->type;
    const Type& b = branches[1]->results()[i]->type;
    require(a.element == b.element, "the branches' results ", describe(a), " and ", describe(b), " differ in type");
    types.push_back(unite(a, b));
  }
  return types;
}

Types inferLoop(const Call& call) {
  requireInteger(call, 0);
  require(call.type(0).count().value_or(1) == 1, "a trip count must be one number");
  requireCondition(call.type(1));
  require(call.node.regions().size() == 1, "a loop has one body");
  const Region& body = *call.node.regions()[0];
  const size_t carried = call.arity() - 2;
  require(body.arguments().size() == 1 + carried && body.results().size() >= 1 + carried,
          "a loop's body does not fit its ", carried, " carried values");
  requireCondition(body.results()[0]->type);
  Types types;
  for (size_t i = 1; i <= carried; ++i) {
    const Type& argument = body.arguments()[i]->type;
    require(compatible(argument, call.type(i + 1)) && compatible(argument, body.results()[i]->type),
            "a carried value of ", describe(argument), " changes its type");
    Type type = unite(argument, call.type(i + 1));
    types.push_back(type.withElement(type.element));
  }
  const Dim always(1);
  const bool runsToCount = call.type(1).contents == Dims{always} && body.results()[0]->type.contents == Dims{always};
  const Dim count = call.type(0).contents.value_or(Dims{Dim::unknownSigned()})[0];
  const Dim iterations = runsToCount && !count.mayBeNegative() ? count : Dim::unknown();
  for (size_t i = 1 + carried; i < body.results().size(); ++i) {
    Type type = outside(body.results()[i]->type);
    if (type.shape) type.shape->insert(type.shape->begin(), iterations);
    types.push_back(std::move(type));
  }
  return types;
}

Constants evaluateControlFlow(const Call& call, const Types& /*results*/) {
  return Interpreter(kFoldingSteps).run(call.node, {call.constants.begin(), call.constants.end()});
}

// Without its contents, which would fold it away.
Types inferRequire(const Call& call) {
  requireCondition(call.type(0));
  return {call.type(1).withElement(call.type(1).element)};
}

Constants evaluateRequire(const Call& call, const Types& /*results*/) {
  require(toInts(*call.constant(0))[0] != 0, "a branch is taken that cannot run on tensors of these sizes");
  return {call.constant(1)};
}

}  // namespace

const OpDef If{"If", 1, 1, inferIf, evaluateControlFlow};
const OpDef Loop{"Loop", 2, OpDef::kMany, inferLoop, evaluateControlFlow};
const OpDef Require{"Require", 2, 2, inferRequire, evaluateRequire};

}  // namespace tomnn::op
