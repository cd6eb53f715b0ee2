// Decodes what a file keeps for an op: plain, as halves, as codes, or in the .weight file.
#pragma once

#include <memory>

#include "eval/precision.hpp"
#include "ir/op.hpp"
#include "mnn/file/record.hpp"

namespace tomnn::check {

// A Blob's tensor with its tag; or else, flat, a convolution's weights and bias, or a scale and a shift, null where
// there is none. Empty for other tables. `weights` may be null, and `jitter` is RunState's.
Constants storedDataOf(const Record& op, const std::shared_ptr<const File>& weights, uint64_t jitter);

Precision precisionOfStoredData(const Record& op);

}  // namespace tomnn::check
