#include "mnn/ops/enum_fields.hpp"

#include "support/diagnostic.hpp"
#include "support/text.hpp"

namespace tomnn {

void setMember(Record& table, const char* field, std::string_view member) {
  const reflection::Enum& members = *net_schema::enumerationOf(*table.table().fields()->LookupByKey(field));
  for (const reflection::EnumVal* entry : *members.values()) {
    if (entry->name()->string_view() == member) return table.set(field, entry->value());
  }
  fail(Code::Internal, cat("'", field, "' has no member ", member));
}

}  // namespace tomnn
