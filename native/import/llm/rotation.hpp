// The angles by which queries and keys are rotated, under each of the scalings for long texts.
#pragma once

#include "import/llm/config.hpp"
#include "ops/builder.hpp"

namespace tomnn::llm {

// Both [1, tokens, 1, rotated channels], with the first half repeated.
struct Rotation {
  Value* cos = nullptr;
  Value* sin = nullptr;
};

// `parameters` are the config's rope_parameters, or those of one type of layer. `positions` are floats.
Rotation rotationFor(Json parameters, Config& config, int64_t headSize, Value* positions, Builder& build);
// For a layer that ignores positions.
Rotation noRotation(int64_t headSize, Value* positions, Builder& build);

}  // namespace tomnn::llm
