#include "mnn/file/write/serializer.hpp"

#include <flatbuffers/flatbuffers.h>

#include <algorithm>
#include <bit>

#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

using flatbuffers::Offset;
using flatbuffers::uoffset_t;

class Serializer {
 public:
  Serializer(PayloadStream& tail, int64_t mostTables) : tail_(tail), mostTables_(mostTables) {}

  flatbuffers::DetachedBuffer run(const Record& root) {
    builder_.Finish(buildTable(root));
    return builder_.Release();
  }

 private:
  // A field whose vector, string or table is made, so that only the table's own bytes are left to write.
  struct Slot {
    enum class Kind : uint8_t { Number, Offset, TailPosition };
    Kind kind;
    uint64_t bits;
    size_t width = sizeof(uoffset_t);
    flatbuffers::voffset_t place = 0;
  };

  Offset<void> buildTable(const Record& record) {
    requireFewTables(++tables_, mostTables_);
    std::vector<const Record::Entry*> entries;
    for (const Record::Entry& entry : record.entries) {
      if (!entry.isDefault()) entries.push_back(&entry);
    }
    // In the schema's order, so that equal models give equal files whichever form they came in.
    std::ranges::sort(entries, {}, [](const Record::Entry* entry) { return entry->field->id(); });
    std::vector<Slot> slots;
    for (const Record::Entry* entry : entries) {
      slots.push_back(std::visit([&](const auto& value) { return this->prepare(*entry->field, value); }, entry->value));
      slots.back().place = entry->field->offset();
    }
    const uoffset_t start = builder_.StartTable();
    // The widest first, which needs the least padding.
    for (size_t width = sizeof(int64_t); width > 0; width /= 2) {
      for (const Slot& slot : slots) {
        if (slot.width == width) write(slot);
      }
    }
    return builder_.EndTable(start);
  }

  static Slot prepare(const reflection::Field& field, int64_t number) {
    return {Slot::Kind::Number, static_cast<uint64_t>(number), sizeOf(net_schema::elementOf(field))};
  }

  static Slot prepare(const reflection::Field& /*field*/, float number) {
    return {Slot::Kind::Number, std::bit_cast<uint32_t>(number)};
  }

  Slot prepare(const reflection::Field& /*field*/, const std::string& text) {
    return {Slot::Kind::Offset, builder_.CreateSharedString(text).o};
  }

  Slot prepare(const reflection::Field& /*field*/, const Texts& texts) {
    std::vector<Offset<flatbuffers::String>> items;
    for (const std::string& text : texts) items.push_back(builder_.CreateSharedString(text));
    return {Slot::Kind::Offset, builder_.CreateVector(items).o};
  }

  Slot prepare(const reflection::Field& field, const Records& records) {
    std::vector<Offset<void>> items;
    for (const Record& record : records) items.push_back(buildTable(record));
    if (field.type()->base_type() != reflection::Vector) return {Slot::Kind::Offset, items.front().o};
    if (field.type()->element() == reflection::Obj) return {Slot::Kind::Offset, builder_.CreateVector(items).o};
    // The inner buffer takes in all that is built so far, and so whatever its root refers to.
    builder_.PreAlign(sizeof(uoffset_t), sizeof(int64_t));
    builder_.PushElement(builder_.ReferTo(items.front().o));
    return {Slot::Kind::Offset, builder_.PushElement(static_cast<uoffset_t>(builder_.GetSize() + tail_.size()))};
  }

  Slot prepare(const reflection::Field& field, const PayloadPtr& payload) {
    // For fault::kPointwiseBiasBlocks.
    const size_t unit = field.name()->string_view() == "bias" ? 4 * sizeof(float) : sizeof(uoffset_t);
    return {Slot::Kind::TailPosition, tail_.addVector(payload, sizeOf(net_schema::elementOf(field)), unit)};
  }

  Slot prepare(const reflection::Field& field, const ConstantPtr& numbers) {
    const size_t width = sizeOf(numbers->element());
    constexpr int64_t kLongestInlineList = 256;  // In bytes.
    const bool isShared = net_schema::holdsData(field) || numbers->byteSize() > kLongestInlineList;
    // The tail is aligned to four bytes only.
    if (isShared && width <= sizeof(uoffset_t)) return prepare(field, bytesOf(numbers));
    uint8_t* bytes = nullptr;
    const uoffset_t vector = builder_.CreateUninitializedVector(numbers->count(), width, width, &bytes);
    if (numbers->count() > 0) numbers->read(0, numbers->count(), bytes);
    return {Slot::Kind::Offset, vector};
  }

  void write(const Slot& slot) {
    if (slot.kind == Slot::Kind::Offset)
      return builder_.AddOffset(slot.place, Offset<void>(static_cast<uoffset_t>(slot.bits)));
    if (slot.kind == Slot::Kind::TailPosition) {
      // The builder works backwards, so its size is the distance to the tail.
      builder_.Align(sizeof(uoffset_t));
      return builder_.AddElement(slot.place,
                                 static_cast<uoffset_t>(builder_.GetSize() + sizeof(uoffset_t) + slot.bits));
    }
    switch (slot.width) {
      case 1: return builder_.AddElement(slot.place, static_cast<uint8_t>(slot.bits));
      case 2: return builder_.AddElement(slot.place, static_cast<uint16_t>(slot.bits));
      case 4: return builder_.AddElement(slot.place, static_cast<uint32_t>(slot.bits));
      default: return builder_.AddElement(slot.place, slot.bits);
    }
  }

  PayloadStream& tail_;
  flatbuffers::FlatBufferBuilder builder_;
  int64_t mostTables_;
  int64_t tables_ = 0;
};

}  // namespace

flatbuffers::DetachedBuffer serialize(const Record& root, PayloadStream& tail, int64_t mostTables) {
  return Serializer(tail, mostTables).run(root);
}

void requireFewTables(int64_t tables, int64_t most) {
  if (tables <= most) return;
  fail(Code::LimitExceeded, cat("the model has too many ops: the runtime loads at most ", most, " tables"),
       "Export loops as loops rather than unrolled, or split the model.");
}

}  // namespace tomnn
