// The type of a value: its element type, and what is known of its shape and contents.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/dim.hpp"

namespace tomnn {

using Ints = std::vector<int64_t>;
using Floats = std::vector<float>;

// Every floating-point type is F32, as on the runtime; a constant's Encoding remembers a narrower one. A Bool is one
// byte, 0 or 1.
enum class Element : uint8_t { F32, Bool, I8, U8, I16, U16, I32, U32, I64, U64 };

size_t sizeOf(Element element);
// As in the text form: "f32", "bool", "u8".
std::string_view nameOf(Element element);
Element elementNamed(std::string_view name);
bool isSigned(Element element);
inline bool isFloat(Element element) { return element == Element::F32; }

// The runtime's tag on a tensor. Only the values around mnn.* ops have another than the first.
enum class Layout : uint8_t { NCHW, NHWC, NC4HW4 };

std::string_view nameOf(Layout layout);

// The int8 codes in which the runtime may hold a value of floats: real = (code - zero) * scale.
struct CodeRange {
  float scale = 1;
  float zero = 0;
  float low = -128;
  float high = 127;

  bool operator==(const CodeRange&) const = default;
};

// Integer tensors up to this many elements have their contents tracked.
inline constexpr int64_t kTrackedElements = 32;

struct Type {
  Element element = Element::F32;
  // Empty when the rank is unknown.
  std::optional<Dims> shape = {};
  // The elements of a small integer or boolean tensor, which may be open like dimensions.
  std::optional<Dims> contents = {};

  bool hasRank() const { return shape.has_value(); }
  // These three fail with Code::NeedsShape when the rank is unknown. A negative axis counts from the end.
  const Dims& dims() const;
  int64_t rank() const { return static_cast<int64_t>(dims().size()); }
  const Dim& dim(int64_t axis) const;

  bool isStatic() const;
  // Fails with Code::NeedsShape unless the shape is static.
  Ints staticDims() const;
  // Empty unless the shape is static.
  std::optional<int64_t> count() const;

  Type withElement(Element other) const { return {other, shape}; }
  bool operator==(const Type&) const = default;
};

inline Dims toDims(const Ints& numbers) { return {numbers.begin(), numbers.end()}; }
// Empty when one of them is open.
std::optional<Ints> toNumbers(const Dims& dims);
Dims unknownDims(int64_t rank);

// Counts a negative axis from the end; fails with Code::InvalidGraph when it is out of range.
int64_t checkedAxis(int64_t axis, int64_t rank);

// False when the element types, the ranks or two static dimensions differ.
bool compatible(const Type& a, const Type& b);
// True when the two shapes are known to be equal.
inline bool sameShape(const Type& a, const Type& b) { return a.hasRank() && a.shape == b.shape; }
// Both describe one value: all that either knows, `a` being preferred.
Type intersect(const Type& a, const Type& b);
// A value is described by one or the other: what they agree on.
Type unite(const Type& a, const Type& b);

// For messages: "f32[1, ?, 8]".
std::string describe(const Type& type);

}  // namespace tomnn
