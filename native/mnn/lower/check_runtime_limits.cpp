// Refuses what the runtime cannot hold: a rank above its limit, a size or an integer constant beyond 32 bits. It
// changes nothing.
#include <algorithm>
#include <limits>

#include "mnn/ops/ops.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

constexpr int64_t kLowest = std::numeric_limits<int32_t>::min();
constexpr int64_t kHighest = std::numeric_limits<int32_t>::max();

std::optional<int64_t> firstBeyond32Bits(const Constant& constant) {
  if (constant.element() != Element::I64 && constant.element() != Element::U64 && constant.element() != Element::U32)
    return std::nullopt;
  Tensor tile(constant.element(), {std::min<int64_t>(constant.count(), 1 << 16)});
  Ints values;
  for (int64_t first = 0; first < constant.count(); first += tile.count()) {
    values.resize(static_cast<size_t>(std::min(tile.count(), constant.count() - first)));
    constant.read(first, std::ssize(values), tile.data());
    widenIntegers(constant.element(), tile.data(), values.data(), values.size());
    const int64_t lowest = isSigned(constant.element()) ? kLowest : 0;
    const auto found = std::ranges::find_if(values, [&](int64_t value) { return value < lowest || value > kHighest; });
    if (found != values.end()) return *found;
  }
  return std::nullopt;
}

// Whether the use gives the same result with the constant clamped to 32 bits, when all that it meets fits in them.
bool toleratesClamping(const Use& use, int64_t value, int depth = 4) {
  const Node& node = *use.node;
  if (node.is(op::Loop)) return use.index == 0;
  if (node.is(mnn_op::StridedSlice) || node.is(op::Slice)) return use.index > 0;
  if (isOneOf(node, {&op::Equal, &op::NotEqual, &op::Greater, &op::GreaterOrEqual})) return true;
  if (node.is(value > 0 ? op::Min : op::Max)) return true;
  const bool handsItOn =
      isOneOf(node, {&op::Concat, &op::Select, &op::Reshape, &op::Squeeze, &op::Unsqueeze, &op::Gather});
  return handsItOn && depth > 0 && std::ranges::all_of(node.result()->uses(), [&](const Use& next) {
           return toleratesClamping(next, value, depth - 1);
         });
}

void checkConstant(const Value& value, const Graph& graph) {
  const std::optional<int64_t> beyond = firstBeyond32Bits(*value.constant());
  if (!beyond) return;
  for (const Use& use : value.uses()) {
    if (isSigned(value.type.element) && toleratesClamping(use, *beyond)) continue;
    std::vector<Diagnostic> found{
        {.code = Code::ValueOutOfRange,
         .message = cat("the constant ", *beyond, " does not fit the runtime's 32-bit integers"),
         .hint = "Compute this part outside the model, and cut it off with --inputs or --outputs."}};
    graph.locate(found, use.node->origins);
    throw Failure(std::move(found));
  }
}

void checkShape(const Type& type) {
  if (!type.hasRank()) return;
  if (type.rank() > limits::kRuntimeRank) {
    fail(Code::LimitExceeded,
         cat("a tensor of rank ", type.rank(), " is more than the runtime's ", limits::kRuntimeRank));
  }
  // An open size is at least 1 when the model is of any use.
  int64_t count = 1;
  bool fits = true;
  for (const Dim& dim : type.dims()) {
    if (!dim.isStatic()) continue;
    fits = fits && dim.value() <= kHighest && count * dim.value() <= kHighest;
    if (fits) count *= dim.value();
  }
  if (!fits)
    fail(Code::LimitExceeded, cat("a tensor of ", describe(type), " has more elements than the runtime can index"));
}

// Where the rank is unknown, no shape rule has checked them.
void checkAxes(const Attributes& attributes) {
  Ints axes = attributes.has(attr::axes) ? attributes.get(attr::axes) : Ints{};
  if (attributes.has(attr::axis)) axes.push_back(attributes.get(attr::axis));
  for (const int64_t axis : axes) {
    if (axis < -limits::kRuntimeRank || axis >= limits::kRuntimeRank)
      fail(Code::LimitExceeded, cat("axis ", axis, " needs a rank of more than the runtime's ", limits::kRuntimeRank));
  }
}

}  // namespace

bool checkRuntimeLimits(Node& node, Rewriter& rewriter) {
  for (const Value* result : node.results()) checkShape(result->type);
  if (!node.op->isMnn()) checkAxes(node.attributes);
  if (node.is(op::Return)) {
    for (const Value* argument : node.parent()->arguments()) checkShape(argument->type);
  }
  if (node.is(op::Constant)) checkConstant(*node.result(), rewriter.graph());
  if (node.op->has(kRandom)) {
    rewriter.remark(Severity::Warning, Code::RuntimeLimit,
                    "The model draws random numbers. The runtime's differ from the source framework's, and are the "
                    "same on every run.");
  }
  return false;
}

}  // namespace tomnn
