// What a function or a body costs each time that it is built.
#pragma once

#include <span>

#include "import/common/driver.hpp"
#include "import/onnx/graph_importer.hpp"

namespace tomnn::onnx {

// In ordinary nodes, and without their attributes' values, which a caller may give.
int64_t workOf(const GraphProto& body);
// Of what one node takes from its attributes and its frame.
Bulk bulkOf(std::span<const BoundAttribute> attributes, const Frame& frame);

}  // namespace tomnn::onnx
