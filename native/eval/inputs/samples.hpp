// The inputs on which a model is measured. Each is read when it is asked for, so their number costs no memory.
#pragma once

#include <string>
#include <vector>

#include "eval/run.hpp"
#include "options.generated.hpp"
#include "vfs/file.hpp"

namespace tomnn::check {

class Samples {
 public:
  // A path is a .npy or .npz file of one sample, a picture, or a folder of such files. Without any, there is one
  // made-up sample. With `isLenient` the inputs that a file lacks are made up, and it may hold NaNs that the model
  // replaces.
  Samples(FileSystem& files, const Options& options, const Program& source, bool isLenient);

  size_t size() const { return std::max<size_t>(paths_.size(), 1); }
  bool areMadeUp() const { return paths_.empty(); }
  bool hasPictures() const;
  const std::string& pathOf(size_t index) const { return paths_[index]; }
  // One tensor for each input of the source. Fails with Code::InvalidOption for
  // a file that does not fit the model, and throws SourceFailure when no made-up input does.
  Constants read(size_t index) const;

 private:
  FileSystem& files_;
  std::vector<std::string> paths_;
  const Program& source_;
  const Options& options_;
  bool isLenient_;
};

}  // namespace tomnn::check
