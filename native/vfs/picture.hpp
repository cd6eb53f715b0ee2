// PNG and JPEG files, which the JavaScript side of the module decodes, and so to the same pixels on every host.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tomnn {

struct Picture {
  int64_t height = 0;
  int64_t width = 0;
  // Red, green and blue of each pixel, row by row, the right way up.
  std::vector<uint8_t> pixels = {};
  // Why there are none.
  std::string problem = {};
};

Picture decodePicture(std::span<const std::byte> file);

}  // namespace tomnn
