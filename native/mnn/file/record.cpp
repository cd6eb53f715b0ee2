#include "mnn/file/record.hpp"

#include <array>
#include <bit>
#include <unordered_set>
#include <utility>

#include "mnn/ops/row.hpp"
#include "mnn_bfbs_generated.h"
#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace net_schema {
namespace {

const reflection::Schema& schema() { return *reflection::GetSchema(::mnn::NetBinarySchema::data()); }

}  // namespace

const reflection::Object& net() { return *schema().root_table(); }

const reflection::Object& tableNamed(std::string_view name) {
  const reflection::Object* found = schema().objects()->LookupByKey(cat("mnn.", name).c_str());
  if (found == nullptr) fail(Code::Internal, cat("the schema has no '", name, "'"));
  return *found;
}

const reflection::Field& fieldNamed(const reflection::Object& table, const char* name) {
  const reflection::Field* found = table.fields()->LookupByKey(name);
  if (found == nullptr) fail(Code::Internal, cat(Record(table).type(), " has no '", name, "'"));
  return *found;
}

const reflection::Object& tableOf(const reflection::Field& field) {
  return *schema().objects()->Get(field.type()->index());
}

const reflection::Object* unionMember(const reflection::Field& field, int64_t tag) {
  const reflection::EnumVal* member = tag > 0 ? enumerationOf(field)->values()->LookupByKey(tag) : nullptr;
  return member != nullptr ? schema().objects()->Get(member->union_type()->index()) : nullptr;
}

const reflection::Enum* enumerationOf(const reflection::Field& field) {
  return field.type()->index() >= 0 ? schema().enums()->Get(field.type()->index()) : nullptr;
}

std::string_view memberName(const reflection::Field& field, int64_t number) {
  const reflection::Enum* enumeration = enumerationOf(field);
  const reflection::EnumVal* member = enumeration != nullptr ? enumeration->values()->LookupByKey(number) : nullptr;
  return member != nullptr ? member->name()->string_view() : "";
}

int64_t memberNamed(const reflection::Enum& enumeration, std::string_view name) {
  for (const reflection::EnumVal* member : *enumeration.values()) {
    if (member->name()->string_view() == name) return member->value();
  }
  fail(Code::Internal, cat(enumeration.name()->string_view(), " has no '", name, "'"));
}

reflection::BaseType itemTypeOf(const reflection::Field& field) {
  return field.type()->base_type() == reflection::Vector ? field.type()->element() : field.type()->base_type();
}

Element elementOf(const reflection::Field& field) {
  switch (itemTypeOf(field)) {
    case reflection::UType:
    case reflection::Bool:
    case reflection::UByte: return Element::U8;
    case reflection::Byte: return Element::I8;
    case reflection::UShort: return Element::U16;
    case reflection::Int: return Element::I32;
    case reflection::UInt: return Element::U32;
    case reflection::Long: return Element::I64;
    case reflection::Float: return Element::F32;
    default: fail(Code::Internal, cat("the field '", field.name()->string_view(), "' holds no numbers"));
  }
}

bool canHold(const reflection::Field& field, int64_t number) {
  uint64_t stored = 0;
  int64_t back = 0;
  narrowIntegers(elementOf(field), &number, &stored, 1);
  widenIntegers(elementOf(field), &stored, &back, 1);
  return back == number;
}

bool holdsData(const reflection::Field& field) {
  const reflection::BaseType item = field.type()->element();
  if (field.type()->base_type() != reflection::Vector || item > reflection::Double) return false;
  return (item != reflection::Int && item != reflection::Long) ||
         isAmong(field.name()->string_view(), {"int32s", "int64s"});
}

}  // namespace net_schema

bool Record::Entry::isDefault() const {
  if (const auto* integer = std::get_if<int64_t>(&value)) return *integer == field->default_integer();
  const auto* real = std::get_if<float>(&value);
  const auto usual = static_cast<float>(field->default_real());
  return real != nullptr && std::bit_cast<uint32_t>(*real) == std::bit_cast<uint32_t>(usual);
}

std::string_view Record::type() const {
  const std::string_view name = table_->name()->string_view();
  return name.substr(name.rfind('.') + 1);
}

const reflection::Field& Record::field(const char* name) const { return net_schema::fieldNamed(*table_, name); }

const RecordValue* Record::find(const reflection::Field& field) const {
  const auto found = std::ranges::find(entries, &field, &Entry::field);
  return found == entries.end() ? nullptr : &found->value;
}

template <class T>
const T* Record::get(const char* name) const {
  return std::get_if<T>(find(field(name)));
}

int64_t Record::integer(const char* name) const {
  const auto* value = get<int64_t>(name);
  return value != nullptr ? *value : field(name).default_integer();
}

float Record::real(const char* name) const {
  const auto* value = get<float>(name);
  return value != nullptr ? *value : static_cast<float>(field(name).default_real());
}

std::string_view Record::member(const char* name) const { return net_schema::memberName(field(name), integer(name)); }

std::string_view Record::text(const char* name) const {
  const auto* value = get<std::string>(name);
  return value != nullptr ? *value : std::string_view();
}

