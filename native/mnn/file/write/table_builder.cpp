#include "mnn/file/write/table_builder.hpp"

#include <flatbuffers/reflection.h>

#include <algorithm>
#include <utility>

#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

using flatbuffers::uoffset_t;
using reflection::BaseType;

[[noreturn]] void failOnKind(const reflection::Field& field) {
  fail(Code::Internal, cat("the field '", field.name()->string_view(), "' was given a value of another kind"));
}

// Calls action(T{}) with the C++ type of an integer field, or of an integer vector's elements.
template <class Action>
void withIntegerType(const reflection::Field& field, BaseType type, Action action) {
  switch (type) {
    case reflection::Bool:
    case reflection::UByte: return action(uint8_t{});
    case reflection::Byte: return action(int8_t{});
    case reflection::UShort: return action(uint16_t{});
    case reflection::Int: return action(int32_t{});
    case reflection::UInt: return action(uint32_t{});
    case reflection::Long: return action(int64_t{});
    default: failOnKind(field);
  }
}

template <class T>
T narrowed(const reflection::Field& field, int64_t number) {
  if (!std::in_range<T>(number)) {
    fail(Code::ValueOutOfRange, cat("MNN's '", field.name()->string_view(), "' cannot hold ", number));
  }
  return static_cast<T>(number);
}

BaseType elementTypeOf(const reflection::Field& field) {
  if (field.type()->base_type() != reflection::Vector) failOnKind(field);
  return field.type()->element();
}

}  // namespace

flatbuffers::Offset<void> TableBuilder::build(std::string_view table, const Fields& fields) {
  std::vector<Entry> entries;
  entries.reserve(fields.size());
  for (const Field& field : fields) entries.push_back({field.path, &field.value});
  return buildTable(net_schema::tableNamed(table), std::move(entries));
}

uoffset_t TableBuilder::buildTable(const reflection::Object& table, std::vector<Entry> entries) {
  std::vector<Slot> slots;
  slots.reserve(entries.size());
  for (const Entry& entry : entries) {
    if (entry.value == nullptr) continue;
    const size_t dot = entry.path.find('.');
    const reflection::Field& field = net_schema::fieldNamed(table, std::string(entry.path.substr(0, dot)).c_str());
    if (std::ranges::find(slots, &field, &Slot::field) != slots.end()) {
      fail(Code::Internal, cat("the field '", entry.path, "' was given twice"));
    }
    if (dot == std::string_view::npos) {
      slots.push_back(std::visit([&](const auto& value) { return prepare(field, value); }, *entry.value));
      continue;
    }
    const bool isList = field.type()->base_type() == reflection::Vector;
    if (field.type()->base_type() != reflection::Obj && !isList) failOnKind(field);
    const std::string_view prefix = entry.path.substr(0, dot + 1);
    std::vector<Entry> inner;
    for (Entry& other : entries) {
      if (other.path.starts_with(prefix)) inner.push_back({other.path.substr(dot + 1), std::exchange(other.value, {})});
    }
    slots.push_back({&field, Slot::Kind::Offset,
                     isList ? buildList(field, inner) : buildTable(net_schema::tableOf(field), std::move(inner))});
  }

  // In the schema's order, so that equal tables share a vtable however their fields were listed.
  std::ranges::sort(slots, {}, [](const Slot& slot) { return slot.field->id(); });
  const uoffset_t start = builder_.StartTable();
  for (const Slot& slot : slots) write(slot);
  ++tablesBuilt_;
  return builder_.EndTable(start);
}

// Of texts or tables. Each path starts with its item's number, and they come in order.
uoffset_t TableBuilder::buildList(const reflection::Field& field, std::span<const Entry> entries) {
  std::vector<flatbuffers::Offset<void>> items;
  for (auto entry = entries.begin(); entry != entries.end();) {
    if (field.type()->element() == reflection::String) {
      items.push_back(builder_.CreateString(std::get<std::string_view>(*entry++->value)).Union());
      continue;
    }
    const std::string prefix = cat(items.size(), ".");
    std::vector<Entry> inner;
    for (; entry != entries.end() && entry->path.starts_with(prefix); ++entry)
      inner.push_back({entry->path.substr(prefix.size()), entry->value});
    if (inner.empty()) failOnKind(field);
    items.emplace_back(buildTable(net_schema::tableOf(field), std::move(inner)));
  }
  return builder_.CreateVector(items).o;
}

