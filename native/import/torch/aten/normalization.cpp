#include "ops/builders/normalization.hpp"

#include "import/torch/aten/table.hpp"

namespace tomnn::torch {
namespace {

// With the weight and the bias at `first` and after it.
Value* scaleChannels(AtenCall& call, Builder& build, Value* x, size_t first) {
  if (call.has(first)) x = build.mul(x, compose::alongChannels(build, call.tensor(first), x->type.rank()));
  return call.has(first + 1) ? build.add(x, compose::alongChannels(build, call.tensor(first + 1), x->type.rank())) : x;
}

// Both are (x, weight, bias, mean, variance, uses the input's statistics, momentum, epsilon, cudnn).
template <bool perInstance>
Value* importChannelNorm(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  const int64_t rank = x->type.rank();
  const float epsilon = call.real(7);
  call.ignoreFrom(6);
  if (!call.flag(5)) {
    Value* mean = call.tensor(3);
    const auto orElse = [&](size_t index, int number) {
      return call.has(index) ? call.tensor(index) : build.fill({build.shapeOf(mean)}, Element::F32, number);
    };
    return build.apply(op::BatchNorm, {x, orElse(1, 1), orElse(2, 0), mean, call.tensor(4)},
                       {{attr::epsilon, epsilon}});
  }
  if (call.has(3)) {
    fail(Code::UnsupportedAttribute, "the model was saved in training mode, where the norm updates its statistics",
         "Call model.eval() before saving it.");
  }
  require(rank > (perInstance ? 2 : 1), describe(x->type), " has too few axes");
  if (perInstance)
    return scaleChannels(call, build, compose::layerNorm(build, x, rank - 2, epsilon, nullptr, nullptr), 1);
  Value* y = compose::layerNorm(build, build.moveAxis(x, 1, 0), rank - 1, epsilon, nullptr, nullptr);
  return scaleChannels(call, build, build.moveAxis(y, 0, 1), 1);
}

Value* importLayerNorm(AtenCall& call, Builder& build) {
  call.ignore(5);
  return compose::layerNorm(build, call.tensor(0), std::ssize(call.sizes(1)), call.real(4, 1e-5F),
                            call.optionalTensor(2), call.optionalTensor(3));
}

Value* importRmsNorm(AtenCall& call, Builder& build) {
  return compose::layerNorm(build, call.tensor(0), std::ssize(call.sizes(1)),
                            call.real(3, std::numeric_limits<float>::epsilon()), call.optionalTensor(2), nullptr, true);
}

Value* importGroupNorm(AtenCall& call, Builder& build) {
  call.ignore(5);
  return scaleChannels(call, build, compose::groupNorm(build, call.tensor(0), call.integer(1), call.real(4, 1e-5F)), 2);
}

Value* importWeightNorm(AtenCall& call, Builder& build) {
  Value* direction = call.tensor(0);
  Ints axes = compose::axisRange(0, direction->type.rank());
  // -1 stands for no axis here.
  if (const int64_t kept = call.integer(2, 0); kept != -1) std::erase(axes, axisOf(direction, kept));
  return build.mul(direction, build.div(call.tensor(1), vectorNorm(build, direction, 2, axes, true)));
}

// The statistics come after the bias or are left out, and so may the flag for using the input's.
Object importNativeBatchNorm(AtenCall& call, Builder& /*build*/) {
  Objects arguments = call.leading(call.size());
  require(arguments.size() >= 6, "arguments are missing");
  if (arguments.size() == 6) arguments.insert(arguments.begin() + 3, 2, Object::none());
  if (arguments.size() == 7) arguments.insert(arguments.begin() + 5, Object::ofBool(false));
  return call.firstOf(call.apply("batch_norm", arguments), call.name.ends_with("functional") ? 5 : 3);
}

Object importNativeLayerNorm(AtenCall& call, Builder& /*build*/) {
  return call.firstOf(call.apply("layer_norm", call.leading(5)), 3);
}

// (x, weight, bias, three sizes, groups, epsilon)
Object importNativeGroupNorm(AtenCall& call, Builder& /*build*/) {
  const Objects given = call.leading(8);
  return call.firstOf(call.apply("group_norm", {given[0], given[6], given[1], given[2], given[7]}), 3);
}

Object importNativeWeightNorm(AtenCall& call, Builder& build) {
  return call.firstOf(call.result(importWeightNorm(call, build)), 2);
}

}  // namespace

OpRows normalizationOps() {
  return {
      {"batch_norm", importChannelNorm<false>, "Not in training mode."},
      {"instance_norm", importChannelNorm<true>},
      {"layer_norm", importLayerNorm},
      {"rms_norm", importRmsNorm},
      {"group_norm", importGroupNorm},
      {"_weight_norm", importWeightNorm},
      {"native_batch_norm _native_batch_norm_legit _native_batch_norm_legit_no_training "
       "_native_batch_norm_legit_functional",
       importNativeBatchNorm, "Not in training mode."},
      {"native_layer_norm", importNativeLayerNorm},
      {"native_group_norm", importNativeGroupNorm},
      {"_weight_norm_interface", importNativeWeightNorm},
  };
}

}  // namespace tomnn::torch
