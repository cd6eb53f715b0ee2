// A tensor of an archive: a strided part of a storage, which stays in the file.
#pragma once

#include <string_view>

#include "import/torch/object.hpp"
#include "ir/constant.hpp"

namespace tomnn::torch {

struct StoredTensor {
  std::string_view type;  // Such as "torch.FloatStorage".
  FileRange storage;
  int64_t offset = 0;
  Ints dims;
  Ints strides;

  // The `type` for PyTorch's number of a dtype.
  static std::string_view typeFor(int64_t dtype);
  // Kind::Lost for an unsupported type. Fails with Code::DamagedFile when the tensor does not lie in its storage. An
  // outline holds zeros, and needs no storage.
  Object load(Heap& heap, bool isOutline = false) const;
  bool isContiguous() const;
};

}  // namespace tomnn::torch
