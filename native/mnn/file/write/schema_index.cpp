#include "mnn/file/write/schema_index.hpp"

#include "mnn_bfbs_generated.h"
#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

constexpr std::string_view kNamespace = "mnn.";

template <class Item>
std::string_view shortNameOf(const Item& item) {
  const std::string_view name = item.name()->string_view();
  return name.starts_with(kNamespace) ? name.substr(kNamespace.size()) : name;
}

// Fills the index on first use.
template <class Item>
const Item& lookUp(std::unordered_map<std::string_view, const Item*>& index,
                   const flatbuffers::Vector<flatbuffers::Offset<Item>>& items, std::string_view owner,
                   std::string_view name) {
  if (index.empty()) {
    for (const Item* item : items) index.emplace(shortNameOf(*item), item);
  }
  const auto found = index.find(name);
  if (found == index.end()) fail(Code::Internal, cat(owner, " has no '", name, "'"));
  return *found->second;
}

}  // namespace

SchemaIndex::SchemaIndex() : schema_(*reflection::GetSchema(::mnn::NetBinarySchema::data())) {}

const reflection::Object& SchemaIndex::table(std::string_view name) {
  return lookUp(tables_, *schema_.objects(), "the schema", name);
}

const reflection::Enum& SchemaIndex::enumeration(std::string_view name) const {
  const reflection::Enum* found = schema_.enums()->LookupByKey(cat(kNamespace, name).c_str());
  if (found == nullptr) fail(Code::Internal, cat("the schema has no '", name, "'"));
  return *found;
}

const reflection::Field& SchemaIndex::field(const reflection::Object& table, std::string_view name) {
  return lookUp(fields_[&table], *table.fields(), shortNameOf(table), name);
}

int64_t SchemaIndex::member(const reflection::Enum& enumeration, std::string_view name) {
  return lookUp(members_[&enumeration], *enumeration.values(), shortNameOf(enumeration), name).value();
}

const reflection::Object* SchemaIndex::tableOf(const reflection::Field& field) const {
  return field.type()->base_type() == reflection::Obj ? schema_.objects()->Get(field.type()->index()) : nullptr;
}

const reflection::Enum* SchemaIndex::enumerationOf(const reflection::Field& field) const {
  const reflection::Type& type = *field.type();
  const bool isInteger = type.base_type() >= reflection::Byte && type.base_type() <= reflection::ULong;
  return isInteger && type.index() >= 0 ? schema_.enums()->Get(type.index()) : nullptr;
}

}  // namespace tomnn
