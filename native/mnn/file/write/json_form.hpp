// MNN's JSON form of a model. As in MNNConvert's, every number and flag of a table is there, default or not.
#pragma once

#include <vector>

#include "mnn/file/record.hpp"
#include "mnn/file/write/payload.hpp"

namespace tomnn {

// The text, in pieces. Long vectors are read here to measure their text, and again when it is written.
std::vector<PayloadPtr> jsonFormOf(const Record& root, uint64_t sourceBytes);

}  // namespace tomnn
