// What a source framework does to an input before the network sees it, and the converted model leaves to its caller.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tomnn {

// Of images [N, C, H, W]: (centre of the image - mean) * scale.
struct Preprocessing {
  int64_t cropSize = 0;          // The side of the square in the centre; 0 for the whole image.
  std::vector<float> mean = {};  // One for each channel, one for all, or none.
  std::string meanFile = {};     // As the model names it. It holds an image to subtract.
  float scale = 1;
  std::vector<std::string> otherSettings = {};  // The names of those that are not described here.

  // The cropped image of `meanFile`, [C, H, W]. Both are empty when it could not be read. Not part of a report's JSON.
  std::vector<int64_t> meanImageShape = {};
  std::vector<float> meanImage = {};

  bool changesValues() const { return cropSize > 0 || !mean.empty() || !meanFile.empty() || scale != 1; }
};

std::string toJson(const Preprocessing& steps);

}  // namespace tomnn
