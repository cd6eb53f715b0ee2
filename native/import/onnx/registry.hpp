// Looking ops up in the table.
#pragma once

#include <string>
#include <string_view>

#include "import/onnx/table.hpp"

namespace tomnn::onnx {

// Null when no row applies.
const OpRow* findOp(std::string_view domain, std::string_view name, int64_t opset);
// For an op that `findOp` does not find.
std::string whyUnsupported(std::string_view domain, std::string_view name);

}  // namespace tomnn::onnx
