// Reads a FlatBuffer's scattered tables a page at a time, with every access checked. FlatBuffers' own reader needs the
// whole buffer in memory, weights and all. What is out of bounds fails with Code::DamagedFile.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "vfs/file.hpp"

namespace tomnn {

class PagedFile {
 public:
  // `format` names the file in messages.
  PagedFile(std::shared_ptr<const File> file, std::string_view format);

  const std::shared_ptr<const File>& file() const { return file_; }
  [[noreturn]] void failDamaged(std::string_view what) const;
  void requireInside(uint64_t offset, uint64_t size) const;
  void copy(uint64_t offset, std::span<std::byte> out);
  // Little-endian, of up to 8 bytes.
  uint64_t number(uint64_t offset, size_t size);

 private:
  static constexpr uint64_t kPageSize = 16384;
  struct Page {
    uint64_t start = UINT64_MAX;
    std::vector<std::byte> bytes;
  };

  std::shared_ptr<const File> file_;
  std::string_view format_;
  std::array<Page, 64> pages_;
  // Tables may share their vectors, so that a small file could otherwise be read without end.
  uint64_t bytesLeft_;
};

}  // namespace tomnn