TableBuilder::Slot TableBuilder::prepare(const reflection::Field& field, int64_t number) {
  if (field.type()->base_type() == reflection::Float) return prepare(field, static_cast<float>(number));
  withIntegerType(field, field.type()->base_type(), [&]<class T>(T) { narrowed<T>(field, number); });
  return {&field, Slot::Kind::Integer, number};
}

TableBuilder::Slot TableBuilder::prepare(const reflection::Field& field, float number) {
  if (field.type()->base_type() != reflection::Float) failOnKind(field);
  return {.field = &field, .kind = Slot::Kind::Real, .real = number};
}

TableBuilder::Slot TableBuilder::prepare(const reflection::Field& field, std::string_view text) {
  if (flatbuffers::IsInteger(field.type()->base_type()) && net_schema::enumerationOf(field) != nullptr)
    return {&field, Slot::Kind::Integer, net_schema::memberNamed(*net_schema::enumerationOf(field), text)};
  if (field.type()->base_type() != reflection::String) failOnKind(field);
  if (text.empty()) return {&field};
  return {&field, Slot::Kind::Offset, builder_.CreateString(text).o};
}

TableBuilder::Slot TableBuilder::prepare(const reflection::Field& field, const Ints& numbers) {
  Slot slot{&field};
  withIntegerType(field, elementTypeOf(field), [&]<class T>(T) {
    if (numbers.empty()) return;
    T* elements = nullptr;
    slot = {&field, Slot::Kind::Offset, builder_.CreateUninitializedVector(numbers.size(), &elements).o};
    for (const int64_t number : numbers) *elements++ = narrowed<T>(field, number);
  });
  return slot;
}

TableBuilder::Slot TableBuilder::prepare(const reflection::Field& field, const Floats& numbers) {
  if (elementTypeOf(field) != reflection::Float) failOnKind(field);
  if (numbers.empty()) return {&field};
  return {&field, Slot::Kind::Offset, builder_.CreateVector(numbers).o};
}

TableBuilder::Slot TableBuilder::prepare(const reflection::Field& field, const PayloadPtr& payload) {
  using Content = Payload::Content;
  const auto place = [&](Content content, size_t elementSize) -> Slot {
    if (payload->content() != content) failOnKind(field);
    if (payload->byteSize() == 0) return {&field};
    return {&field, Slot::Kind::TailPosition, static_cast<int64_t>(tail_.addVector(payload, elementSize))};
  };
  switch (elementTypeOf(field)) {
    case reflection::Float: return place(Content::Floats, 4);
    case reflection::Int: return place(Content::Int32s, 4);
    case reflection::UShort: return place(Content::Bytes, 2);
    case reflection::Byte:
    case reflection::UByte: return place(Content::Bytes, 1);
    default: failOnKind(field);
  }
}

void TableBuilder::write(const Slot& slot) {
  const reflection::Field& field = *slot.field;
  switch (slot.kind) {
    case Slot::Kind::Absent: return;
    case Slot::Kind::Integer:
      return withIntegerType(field, field.type()->base_type(), [&]<class T>(T) {
        builder_.AddElement(field.offset(), static_cast<T>(slot.integer), static_cast<T>(field.default_integer()));
      });
    case Slot::Kind::Real:
      return builder_.AddElement(field.offset(), slot.real, static_cast<float>(field.default_real()));
    case Slot::Kind::Offset:
      return builder_.AddOffset(field.offset(), flatbuffers::Offset<void>(static_cast<uoffset_t>(slot.integer)));
    case Slot::Kind::TailPosition:
      // The builder works backwards, so its size is the distance to the tail.
      builder_.Align(sizeof(uoffset_t));
      return builder_.AddElement(field.offset(),
                                 static_cast<uoffset_t>(builder_.GetSize() + sizeof(uoffset_t) + slot.integer));
  }
}

}  // namespace tomnn
