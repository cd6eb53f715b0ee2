// The values of a SavedModel's variables: a sorted table that says where in the data files each one is.
#pragma once

#include <map>
#include <string>

#include "import/common/model_files.hpp"
#include "ir/constant.hpp"

namespace tomnn::tensorflow {

class Checkpoint {
 public:
  explicit Checkpoint(ModelFiles& files);

  // It stays in its file.
  ConstantPtr tensor(const std::string& key);

 private:
  ModelFiles& files_;
  std::map<std::string, std::string> entries_;
  int64_t shards_ = 1;
};

}  // namespace tomnn::tensorflow
