#include "vfs/zip.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "support/diagnostic.hpp"
#include "support/text.hpp"
#include "vfs/inflate.hpp"
#include "vfs/memory.hpp"

namespace tomnn {
namespace {

constexpr uint16_t kStored = 0;
constexpr uint16_t kDeflated = 8;
constexpr uint64_t kInZip64 = 0xffffffff;
constexpr uint64_t kDirectoryBytes = uint64_t{1} << 27;

[[noreturn]] void failDamaged(const File& archive, std::string_view what) {
  fail(Code::DamagedFile, cat("the zip archive '", archive.path(), "' is damaged: ", what),
       "Copy or download the file again.");
}

void checkInside(const File& archive, uint64_t offset, uint64_t size) {
  if (offset > archive.size() || size > archive.size() - offset) failDamaged(archive, "it ends too early");
}

std::string readBytes(const File& archive, uint64_t offset, uint64_t size) {
  checkInside(archive, offset, size);
  return archive.text(offset, size);
}

// Little-endian fields of bytes that were read from the archive.
struct Record {
  const File& archive;
  std::string_view bytes;

  Record part(uint64_t offset, uint64_t size) const {
    if (offset > bytes.size() || size > bytes.size() - offset) failDamaged(archive, "a record is cut short");
    return {archive, bytes.substr(static_cast<size_t>(offset), static_cast<size_t>(size))};
  }
  uint64_t number(uint64_t offset, size_t size) const {
    uint64_t value = 0;
    std::memcpy(&value, part(offset, size).bytes.data(), size);
    return value;
  }
  void expect(std::string_view signature) const {
    if (!bytes.starts_with(signature)) failDamaged(archive, "a record is not where the directory says");
  }
};

std::string readDirectory(const File& archive) {
  constexpr size_t kEndSize = 22;
  constexpr size_t kLocatorSize = 20;
  const uint64_t tailSize = std::min<uint64_t>(archive.size(), kLocatorSize + kEndSize + 0xffff);
  const std::string tailBytes = readBytes(archive, archive.size() - tailSize, tailSize);
  const size_t end = tailSize < kEndSize ? std::string::npos : tailBytes.rfind("PK\5\6", tailBytes.size() - kEndSize);
  if (end == std::string::npos) failDamaged(archive, "it has no directory, so it may be cut short");
  const Record tail{archive, tailBytes};
  uint64_t size = tail.number(end + 12, 4);
  uint64_t offset = tail.number(end + 16, 4);
  if (end >= kLocatorSize && tail.bytes.substr(end - kLocatorSize).starts_with("PK\6\7")) {
    const std::string wideBytes = readBytes(archive, tail.number(end - kLocatorSize + 8, 8), 56);
    const Record wide{archive, wideBytes};
    wide.expect("PK\6\6");
    size = wide.number(40, 8);
    offset = wide.number(48, 8);
  }
  checkInside(archive, offset, size);
  if (size > kDirectoryBytes)
    fail(Code::LimitExceeded, cat("the directory of '", archive.path(), "' is larger than 128 MiB"));
  return readBytes(archive, offset, size);
}

// The zip64 block holds, in this order, those of the fields that do not fit in 32 bits.
void widenFields(const Record& extra, std::initializer_list<uint64_t*> fields) {
  for (uint64_t at = 0; at + 4 <= extra.bytes.size(); at += 4 + extra.number(at + 2, 2)) {
    if (extra.number(at, 2) != 1) continue;
    const Record block = extra.part(at + 4, extra.number(at + 2, 2));
    uint64_t next = 0;
    for (uint64_t* field : fields) {
      if (*field == kInZip64) *field = block.number(8 * next++, 8);
    }
    return;
  }
}

uint32_t checksumOf(std::span<const std::byte> bytes) {
  static const auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t i = 0; i < table.size(); ++i) {
      table[i] = i;
      for (int bit = 0; bit < 8; ++bit) table[i] = (table[i] >> 1) ^ ((table[i] & 1) != 0 ? 0xedb88320 : 0);
    }
    return table;
  }();
  uint32_t sum = ~0U;
  for (const std::byte byte : bytes) sum = (sum >> 8) ^ kTable[(sum ^ static_cast<uint32_t>(byte)) & 0xff];
  return ~sum;
}

class EntryFile final : public File {
 public:
  EntryFile(std::string path, FileRange range) : path_(std::move(path)), range_(std::move(range)) {}

