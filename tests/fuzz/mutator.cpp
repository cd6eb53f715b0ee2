#include "mutator.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <optional>
#include <random>
#include <vector>

#include "bundle.hpp"

namespace tomnn::fuzz {
namespace {

constexpr std::array<int64_t, 16> kEdges{33,        255,       65536,     1 << 20,   1 << 24,       1 << 28,
                                         1 << 30,   INT32_MAX, -100000,   INT32_MIN, 0x1'0000'0000, 0x1'0000'0001,
                                         1LL << 40, 1LL << 62, INT64_MAX, INT64_MIN};
constexpr std::array<uint32_t, 8> kFloatEdges{0,          0x80000000, 0x7f800000, 0xff800000,
                                              0x7fc00000, 0x7f7fffff, 1,          0xbf800000};

struct Field {
  uint64_t tag = 0;
  std::string_view payload;
  std::string_view whole;

  bool hasLength() const { return tag % 8 == 2; }
};

std::optional<uint64_t> takeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes[0]);
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

// Empty unless the bytes are a protobuf message.
std::vector<Field> fieldsOf(std::string_view bytes) {
  std::vector<Field> fields;
  while (!bytes.empty()) {
    const std::string_view start = bytes;
    const uint64_t tag = takeVarint(bytes).value_or(0);
    uint64_t size = tag % 8 == 5 ? 4 : tag % 8 == 1 ? 8 : UINT64_MAX;
    if (std::string_view rest = bytes; tag % 8 == 0 && takeVarint(rest)) size = bytes.size() - rest.size();
    if (tag % 8 == 2) size = takeVarint(bytes).value_or(UINT64_MAX);
    if (tag < 8 || size > bytes.size()) return {};
    fields.push_back({tag, bytes.substr(0, size), start.substr(0, start.size() - bytes.size() + size)});
    bytes.remove_prefix(size);
  }
  return fields;
}

bool isText(std::string_view bytes) {
  return std::ranges::all_of(bytes.substr(0, 256), [](uint8_t c) { return c >= ' ' || std::isspace(c) != 0; });
}

bool isInWord(uint8_t c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; }

class Mutator {
 public:
  Mutator(uint32_t seed, const std::function<void(std::string&)>& mutateBytes)
      : random_(seed), mutateBytes_(mutateBytes) {}

  // Code and structure are worth more than weights, which have names such as "data/0".
  Member& pick(Bundle& bundle) {
    for (int tries = 0;; ++tries) {
      Member& member = bundle[below(bundle.size())];
      if (tries == 16 || (member.bytes.size() > 32 && std::isdigit(("." + member.name).back()) == 0)) return member;
    }
  }

  void change(std::string& bytes) {
    if (bytes.size() < 8 || below(5) == 0) return mutateBytes_(bytes);
    if (isText(bytes)) return changeText(bytes);
    if (fieldsOf(bytes).empty()) return changeWord(bytes);
    bytes = changedMessage(bytes, 0);
  }

 private:
  size_t below(size_t count) { return random_() % count; }
  int64_t number() { return below(3) == 0 ? kEdges[below(kEdges.size())] : static_cast<int64_t>(below(12)) - 3; }

  // Takes the place of a size, an index or an axis: in a FlatBuffer, those are the small aligned numbers.
  void changeWord(std::string& bytes) {
    size_t at = 0;
    int32_t old = INT32_MAX;
    for (size_t tries = 1 + below(12); tries > 0 && (old < -8 || old > 512); --tries) {
      at = 4 * below(bytes.size() / 4);
      std::memcpy(&old, &bytes[at], 4);
    }
    const int64_t value = below(8) == 0 ? kFloatEdges[below(kFloatEdges.size())] : number();
    if (below(4) == 0) {
      bytes[at + below(4)] = static_cast<char>(below(2) == 0 ? value : below(256));
    } else {
      std::memcpy(&bytes[at], &value, bytes.size() - at >= 8 && below(8) == 0 ? 8 : 4);
    }
  }

