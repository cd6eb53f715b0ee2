#include "import/common/model_files.hpp"

#include <algorithm>

#include "import/common/format.hpp"
#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

// With "/" between its parts, and none of them empty or ".".
std::string checkedRelativePath(std::string_view path) {
  bool safe = !path.empty() && path.find_first_of("/\\") != 0 && path.find(':') != 1 &&
              path.find('\0') == std::string_view::npos;
  std::vector<std::string> parts;
  for (size_t start = 0; start < path.size();) {
    const size_t end = std::min(path.find_first_of("/\\", start), path.size());
    const std::string_view part = path.substr(start, end - start);
    safe &= part != "..";
    if (!part.empty() && part != ".") parts.emplace_back(part);
    start = end + 1;
  }
  if (!safe || parts.empty()) {
    fail(Code::UnsafePath, cat("the external data path '", path, "' is not inside the model's folder"),
         "Save the model again with its data beside it.");
  }
  return join(parts, "/");
}

}  // namespace

const std::shared_ptr<const File>& ModelFiles::companion(std::string_view relativePath) {
  const std::string path = checkedRelativePath(relativePath);
  auto known = companions_.find(path);
  if (known == companions_.end()) {
    std::shared_ptr<const File> file = files_.open(folder_ + path);
    if (file != nullptr) refusePlaceholder(*file);
    known = companions_.emplace(path, std::move(file)).first;
  }
  if (known->second == nullptr) {
    fail(Code::MissingExternalData, cat("the model's external data file '", path, "' is missing"),
         "It must be beside the model, or be given together with it.");
  }
  return known->second;
}

std::shared_ptr<const File> ModelFiles::given(const std::string& path) {
  const std::shared_ptr<const File> file = files_.open(path);
  if (file != nullptr) refuseWideText(*file);
  return companions_[path] = file;
}

uint64_t ModelFiles::totalBytes() const {
  uint64_t total = model_->size();
  for (const auto& [path, file] : companions_) total += file != nullptr ? file->size() : 0;
  return total;
}

}  // namespace tomnn
