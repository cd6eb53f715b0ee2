#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>

namespace tomnn {
namespace {

size_t editDistance(std::string_view a, std::string_view b) {
  constexpr size_t kLongest = 200;  // Keeps the search quick whatever the names.
  a = a.substr(0, kLongest);
  b = b.substr(0, kLongest);
  const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (lower(letter) == lower(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string floatText(float value) {
  if (std::isnan(value)) return "nan";
  std::array<char, 32> text{};
  for (int digits = 6; digits <= 9; ++digits) {
    std::snprintf(text.data(), text.size(), "%.*g", digits, static_cast<double>(value));
    if (std::strtof(text.data(), nullptr) == value) break;
  }
  return text.data();
}

void Piece::appendTo(std::string& out) const {
  switch (kind_) {
    case Kind::Text: out += text_; break;
    case Kind::Integer: out += std::to_string(integer_); break;
    case Kind::Real: out += floatText(real_); break;
    case Kind::List:
      out += '[';
      for (size_t i = 0; i < list_->size(); ++i) out += (i > 0 ? ", " : "") + std::to_string((*list_)[i]);
      out += ']';
      break;
  }
}

std::string catPieces(std::initializer_list<Piece> pieces) {
  std::string out;
  for (const Piece& piece : pieces) piece.appendTo(out);
  return out;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string out;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) out += separator;
    out += parts[i];
  }
  return out;
}

bool isAmong(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

std::string suggestNearest(std::string_view name, std::span<const std::string> candidates) {
  std::vector<std::pair<size_t, std::string_view>> ranked;
  ranked.reserve(candidates.size());
  for (const std::string& candidate : candidates) ranked.emplace_back(editDistance(name, candidate), candidate);
  std::sort(ranked.begin(), ranked.end());
  ranked.erase(std::unique(ranked.begin(), ranked.end()), ranked.end());
  std::vector<std::string> nearest;
  for (const auto& [distance, candidate] : ranked) {
    if (nearest.size() == 3 || distance > ranked.front().first + 2) break;
    nearest.push_back(cat("'", candidate, "'"));
  }
  return nearest.empty() ? "" : cat("Did you mean ", join(nearest, " or "), "?");
}

}  // namespace tomnn