ConstantPtr Record::numbers(const char* name) const {
  const auto* value = get<ConstantPtr>(name);
  return value != nullptr && (*value)->count() > 0 ? *value : nullptr;
}

Ints Record::ints(const char* name) const {
  const ConstantPtr value = numbers(name);
  return value ? toInts(*value) : Ints();
}

std::span<const std::string> Record::texts(const char* name) const {
  const auto* value = get<Texts>(name);
  return value != nullptr ? *value : std::span<const std::string>();
}

std::span<const Record> Record::records(const char* name) const {
  const auto* value = get<Records>(name);
  return value != nullptr ? *value : std::span<const Record>();
}

std::span<Record> Record::records(const char* name) {
  const auto found = std::ranges::find(entries, &field(name), &Entry::field);
  return found != entries.end() ? std::get<Records>(found->value) : std::span<Record>();
}

const Record* Record::child(const char* name) const { return records(name).data(); }
Record* Record::child(const char* name) { return records(name).data(); }

void Record::set(const char* name, RecordValue value) {
  remove(name);
  entries.push_back({&field(name), std::move(value)});
}

void Record::setInts(const char* name, const Ints& values) {
  set(name, intConstant(net_schema::elementOf(field(name)), {std::ssize(values)}, values));
}

void Record::setMember(const char* name, std::string_view member) {
  set(name, net_schema::memberNamed(*net_schema::enumerationOf(field(name)), member));
}

void Record::remove(const char* name) {
  std::erase_if(entries, [unwanted = &field(name)](const Entry& entry) { return entry.field == unwanted; });
}

Record& Record::append(const char* name) { return list<Records>(name).emplace_back(net_schema::tableOf(field(name))); }

Record newOp(const OpDef& kind) {
  Record op(net_schema::tableNamed("Op"));
  op.setMember("type", opTypeOf(kind));
  if (kind.table.empty()) return op;
  op.setMember("main_type", kind.table);
  op.set("main", Records{Record(net_schema::tableNamed(kind.table))});
  return op;
}

const Record* parametersIf(const Record& op, const OpDef& kind) {
  const Record* table = op.member("type") == opTypeOf(kind) ? op.child("main") : nullptr;
  return table != nullptr && table->type() == kind.table ? table : nullptr;
}

const Record* externalParameterOf(const Record& op) {
  const Record* parameter = op.child("main");
  // An op with a path of its own is given that file by the app.
  if (parameter == nullptr || op.has("externalPath")) return nullptr;
  if (parameter->table().fields()->LookupByKey("external") == nullptr) return nullptr;
  const ConstantPtr offsetAndSizes = parameter->numbers("external");
  return offsetAndSizes && offsetAndSizes->count() > 1 ? parameter : nullptr;
}

Record withDataInside(Record op, const StoredNet& net) {
  if (externalParameterOf(op) == nullptr) return op;
  Record& table = *op.child("main");
  const Ints offsetAndSizes = table.ints("external");
  table.remove("external");
  Record* codes = table.type() == "Convolution2D" ? table.child("quanParameter") : nullptr;
  std::array<const char*, 4> parts{"weight", "bias"};
  if (codes != nullptr) parts = {"buffer", scalesFieldOf(*codes), "bias", "index"};
  if (table.type() == "Scale") parts = {"scaleData", "biasData"};
  if (table.type() == "LayerNorm" || table.type() == "GroupNorm") parts = {"gamma", "beta"};
  if (table.type() == "Blob") parts = {dataFieldOf(table) ? dataFieldOf(table) : "uint8s"};

  int64_t offset = offsetAndSizes.front();
  for (size_t i = 1; i < offsetAndSizes.size(); offset += offsetAndSizes[i++]) {
    if (offsetAndSizes[i] == 0) continue;
    Record& holder = codes != nullptr && i != 3 ? *codes : table;
    const char* part = i <= parts.size() ? parts[i - 1] : nullptr;
    if (part == nullptr || holder.table().fields()->LookupByKey(part) == nullptr)
      fail(Code::DamagedFile, "it has parts in the .weight file that the runtime does not read");
    const Element element = net_schema::elementOf(holder.field(part));
    const int64_t count = offsetAndSizes[i] / static_cast<int64_t>(sizeOf(element));
    holder.set(part, fileConstant(element, {count}, net.weights, offset));
  }
  return op;
}

const char* dataTypeFor(Element element) {
  switch (element) {
    case Element::F32: return "DT_FLOAT";
    case Element::I8: return "DT_INT8";
    case Element::U8: return "DT_UINT8";
    default: return "DT_INT32";
  }
}

const char* dataFieldOf(const Record& blob) {
  const std::string_view type = blob.member("dataType");
  if (type == "DT_FLOAT") return "float32s";
  if (type == "DT_INT32") return "int32s";
  if (type == "DT_INT8") return "int8s";
  return type == "DT_UINT8" ? "uint8s" : nullptr;
}

Texts distinctTensorNames(const Record& body) {
  Texts names;
  std::unordered_set<std::string> taken{""};
  for (std::string name : body.texts(tensorListOf(body))) {
    while (!taken.insert(name).second) name += cat("#", names.size());
    names.push_back(std::move(name));
  }
  return names;
}

}  // namespace tomnn
