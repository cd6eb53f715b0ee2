#include "ir/dim.hpp"

#include <algorithm>
#include <functional>

#include "support/checked.hpp"
#include "support/hash.hpp"

namespace tomnn {
namespace {

// Symbols only ever get compared, so their numbers do not reach the output.
uint64_t nextSeed() {
  static thread_local uint64_t count = 0;
  return Hash("unknown").add(++count).value();
}

}  // namespace

Dim Dim::ofSymbol(uint64_t seed, bool mayBeNegative) {
  Dim dim(1);
  dim.symbols_[0] = (seed << 2) | 2 | (mayBeNegative ? 1 : 0);
  return dim;
}

Dim Dim::unknown() { return ofSymbol(nextSeed(), false); }
Dim Dim::unknownSigned() { return ofSymbol(nextSeed(), true); }

Dim Dim::opaque(std::string_view function, std::initializer_list<Dim> arguments, bool mayBeNegative) {
  Hash hash(function);
  for (const Dim& argument : arguments) hash.add(argument.hash());
  return ofSymbol(hash.value(), mayBeNegative);
}

bool Dim::mayBeNegative() const { return factor_ < 0 || ((symbols_[0] | symbols_[1] | symbols_[2]) & 1) != 0; }

uint64_t Dim::hash() const {
  return Hash().add(static_cast<uint64_t>(factor_)).add(symbols_[0]).add(symbols_[1]).add(symbols_[2]).value();
}

std::optional<Dim> Dim::exactQuotient(const Dim& divisor) const {
  if (divisor.factor_ <= 0 || factor_ % divisor.factor_ != 0) return std::nullopt;
  Dim quotient = *this;
  quotient.factor_ /= divisor.factor_;
  for (const uint64_t symbol : divisor.symbols_) {
    if (symbol == 0) break;
    const auto found = std::ranges::find(quotient.symbols_, symbol);
    if (found == quotient.symbols_.end()) return std::nullopt;
    *found = 0;
  }
  std::ranges::sort(quotient.symbols_, std::greater{});
  return quotient;
}

Dim operator*(const Dim& a, const Dim& b) {
  Dim result(checkedMul(a.factor_, b.factor_));
  if (result.factor_ == 0 || (a.isStatic() && b.isStatic())) return result;
  std::array<uint64_t, 6> all{};
  std::ranges::merge(a.symbols_, b.symbols_, all.begin(), std::greater{});
  if (all[3] != 0) return Dim::opaque("*", {a, b}, a.mayBeNegative() || b.mayBeNegative());
  std::copy_n(all.begin(), 3, result.symbols_.begin());
  return result;
}

Dim operator+(const Dim& a, const Dim& b) {
  if (a.factor_ == 0) return b;
  if (b.factor_ == 0) return a;
  if (a.symbols_ != b.symbols_) {
    const bool mayBeNegative = a.mayBeNegative() || b.mayBeNegative();
    return a.hash() < b.hash() ? Dim::opaque("+", {a, b}, mayBeNegative) : Dim::opaque("+", {b, a}, mayBeNegative);
  }
  Dim sum = a;
  sum.factor_ = checkedAdd(a.factor_, b.factor_);
  return sum.factor_ == 0 ? Dim(0) : sum;
}

Dim product(std::span<const Dim> dims) {
  Dim result(1);
  for (const Dim& dim : dims) result = result * dim;
  return result;
}

}  // namespace tomnn