  const std::string& path() const override { return path_; }
  uint64_t size() const override { return range_.size; }
  void read(uint64_t offset, std::span<std::byte> out) const override {
    if (offset > size() || out.size() > size() - offset) {
      fail(Code::ReadFailed, cat("cannot read ", path_, ": the file ends too early"));
    }
    range_.file->read(range_.offset + offset, out);
  }

 private:
  std::string path_;
  FileRange range_;
};

}  // namespace

ZipArchive::ZipArchive(std::shared_ptr<const File> archive) : archive_(std::move(archive)) {
  constexpr uint64_t kFixedSize = 46;
  const std::string bytes = readDirectory(*archive_);
  const Record directory{*archive_, bytes};
  for (uint64_t at = 0; at < bytes.size();) {
    const Record record = directory.part(at, bytes.size() - at);
    record.expect("PK\1\2");
    const uint64_t nameSize = record.number(28, 2);
    const uint64_t extraSize = record.number(30, 2);
    Entry entry{.header = record.number(42, 4),
                .packedSize = record.number(20, 4),
                .size = record.number(24, 4),
                .checksum = static_cast<uint32_t>(record.number(16, 4)),
                .method = static_cast<uint16_t>(record.number(10, 2)),
                .isEncrypted = (record.number(8, 2) & 1) != 0};
    widenFields(record.part(kFixedSize + nameSize, extraSize), {&entry.size, &entry.packedSize, &entry.header});
    std::string name(record.part(kFixedSize, nameSize).bytes);
    std::ranges::replace(name, '\\', '/');
    if (!name.empty() && !name.ends_with('/')) entries_.insert_or_assign(std::move(name), entry);
    at += kFixedSize + nameSize + extraSize + record.number(32, 2);
  }
}

std::vector<std::string> ZipArchive::names() const {
  std::vector<std::string> names;
  for (const auto& [name, entry] : entries_) names.push_back(name);
  return names;
}

FileRange ZipArchive::unpack(const std::string& name, const Entry& entry) {
  if (entry.isEncrypted || (entry.method != kStored && entry.method != kDeflated)) {
    fail(Code::UnknownFormat,
         cat("'", name, "' in '", archive_->path(), "' is encrypted, or compressed with another method than deflate"),
         "Unpack the archive first.");
  }
  constexpr uint64_t kFixedSize = 30;
  const std::string bytes = readBytes(*archive_, entry.header, kFixedSize);
  const Record header{*archive_, bytes};
  header.expect("PK\3\4");
  const uint64_t start = entry.header + kFixedSize + header.number(26, 2) + header.number(28, 2);
  checkInside(*archive_, start, entry.packedSize);
  if (entry.method == kStored || entry.size == 0) {
    if (entry.size > entry.packedSize) failDamaged(*archive_, cat("'", name, "' is cut short"));
    return {archive_, start, entry.size};
  }

  if (std::max(entry.size, entry.packedSize) > kInflatedBytes - inflatedBytes_) {
    fail(Code::LimitExceeded, cat("the compressed entries of '", archive_->path(), "' take more than 1 GiB"),
         "Unpack the archive, or pack it again without compression (zip -0).");
  }
  constexpr uint64_t kBestRatio = 1032;
  if (entry.size > entry.packedSize * kBestRatio) failDamaged(*archive_, cat("'", name, "' is cut short"));
  inflatedBytes_ += entry.size;
  const std::string packed = readBytes(*archive_, start, entry.packedSize);
  std::vector<std::byte> contents(static_cast<size_t>(entry.size));
  if (!inflateInto(std::as_bytes(std::span(packed)), contents) || checksumOf(contents) != entry.checksum) {
    failDamaged(*archive_, cat("'", name, "' does not unpack"));
  }
  const std::string path = cat(archive_->path(), "/", name);
  MemoryFileSystem memory;
  memory.add(path, std::move(contents));
  return {memory.open(path), 0, entry.size};
}

FileRange ZipArchive::range(const std::string& name) {
  const auto found = entries_.find(name);
  if (found == entries_.end()) return {};
  Entry& entry = found->second;
  if (entry.contents.file == nullptr) entry.contents = unpack(name, entry);
  return entry.contents;
}

std::shared_ptr<const File> ZipArchive::open(const std::string& name) {
  FileRange contents = range(name);
  if (contents.file == nullptr) return nullptr;
  return std::make_shared<EntryFile>(cat(archive_->path(), "/", name), std::move(contents));
}

}  // namespace tomnn
