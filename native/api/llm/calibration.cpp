#include "api/llm/calibration.hpp"

namespace tomnn::llm {

std::function<ConstantPtr(const Matrix&, const MatrixForm&)> calibrationFor(Source&, Model&, FileSystem&, const Options& options) {
  if (!options.samples.empty()) fail(Code::InvalidOption, "samples cannot be applied to a language model");
  return {};
}

}  // namespace tomnn::llm
