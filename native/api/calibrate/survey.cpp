#include "api/calibrate/survey.hpp"

#include <algorithm>

#include "eval/tensors.hpp"
#include "mnn/emulate/phone.hpp"
#include "mnn/ops/ops.hpp"
#include "ops/match.hpp"
#include "support/checked.hpp"

namespace tomnn::calibration {
namespace {

using namespace check;

ConstantPtr withChannelsFirst(const ConstantPtr& image) {
  return layoutOf(*image) == Layout::NHWC ? load(channelsFirst(image)) : load(image);
}

// Where a convolution's window is, along the rows (0) or the columns (1).
struct Taps {
  Taps(const Record& common, size_t axis, int64_t length, int64_t positions)
      : size(length),
        kernel(common.integer(axis == 0 ? "kernelY" : "kernelX")),
        stride(common.integer(axis == 0 ? "strideY" : "strideX")),
        dilation(common.integer(axis == 0 ? "dilateY" : "dilateX")),
        before(common.ints("pads").empty() ? common.integer(axis == 0 ? "padY" : "padX") : common.ints("pads")[axis]) {
    if (common.member("padMode") == "SAME")
      before = ((positions - 1) * stride + (kernel - 1) * dilation + 1 - size) / 2;
  }

  // Negative in the padding.
  int64_t at(int64_t position, int64_t tap) const {
    const int64_t place = position * stride + tap * dilation - before;
    return place < size ? place : -1;
  }

  int64_t size, kernel, stride, dilation, before;
};

// Adds the patches at `wanted` of the result's positions, or at all.
void addPatches(LayerSurvey& survey, const Record& common, const Constant& image, const Ints& result, int64_t wanted,
                Random& random) {
  const Ints& dims = image.dims();
  const Taps rows(common, 0, dims[2], result[2]);
  const Taps columns(common, 1, dims[3], result[3]);
  const int64_t positions = result[0] * result[2] * result[3];
  const int64_t count = std::min(positions, wanted);
  const int64_t area = dims[2] * dims[3];
  const int64_t taps = rows.kernel * columns.kernel;
  Ints offsets;  // [patch, tap], in the first channel.
  for (int64_t i = 0; i < count; ++i) {
    const int64_t first = i * positions / count;
    const auto choices = static_cast<uint64_t>((i + 1) * positions / count - first);
    const int64_t position = first + static_cast<int64_t>(random.next() % choices);
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t y = rows.at(position / result[3] % result[2], tap / columns.kernel);
      const int64_t x = columns.at(position % result[3], tap % columns.kernel);
      offsets.push_back(y < 0 || x < 0 ? -1 : position / (result[2] * result[3]) * dims[1] * area + y * dims[3] + x);
    }
  }
  const int64_t channels = survey.layer->channels;
  const float* plane = floatsOf(image).data();
  Floats patches(static_cast<size_t>(count * channels * taps));
  for (InputMoments& moments : survey.inputs) {
    for (int64_t channel = 0; channel < channels; ++channel, plane += area) {
      for (int64_t patch = 0; patch < count; ++patch) {
        float* out = &patches[(patch * channels + channel) * taps];
        for (const int64_t offset : std::span(offsets).subspan(patch * taps, taps))
          *out++ = offset >= 0 ? plane[offset] : 0;
      }
    }
    moments.add(patches);
  }
}

void addActivation(Activations& activations, const Value& value, const ConstantPtr& given) {
  constexpr int64_t kMostChannels = 8192;
  const ConstantPtr tensor = load(given);
  const Ints& dims = tensor->dims();
  const bool hasChannels =
      dims.size() >= 2 && dims[1] > 0 && dims[1] <= kMostChannels && layoutOf(*given) != Layout::NHWC &&
      (layoutOf(*given) == Layout::NC4HW4 || (value.type.hasRank() && value.type.dim(1).isStatic()));
  auto found = activations.find(&value);
  if (found == activations.end())
    found = activations.emplace(&value, Activation{ChannelRanges(hasChannels ? dims[1] : 1), dims}).first;
  ChannelRanges& ranges = found->second.ranges;
  const bool isByChannel = hasChannels && std::cmp_equal(ranges.channels(), dims[1]) && dims[1] > 1;
  ranges.add(floatsOf(*tensor),
             static_cast<size_t>(isByChannel ? product(std::span(dims).subspan(2)) : tensor->count()));
}

}  // namespace

int64_t LayerSurvey::bytes() const {
  // Its factor is made beside it, but for one layer at a time.
  return needsProducts ? InputMoments::bytesFor(layer->channels * layer->area) : 0;
}

void survey(const Draft& draft, Trials& trials, std::span<LayerSurvey> layers, GraphSurvey* graph) {
  // Of all samples together.
  constexpr int64_t kPatchesPerElement = 4;
  constexpr int64_t kFewestPatches = 4096;
  std::unordered_map<const Node*, LayerSurvey*> byNode;
  for (LayerSurvey& survey : layers) {
    const WeightedLayer& layer = *survey.layer;
    const Value* result = draft.inFile(layer.node->result());
    if (result == nullptr || layer.node->parent()->owner() != nullptr ||
        !isOneOf(*layer.node, {&mnn_op::Convolution, &mnn_op::ConvolutionDepthwise})) {
      continue;
    }
    byNode[result->producer()] = &survey;
    survey.inputs.resize(layer.isDepthwise() ? layer.rows : 1, {layer.channels * layer.area, survey.needsProducts});
  }
  Random random{Hash("patches")};
  size_t layersLeft = 0;
  const auto note = [&](Run& run, const Value* tensor) {
    const Value* value = draft.inGraph(tensor);
    const ConstantPtr& elements = run.valueOf(tensor);
    if (graph->needsRanges && value != nullptr && !value->constant() && elements && isFloat(elements->element()))
      addActivation(graph->activations, *value, elements);
  };
  trials.runAll(draft.file(), [&](Run& run, const Node* node) {
    if (node == nullptr) layersLeft = byNode.size();
    if (graph != nullptr) {
      for (const Value* tensor : node != nullptr ? node->results() : draft.file().graph().main().arguments())
        note(run, tensor);
    }
    if (node == nullptr || node->operands().empty() || !run.valueOf(node->result())) return true;
    const Record& op = draft.file().recordOf(*node);
    const ConstantPtr& operand = run.valueOf(node->operand(0));
    const ConstantPtr& result = run.valueOf(node->result());
    if (const Value* value = graph != nullptr ? draft.inGraph(node->result()) : nullptr)
      graph->multiplyAdds[value->producer()] += static_cast<double>(termsOf(op, {operand}) * result->count());
    if (const auto found = byNode.find(node); found != byNode.end()) {
      LayerSurvey& survey = *found->second;
      const int64_t length = survey.needsProducts ? survey.inputs.front().length() : 0;
      const int64_t wanted = std::max(kPatchesPerElement * length, kFewestPatches);
      addPatches(survey, *op.child("main")->child("common"), *withChannelsFirst(operand),
                 withChannelsFirst(result)->dims(), ceilDiv(wanted, static_cast<int64_t>(trials.learnt())), random);
      --layersLeft;
    }
    return graph != nullptr || layersLeft > 0;
  });
}

}  // namespace tomnn::calibration
