#include <bit>

#include "import/common/paged_file.hpp"
#include "mnn/file/read/readers.hpp"
#include "support/diagnostic.hpp"
#include "support/text.hpp"
#include "vfs/memory.hpp"

namespace tomnn::mnn_file {
namespace {

constexpr uint64_t kLongestLoadedVector = 256;  // In bytes.
constexpr uint64_t kOffsetSize = 4;
// A table's list of slots starts with two sizes.
constexpr uint64_t kFirstSlot = 4;
constexpr uint64_t kSlotSize = 2;

class BinaryReader {
 public:
  explicit BinaryReader(const std::shared_ptr<const File>& file) : file_(file, "MNN") {}

  Record readRoot(const reflection::Object& table, uint64_t start) { return readTable(table, follow(start), 1); }

 private:
  struct Extent {
    uint64_t offset;
    uint64_t count;
  };

  uint64_t follow(uint64_t position) {
    const uint64_t distance = file_.number(position, kOffsetSize);
    if (distance == 0 || (position + distance) % kOffsetSize != 0)
      file_.failDamaged(cat("the offset at byte ", position, " leads nowhere"));
    return position + distance;
  }

  Extent extentAt(uint64_t position, uint64_t width) {
    const Extent extent{position + kOffsetSize, file_.number(position, kOffsetSize)};
    file_.requireInside(extent.offset, extent.count * width);
    return extent;
  }

  Record readTable(const reflection::Object& table, uint64_t position, int depth) {
    if (depth > net_schema::kDeepestTable || ++tables_ > net_schema::kMostTables)
      file_.failDamaged("it has more or deeper tables than the runtime loads");
    const uint64_t slots = position - static_cast<int32_t>(file_.number(position, kOffsetSize));
    const uint64_t slotBytes = file_.number(slots, kSlotSize);
    if (slotBytes < kFirstSlot || slotBytes % kSlotSize != 0)
      file_.failDamaged(cat("there is no table at byte ", position));
    const auto offsetIn = [&](uint64_t slot) { return slot < slotBytes ? file_.number(slots + slot, kSlotSize) : 0; };

    Record record(table);
    for (const reflection::Field* field : *table.fields()) {
      const uint64_t offset = offsetIn(field->offset());
      if (offset == 0) continue;
      if (field->type()->base_type() != reflection::Union) {
        record.entries.push_back({field, readValue(*field, position + offset, depth)});
        continue;
      }
      // A union's tag has the slot before it.
      const uint64_t tagOffset = offsetIn(field->offset() - kSlotSize);
      const auto tag = static_cast<int64_t>(tagOffset != 0 ? file_.number(position + tagOffset, 1) : 0);
      if (tag == 0) continue;
      const reflection::Object* member = net_schema::unionMember(*field, tag);
      if (member == nullptr) failUnknown(cat("a parameter table of the kind ", tag));
      record.entries.push_back({field, nested(*member, position + offset, depth)});
    }
    for (uint64_t slot = kFirstSlot + kSlotSize * table.fields()->size(); slot < slotBytes; slot += kSlotSize) {
      if (offsetIn(slot) != 0) failUnknown(cat("a field of ", record.type()));
    }
    return record;
  }

  [[noreturn]] static void failUnknown(std::string_view what) {
    fail(Code::DamagedFile, cat("the MNN file has ", what, " that MNN 3.6.1 does not know"),
         "It is damaged, or was made for a newer or a modified runtime.");
  }

  Records nested(const reflection::Object& table, uint64_t position, int depth) {
    Records one;
    one.push_back(readTable(table, follow(position), depth + 1));
    return one;
  }

  RecordValue readValue(const reflection::Field& field, uint64_t position, int depth) {
    switch (field.type()->base_type()) {
      case reflection::String: return readText(follow(position));
      case reflection::Obj: return nested(net_schema::tableOf(field), position, depth);
      case reflection::Vector: return readVector(field, follow(position), depth);
      case reflection::Float: return std::bit_cast<float>(static_cast<uint32_t>(file_.number(position, sizeof(float))));
      default: break;
    }
    const Element element = net_schema::elementOf(field);
    const uint64_t bits = file_.number(position, sizeOf(element));
    int64_t number = 0;
    widenIntegers(element, &bits, &number, 1);
    return number;
  }

  std::string readText(uint64_t position) {
    const Extent extent = extentAt(position, 1);
    std::string text(static_cast<size_t>(extent.count), '\0');
    file_.copy(extent.offset, std::as_writable_bytes(std::span(text)));
    return text;
  }

  RecordValue readVector(const reflection::Field& field, uint64_t position, int depth) {
    const reflection::BaseType type = field.type()->element();
    if (type != reflection::String && type != reflection::Obj) return readNumbers(field, position);
    const Extent extent = extentAt(position, kOffsetSize);
    Texts texts;
    Records records;
    for (uint64_t i = 0; i < extent.count; ++i) {
      const uint64_t item = follow(extent.offset + i * kOffsetSize);
      if (type == reflection::String) {
        texts.push_back(readText(item));
      } else {
        records.push_back(readTable(net_schema::tableOf(field), item, depth + 1));
      }
    }
    return type == reflection::String ? RecordValue(std::move(texts)) : RecordValue(std::move(records));
  }

  ConstantPtr readNumbers(const reflection::Field& field, uint64_t position) {
    const Element element = net_schema::elementOf(field);
    const Extent extent = extentAt(position, sizeOf(element));
    Ints dims{static_cast<int64_t>(extent.count)};
    // Indexes and sizes are walked for each table that shares them, so they count as read.
    if (extent.count * sizeOf(element) > kLongestLoadedVector && net_schema::holdsData(field))
      return fileConstant(element, std::move(dims), file_.file(), extent.offset);
    const auto tensor = std::make_shared<Tensor>(element, std::move(dims));
    file_.copy(extent.offset, tensor->elements<std::byte>());
    return tensor;
  }

  PagedFile file_;
  int64_t tables_ = 0;
};

}  // namespace

Record readBinary(const std::shared_ptr<const File>& file) { return BinaryReader(file).readRoot(net_schema::net(), 0); }

Record readMerged(const Constant& bytes) {
  const reflection::Object& root = net_schema::tableNamed("Optimizer.Merge");
  std::vector<FileRange> ranges;
  bytes.collectReads(0, bytes.count(), ranges);
  if (!ranges.empty()) return BinaryReader(ranges.front().file).readRoot(root, ranges.front().offset);
  std::vector<std::byte> copy(static_cast<size_t>(bytes.count()));
  bytes.read(0, bytes.count(), copy.data());
  MemoryFileSystem memory;
  memory.add("info", std::move(copy));
  return BinaryReader(memory.open("info")).readRoot(root, 0);
}

}  // namespace tomnn::mnn_file
