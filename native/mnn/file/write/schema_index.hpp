// Quick look-ups by name in the binary schema.
#pragma once

#include <flatbuffers/reflection_generated.h>

#include <cstdint>
#include <string_view>
#include <unordered_map>

namespace tomnn {

// An unknown name fails with Code::Internal. Names are without the schema's namespace.
class SchemaIndex {
 public:
  SchemaIndex();

  const reflection::Object& table(std::string_view name);
  const reflection::Enum& enumeration(std::string_view name) const;
  const reflection::Field& field(const reflection::Object& table, std::string_view name);
  int64_t member(const reflection::Enum& enumeration, std::string_view name);

  // Null unless the field is of such a type.
  const reflection::Object* tableOf(const reflection::Field& field) const;
  const reflection::Enum* enumerationOf(const reflection::Field& field) const;

 private:
  template <class T>
  using ByName = std::unordered_map<std::string_view, const T*>;

  const reflection::Schema& schema_;
  ByName<reflection::Object> tables_;
  std::unordered_map<const reflection::Object*, ByName<reflection::Field>> fields_;
  std::unordered_map<const reflection::Enum*, ByName<reflection::EnumVal>> members_;
};

}  // namespace tomnn
