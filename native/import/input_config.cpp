#include "import/input_config.hpp"

#include <algorithm>
#include <map>

#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

constexpr uint64_t kLargestFile = uint64_t{1} << 20;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

// Trimmed, and without the empty ones.
std::vector<std::string_view> partsOf(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (const std::string_view part = trimmed(text.substr(start, end - start)); !part.empty()) parts.push_back(part);
    start = end + 1;
  }
  return parts;
}

[[noreturn]] void refuse(std::string problem) {
  fail(Code::InvalidOption, std::move(problem),
       "It needs three lines, such as input_size = 2, input_names = a,b and input_dims = 1x3x8x8,1x4.");
}

}  // namespace

std::vector<std::string> readInputShapes(const File& file) {
  if (file.size() > kLargestFile) refuse("it is too large to be a list of shapes");
  std::string text(static_cast<size_t>(file.size()), '\0');
  file.read(0, std::as_writable_bytes(std::span(text)));
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);

  // Other tools of MNN keep their keys in the same file. A line without a key continues the one before.
  std::map<std::string, std::string> values;
  std::string key;
  for (std::string_view line : partsOf(text, "\r\n")) {
    line = line.substr(0, line.find('#'));
    if (const size_t equals = line.find('='); equals != std::string_view::npos) {
      key = trimmed(line.substr(0, equals));
      values[key].clear();
      line.remove_prefix(equals + 1);
    }
    values[key] += trimmed(line);
  }
  const std::vector<std::string_view> names = partsOf(values["input_names"], ",");
  const std::vector<std::string_view> sizes = partsOf(values["input_dims"], ",");
  if (names.empty() || sizes.size() != names.size() || values["input_size"] != cat(names.size())) {
    refuse(cat("it has ", names.size(), " input_names and ", sizes.size(), " input_dims, and its input_size is '",
               values["input_size"], "'"));
  }
  std::vector<std::string> shapes;
  for (size_t i = 0; i < names.size(); ++i) {
    std::string digits(sizes[i]);
    std::erase_if(digits, [](char letter) { return letter == ' ' || letter == '\t'; });
    shapes.push_back(cat(names[i], ":", digits));
  }
  return shapes;
}

}  // namespace tomnn
