#include "vfs/json_tree.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "support/diagnostic.hpp"
#include "support/text.hpp"
#include "vfs/json_scanner.hpp"
#include "vfs/memory.hpp"

namespace tomnn {
namespace {

struct TreeReader {
  static constexpr int kDeepest = 512;
  static constexpr size_t kMostValues = 8'000'000;

  void read(JsonTree& tree, int depth) {
    using Form = JsonTree::Form;
    if (depth > kDeepest || ++values > kMostValues) {
      fail(Code::LimitExceeded, cat("the JSON has more than ", kMostValues, " values or ", kDeepest, " levels"));
    }
    if (scanner.take('[')) {
      tree.form = Form::List;
      for (bool first = true; scanner.more(']', first);) read(tree.items.emplace_back(), depth + 1);
    } else if (scanner.take('{')) {
      tree.form = Form::Map;
      for (bool first = true; scanner.more('}', first);) readMember(tree, depth);
    } else {
      tree.form = scanner.peek() == '"' ? Form::Text : Form::Word;
      tree.text = scanner.word();
      if (tree.form == Form::Word && tree.text == "null") tree.form = Form::Null;
    }
  }

  void readMember(JsonTree& map, int depth) {
    std::string key = scanner.text();
    scanner.expect(':');
    if (isAmong(key, skipped)) return scanner.skipValue();
    map.items.emplace_back().key = std::move(key);
    read(map.items.back(), depth + 1);
  }

  mnn_file::JsonScanner scanner;
  std::initializer_list<std::string_view> skipped;
  size_t values = 0;
};

[[noreturn]] void failValue(const JsonTree& tree, std::string_view wanted) {
  fail(Code::DamagedFile, cat("the JSON's ", tree.key.empty() ? "value" : cat("'", tree.key, "'"), " is not ", wanted));
}

}  // namespace

JsonTree JsonTree::read(const File& file, std::initializer_list<std::string_view> skipped) {
  TreeReader reader{mnn_file::JsonScanner(file), skipped};
  JsonTree tree;
  reader.read(tree, 0);
  reader.scanner.expectEnd();
  return tree;
}

JsonTree JsonTree::parse(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  MemoryFileSystem files;
  files.add("text", {bytes.begin(), bytes.end()});
  return read(*files.open("text"));
}

const JsonTree& JsonTree::find(std::string_view name) const {
  static const JsonTree kNull;
  const auto found = std::ranges::find(items, name, &JsonTree::key);
  return found == items.end() ? kNull : *found;
}

const JsonTree& JsonTree::at(std::string_view name) const {
  const JsonTree& member = find(name);
  if (member.isNull()) failValue(*this, cat("an object with '", name, "'"));
  return member;
}

const JsonTree& JsonTree::at(size_t index) const {
  if (index >= items.size()) failValue(*this, "long enough");
  return items[index];
}

int64_t JsonTree::integer() const {
  int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) failValue(*this, "an integer");
  return number;
}

double JsonTree::real() const {
  char* stop = nullptr;
  const double number = std::strtod(text.c_str(), &stop);
  if (text.empty() || stop != text.data() + text.size()) failValue(*this, "a number");
  return number;
}

}  // namespace tomnn
