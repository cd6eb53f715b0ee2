// A size that may be open: a number times up to three symbols. Equal dims are equal at run time; unequal open dims may
// or may not be.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace tomnn {

class Dim {
 public:
  Dim(int64_t number = 0) : factor_(number) {}

  // A size that is not known to equal any other.
  static Dim unknown();
  // The same for an element of an integer tensor, which may be negative.
  static Dim unknownSigned();
  // The result of a function that we cannot simplify; equal arguments give equal dims.
  static Dim opaque(std::string_view function, std::initializer_list<Dim> arguments, bool mayBeNegative = false);

  bool isStatic() const { return symbols_[0] == 0; }
  // Of a static dim.
  int64_t value() const { return factor_; }
  bool mayBeNegative() const;
  uint64_t hash() const;

  // Empty when the symbols or the number leave a remainder.
  std::optional<Dim> exactQuotient(const Dim& divisor) const;

  bool operator==(const Dim&) const = default;
  friend Dim operator*(const Dim& a, const Dim& b);
  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a, const Dim& b) { return a + b * Dim(-1); }

 private:
  static Dim ofSymbol(uint64_t seed, bool mayBeNegative);

  int64_t factor_;
  // Descending, then zeros. The lowest bit marks a symbol that may be negative.
  std::array<uint64_t, 3> symbols_{};
};

using Dims = std::vector<Dim>;

Dim product(std::span<const Dim> dims);
// True when the two are known to differ.
inline bool conflict(const Dim& a, const Dim& b) { return a.isStatic() && b.isStatic() && a != b; }

}  // namespace tomnn
