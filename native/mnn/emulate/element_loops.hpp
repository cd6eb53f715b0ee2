// For kernels whose rule is the runtime's own, which no neutral op has.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "mnn/emulate/op_call.hpp"
#include "ops/constants/recipes.hpp"

namespace tomnn::check {

// As x86 converts: what does not fit, NaN too, becomes the lowest integer.
inline int32_t toInt32(double real) { return std::abs(real) < 0x1p31 ? static_cast<int32_t>(real) : INT32_MIN; }

template <class T>
inline constexpr Element kElementOf = std::is_same_v<T, float> ? Element::F32 : Element::I32;

// `In` and the function's result are float or int32_t. A tensor of the other type is read by its bits.
template <class In, class Function>
Value* mapped(Builder& build, const Value* x, Function function) {
  using Out = std::invoke_result_t<Function, In>;
  const ConstantPtr held = load(x->constant());
  require(sizeOf(held->element()) == sizeof(In), "it takes only floats and int32");
  auto result = std::make_shared<Tensor>(kElementOf<Out>, held->dims());
  const auto* in = reinterpret_cast<const In*>(held->resident());
  std::transform(in, in + held->count(), result->template elements<Out>().data(), function);
  return build.constant(tagged(result, Layout::NCHW));
}

// The same with two operands, which broadcast.
template <class In, class Function>
Value* zipped(Builder& build, const Value* a, const Value* b, Function function) {
  using Out = std::invoke_result_t<Function, In, In>;
  require(a->type.element == b->type.element && sizeOf(a->type.element) == sizeof(In),
          "its operands must both be floats or both be int32");
  const Ints dims = Type{.shape = broadcast(a->type.shape, b->type.shape)}.staticDims();
  const ConstantPtr left = load(recipe::broadcasted(a->constant(), dims));
  const ConstantPtr right = load(recipe::broadcasted(b->constant(), dims));
  auto result = std::make_shared<Tensor>(kElementOf<Out>, dims);
  const auto* in = reinterpret_cast<const In*>(left->resident());
  std::transform(in, in + left->count(), reinterpret_cast<const In*>(right->resident()),
                 result->template elements<Out>().data(), function);
  return build.constant(tagged(result, Layout::NCHW));
}

// The exponential, which the runtime takes only from -87 to 87, and of NaN as of -87.
Value* boundedExp(Builder& build, Value* x);
Value* silu(Builder& build, Value* x);
// NaN becomes 0, and minus infinity is multiplied like any number.
Value* rectified(Builder& build, Value* x, float slope);

}  // namespace tomnn::check
