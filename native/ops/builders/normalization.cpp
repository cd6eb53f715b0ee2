#include "ops/builders/normalization.hpp"

#include <algorithm>

#include "ops/builders/shapes.hpp"
#include "ops/inference.hpp"

namespace tomnn::compose {

Value* alongChannels(Builder& build, Value* vector, int64_t rank) {
  return build.unsqueeze(vector, axisRange(vector->type.rank(), rank - 1));
}

Value* layerNorm(Builder& build, Value* x, int64_t axes, float epsilon, Value* scale, Value* bias, bool rms) {
  Attributes attributes{{attr::normalizedAxes, axes}, {attr::epsilon, epsilon}};
  if (rms) attributes.set({attr::rms, true});
  const auto fits = [&](const Value* weight) { return weight->type.hasRank() && weight->type.rank() <= axes; };
  if (scale != nullptr && fits(scale) && (bias == nullptr || fits(bias))) {
    return build.apply(op::LayerNorm, {x, scale, bias != nullptr ? bias : build.floats({}, {0})}, attributes);
  }
  Value* y = build.apply(op::LayerNorm, {x}, attributes);
  if (scale != nullptr) y = build.mul(y, scale);
  return bias != nullptr ? build.add(y, bias) : y;
}

Value* groupNorm(Builder& build, Value* x, int64_t groups, float epsilon) {
  const Dim channels = x->type.dim(1);
  require(groups > 0 && (!channels.isStatic() || channels.value() % groups == 0), "the channels of ", describe(x->type),
          " do not make ", groups, " groups");
  Value* grouped = layerNorm(build, build.reshapeKeeping(x, {0, groups, -1}), 1, epsilon, nullptr, nullptr);
  return build.reshape(grouped, {build.shapeOf(x)});
}

Value* localResponseNorm(Builder& build, Value* x, const LocalResponse& response) {
  constexpr int64_t kWidestWindow = 4096;
  const Dim channels = x->type.dim(1);
  const int64_t reach = channels.isStatic() ? std::max<int64_t>(channels.value() - 1, 0) : kEnd;
  const int64_t before = std::min(response.before, reach);
  const int64_t after = std::min(response.after, reach);
  require(before >= 0 && after >= 0, "the window has no channel");
  if (before + after >= kWidestWindow) {
    fail(Code::LimitExceeded, cat("the window has more than ", kWidestWindow, " channels"));
  }
  Operands pads(static_cast<size_t>(2 * x->type.rank()), 0);
  pads[1] = before;
  pads[pads.size() / 2 + 1] = after;
  Value* squares = build.pad(build.mul(x, x), pads);
  Value* sum = build.slice(squares, 1, before + after, kEnd);
  for (int64_t i = 0; i < before + after; ++i) sum = build.add(sum, build.slice(squares, 1, i, i - before - after));
  Value* base = build.add(build.mul(sum, response.scale), response.bias);
  return build.mul(x, build.binary(op::Pow, base, -response.power));
}

}  // namespace tomnn::compose