  std::string_view someWord(std::string_view text) {
    size_t start = below(text.size());
    while (start < text.size() && !isInWord(text[start])) ++start;
    size_t end = start;
    while (start > 0 && isInWord(text[start - 1])) --start;
    while (end < text.size() && isInWord(text[end])) ++end;
    return text.substr(start, end - start);
  }

  void changeText(std::string& text) {
    const auto isNumber = [](std::string_view word) {
      return word.find_first_not_of("-0123456789") == std::string_view::npos;
    };
    std::string_view word = someWord(text);
    for (size_t tries = below(8); tries > 0 && !isNumber(word); --tries) word = someWord(text);
    size_t start = word.data() - text.data();
    size_t size = word.size();
    std::string replacement = isNumber(word) ? std::to_string(number()) : std::string(someWord(text));
    if (below(5) == 0) {
      // Drops or repeats a list's entry or a line.
      const char* ends = below(2) == 0 ? ",[(" : "\n";
      start = text.find_last_of(ends, start) + 1;
      size = std::min(text.find(ends[0], start), text.size() - 1) + 1 - start;
      replacement = below(2) == 0 ? "" : text.substr(start, size) + text.substr(start, size);
    }
    text.replace(start, size, replacement);
  }

  std::string changedPayload(const Field& field, int depth) {
    std::string bytes(field.payload);
    if (field.tag % 8 == 0) return varint(number());
    if (field.tag % 8 == 5) return {reinterpret_cast<const char*>(&kFloatEdges[below(kFloatEdges.size())]), 4};
    if (field.hasLength() && depth < 32 && !fieldsOf(bytes).empty()) return changedMessage(bytes, depth + 1);
    if (field.hasLength() && isText(bytes) && !names_.empty()) return std::string(names_[below(names_.size())]);
    if (field.hasLength() && !bytes.empty() && (bytes.size() < 4 || below(3) == 0))
      return bytes.replace(below(bytes.size()), below(2), below(4) == 0 ? "" : varint(number()));
    if (bytes.size() >= 4) changeWord(bytes);
    return bytes;
  }

  void collectNames(std::string_view message, int depth) {
    for (const Field& field : fieldsOf(message)) {
      if (!field.hasLength()) continue;
      if (field.payload.size() < 64 && isText(field.payload)) names_.push_back(field.payload);
      if (depth < 2) collectNames(field.payload, depth + 1);
    }
  }

  std::string changedMessage(std::string_view bytes, int depth) {
    if (depth == 0) collectNames(bytes, 0);
    const std::vector<Field> fields = fieldsOf(bytes);
    const Field* field = &fields[below(fields.size())];
    for (int tries = depth == 0 ? 8 : 1; tries > 0; --tries) {
      const Field& other = fields[below(fields.size())];
      if (other.whole.size() > field->whole.size()) field = &other;
    }
    std::string replacement;
    if (const size_t choice = below(depth == 0 ? 64 : 16); choice == 0) {
      replacement.append(field->whole).append(fields[below(fields.size())].whole);
    } else if (choice > 1) {
      const std::string payload = changedPayload(*field, depth);
      replacement = varint(field->tag) + (field->hasLength() ? varint(payload.size()) : "") + payload;
    }
    return std::string(bytes).replace(field->whole.data() - bytes.data(), field->whole.size(), replacement);
  }

  std::mt19937 random_;
  const std::function<void(std::string&)>& mutateBytes_;
  std::vector<std::string_view> names_;
};

}  // namespace

std::string mutate(std::string_view input, uint32_t seed, const std::function<void(std::string&)>& mutateBytes) {
  Bundle bundle = splitBundle(input);
  Mutator mutator(seed, mutateBytes);
  mutator.change(mutator.pick(bundle).bytes);
  return joinBundle(bundle);
}

}  // namespace tomnn::fuzz
