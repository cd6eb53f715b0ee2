#include "vfs/picture.hpp"

namespace tomnn {

Picture decodePicture(std::span<const std::byte> /*file*/) { return {.problem = "the native build reads no pictures"}; }

}  // namespace tomnn
