// A Module rounds every constant to fp16 as it loads. A Session does so in place at the first reader in fp16, and an
// earlier reader in float32 then takes the halves for floats. Both spare the operand of an op that they compute while
// they size the model, so the readers in float32 get the constant through a copy.
#include "mnn/precision/shield_constants.hpp"

#include <algorithm>

#include "mnn/lower/runtime_ops.hpp"
#include "mnn/precision/float32_marks.hpp"
#include "ops/constants/recipes.hpp"

namespace tomnn {
namespace {

bool losesInHalves(const ConstantPtr& constant) {
  constexpr int64_t kLargestRead = 4096;
  return constant->count() > kLargestRead || toFloats(*constant) != toFloats(*recipe::roundedToHalf(constant));
}

}  // namespace

int64_t shieldConstants(Rewriter& rewriter) {
  const Float32Marks marks(rewriter.graph());
  const auto isKept = [&](const Node& node) { return marks.computesInHalves(node) && node.result()->staysFloat32; };
  std::vector<std::pair<Value*, std::vector<Use>>> exposed;
  for (const Node* node : rewriter.nodes()) {
    if (!node->is(op::Constant) || !isFloat(node->result()->type.element) || node->result()->type.count() == 0)
      continue;
    std::vector<Use> inFloat32;
    bool isRounded = false, isShared = false, isSpared = false;
    for (const Use& use : node->result()->uses()) {
      const Node& reader = *use.node;
      if (reader.results().empty() || !reader.regions().empty()) continue;
      isSpared |= marks.followsFromShapes(*reader.result());
      isRounded |= isKept(reader);
      isShared |= marks.computesInHalves(reader) && !isKept(reader);
      if (isKept(reader) || !marks.computesInHalves(reader)) inFloat32.push_back(use);
    }
    if (!isSpared && !inFloat32.empty() && (isShared || (isRounded && losesInHalves(node->result()->constant()))))
      exposed.emplace_back(node->result(), std::move(inFloat32));
  }
  for (const auto& [constant, readers] : exposed) {
    rewriter.at(*constant->producer()->next());
    rewriter.origins = readers.front().node->origins;
    Value* copy = applyAlike(mnn_op::Identity, {constant}, {}, rewriter);
    copy->layout = constant->layout;
    copy->staysFloat32 = std::exchange(constant->staysFloat32, false);
    for (const Use& use : readers) use.node->setOperand(use.index, copy);
  }
  return std::ssize(exposed);
}

}  // namespace tomnn
