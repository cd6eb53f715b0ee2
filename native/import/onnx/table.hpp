// The ops that the ONNX importer reads: one row and one short function each.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "import/onnx/node.hpp"

namespace tomnn::onnx {

// The default domain, which a model may also spell "ai.onnx".
inline constexpr std::string_view kOnnx;
inline constexpr std::string_view kMicrosoft = "com.microsoft";

// A function that returns the node's one output, or all of them.
struct Importer {
  constexpr Importer(Value* (*function)(OnnxNode&, Builder&)) : one(function) {}
  constexpr Importer(Values (*function)(OnnxNode&, Builder&)) : many(function) {}

  Value* (*one)(OnnxNode&, Builder&) = nullptr;
  Values (*many)(OnnxNode&, Builder&) = nullptr;
};

// For example {kOnnx, "LeakyRelu", 1, importLeakyRelu}. Of several rows for one op, the one with the latest
// `firstOpset` that the model has reached applies.
struct OpRow {
  std::string_view domain;
  std::string_view name;
  int firstOpset;
  Importer import;
  // For the manual: what the op needs, or what is refused.
  std::string_view note = {};
};

using OpRows = std::vector<OpRow>;

inline OpRows joinRows(std::initializer_list<OpRows> families) {
  OpRows rows;
  for (const OpRows& family : families) rows.insert(rows.end(), family.begin(), family.end());
  return rows;
}

// Pooling, resizing, sampling, recurrent and detection ops.
OpRows windowOps();
// Einsum, attention, signal, loss and quantised ops, and ONNX Runtime's own.
OpRows fusedOps();

}  // namespace tomnn::onnx
