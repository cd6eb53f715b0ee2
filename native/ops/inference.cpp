#include "ops/inference.hpp"

#include <algorithm>

#include "support/limits.hpp"

namespace tomnn {
namespace {

Dim broadcastDim(const Dim& a, const Dim& b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  if (a.isStatic() || b.isStatic()) return a.isStatic() ? a : b;
  return a.hash() < b.hash() ? Dim::opaque("broadcast", {a, b}) : Dim::opaque("broadcast", {b, a});
}

}  // namespace

void requireFloat(const Call& call, size_t operand) {
  if (isFloat(call.type(operand).element)) return;
  fail(Code::UnsupportedType, cat(call.node.op->name, " takes floats, not ", describe(call.type(operand))));
}

void requireInteger(const Call& call, size_t operand) {
  if (isFloat(call.type(operand).element)) {
    fail(Code::InvalidGraph, cat(call.node.op->name, " takes integers, not ", describe(call.type(operand))));
  }
}

void requireSameElement(const Call& call, size_t a, size_t b) {
  if (call.type(a).element != call.type(b).element) {
    fail(Code::InvalidGraph, cat("the operands ", describe(call.type(a)), " and ", describe(call.type(b)), " of ",
                                 call.node.op->name, " differ in type"));
  }
}

std::optional<Dims> broadcast(const std::optional<Dims>& a, const std::optional<Dims>& b) {
  if (!a || !b) return std::nullopt;
  Dims dims = a->size() >= b->size() ? *a : *b;
  const Dims& shorter = a->size() >= b->size() ? *b : *a;
  for (size_t i = 1; i <= shorter.size(); ++i) {
    Dim& dim = dims[dims.size() - i];
    const Dim& other = shorter[shorter.size() - i];
    if (conflict(dim, other) && dim != 1 && other != 1) {
      fail(Code::InvalidGraph, cat("sizes ", dim.value(), " and ", other.value(), " do not broadcast"));
    }
    dim = broadcastDim(dim, other);
  }
  return dims;
}

Dim unify(const Dim& a, const Dim& b) {
  require(!conflict(a, b), "sizes ", a.value(), " and ", b.value(), " should be equal");
  return b.isStatic() ? b : a;
}

std::optional<Dims> entriesOf(const Type& vector) {
  if (vector.contents) return vector.contents;
  const std::optional<int64_t> count = vector.count();
  if (!count) return std::nullopt;
  if (*count > 2 * int64_t{limits::kRank}) fail(Code::LimitExceeded, cat("a list of ", *count, " sizes is too long"));
  Dims entries(static_cast<size_t>(*count));
  std::ranges::generate(entries, Dim::unknownSigned);
  return entries;
}

Dim asSize(const Dim& entry) {
  return entry.isStatic() || !entry.mayBeNegative() ? entry : Dim::opaque("size", {entry});
}

Ints checkedAxes(const Ints& axes, int64_t rank) {
  Ints sorted;
  for (const int64_t axis : axes) sorted.push_back(checkedAxis(axis, rank));
  std::ranges::sort(sorted);
  require(std::ranges::adjacent_find(sorted) == sorted.end(), "an axis is repeated in ", axes);
  return sorted;
}

}  // namespace tomnn
