#include "import/onnx/implied_ranks.hpp"

#include <algorithm>
#include <array>

#include "ops/builders/shapes.hpp"
#include "support/limits.hpp"

namespace tomnn::onnx {
namespace {

// One digit for each input, or "-" where its rank is free.
constexpr std::array<std::pair<std::string_view, std::string_view>, 18> kFixedRanks{{
    {"BatchNormalization", "-1111"},
    {"Compress", "-1"},
    {"ConstantOfShape", "1"},
    {"DepthToSpace", "4"},
    {"Expand", "-1"},
    {"EyeLike", "2"},
    {"GRU", "333213"},
    {"Gemm", "22"},
    {"LSTM", "33321332"},
    {"MaxRoiPool", "42"},
    {"NonMaxSuppression", "33"},
    {"Pad", "-1"},
    {"RNN", "333213"},
    {"Reshape", "-1"},
    {"RoiAlign", "421"},
    {"Slice", "-1111"},
    {"SpaceToDepth", "4"},
    {"Tile", "-1"},
}};

// 0 when nothing is implied.
int64_t impliedRank(const NodeState& state, size_t index) {
  const std::string_view op = state.proto.opType;
  for (const auto& [name, ranks] : kFixedRanks) {
    if (name == op && index < ranks.size() && ranks[index] != '-') return ranks[index] - '0';
  }
  const auto rankOf = [&](size_t other) -> int64_t {
    const Value* value = other < state.inputs.size() ? state.inputs[other].tensor : nullptr;
    return value != nullptr && value->type.hasRank() ? value->type.rank() : 0;
  };
  const auto lengthOf = [&](size_t other) {
    return rankOf(other) == 1 ? state.inputs[other].tensor->type.count().value_or(0) : 0;
  };
  if (op == "Concat" || op == "GatherElements" || op == "ScatterElements") {
    for (size_t other = 0; other < state.inputs.size(); ++other) {
      if (rankOf(other) > 0) return rankOf(other);
    }
  }
  if (index != 0) return 0;
  for (const BoundAttribute& attribute : state.attributes) {
    const int64_t length = std::ssize(attribute.value->ints);
    if (attribute.name == "kernel_shape" && length > 0) return length + 2;
    if (attribute.name == "perm") return length;
    if (attribute.name == "pads" && op == "Pad") return length / 2;
    if (attribute.name == "axes") return 0;
  }
  if (op == "Conv" || op == "ConvTranspose" || op == "ConvInteger" || op == "GridSample") return rankOf(1);
  if (op == "Tile" || op == "Upsample") return lengthOf(1);
  if (op == "Resize") return state.opset < 11 ? lengthOf(1) : std::max(lengthOf(2), lengthOf(3));
  return op == "Pad" && state.inputs.size() <= 3 ? lengthOf(1) / 2 : 0;
}

}  // namespace

void applyImpliedRanks(NodeState& state, Builder& build) {
  if (!state.proto.domain.empty()) return;
  for (size_t i = 0; i < state.inputs.size(); ++i) {
    Value*& x = state.inputs[i].tensor;
    if (x == nullptr || x->type.hasRank()) continue;
    const int64_t rank = impliedRank(state, i);
    if (rank == 0 || rank > limits::kRank) continue;
    x = build.reshape(x, {build.gather(build.shapeOf(x), build.ints(compose::axisRange(0, rank)), 0)});
  }
}

}  // namespace tomnn::onnx
