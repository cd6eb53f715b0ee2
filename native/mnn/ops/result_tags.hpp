// The element type and the layout that the runtime gives an op's results. A file states them only for its inputs and
// constants.
#pragma once

#include <span>
#include <string_view>

#include "mnn/file/record.hpp"

namespace tomnn::mnn_file {

struct Tag {
  std::string_view type = "unknown";  // As in a report.
  Layout layout = Layout::NCHW;
  bool isConstant = false;
};

Tag resultTag(const Record& op, size_t result, std::span<const Tag> operands);

}  // namespace tomnn::mnn_file
