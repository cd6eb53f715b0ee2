#include "import/llm/json_value.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "import/common/format.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "vfs/memory.hpp"

namespace tomnn::llm {
namespace {

constexpr int64_t kMostJsonValues = 1'000'000;

Json scanNested(JsonScanner& scanner, int depth, int64_t& valuesLeft) {
  if (depth > limits::kNesting) scanner.refuse(cat("values are nested more than ", limits::kNesting, " deep"));
  if (--valuesLeft < 0) fail(Code::LimitExceeded, cat("it has more than ", kMostJsonValues, " values"));
  if (scanner.peek() == '"') return Json::of(scanner.text());
  const bool isObject = scanner.take('{');
  if (isObject || scanner.take('[')) {
    Json value{.kind = isObject ? Json::Kind::Object : Json::Kind::List};
    for (bool first = true; scanner.more(isObject ? '}' : ']', first);) {
      if (isObject) {
        value.keys.push_back(scanner.text());
        scanner.expect(':');
      }
      value.items.push_back(scanNested(scanner, depth + 1, valuesLeft));
    }
    return value;
  }
  const std::string& word = scanner.word();
  if (word == "null") return {};
  if (word == "true" || word == "false") return {.kind = Json::Kind::Flag, .number = word == "true" ? 1.0 : 0.0};
  char* end = nullptr;
  const double number = std::strtod(word.c_str(), &end);
  if (*end != '\0') scanner.refuse(cat("'", word, "' is no JSON value"));
  return Json::of(number);
}

}  // namespace

bool Json::has(std::string_view key) const { return std::ranges::find(keys, key) != keys.end(); }

const Json& Json::operator[](std::string_view key) const {
  static const Json kAbsent;
  for (size_t i = keys.size(); i-- > 0;) {
    if (keys[i] == key) return items[i];
  }
  return kAbsent;
}

void Json::set(std::string_view key, Json value) {
  if (kind != Kind::Object) *this = {.kind = Kind::Object};
  keys.emplace_back(key);
  items.push_back(std::move(value));
}

std::optional<int64_t> Json::count(int64_t most) const {
  const bool fits = kind == Kind::Number && number >= 0 && number <= static_cast<double>(most);
  return fits && number == std::floor(number) ? std::optional(static_cast<int64_t>(number)) : std::nullopt;
}

Json scanValue(JsonScanner& scanner) {
  int64_t valuesLeft = kMostJsonValues;
  return scanNested(scanner, 0, valuesLeft);
}

void scanFile(const File& file, const std::function<void(JsonScanner&)>& scan) {
  constexpr uint64_t kLargestText = uint64_t{256} << 20;
  if (file.size() > kLargestText) fail(Code::LimitExceeded, cat("'", file.path(), "' has more than 256 MiB of JSON"));
  refuseWideText(file);
  try {
    JsonScanner scanner(file);
    scan(scanner);
    scanner.expectEnd();
  } catch (Failure& failure) {
    Diagnostic& found = failure.diagnostics.front();
    if (found.code != Code::ReadFailed) found.message = cat("'", file.path(), "': ", found.message);
    throw;
  }
}

Json readJsonFile(const File& file) {
  Json value;
  scanFile(file, [&](JsonScanner& scanner) { value = scanValue(scanner); });
  return value;
}

Json jsonOf(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  MemoryFileSystem files;
  files.add("text", {bytes.begin(), bytes.end()});
  return readJsonFile(*files.open("text"));
}

}  // namespace tomnn::llm
