#include "support/json.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/text.hpp"

namespace tomnn::json {
namespace {

// The length of the well-formed UTF-8 sequence that the text starts with, or 0.
size_t sequenceLength(std::string_view text) {
  const auto byte = [&](size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U; };
  const unsigned lead = byte(0);
  const size_t length = lead < 0x80 ? 1 : lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf5 ? 4 : 0;
  for (size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0U) != 0x80) return 0;
  }
  const bool isOutOfRange = (lead == 0xe0 && byte(1) < 0xa0) || (lead == 0xed && byte(1) > 0x9f) ||
                            (lead == 0xf0 && byte(1) < 0x90) || (lead == 0xf4 && byte(1) > 0x8f);
  return isOutOfRange ? 0 : length;
}

}  // namespace

std::string quoted(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const size_t length = sequenceLength(text);
    const auto first = static_cast<unsigned char>(text[0]);
    if (length == 0) {
      out += "\\ufffd";
    } else if (first < 0x20 || first == '"' || first == '\\') {
      out += {'\\', 'u', '0', '0', "0123456789abcdef"[first / 16], "0123456789abcdef"[first % 16]};
    } else {
      out += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return out + '"';
}

std::string array(const std::vector<std::string>& items) { return cat("[", join(items, ","), "]"); }

Object& Object::add(std::string_view name, const std::string& value) {
  members_.push_back(cat(quoted(name), ":", value));
  return *this;
}

std::string Object::text() const { return cat("{", join(members_, ","), "}"); }

}  // namespace tomnn::json

std::string tomnn::toJson(double number) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  return std::isfinite(number) ? cat(std::clamp(number, -kLargest, kLargest)) : "null";
}
