// The virtual filesystem: all that the core knows of storage. Offsets are 64-bit on every host.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "support/protobuf.hpp"

namespace tomnn {

class File {
 public:
  virtual ~File() = default;
  virtual const std::string& path() const = 0;
  virtual uint64_t size() const = 0;
  // Fills all of `out`, or fails with Code::ReadFailed.
  virtual void read(uint64_t offset, std::span<std::byte> out) const = 0;

  std::string text(uint64_t offset, uint64_t count) const {
    std::string bytes(static_cast<size_t>(count), '\0');
    read(offset, std::as_writable_bytes(std::span(bytes)));
    return bytes;
  }
  // The first bytes, or all of a shorter file.
  std::string head(uint64_t most) const { return text(0, std::min(size(), most)); }
  // The file must outlive it.
  protobuf::Window window() const {
    return {size(), [this](uint64_t offset, std::span<std::byte> out) { read(offset, out); }};
  }
};

struct FileRange {
  std::shared_ptr<const File> file;
  uint64_t offset = 0;
  uint64_t size = 0;
};

// Paths use "/" between their parts.
class FileSystem {
 public:
  virtual ~FileSystem() = default;
  // Null when there is no such file.
  virtual std::shared_ptr<const File> open(const std::string& path) = 0;
  // The names in a folder, in any order; empty when the path is no folder.
  virtual std::optional<std::vector<std::string>> list(const std::string& /*path*/) { return std::nullopt; }
};

// An output. It only grows; the host makes it appear under its name once it is whole.
class Sink {
 public:
  virtual ~Sink() = default;
  // Takes all of `bytes`, or fails with Code::WriteFailed.
  virtual void append(std::span<const std::byte> bytes) = 0;
};

}  // namespace tomnn
