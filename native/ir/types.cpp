#include "ir/types.hpp"

#include <algorithm>
#include <array>

#include "support/checked.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

struct ElementFacts {
  std::string_view name;
  size_t size;
  bool isSigned;
};

const ElementFacts& factsOf(Element element) {
  static constexpr std::array<ElementFacts, 10> kFacts{{
      {"f32", 4, true},
      {"bool", 1, false},
      {"i8", 1, true},
      {"u8", 1, false},
      {"i16", 2, true},
      {"u16", 2, false},
      {"i32", 4, true},
      {"u32", 4, false},
      {"i64", 8, true},
      {"u64", 8, false},
  }};
  return kFacts[static_cast<size_t>(element)];
}

std::optional<Dims> intersectDims(const std::optional<Dims>& a, const std::optional<Dims>& b) {
  if (!a || !b || a->size() != b->size()) return a ? a : b;
  Dims dims = *a;
  for (size_t i = 0; i < dims.size(); ++i) {
    if (!dims[i].isStatic() && (*b)[i].isStatic()) dims[i] = (*b)[i];
  }
  return dims;
}

}  // namespace

size_t sizeOf(Element element) { return factsOf(element).size; }
std::string_view nameOf(Element element) { return factsOf(element).name; }
bool isSigned(Element element) { return factsOf(element).isSigned; }

Element elementNamed(std::string_view name) {
  for (auto code = uint8_t{0}; code <= static_cast<uint8_t>(Element::U64); ++code) {
    if (nameOf(static_cast<Element>(code)) == name) return static_cast<Element>(code);
  }
  fail(Code::InvalidGraph, cat("there is no element type '", name, "'"));
}

std::string_view nameOf(Layout layout) {
  static constexpr std::array<std::string_view, 3> kNames{"NCHW", "NHWC", "NC4HW4"};
  return kNames[static_cast<size_t>(layout)];
}

const Dims& Type::dims() const {
  if (!shape) {
    fail(Code::NeedsShape, "the rank of an operand is not known at conversion time",
         "Give the inputs' shapes with --inputShape.");
  }
  return *shape;
}

const Dim& Type::dim(int64_t axis) const { return dims()[checkedAxis(axis, rank())]; }

bool Type::isStatic() const { return shape && std::ranges::all_of(*shape, &Dim::isStatic); }

Ints Type::staticDims() const {
  std::optional<Ints> numbers = toNumbers(dims());
  if (!numbers) {
    fail(Code::NeedsShape, cat("the shape of an operand, ", describe(*this), ", must be known at conversion time"),
         "Give the inputs' shapes with --inputShape.");
  }
  return std::move(*numbers);
}

std::optional<int64_t> Type::count() const {
  if (!isStatic()) return std::nullopt;
  return product(dims()).value();
}

std::optional<Ints> toNumbers(const Dims& dims) {
  Ints numbers;
  numbers.reserve(dims.size());
  for (const Dim& dim : dims) {
    if (!dim.isStatic()) return std::nullopt;
    numbers.push_back(dim.value());
  }
  return numbers;
}

Dims unknownDims(int64_t rank) {
  if (rank < 0 || rank > limits::kRank) fail(Code::LimitExceeded, cat("a rank of ", rank, " is not supported"));
  Dims dims(static_cast<size_t>(rank));
  std::ranges::generate(dims, Dim::unknown);
  return dims;
}

int64_t checkedAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) fail(Code::InvalidGraph, cat("axis ", axis, " is out of range for rank ", rank));
  return axis < 0 ? axis + rank : axis;
}

bool compatible(const Type& a, const Type& b) {
  if (a.element != b.element) return false;
  if (!a.shape || !b.shape) return true;
  return std::ranges::equal(*a.shape, *b.shape, [](const Dim& x, const Dim& y) { return !conflict(x, y); });
}

Type intersect(const Type& a, const Type& b) {
  return {a.element, intersectDims(a.shape, b.shape), intersectDims(a.contents, b.contents)};
}

Type unite(const Type& a, const Type& b) {
  if (!a.shape || !b.shape || a.shape->size() != b.shape->size()) return {a.element};
  Dims dims = *a.shape;
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] != (*b.shape)[i]) dims[i] = Dim::unknown();
  }
  return {a.element, std::move(dims), a.shape == b.shape && a.contents == b.contents ? a.contents : std::nullopt};
}

std::string describe(const Type& type) {
  if (!type.shape) return cat(nameOf(type.element), "[*]");
  std::vector<std::string> dims;
  for (const Dim& dim : *type.shape) dims.push_back(dim.isStatic() ? cat(dim.value()) : "?");
  return cat(nameOf(type.element), "[", join(dims, ", "), "]");
}

}  // namespace tomnn
