// When a node is replaced by its results, and how they are computed.
#include <algorithm>

#include "ops/builder.hpp"
#include "ops/constants/recipe.hpp"
#include "ops/folding_budget.hpp"
#include "ops/inference.hpp"

namespace tomnn {
namespace {

using Folding = Builder::Folding;

// What importers fold.
constexpr int64_t kSmallElements = 4096;
// How much one fold may add to the file.
constexpr int64_t kGrowthBytes = 64 << 10;
// The same where the file would otherwise hold a computation and no input: its results are all there is.
constexpr int64_t kInputlessGrowthBytes = 16 << 20;
// The most that an op without a recipe may read or give.
constexpr int64_t kEagerBytes = 256 << 20;

// In the file, where every integer but a byte takes 32 bits.
int64_t storedBytes(Element element, int64_t count) {
  return element == Element::I8 || element == Element::U8 ? count : std::min(count, INT64_MAX / 8) * 4;
}

int64_t storedBytes(const Constant& constant) {
  const Encoding* encoding = constant.encoding();
  if (encoding == nullptr) return storedBytes(constant.element(), constant.count());
  return constant.count() * encoding->bits / 8 + (encoding->scales ? encoding->scales->byteSize() : 0);
}

int64_t storedBytes(std::span<const ConstantPtr> constants) {
  int64_t bytes = 0;
  for (const ConstantPtr& constant : constants) bytes += storedBytes(*constant);
  return bytes;
}

Constants fromContents(const Node& node) {
  Constants results;
  for (const Value* result : node.results()) {
    const std::optional<Ints> numbers = result->type.contents ? toNumbers(*result->type.contents) : std::nullopt;
    if (!numbers) return {};
    results.push_back(intConstant(result->type.element, result->type.staticDims(), *numbers));
  }
  return results;
}

// An empty tensor is known by its type alone.
ConstantPtr knownValue(const Value& value) {
  if (value.producedBy(op::Constant) != nullptr || value.type.count() != 0) return value.constant();
  return std::make_shared<Tensor>(value.type.element, value.type.staticDims());
}

Constants fromEmptiness(const Node& node) {
  Constants results;
  for (const Value* result : node.results()) {
    results.push_back(knownValue(*result));
    if (!results.back()) return {};
  }
  return results;
}

// A large result of an op without a recipe is computed when it is read, so that it is never held with all the others.
ConstantPtr deferredResult(const Call& call, const Type& type) {
  auto twin = std::make_shared<Node>();
  twin->op = call.node.op;
  twin->attributes = call.attributes;
  const Constants operands(call.constants.begin(), call.constants.end());
  Hash kind = Hash(twin->op->name).add(twin->attributes.hash());
  for (const ConstantPtr& operand : operands) kind.add(operand->dims());
  return recipe::deferred(type.element, type.staticDims(), kind, operands, [twin, operands, type] {
    return twin->op->evaluate(BoundCall(*twin, operands).call(), {type})[0];
  });
}

Constants evaluateBodies(const Call& call, const Types& types) {
  const Values captured = capturedValues(call.node);
  if (!std::ranges::all_of(captured, [](const Value* value) { return value->constant() != nullptr; })) return {};
  try {
    return call.node.op->evaluate(call, types);
  } catch (const Failure& failure) {
    const Code code = failure.diagnostics.front().code;
    if (code != Code::LimitExceeded && code != Code::UnsupportedOp) throw;
    return {};  // Too long, or random: the runtime will run it.
  }
}

}  // namespace

Constants Builder::fold(const Node& node) const {
  if (folding_ == Folding::None || node.op->evaluate == nullptr || node.is(op::Constant)) return {};
  if (Constants known = fromContents(node); !known.empty()) return known;
  if (Constants empty = fromEmptiness(node); !empty.empty()) return empty;
  Constants operands;
  for (const Value* operand : node.operands()) {
    operands.push_back(knownValue(*operand));
    if (!operands.back()) return {};
  }

  const BoundCall bound(node, std::move(operands));
  const Call call = bound.call();
  const Types types = node.op->infer(call);
  if (folding_ == Folding::Forced) return node.op->evaluate(call, types);

  int64_t largest = 0;
  int64_t resultBytes = 0;
  for (const Type* type : call.types) largest = std::max(largest, type->count().value_or(0));
  for (const Type& type : types) {
    largest = std::max(largest, type.count().value_or(0));
    resultBytes += storedBytes(type.element, type.count().value_or(0));
  }
  if (folding_ == Folding::Small && largest > kSmallElements) return {};

  // A product of matrices may grow: it is nearly always a weight, and far too slow to leave to every run.
  const int64_t operandBytes = storedBytes(call.constants);
  const int64_t budget = operandBytes * (node.is(op::MatMul) ? 64 : 1) +
                         (graph_.main().arguments().empty() ? kInputlessGrowthBytes : kGrowthBytes);
  const bool mayStayEncoded =
      isFloat(types.empty() ? Element::I32 : types[0].element) && (node.op->has(kLazy) || node.is(op::Gather));
  if (resultBytes / (mayStayEncoded ? 16 : 1) > budget) return {};

  Constants results;
  const bool isLazy = node.op->has(kLazy) && (mayStayEncoded || !node.op->has(kElementwise) || node.is(op::Cast));
  const bool isEncoded = !call.constants.empty() && call.constant(0)->encoding() != nullptr;
  if (node.regions().empty() && !isLazy && std::max(operandBytes, resultBytes) > kEagerBytes) return {};
  const int64_t work = workOf(call, types);
  FoldingBudget::spend(work);
  if (!node.regions().empty()) {
    results = evaluateBodies(call, types);
  } else if (!isLazy && !isEncoded && resultBytes > kGrowthBytes && types.size() == 1) {
    results = {deferredResult(call, types[0])};
  } else {
    results = node.op->evaluate(call, types);
  }
  const bool isKept = storedBytes(results) <= budget;
  // A recipe costs nothing until it is written, and equal ones are written once.
  if (results.size() == 1 && results[0]->cost() > 0 && (!isKept || FoldingBudget::isRepeated(*results[0])))
    FoldingBudget::spend(-work);
  return isKept ? results : Constants{};
}

Constants evaluateExpansion(Expansion expansion, const Call& call) {
  Graph scratch;
  Builder build(scratch, Folding::Forced);
  Values operands;
  for (const ConstantPtr& operand : call.constants) operands.push_back(build.constant(operand));
  Constants results;
  for (const Value* result : expansion(build, operands, call.attributes)) {
    results.push_back(result->constant());
    if (!results.back()) fail(Code::Internal, cat("the expansion of ", call.node.op->name, " did not fold"));
  }
  return results;
}

}  // namespace tomnn
