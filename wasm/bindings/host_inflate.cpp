#include <emscripten/val.h>

#include <cstdint>

#include "vfs/inflate.hpp"

namespace tomnn {

bool inflateInto(std::span<const std::byte> deflated, std::span<std::byte> out) {
  const auto view = [](std::span<const std::byte> bytes) {
    return emscripten::typed_memory_view(bytes.size(), reinterpret_cast<const uint8_t*>(bytes.data()));
  };
  return emscripten::val::module_property("inflateInto")(view(deflated), view(out)).as<bool>();
}

}  // namespace tomnn
