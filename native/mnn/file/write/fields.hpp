// The contents of an op's parameter table, by the schema's names.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "ir/types.hpp"
#include "mnn/file/write/payload.hpp"

namespace tomnn {

// The `type` of a convolution's `quanParameter` that holds halves.
inline constexpr int64_t kHalfWeightsType = 3;

// Text is a string, or the name of an enum's member.
using FieldValue = std::variant<int64_t, float, std::string_view, Ints, Floats, PayloadPtr>;

struct Field {
  std::string_view path;  // Through nested tables, such as "common.kernelX".
  FieldValue value;
};

using Fields = std::vector<Field>;

}  // namespace tomnn
