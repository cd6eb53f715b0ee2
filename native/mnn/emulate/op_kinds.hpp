// Families of a file's ops.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "mnn/file/record.hpp"

namespace tomnn::check {

inline bool hasTypeAmong(const Record& op, std::initializer_list<std::string_view> types) {
  return std::ranges::find(types, op.member("type")) != types.end();
}

// The runtime turns these into copies.
inline bool isMovement(const Record& op) {
  return hasTypeAmong(
      op, {"BroadcastTo", "Concat", "ConvertTensor", "ExpandDims", "Flatten", "Identity", "Pack", "Padding", "Permute",
           "Reshape", "Slice", "SliceTf", "Squeeze", "StridedSlice", "Tile", "Transpose", "Unpack", "Unsqueeze"});
}

// The runtime spreads a tensor's `quantInfo` across these, both ways.
inline bool handsOnEntries(const Record& op) {
  return isMovement(op) || hasTypeAmong(op, {"ReLU", "ReLU6", "Pooling", "Interp"});
}

inline bool joins(const Record& op) {
  return hasTypeAmong(op, {"Concat", "Pack"}) && op.ints("inputIndexes").size() > 1;
}

inline bool isConvolution(const Record& op) {
  return hasTypeAmong(op, {"Convolution", "ConvolutionDepthwise", "Deconvolution", "DeconvolutionDepthwise"});
}

inline bool isRecurrence(const Record& op) { return hasTypeAmong(op, {"LSTM", "RNN", "RNNSequenceGRU"}); }

}  // namespace tomnn::check
