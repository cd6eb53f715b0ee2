#include "import/common/input_config.hpp"

#include <algorithm>
#include <map>

#include "import/common/shape_text.hpp"
#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

constexpr uint64_t kLargestFile = uint64_t{1} << 20;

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

// A comma parts two shapes, except in brackets and where there is only one input.
std::vector<std::string_view> shapesIn(std::string_view text, size_t nameCount) {
  if (nameCount <= 1 && !text.empty() && parseShape(text)) return {text};
  std::vector<std::string_view> shapes;
  for (size_t start = 0; start < text.size();) {
    const std::string_view first = trimmed(text.substr(start)).substr(0, 1);
    const size_t close = first == "[" || first == "(" ? text.find_first_of("])", start) : start;
    const size_t end = std::min(text.find(',', close), text.size());
    if (const std::string_view shape = trimmed(text.substr(start, end - start)); !shape.empty())
      shapes.push_back(shape);
    start = end + 1;
  }
  return shapes;
}

[[noreturn]] void refuse(std::string problem) {
  fail(Code::InvalidOption, std::move(problem),
       "It needs three lines, such as input_size = 2, input_names = a,b and input_dims = 1x3x8x8,1x4 "
       "or [1, 3, 8, 8], [1, 4].");
}

}  // namespace

std::vector<std::string> readInputShapes(const File& file) {
  if (file.size() > kLargestFile) refuse("it is too large to be a list of shapes");
  std::string text = file.head(kLargestFile);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  // Text that was copied from a web page has no-break spaces.
  for (size_t at = text.find("\u00a0"); at != std::string::npos; at = text.find("\u00a0", at))
    text.replace(at, 2, "  ");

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
  for (auto& [name, value] : values) {
    if (value.size() >= 2 && value.front() == '"' && value.find('"', 1) == value.size() - 1)
      value = value.substr(1, value.size() - 2);
  }
  const std::vector<std::string_view> names = partsOf(values["input_names"], ",");
  const std::vector<std::string_view> sizes = shapesIn(values["input_dims"], names.size());
  const std::string& count = values["input_size"];
  if (sizes.size() != std::max<size_t>(names.size(), 1) || (!count.empty() && count != cat(sizes.size()))) {
    refuse(cat("it has ", names.size(), " input_names and ", sizes.size(), " input_dims",
               count.empty() ? "" : cat(", and its input_size is '", count, "'")));
  }
  std::vector<std::string> shapes;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (!parseShape(sizes[i])) refuse(cat("'", sizes[i], "' in its input_dims is not a shape"));
    shapes.push_back(names.empty() ? std::string(sizes[i]) : cat(names[i], ":", sizes[i]));
  }
  return shapes;
}

}  // namespace tomnn
