// Any table of MNN's schema as data, so that a model keeps every field on its way between the binary and the JSON form.
#pragma once

#include <flatbuffers/reflection_generated.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/op.hpp"

namespace tomnn {

class Payload;
class Record;
using PayloadPtr = std::shared_ptr<Payload>;
using Records = std::vector<Record>;
using Texts = std::vector<std::string>;
// Flags and enums are integers, a vector of numbers is a constant, and a nested table is a list of one. A payload is
// a vector that is made while the file is written.
using RecordValue = std::variant<int64_t, float, std::string, ConstantPtr, Texts, Records, PayloadPtr>;

// A name that the table's schema lacks fails with Code::Internal. An absent field reads as its default, or as empty.
class Record {
 public:
  struct Entry {
    const reflection::Field* field;
    RecordValue value;

    // Whether it is a number that a file leaves out.
    bool isDefault() const;
  };

  explicit Record(const reflection::Object& table) : table_(&table) {}

  const reflection::Object& table() const { return *table_; }
  // Such as "Convolution2D".
  std::string_view type() const;

  const reflection::Field& field(const char* name) const;
  const RecordValue* find(const reflection::Field& field) const;
  bool has(const char* name) const { return find(field(name)) != nullptr; }
  int64_t integer(const char* name) const;
  float real(const char* name) const;
  // Of an enum; empty for a number that is no member.
  std::string_view member(const char* name) const;
  std::string_view text(const char* name) const;
  // Null when there is none.
  ConstantPtr numbers(const char* name) const;
  Ints ints(const char* name) const;
  std::span<const std::string> texts(const char* name) const;
  std::span<const Record> records(const char* name) const;
  std::span<Record> records(const char* name);
  // Null when absent.
  const Record* child(const char* name) const;
  Record* child(const char* name);

  void set(const char* name, RecordValue value);
  void setInts(const char* name, const Ints& values);
  void setMember(const char* name, std::string_view member);
  void remove(const char* name);

  // These add the field if it is absent.
  template <class Items>
  Items& list(const char* name) {
    if (!has(name)) set(name, Items());
    return std::get<Items>(std::ranges::find(entries, &field(name), &Entry::field)->value);
  }
  Record& append(const char* name);
  Record& nested(const char* name) { return has(name) ? *child(name) : append(name); }

  std::vector<Entry> entries;

 private:
  template <class T>
  const T* get(const char* name) const;

  const reflection::Object* table_;
};

// A whole model.
struct StoredNet {
  Record root;
  // What the `external` fields refer to. Null when there are none, and for the JSON form, which names no file.
  std::shared_ptr<const File> weights = {};
  bool refersToWeights = false;
  bool mayBeRewritten = false;
};

namespace net_schema {

// The runtime's verifier refuses a file with deeper or more tables.
inline constexpr int kDeepestTable = 64;
inline constexpr int64_t kMostTables = 1'000'000;

const reflection::Object& net();
// Such as "Op". Here and below, a name that the schema lacks fails with Code::Internal.
const reflection::Object& tableNamed(std::string_view name);
const reflection::Field& fieldNamed(const reflection::Object& table, const char* name);
// The table of a field, or of its elements.
const reflection::Object& tableOf(const reflection::Field& field);
// Null when the union has no such member.
const reflection::Object* unionMember(const reflection::Field& field, int64_t tag);
// Of a field, or of its elements; null when they are plain numbers.
const reflection::Enum* enumerationOf(const reflection::Field& field);
// Empty for a number that is no member, and for a field of plain numbers.
std::string_view memberName(const reflection::Field& field, int64_t number);
int64_t memberNamed(const reflection::Enum& enumeration, std::string_view name);
// The type of a field, or of its elements.
reflection::BaseType itemTypeOf(const reflection::Field& field);
// How a number, or each number of a vector, is stored.
Element elementOf(const reflection::Field& field);
bool canHold(const reflection::Field& field, int64_t number);
// Whether it is a vector of weights or of a tensor's elements, and no list of sizes, axes or indexes.
bool holdsData(const reflection::Field& field);

}  // namespace net_schema

// With its parameter table, empty, if the kind has one.
Record newOp(const OpDef& kind);
// The op's parameter table, if the op is of this kind and has it; else null.
const Record* parametersIf(const Record& op, const OpDef& kind);
// The parameter table of an op whose data is in the model's .weight file; else null.
const Record* externalParameterOf(const Record& op);
// The op, with the data that it has in the model's .weight file put back into its table.
Record withDataInside(Record op, const StoredNet& net);
// That table. `net` is null for a model of another format.
inline Record parametersWithData(const Record& op, const StoredNet* net) {
  return net != nullptr ? *withDataInside(op, *net).child("main") : *op.child("main");
}

// The member of DataType by which the runtime holds such elements.
const char* dataTypeFor(Element element);
// The vector that holds the elements of a float, int32 or 8-bit Blob; null for another type.
const char* dataFieldOf(const Record& blob);
inline const char* scalesFieldOf(const Record& quanParameter) {
  return quanParameter.member("scaleStorage") == "FP16" ? "alphaFp16" : "alpha";
}

// Of a TensorDescribe. Its `quantInfo` may also say that the tensor stays in float32.
inline bool describesCodes(const Record& entry) {
  return entry.has("quantInfo") && entry.child("quantInfo")->member("type") != "DT_FLOAT";
}

// A body is a Net or a SubGraphProto.
inline const char* opListOf(const Record& body) { return body.type() == "Net" ? "oplists" : "nodes"; }
inline const char* tensorListOf(const Record& body) { return body.type() == "Net" ? "tensorName" : "tensors"; }
// A name that is empty or taken gets its index added.
Texts distinctTensorNames(const Record& body);

}  // namespace tomnn
