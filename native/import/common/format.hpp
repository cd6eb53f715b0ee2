// Telling a model's format from its content.
#pragma once

#include <string_view>

#include "vfs/file.hpp"

namespace tomnn {

struct Format {
  std::string_view flag;         // As -f spells it.
  std::string_view description;  // Such as "an ONNX model".
};

// Fails, saying what the file is instead, when it is no model or not of the format that `framework` names. An empty
// `framework` accepts any.
const Format& recognizeFormat(const File& file, std::string_view framework);

// Fails for what a download leaves in a file's place: a Git LFS pointer or a web page.
void refusePlaceholder(const File& file);
// Fails for text in UTF-16 or UTF-32. Not for raw weights, which may look like that.
void refuseWideText(const File& file);

}  // namespace tomnn
