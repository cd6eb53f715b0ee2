// Reads the pickles of a PyTorch archive. It builds data only, from a fixed list of types, and runs nothing.
#pragma once

#include <functional>
#include <string_view>

#include "import/torch/object.hpp"
#include "vfs/file.hpp"

namespace tomnn::torch {

// The bytes of a tensor's storage, by its key. Without this function, tensors have their shapes and hold zeros.
using FindStorage = std::function<FileRange(std::string_view key)>;

// The result refers to `bytes`. Malformed data fails with Code::DamagedFile.
Object unpickle(std::string_view bytes, const FindStorage& findStorage, Heap& heap);

}  // namespace tomnn::torch
