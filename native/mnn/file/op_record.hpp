// A node of the runtime's ops as the record of an Op, and a parameter table as attributes.
#pragma once

#include "ir/graph.hpp"
#include "mnn/file/record.hpp"

namespace tomnn {

// Of an mnn.* or a Constant node, but for its tensors and bodies. An attribute that does not fit the schema fails with
// Code::Internal.
Record recordOf(const Node& node);
// The node's parameter table, in which a field without an attribute reads as its default.
inline Record parametersOf(const Node& node) { return std::move(*recordOf(node).child("main")); }

// A number in a path counts the items of a list, which come in order. The runtime tells an empty vector or text from an
// absent one, and lowering means the latter.
void setField(Record& table, std::string_view path, const AttributeValue& attribute, bool keepsEmpty = false);
// With paths such as "common.kernelX". False when they cannot say all that the table does.
bool addFields(const Record& table, Attributes& attributes, const std::string& prefix = {});

}  // namespace tomnn
