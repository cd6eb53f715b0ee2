// What the attention, signal and quantised ops share with ONNX Runtime's own.
#pragma once

#include <optional>

#include "import/onnx/table.hpp"
#include "ops/builders/quantized.hpp"

namespace tomnn::onnx {

// Fails with Code::UnsupportedOp when the node has an input from `first` to `last`; `what` names them.
void refuseInputs(const OnnxNode& node, size_t first, size_t last, std::string_view what);
// For an attribute that must be absent or 0.
void refuseUnlessZero(OnnxNode& node, std::string_view name);
// The attribute `scale`, unless it is absent or 0.
std::optional<float> readScale(OnnxNode& node);

// Either may be null; `plus` and `times` then give x.
inline Value* plus(Builder& build, Value* x, Value* term) { return term != nullptr ? build.add(x, term) : x; }
inline Value* times(Builder& build, Value* x, Value* factor) { return factor != nullptr ? build.mul(x, factor) : x; }
// A tensor of one element, as a scalar of this type.
inline Value* asScalar(Builder& build, Value* x, Element element) { return build.cast(build.reshape(x, {}), element); }

// The input at `first` as floats, with the scale and zero point that follow it.
Value* dequantizedInput(OnnxNode& node, Builder& build, size_t first);
// x as codes, with the scale at `first` and the zero point that follows it. Without one, the codes are `fallback`.
Value* quantizedOutput(OnnxNode& node, Builder& build, Value* x, size_t first, Element fallback);
// The codes less their zero point, which may be null, as floats.
Value* centered(Builder& build, Value* codes, Value* zero, int64_t axis);
// Integer sums as codes: they are multiplied by `scale`, and divided by the scale at `first`.
Value* requantized(OnnxNode& node, Builder& build, Value* sums, Value* scale, size_t first);

}  // namespace tomnn::onnx
