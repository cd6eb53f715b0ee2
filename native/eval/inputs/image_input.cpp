#include "eval/inputs/image_input.hpp"

#include <algorithm>
#include <cmath>

#include "ops/builder.hpp"
#include "support/decimal.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

bool countsChannels(const Dim& size) { return size == 1 || size == 3; }

Floats channelNumbersOf(std::string_view option, const std::vector<std::string>& texts, int64_t channels, float usual) {
  if (texts.size() > 1 && std::ssize(texts) != channels) {
    fail(Code::InvalidOption, cat(option, " has ", texts.size(), " numbers, and the input has ", channels,
                                  channels == 1 ? " channel" : " channels"));
  }
  Floats numbers;
  for (int64_t channel = 0; channel < channels; ++channel) {
    const std::optional<float> number = texts.empty() ? usual : parseDecimal(texts[channel % texts.size()]);
    if (!number || !std::isfinite(*number)) fail(Code::InvalidOption, cat(option, " takes numbers"));
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

ImageInput::ImageInput(const Graph& graph, const Options& options, std::string_view purpose) {
  const Values& inputs = graph.main().arguments();
  std::vector<std::string> names;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Type& type = inputs[i]->type;
    if (!type.hasRank() || type.rank() != 4 || !(countsChannels(type.dim(1)) || countsChannels(type.dim(3)))) continue;
    names.push_back(graph.inputs[i].name);
    index = i;
    isChannelsLast = countsChannels(type.dim(3)) &&
                     (inputs[i]->layout == Layout::NHWC || !countsChannels(type.dim(1)) || type.element == Element::U8);
    channels = type.dim(isChannelsLast ? 3 : 1).value();
  }
  if (names.size() != 1) {
    fail(Code::InvalidOption,
         cat(purpose, " needs one input of four axes with 1 or 3 channels, and the model has ",
             names.empty() ? "none" : join(names, " and ")),
         names.empty() ? "If its channels are an open size, fix them with inputShape." : "");
  }
  const Floats means = channelNumbersOf("mean", options.mean, channels, 0);
  const Floats deviations = channelNumbersOf("std", options.std, channels, 1);
  if (!(std::ranges::min(deviations) > 0)) fail(Code::InvalidOption, "std takes numbers above 0");
  const bool countsTo255 = std::ranges::max(means) > 1 || std::ranges::max(deviations) > 1;
  for (int64_t channel = 0; channel < channels; ++channel) {
    sources.push_back(options.channelOrder == "bgr" ? channels - 1 - channel : channel);
    scales.push_back(1 / (deviations[channel] * (countsTo255 ? 1.0F : 255.0F)));
    shifts.push_back(-means[channel] / deviations[channel]);
  }
}

void bakeImageInput(Graph& graph, const Options& options) {
  const ImageInput image(graph, options, "imageInput");
  Value* input = graph.main().arguments()[image.index];
  Port& port = graph.inputs[image.index];
  if (!isFloat(input->type.element))
    fail(Code::InvalidOption,
         cat("imageInput needs an input of floats, and '", port.name, "' takes ", port.sourceType));
  const std::vector<Use> readers(input->uses().begin(), input->uses().end());
  Dims dims = input->type.dims();
  port.dimNames.resize(dims.size());
  if (!image.isChannelsLast) {
    std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
    std::rotate(port.dimNames.begin() + 1, port.dimNames.begin() + 2, port.dimNames.end());
  }
  input->type = {Element::U8, dims};
  port.sourceType = "uint8";
  Builder build(graph, Builder::Folding::Small);
  build.insertBefore(graph.main().front());
  Value* x = build.moveAxis(build.cast(input, Element::F32), 3, 1);
  if (image.sources.front() != 0) x = build.gather(x, build.ints(image.sources), 1);
  const Ints alongChannels{1, image.channels, 1, 1};
  x = build.add(build.mul(x, build.floats(alongChannels, image.scales)), build.floats(alongChannels, image.shifts));
  if (image.isChannelsLast) x = build.moveAxis(x, 1, 3);
  for (const Use& use : readers) use.node->setOperand(use.index, x);
}

}  // namespace tomnn
