// The blobs of a .caffemodel. Their elements stay in the file.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ir/op.hpp"

namespace tomnn::caffe {

struct StoredLayer {
  std::string type;  // Empty in the old format.
  Constants blobs;
  size_t position = 0;  // In the file.
};

class Weights {
 public:
  // Of a model without a .caffemodel, which was looked for at `path`.
  explicit Weights(std::string path) : path_(std::move(path)) {}
  explicit Weights(const std::shared_ptr<const File>& file);

  // Null when no layer of that name has blobs. `namesakes` is how many layers of that name and type come before it.
  const StoredLayer* find(std::string_view name, std::string_view type, size_t namesakes) const;
  // Says why `find` gave nothing.
  [[noreturn]] void failToFind(std::string_view name) const;

 private:
  std::string path_;
  bool hasFile_ = false;
  std::map<std::string, std::vector<StoredLayer>, std::less<>> layers_;
};

// Of a .binaryproto file, which is one blob.
ConstantPtr readBlobFile(const std::shared_ptr<const File>& file);

}  // namespace tomnn::caffe
