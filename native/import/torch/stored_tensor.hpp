// A tensor of an archive: a strided part of a storage, which stays in the file.
#pragma once

#include <string_view>

#include "ir/constant.hpp"

namespace tomnn::torch {

struct StoredTensor {
  std::string_view type;  // Such as "torch.FloatStorage".
  FileRange storage;
  int64_t offset = 0;
  Ints dims;
  Ints strides;

  // Null for an unsupported type. Fails with Code::DamagedFile when the tensor does not lie in its storage.
  ConstantPtr constant() const;
  // The same with zeros, for a storage that was not saved.
  ConstantPtr outline() const;
  // Once `constant` has succeeded.
  bool isContiguous() const;
};

}  // namespace tomnn::torch
