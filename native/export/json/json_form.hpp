// MNN's JSON form of a model. As in MNNConvert's, every number and flag of a table is there, default or not.
#pragma once

#include <vector>

#include "export/mnn/payload.hpp"
#include "ops/mnn/record.hpp"

namespace tomnn {

// The text, in pieces. Long vectors are read here to measure their text, and again when it is written.
std::vector<PayloadPtr> jsonFormOf(const Record& root, uint64_t sourceBytes);

}  // namespace tomnn
