// A model's input for pictures, and the options that say how pixels become its numbers.
#pragma once

#include "ir/graph.hpp"
#include "options.generated.hpp"

namespace tomnn {

// All that is wrong with the model or the options fails with Code::InvalidOption.
struct ImageInput {
  // The one input of four axes with one or three channels. `purpose` begins the messages.
  ImageInput(const Graph& graph, const Options& options, std::string_view purpose);

  size_t index = 0;
  bool isChannelsLast = false;
  int64_t channels = 0;
  // For each of the model's channels: pixel[sources] * scales + shifts, for pixels from 0 to 255, red first.
  Ints sources;
  Floats scales;
  Floats shifts;
};

// Makes that input take uint8 pixels, channels last, and prepare them itself.
void bakeImageInput(Graph& graph, const Options& options);

}  // namespace tomnn
