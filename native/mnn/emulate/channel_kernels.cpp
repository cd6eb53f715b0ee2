// The runtime's ops that have a parameter for each channel.
#include <array>

#include "mnn/emulate/element_loops.hpp"

namespace tomnn::check {
namespace {

Value* byChannel(const ConstantPtr& entries, OpCall& call) {
  require(entries && call.rank() >= 2 && entries->count() == call.dims()[1], "MNN's ", call.type,
          " does not have one entry for each channel of ", call.dims());
  Ints dims(call.dims().size() - 1, 1);
  dims[0] = entries->count();
  return call.build.constant(recipe::reshaped(entries, dims));
}

Values parametricRelu(OpCall& call) {
  const ConstantPtr slopes = call.parameter("PRelu").numbers("slope");
  if (slopes && slopes->count() == 1) return {rectified(call.build, call.input(), toFloats(*slopes)[0])};
  requireLayout(call, 0, Packing::Packed);
  return {zipped<float>(call.build, call.input(), byChannel(slopes, call), [](float x, float slope) {
    return x >= 0 ? x : x < 0 ? x * slope : 0;
  })};
}

Values scale(OpCall& call) {
  call.parameter("Scale");
  Value* scaled = call.build.mul(call.input(), byChannel(call.stored[0], call));
  return {call.stored[1] ? call.build.add(scaled, byChannel(call.stored[1], call)) : scaled};
}

Values batchNorm(OpCall& call) {
  const Record& table = call.parameter("BatchNorm");
  Values operands{call.input()};
  for (const char* field : {"slopeData", "biasData", "meanData", "varData"})
    operands.push_back(call.build.reshape(byChannel(table.numbers(field), call), {-1}));
  return call.build.create(op::BatchNorm, operands, {{attr::epsilon, table.real("epsilon")}});
}

constexpr auto kChannelKernels = std::to_array<Kernel>({
    {"PReLU", parametricRelu},
    {"Scale", scale, Packing::Packed},
    {"BatchNorm", batchNorm},
});

}  // namespace

std::span<const Kernel> channelKernels() { return kChannelKernels; }

}  // namespace tomnn::check
