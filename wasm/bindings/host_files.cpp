#include "host_files.hpp"

#include "heap_limit.hpp"
#include "support/diagnostic.hpp"

namespace tomnn {
namespace {

using emscripten::val;

Code codeNamed(std::string_view name) {
  for (Code code : {Code::UnsafePath, Code::ReadFailed, Code::WriteFailed}) {
    if (nameOf(code) == name) return code;
  }
  return Code::Internal;
}

// The host returns its errors, because C++ cannot catch what JavaScript throws.
val unwrap(const val& outcome) {
  const val error = outcome["error"];
  if (error.isUndefined()) return outcome["value"];
  const val hint = error["hint"];
  fail(codeNamed(error["code"].as<std::string>()), error["message"].as<std::string>(),
       hint.isUndefined() ? "" : hint.as<std::string>());
}

val heapView(std::span<const std::byte> bytes) {
  return val(emscripten::typed_memory_view(bytes.size(), reinterpret_cast<const uint8_t*>(bytes.data())));
}

}  // namespace

HostFile::HostFile(std::string path, val file)
    : path_(std::move(path)), file_(std::move(file)), size_(static_cast<uint64_t>(file_["size"].as<double>())) {}

void HostFile::read(uint64_t offset, std::span<std::byte> out) const {
  if (offset > size_ || out.size() > size_ - offset)
    fail(Code::ReadFailed, path_ + " ends before the data it should hold");
  if (!out.empty()) unwrap(file_.call<val>("read", static_cast<double>(offset), heapView(out)));
}

std::shared_ptr<const File> HostFileSystem::open(const std::string& path) {
  val file = unwrap(files_.call<val>("open", path));
  if (file.isUndefined()) return nullptr;
  auto opened = std::make_shared<HostFile>(path, std::move(file));
  if (counted_.insert(path).second) heap_limit::allowFor(opened->size());
  return opened;
}

std::optional<std::vector<std::string>> HostFileSystem::list(const std::string& path) {
  const val names = unwrap(files_.call<val>("list", path));
  return names.isUndefined() ? std::nullopt : std::optional(emscripten::vecFromJSArray<std::string>(names));
}

void HostSink::append(std::span<const std::byte> bytes) {
  if (!bytes.empty()) unwrap(sink_.call<val>("append", heapView(bytes)));
}

}  // namespace tomnn
