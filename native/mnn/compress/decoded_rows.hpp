// The ops that make floats of a table's codes at run time. The file can hold codes only in a convolution or as bytes.
#pragma once

#include "compress/coded_weights.hpp"
#include "ops/builder.hpp"

namespace tomnn {

// [count, row length], for a vector of indexes that are not negative; all rows when it is null. A tied table's bytes
// are those of the convolution with the same weights.
Value* decodedRows(const CodedPtr& table, bool isTied, Value* indexes, Builder& build);

}  // namespace tomnn
