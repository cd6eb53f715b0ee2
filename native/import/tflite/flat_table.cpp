#include "import/tflite/flat_table.hpp"

#include <flatbuffers/reflection_generated.h>

#include <bit>

#include "support/diagnostic.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "tflite_bfbs_generated.h"

namespace tomnn::tflite {
namespace {

constexpr std::string_view kNamespace = "tflite.";
// A table's list of slots starts with two sizes.
constexpr uint64_t kFirstSlot = 4;
constexpr uint64_t kSlotSize = 2;

const reflection::Schema& schema() { return *reflection::GetSchema(::tflite::ModelBinarySchema::data()); }

// Of a scalar, or else of an offset.
size_t widthOf(reflection::BaseType type) {
  switch (type) {
    case reflection::UType:
    case reflection::Bool:
    case reflection::Byte:
    case reflection::UByte: return 1;
    case reflection::Short:
    case reflection::UShort: return 2;
    case reflection::Long:
    case reflection::ULong: return 8;
    default: return 4;
  }
}

int64_t extended(uint64_t bits, reflection::BaseType type) {
  if (type == reflection::Byte) return static_cast<int8_t>(bits);
  return type == reflection::Int ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
}

size_t elementWidth(const reflection::Field& field) {
  return field.type()->base_type() == reflection::String ? 1 : widthOf(field.type()->element());
}

}  // namespace

void failDamaged(std::string_view what) {
  fail(Code::DamagedFile, cat("the TFLite file is damaged: ", what), "Check that it was copied or downloaded whole.");
}

std::string bytesAt(PagedFile& file, Extent extent) {
  file.requireInside(extent.offset, extent.count);
  if (extent.count > limits::kTensorBytes) failDamaged("a name or an op's options are too long");
  std::string text(extent.count, 0);
  file.copy(extent.offset, std::as_writable_bytes(std::span(text)));
  return text;
}

FlatTable::FlatTable(PagedFile& file, uint64_t position, const reflection::Object* object)
    : file_(&file),
      object_(object),
      position_(position),
      slots_(position - extended(file.number(position, 4), reflection::Int)),
      slotBytes_(file.number(slots_, kSlotSize)) {
  file.requireInside(slots_, slotBytes_);
  if (slotBytes_ < kFirstSlot || slotBytes_ % kSlotSize != 0) failDamaged(cat("there is no table at byte ", position));
}

FlatTable FlatTable::root(PagedFile& file) { return {file, file.number(0, 4), schema().root_table()}; }

FlatTable FlatTable::absent(std::string_view type) {
  FlatTable table;
  table.object_ = schema().objects()->LookupByKey(cat(kNamespace, type).c_str());
  return table;
}

std::string_view FlatTable::type() const {
  return object_ != nullptr ? std::string_view(object_->name()->c_str()).substr(kNamespace.size()) : "";
}

bool FlatTable::hasUnknownField() const {
  const uint64_t known = object_ != nullptr ? object_->fields()->size() : 0;
  for (uint64_t slot = kFirstSlot + known * kSlotSize; slot < slotBytes_; slot += kSlotSize) {
    if (positionOf(slot) != 0) return true;
  }
  return false;
}

const reflection::Field& FlatTable::field(const char* name) const {
  const reflection::Field* found = object_ != nullptr ? object_->fields()->LookupByKey(name) : nullptr;
  if (found == nullptr) fail(Code::Internal, cat("the TFLite table '", type(), "' has no field '", name, "'"));
  return *found;
}

uint64_t FlatTable::positionOf(uint64_t slot) const {
  const uint64_t offset = slot < slotBytes_ ? file_->number(slots_ + slot, kSlotSize) : 0;
  return offset != 0 ? position_ + offset : 0;
}

int64_t FlatTable::integer(const char* name) const {
  const reflection::Field& wanted = field(name);
  const reflection::BaseType type = wanted.type()->base_type();
  const uint64_t at = positionOf(wanted.offset());
  return at != 0 ? extended(file_->number(at, widthOf(type)), type) : wanted.default_integer();
}

float FlatTable::real(const char* name) const { return std::bit_cast<float>(static_cast<uint32_t>(integer(name))); }

Extent FlatTable::extent(const char* name) const {
  const reflection::Field& wanted = field(name);
  const uint64_t at = positionOf(wanted.offset());
  if (at == 0) return {};
  const uint64_t start = follow(at);
  const Extent extent{start + 4, file_->number(start, 4)};
  file_->requireInside(extent.offset, extent.count * elementWidth(wanted));
  return extent;
}

std::string FlatTable::text(const char* name) const { return isPresent() ? bytesAt(*file_, extent(name)) : ""; }

Ints FlatTable::ints(const char* name) const {
  const reflection::BaseType type = field(name).type()->element();
  const auto [offset, count] = extent(name);
  Ints numbers;
  for (uint64_t i = 0; i < count; ++i)
    numbers.push_back(extended(file_->number(offset + i * widthOf(type), widthOf(type)), type));
  return numbers;
}

Floats FlatTable::reals(const char* name) const {
  Floats numbers;
  for (const int64_t bits : ints(name)) numbers.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  return numbers;
}

FlatTable FlatTable::table(const char* name) const {
  const reflection::Field& wanted = field(name);
  const reflection::Object* object = nullptr;
  if (wanted.type()->base_type() == reflection::Union) {
    const int64_t tag = integer(cat(name, "_type").c_str());
    if (tag == 0) return {};
    const reflection::EnumVal* member = schema().enums()->Get(wanted.type()->index())->values()->LookupByKey(tag);
    if (member != nullptr) object = schema().objects()->Get(member->union_type()->index());
  } else {
    object = schema().objects()->Get(wanted.type()->index());
  }
  if (const uint64_t at = positionOf(wanted.offset())) return {*file_, follow(at), object};
  FlatTable missing;
  missing.object_ = object;
  return missing;
}

std::vector<FlatTable> FlatTable::tables(const char* name) const {
  const reflection::Object* object = schema().objects()->Get(field(name).type()->index());
  const auto [offset, count] = extent(name);
  std::vector<FlatTable> found;
  for (uint64_t i = 0; i < count; ++i) found.push_back({*file_, follow(offset + 4 * i), object});
  return found;
}

std::vector<Attribute> FlatTable::scalars() const {
  std::vector<Attribute> found;
  if (object_ == nullptr) return found;
  for (const reflection::Field* member : *object_->fields()) {
    const reflection::BaseType type = member->type()->base_type();
    const char* name = member->name()->c_str();
    if (member->deprecated() || type < reflection::Bool || type > reflection::Float) continue;
    found.emplace_back(name, type == reflection::Float ? AttributeValue(real(name)) : integer(name));
  }
  return found;
}

std::string builtinName(int64_t code) {
  const reflection::EnumVal* member =
      schema().enums()->LookupByKey("tflite.BuiltinOperator")->values()->LookupByKey(code);
  return member != nullptr ? member->name()->str() : cat("builtin op ", code);
}

}  // namespace tomnn::tflite
