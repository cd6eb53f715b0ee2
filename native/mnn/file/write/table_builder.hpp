// Serialises any parameter table from its fields, through the binary schema.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "mnn/file/record.hpp"
#include "mnn/file/write/fields.hpp"
#include "mnn/file/write/payload_stream.hpp"

namespace tomnn {

class TableBuilder {
 public:
  // Payloads go to `tail`, which must follow the builder's bytes in the file.
  TableBuilder(flatbuffers::FlatBufferBuilder& builder, PayloadStream& tail) : builder_(builder), tail_(tail) {}

  // Empty vectors and strings are left out, since the runtime tells them from absent ones. Payloads join the tail in
  // the order of their fields within a table. A field that does not fit the schema fails with Code::Internal.
  flatbuffers::Offset<void> build(std::string_view table, const Fields& fields);

  int64_t tablesBuilt() const { return tablesBuilt_; }

 private:
  struct Entry {
    std::string_view path;  // From the table being built.
    const FieldValue* value;
  };
  // A field whose vector, string or table is made, so that only the table's own bytes are left to write.
  struct Slot {
    enum class Kind : uint8_t { Absent, Integer, Real, Offset, TailPosition };
    const reflection::Field* field;
    Kind kind = Kind::Absent;
    int64_t integer = 0;
    float real = 0;
  };

  flatbuffers::uoffset_t buildTable(const reflection::Object& table, std::vector<Entry> entries);
  flatbuffers::uoffset_t buildList(const reflection::Field& field, std::span<const Entry> entries);
  Slot prepare(const reflection::Field& field, int64_t number);
  Slot prepare(const reflection::Field& field, float number);
  Slot prepare(const reflection::Field& field, std::string_view text);
  Slot prepare(const reflection::Field& field, const Ints& numbers);
  Slot prepare(const reflection::Field& field, const Floats& numbers);
  Slot prepare(const reflection::Field& field, const PayloadPtr& payload);
  void write(const Slot& slot);

  flatbuffers::FlatBufferBuilder& builder_;
  PayloadStream& tail_;
  int64_t tablesBuilt_ = 0;
};

}  // namespace tomnn
