#include "support/decimal.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace tomnn {
namespace {

constexpr int kLargestPower = 63;
constexpr auto kPowersOfTen = [] {
  std::array<double, kLargestPower + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

double scaled(double value, int exponent) {
  return exponent < 0 ? value / kPowersOfTen[-exponent] : value * kPowersOfTen[exponent];
}

// digits * 10^exponent, unless it is so near the middle between two floats that a double's rounding could decide.
std::optional<float> nearestFloat(uint64_t digits, int exponent) {
  constexpr double kSlack = 1e-14;
  const double value = scaled(static_cast<double>(digits), exponent);
  const auto below = static_cast<float>(value * (1 - kSlack));
  return below == static_cast<float>(value * (1 + kSlack)) ? std::optional(below) : std::nullopt;
}

void appendDigits(std::string& out, uint64_t number, int exponent) {
  for (; number % 10 == 0; number /= 10) ++exponent;
  std::array<char, 20> buffer{};
  const std::string_view digits(buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr);
  const int point = static_cast<int>(digits.size()) + exponent;
  if (point < -4 || point > 10) {
    out += digits.front();
    if (digits.size() > 1) out.append(".").append(digits.substr(1));
    out.append("e").append(std::to_string(point - 1));
  } else if (point <= 0) {
    out.append("0.").append(-point, '0').append(digits);
  } else if (exponent >= 0) {
    out.append(digits).append(exponent, '0').append(".0");
  } else {
    out.append(digits.substr(0, point)).append(".").append(digits.substr(point));
  }
}

// Of plain decimals with few digits.
std::optional<float> parseQuickly(std::string_view text) {
  constexpr int kMostDigits = 19;
  uint64_t digits = 0;
  int count = 0;
  int exponent = 0;
  bool isFraction = false;
  for (const char letter : text) {
    if (letter == '.' && !isFraction) {
      isFraction = true;
      continue;
    }
    if (letter < '0' || letter > '9' || ++count > kMostDigits) return std::nullopt;
    digits = digits * 10 + static_cast<uint64_t>(letter - '0');
    if (isFraction) --exponent;
  }
  return count > 0 ? nearestFloat(digits, exponent) : std::nullopt;
}

}  // namespace

void appendDecimal(std::string& out, float value) {
  if (std::signbit(value)) out += '-';
  const float magnitude = std::abs(value);
  if (magnitude == 0) {
    out += "0.0";
    return;
  }
  // Starts with five or six digits. Nine always tell a float from its neighbours.
  constexpr double kDigitsPerBit = 0.30103;
  for (int exponent = static_cast<int>(std::floor(std::ilogb(magnitude) * kDigitsPerBit)) - 4;; --exponent) {
    const auto digits = static_cast<uint64_t>(std::rint(scaled(magnitude, -exponent)));
    if (nearestFloat(digits, exponent) == magnitude) return appendDigits(out, digits, exponent);
  }
}

std::optional<float> parseDecimal(const std::string& text) {
  const bool isNegative = text.starts_with('-');
  if (const std::optional<float> magnitude = parseQuickly(std::string_view(text).substr(isNegative ? 1 : 0)))
    return isNegative ? -*magnitude : *magnitude;
  char* end = nullptr;
  const float value = std::strtof(text.c_str(), &end);
  return !text.empty() && end == text.c_str() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace tomnn
