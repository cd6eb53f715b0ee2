#include "mnn/target/gpu_images.hpp"

#include "support/checked.hpp"

namespace tomnn {
namespace {

// An open width soon passes the limit, since it is multiplied by the channels. An open batch or height counts as 1.
bool fitsAnImage(const Type& type) {
  // As on most phones.
  constexpr int64_t kLongestSide = 16'384;
  if (!type.hasRank() || type.rank() != 4 || !type.dim(1).isStatic() || !type.dim(3).isStatic()) return false;
  const auto sizeOr1 = [&](int64_t axis) { return type.dim(axis).isStatic() ? type.dim(axis).value() : 1; };
  return ceilDiv(sizeOr1(1), 4) * sizeOr1(3) <= kLongestSide && sizeOr1(0) * sizeOr1(2) <= kLongestSide;
}

}  // namespace

bool mayOutgrowImages(const Node& node, const Target& target) {
  return target.suffers(fault::kInt8Fallback) &&
         !(fitsAnImage(node.operand(0)->type) && fitsAnImage(node.result()->type));
}

void remarkOnOutgrownImages(const Node& layer, Graph& graph) {
  graph.remark({.code = Code::RuntimeLimit,
                .message = "Layers with a large or open width run in floats, since OpenCL and Vulkan would get them "
                           "wrong in int8.",
                .hint = "For int8 on a CPU, convert with --backend cpu.",
                .severity = Severity::Note},
               layer.origins);
}

}  // namespace tomnn
