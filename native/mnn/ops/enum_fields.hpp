#pragma once

#include "mnn/file/record.hpp"

namespace tomnn {

// Sets an enum's field by its member's name.
void setMember(Record& table, const char* field, std::string_view member);

}  // namespace tomnn
