#include "import/tensorflow/checkpoint.hpp"

#include <cstring>

#include "import/tensorflow/tensors.hpp"
#include "support/diagnostic.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn::tensorflow {
namespace {

using Bytes = std::span<const std::byte>;
using Visit = std::function<void(const std::string& key, Bytes value)>;

constexpr std::string_view kIndex = "variables/variables.index";
constexpr size_t kFooterBytes = 48;
constexpr uint64_t kMagic = 0xdb4775248b80fb57;
constexpr uint64_t kLongestKey = 4096;

void requireIntact(bool holds) {
  if (!holds) fail(Code::DamagedFile, cat("'", kIndex, "' is damaged"), "Copy or download the model again.");
}

uint64_t takeSize(Bytes& bytes) { return static_cast<uint64_t>(protobuf::takeVarint(bytes)); }

std::string asText(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

// Takes a block's offset and size off `handle`, and gives the block's entries. Blocks must ascend from `from`.
void readBlock(Bytes table, Bytes handle, uint64_t& from, const Visit& visit) {
  const uint64_t offset = takeSize(handle);
  const uint64_t size = takeSize(handle);
  requireIntact(offset >= from && offset < table.size() && size < table.size() - offset && size >= 4);
  from = offset + size;
  if (table[static_cast<size_t>(from)] != std::byte{0}) {
    fail(Code::UnsupportedType, cat("'", kIndex, "' is compressed"), "Load the model in TensorFlow and save it again.");
  }
  Bytes block = table.subspan(static_cast<size_t>(offset), static_cast<size_t>(size));
  uint32_t restarts = 0;
  std::memcpy(&restarts, block.last(4).data(), 4);
  requireIntact(restarts < size / 4);
  block = block.first(block.size() - 4 * (size_t{restarts} + 1));
  for (std::string key; !block.empty();) {
    const uint64_t shared = takeSize(block);
    const uint64_t own = takeSize(block);
    const uint64_t length = takeSize(block);
    requireIntact(shared <= key.size() && own <= block.size() && length <= block.size() - own &&
                  shared + own <= kLongestKey);
    key = key.substr(0, static_cast<size_t>(shared)) + asText(block.first(static_cast<size_t>(own)));
    visit(key, block.subspan(static_cast<size_t>(own), static_cast<size_t>(length)));
    block = block.subspan(static_cast<size_t>(own + length));
  }
}

protobuf::Window windowOver(const std::string& message) {
  return {message.size(), [&](uint64_t offset, std::span<std::byte> out) {
            std::memcpy(out.data(), message.data() + offset, out.size());
          }};
}

std::string fiveDigits(int64_t number) {
  const std::string digits = cat(number);
  return std::string(5 - std::min<size_t>(5, digits.size()), '0') + digits;
}

}  // namespace

Checkpoint::Checkpoint(ModelFiles& files) : files_(files) {
  const File& file = *files.companion(kIndex);
  requireIntact(file.size() >= kFooterBytes && file.size() <= limits::kTensorBytes);
  std::vector<std::byte> table(static_cast<size_t>(file.size()));
  file.read(0, table);
  Bytes footer = Bytes(table).last(kFooterBytes);
  requireIntact(std::memcmp(footer.last(8).data(), &kMagic, 8) == 0);
  // The handle of a block of metadata comes first.
  takeSize(footer);
  takeSize(footer);
  uint64_t indexFrom = 0;
  uint64_t dataFrom = 0;
  readBlock(table, footer, indexFrom, [&](const std::string& /*lastKey*/, Bytes handle) {
    readBlock(table, handle, dataFrom, [&](const std::string& key, Bytes value) { entries_[key] = asText(value); });
  });
  protobuf::Window window = windowOver(entries_[""]);
  for (protobuf::Reader header(window); header.next();) {
    if (header.field() == 1) shards_ = header.integer();
    if (header.field() == 2 && header.integer() != 0) fail(Code::UnsupportedType, "the variables are big-endian");
  }
}

ConstantPtr Checkpoint::tensor(const std::string& key) {
  const auto entry = entries_.find(key);
  if (entry == entries_.end()) fail(Code::MissingExternalData, cat("'", kIndex, "' has no value for '", key, "'"));
  TensorProto tensor{.isContent = true};
  int64_t shard = 0;
  protobuf::Window window = windowOver(entry->second);
  for (protobuf::Reader reader(window); reader.next();) {
    switch (reader.field()) {
      case 1: tensor.dataType = reader.integer(); break;
      case 2: tensor.dims = parseShape(reader.message()).value_or(Ints{-1}); break;
      case 3: shard = reader.integer(); break;
      case 4: tensor.stored.offset = static_cast<uint64_t>(reader.integer()); break;
      case 5: tensor.stored.size = static_cast<uint64_t>(reader.integer()); break;
      case 7:
        fail(Code::UnsupportedType, cat("the variable '", key, "' is saved in slices"), "Freeze the model first.");
      default: break;
    }
  }
  return decodeTensor(
      tensor, files_.companion(cat("variables/variables.data-", fiveDigits(shard), "-of-", fiveDigits(shards_))));
}

}  // namespace tomnn::tensorflow
