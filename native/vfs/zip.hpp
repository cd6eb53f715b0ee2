// The entries of a zip or zip64 archive, as files.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "vfs/file.hpp"

namespace tomnn {

// All that is malformed fails with Code::DamagedFile.
class ZipArchive final : public FileSystem {
 public:
  // Deflated entries are held in memory. Opening more than this many bytes of them fails with Code::LimitExceeded.
  static constexpr uint64_t kInflatedBytes = uint64_t{1} << 30;

  explicit ZipArchive(std::shared_ptr<const File> archive);

  // Sorted, and without folders.
  std::vector<std::string> names() const;
  bool contains(const std::string& name) const { return entries_.contains(name); }
  // Where an entry's bytes are: in the archive itself if they are stored, which lets a host read weights ahead, and
  // else in memory. The range's file is null when there is no such entry.
  FileRange range(const std::string& name);
  std::shared_ptr<const File> open(const std::string& name) override;

 private:
  struct Entry {
    uint64_t header = 0;
    uint64_t packedSize = 0;
    uint64_t size = 0;
    uint32_t checksum = 0;
    uint16_t method = 0;
    bool isEncrypted = false;
    FileRange contents = {};  // Once it has been asked for.
  };

  FileRange unpack(const std::string& name, const Entry& entry);

  std::shared_ptr<const File> archive_;
  std::map<std::string, Entry> entries_;
  uint64_t inflatedBytes_ = 0;
};

}  // namespace tomnn
