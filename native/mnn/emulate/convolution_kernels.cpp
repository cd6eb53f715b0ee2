// The runtime's convolutions. It works out a result's size and the leading padding apart, and so does this.
#include <algorithm>
#include <array>
#include <limits>

#include "mnn/emulate/element_loops.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"

namespace tomnn::check {
namespace {

// The window along the rows (0) or the columns (1).
struct Sweep {
  Sweep(const OpCall& call, const Record& common, size_t axis)
      : size(call.dims()[2 + axis]),
        kernel(common.integer(axis == 0 ? "kernelY" : "kernelX")),
        stride(common.integer(axis == 0 ? "strideY" : "strideX")),
        dilation(common.integer(axis == 0 ? "dilateY" : "dilateX")),
        before(common.integer(axis == 0 ? "padY" : "padX")),
        after(before),
        mode(common.member("padMode")) {
    require(kernel > 0 && stride > 0 && dilation > 0, "a kernel, a stride and a dilation must be positive");
    const Ints pads = common.ints("pads");
    if (pads.empty()) return;
    require(pads.size() >= 4, "a convolution needs four pads, not ", pads);
    before = pads[axis];
    after = pads[2 + axis];
  }

  int64_t span() const { return (kernel - 1) * dilation + 1; }

  int64_t size;
  int64_t kernel;
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t after;
  std::string_view mode;
};

const Record& commonOf(const OpCall& call) {
  const Record& common = *call.parameter("Convolution2D").child("common");
  if (call.rank() != 4 || common.integer("hasOutputShape") != 0) call.refuse("an output shape, or not four axes");
  return common;
}

// The weights, in these dims, and the bias: both are either stored, or the second and third input.
Values operandsOf(OpCall& call, Value* x, const Ints& dims, int64_t outputs) {
  const bool areInputs = call.arity() > 1;
  const ConstantPtr weights = areInputs ? call.tensor(1) : call.stored[0];
  const ConstantPtr bias = !areInputs         ? call.stored[1]
                           : call.arity() > 2 ? call.tensor(2)
                                              : recipe::filled({outputs}, 0);
  if (!weights) call.refuse("no weights");
  require(weights->count() == product(dims), "it has ", weights->count(), " weights, and needs ", dims);
  require(bias && bias->count() == outputs, "its bias does not fit ", outputs, " channels");
  return {x, call.build.constant(recipe::reshaped(weights, dims)),
          call.build.constant(recipe::reshaped(bias, {outputs}))};
}

// It clips even without an activation, and so gives no infinity and no NaN.
Values activated(OpCall& call, const Record& common, Value* x) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  const bool hasRelu6 = common.integer("relu6") != 0;
  const float low = hasRelu6 || common.integer("relu") != 0 ? 0 : -kLargest;
  const float high = hasRelu6 && !call.codes ? 6 : kLargest;
  return {mapped<float>(call.build, x, [=](float real) { return std::min(std::max(low, real), high); })};
}

int64_t groupOf(const OpCall& call, const Record& common) {
  const int64_t channels = call.dims()[1];
  if (call.type == "ConvolutionDepthwise") return channels;
  const int64_t declared = common.integer("inputCount");
  return call.arity() > 1 ? 1 : declared > 0 && declared != channels ? channels / declared : common.integer("group");
}

Values convolution(OpCall& call) {
  const Record& common = commonOf(call);
  Builder& build = call.build;
  const int64_t group = groupOf(call, common);
  require(group > 0, "its weights are for more channels than ", call.dims(), " has");
  const int64_t outputs = call.arity() > 1 && call.rank(1) == 4 ? call.dims(1)[0] : common.integer("outputCount");
  Ints dims{outputs, call.dims()[1] / group};
  Window window = Window::plain(2);
  Value* x = call.input();
  for (const size_t axis : {0, 1}) {
    const Sweep sweep(call, common, axis);
    const int64_t padded = sweep.size + (sweep.mode == "CAFFE" ? sweep.before + sweep.after : 0);
    const int64_t count =
        sweep.mode == "SAME" ? ceilDiv(sweep.size, sweep.stride) : floorDiv(padded - sweep.span(), sweep.stride) + 1;
    require(count > 0 || call.tensor(0)->count() == 0, "its window does not fit ", call.dims());
    const int64_t covered = (count - 1) * sweep.stride + sweep.span();
    // SAME's padding may be negative.
    const int64_t before = sweep.mode == "SAME" ? (covered - sweep.size) / 2 : sweep.before;
    const int64_t after = covered - sweep.size - before;
    if (before < 0 || after <= -sweep.stride)
      x = build.slice(x, static_cast<int64_t>(axis) + 2, std::max<int64_t>(-before, 0), covered - before);
    dims.push_back(sweep.kernel);
    window.strides[axis] = sweep.stride;
    window.dilations[axis] = sweep.dilation;
    window.pads[axis] = std::max<int64_t>(before, 0);
    window.pads[2 + axis] = std::max<int64_t>(after, 0);
  }
  const Values operands = operandsOf(call, x, dims, outputs);
  return activated(call, common, build.conv(x, operands[1], operands[2], window, group));
}

// Unless it is depthwise, `group` is ignored.
Values deconvolution(OpCall& call) {
  const Record& common = commonOf(call);
  const bool isDepthwise = call.type == "DeconvolutionDepthwise";
  const int64_t outputs = common.integer("outputCount");
  const Ints outPads = common.ints("outPads");
  Ints dims{call.dims()[1], isDepthwise ? 1 : outputs};
  Window window = Window::plain(2);
  Ints extra;
  for (const size_t axis : {0, 1}) {
    const Sweep sweep(call, common, axis);
    const int64_t whole = (sweep.size - 1) * sweep.stride + sweep.span();
    const int64_t count = sweep.mode == "SAME"
                              ? sweep.size * sweep.stride
                              : whole - sweep.before - sweep.after + (outPads.size() > 1 ? outPads[axis] : 0);
    const int64_t before = sweep.mode == "SAME" ? (sweep.kernel - sweep.stride) / 2 : sweep.before;
    if (before < 0) call.refuse("negative padding");
    dims.push_back(sweep.kernel);
    window.strides[axis] = sweep.stride;
    window.dilations[axis] = sweep.dilation;
    window.pads[axis] = before;
    window.pads[2 + axis] = std::max<int64_t>(whole - before - count, 0);
    extra.push_back(std::max<int64_t>(before + count - whole, 0));
  }
  Attributes attributes = window.attributes();
  attributes.set({attr::outputPads, extra});
  attributes.set({attr::group, isDepthwise ? dims[0] : 1});
  const Values operands = operandsOf(call, call.input(), dims, outputs);
  return activated(call, common, call.build.apply(op::ConvTranspose, operands, attributes));
}

constexpr auto kConvolutionKernels = std::to_array<Kernel>({
    {"Convolution", convolution, Packing::Image},
    {"ConvolutionDepthwise", convolution, Packing::Image},
    {"Deconvolution", deconvolution, Packing::Image},
    {"DeconvolutionDepthwise", deconvolution, Packing::Image},
});

}  // namespace

std::span<const Kernel> convolutionKernels() { return kConvolutionKernels; }

}  // namespace tomnn::check
