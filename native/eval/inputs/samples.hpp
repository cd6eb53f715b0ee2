// The inputs on which a model is measured. Each is read when it is asked for, so their number costs no memory.
#pragma once

#include <string>
#include <vector>

#include "eval/run.hpp"
#include "vfs/file.hpp"

namespace tomnn::check {

class Samples {
 public:
  // A path is a .npy or .npz file of one sample, or a folder of such files. Without any, there is one made-up sample.
  Samples(FileSystem& files, const std::vector<std::string>& paths, const Program& source, int64_t seed);

  size_t size() const { return std::max<size_t>(paths_.size(), 1); }
  bool areMadeUp() const { return paths_.empty(); }
  // One tensor for each input of the source. Those that the file lacks are made up. Fails with Code::InvalidOption for
  // a file that does not fit the model, and throws SourceFailure when no made-up input does.
  Constants read(size_t index) const;

 private:
  FileSystem& files_;
  std::vector<std::string> paths_;
  const Program& source_;
  int64_t seed_;
};

}  // namespace tomnn::check
