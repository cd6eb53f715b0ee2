#include "vfs/memory.hpp"

#include <algorithm>

#include "support/diagnostic.hpp"

namespace tomnn {
namespace {

class MemoryFile final : public File {
 public:
  MemoryFile(std::string path, std::vector<std::byte> bytes) : path_(std::move(path)), bytes_(std::move(bytes)) {}

  const std::string& path() const override { return path_; }
  uint64_t size() const override { return bytes_.size(); }

  void read(uint64_t offset, std::span<std::byte> out) const override {
    if (offset > size() || out.size() > size() - offset) {
      fail(Code::ReadFailed, "cannot read " + path_ + ": the file ends too early");
    }
    std::copy_n(bytes_.data() + offset, out.size(), out.data());
  }

 private:
  std::string path_;
  std::vector<std::byte> bytes_;
};

}  // namespace

void MemoryFileSystem::add(std::string path, std::vector<std::byte> bytes) {
  auto file = std::make_shared<MemoryFile>(path, std::move(bytes));
  files_.insert_or_assign(std::move(path), std::move(file));
}

std::shared_ptr<const File> MemoryFileSystem::open(const std::string& path) {
  const auto found = files_.find(path);
  return found == files_.end() ? nullptr : found->second;
}

void MemorySink::append(std::span<const std::byte> bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }

}  // namespace tomnn
