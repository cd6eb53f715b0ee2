// Layers whose weights are in one of PyTorch's own classes, as in quantised modules and those optimised for mobile.
// Such an object's one item is its saved state.
#include <cmath>

#include "import/torch/aten/table.hpp"

namespace tomnn::torch {
namespace {

const Objects& stateOf(const Object& packed) {
  if (!packed.is(Kind::Instance) || packed.cell->items.size() != 1) failKind(packed, "packed weights");
  const Objects& state = itemsOf(packed.cell->items[0]);
  require(state.size() >= 2, "the packed weights are incomplete");
  return state;
}

// (version, [numbers, weight], [bias]) or (version, numbers, [None, weight, bias]), as a convolution's arguments. The
// numbers are the count of axes, the strides, pads, dilations and output pads, the groups, and whether it is
// transposed.
Objects unpackedConvolution(AtenCall& call, const Objects& state) {
  const bool isSecond = state[0].text == "2";
  if (state.size() != 3 || (!isSecond && state[0] != Object::ofInt(3)))
    AtenCall::refuse("this version of packed weights");
  const Objects& first = itemsOf(state[1]);
  const Objects& second = itemsOf(state[2]);
  require(first.size() >= 2 && second.size() == (isSecond ? 1U : 3U), "the packed weights are incomplete");
  Ints numbers = isSecond ? compose::knownInts(call.tensors.read(first[0])).value_or(Ints{}) : Ints{};
  for (const Object& number : isSecond ? Objects{} : first) numbers.push_back(number.integer);
  const int64_t axes = (std::ssize(numbers) - 3) / 4;
  require(axes > 0 && numbers[0] == axes, "the packed weights are incomplete");
  const auto list = [&](int64_t index) {
    return call.listOf({numbers.begin() + 1 + index * axes, numbers.begin() + 1 + (index + 1) * axes});
  };
  return {isSecond ? first[1] : second[1],
          second.back(),
          list(0),
          list(1),
          list(2),
          Object::ofBool((numbers.back() & 1) != 0),
          list(3),
          Object::ofInt(numbers[1 + 4 * axes])};
}

// In the order of `convolution`, from (weight, bias, strides, pads, [output pads,] dilations, groups).
Objects convolutionArguments(const Objects& given, bool isTransposed) {
  require(given.size() >= (isTransposed ? 7U : 6U), "the packed weights are incomplete");
  const size_t next = isTransposed ? 5 : 4;
  return {given[0],
          given[1],
          given[2],
          given[3],
          given[next],
          Object::ofBool(isTransposed),
          isTransposed ? given[4] : Object::none(),
          given[next + 1]};
}

Object importPrepack(AtenCall& call, Builder& /*build*/) {
  Objects state = call.leading(std::max<size_t>(call.size(), 2));
  if (call.name.find("conv") != std::string_view::npos)
    state = convolutionArguments(state, call.name.find("transpose") != std::string_view::npos);
  return call.heap.make(Kind::Instance, {call.heap.make(Kind::Tuple, std::move(state))});
}

// The state ends with the bounds of the result.
Object importClampedLayer(AtenCall& call, Builder& /*build*/) {
  const Objects& state = stateOf(call.at(1));
  const bool isLinear = call.name == "prepacked::linear_clamp_run";
  Objects arguments = isLinear ? Objects{state[0], state[1]}
                               : convolutionArguments(state, call.name.find("transpose") != std::string_view::npos);
  arguments.insert(arguments.begin(), call.at(0));
  const Object y = call.apply(isLinear ? "linear" : "convolution", arguments);
  const Object low = state[state.size() - 2];
  const Object high = std::isinf(state.back().real) ? Object::none() : state.back();
  if (!high.is(Kind::None)) return call.apply("clamp", {y, low, high});
  return low.is(Kind::None) ? y : low.real == 0 ? call.apply("relu", {y}) : call.apply("clamp", {y, low});
}

}  // namespace

Object applyPacked(AtenCall& call, const Object& x) {
  const Objects& state = stateOf(call.at(1));
  if (call.name.find("linear") != std::string_view::npos)
    return call.apply("linear",
                      {call.result(call.tensors.read(x)), call.result(call.tensors.read(state[0])), state[1]});
  Objects arguments = state.size() == 8 ? state : unpackedConvolution(call, state);
  Object image = call.result(call.tensors.read(x));
  // Saved weights of one spatial axis have two.
  const bool lacksAxis =
      call.tensors.read(arguments[0])->type.rank() == 4 && call.name.find("1d") != std::string_view::npos;
  if (lacksAxis) image = call.apply("unsqueeze", {image, Object::ofInt(2)});
  arguments.insert(arguments.begin(), image);
  const Object y = call.apply("convolution", arguments);
  return lacksAxis ? call.apply("select", {y, Object::ofInt(2), Object::ofInt(0)}) : y;
}

OpRows packedOps() {
  return {
      {"quantized::linear_prepack quantized::conv1d_prepack quantized::conv2d_prepack quantized::conv3d_prepack "
       "quantized::conv_transpose1d_prepack quantized::conv_transpose2d_prepack",
       importPrepack},
      {"prepacked::linear_clamp_run prepacked::conv2d_clamp_run prepacked::conv2d_transpose_clamp_run",
       importClampedLayer},
  };
}

}  // namespace tomnn::torch
