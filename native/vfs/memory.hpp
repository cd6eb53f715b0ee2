// Files and outputs that live in memory.
#pragma once

#include <map>
#include <vector>

#include "vfs/file.hpp"

namespace tomnn {

class MemoryFileSystem final : public FileSystem {
 public:
  // Replaces a file of that path; whoever has the old one open keeps its contents.
  void add(std::string path, std::vector<std::byte> bytes);
  std::shared_ptr<const File> open(const std::string& path) override;

 private:
  std::map<std::string, std::shared_ptr<const File>> files_;
};

class MemorySink final : public Sink {
 public:
  explicit MemorySink(uint64_t expectedBytes = 0) { bytes_.reserve(static_cast<size_t>(expectedBytes)); }

  void append(std::span<const std::byte> bytes) override;
  const std::vector<std::byte>& bytes() const { return bytes_; }
  std::vector<std::byte> take() { return std::move(bytes_); }

 private:
  std::vector<std::byte> bytes_;
};

}  // namespace tomnn
