#include <emscripten/val.h>

#include "vfs/picture.hpp"

namespace tomnn {

Picture decodePicture(std::span<const std::byte> file) {
  using emscripten::typed_memory_view;
  using emscripten::val;
  const val decoded = val::module_property("decodePicture")(
      typed_memory_view(file.size(), reinterpret_cast<const uint8_t*>(file.data())));
  if (decoded.isString()) return {.problem = decoded.as<std::string>()};
  Picture picture{decoded["height"].as<int>(), decoded["width"].as<int>()};
  picture.pixels.resize(static_cast<size_t>(3 * picture.height * picture.width));
  val(typed_memory_view(picture.pixels.size(), picture.pixels.data())).call<void>("set", decoded["pixels"]);
  return picture;
}

}  // namespace tomnn
