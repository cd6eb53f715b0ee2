#include "mnn/compress/equalize.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_set>

#include "mnn/compress/int8_plan.hpp"
#include "mnn/lower/runtime_ops.hpp"
#include "mnn/precision/float32_marks.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"
#include "support/checked.hpp"
#include "support/text.hpp"

namespace tomnn {

bool combinesAlike(const Node& node, std::initializer_list<std::string_view> functions) {
  if (!node.is(mnn_op::BinaryOp) || !node.attributes.has("opType") || !isAmong(functionOf(node), functions))
    return false;
  const Value* a = node.operand(0);
  const Value* b = node.operands().back();
  return !a->constant() && !b->constant() && sameShape(a->type, b->type) && a->layout == b->layout;
}

namespace {

// Other inputs take a single channel much further than they take the whole tensor, so it gets this much room. Behind a
// ReLU that has been seen to need more than tenfold.
constexpr float kRoomInChains = 16;
constexpr float kRoomAtEnds = 2;
constexpr float kLargestFactor = 64;
// Breaking a chain for an op that undoes the factors must give the median channel two more bits.
constexpr float kLargestFillAtEnds = 0.25F;

class Equalizer {
 public:
  Equalizer(std::span<const WeightedLayer> layers, Activations& activations, Builder& build)
      : activations_(activations), build_(build) {
    for (const WeightedLayer& layer : layers) {
      if (isOneOf(*layer.node, {&mnn_op::Convolution, &mnn_op::ConvolutionDepthwise})) layers_[layer.node] = &layer;
    }
  }

  void visit(Value* start) {
    if (!seen_.insert(start).second) return;
    std::vector<const Value*> group{start};
    bool isClosed = true;
    const auto join = [&](const Value* x) {
      if (seen_.insert(x).second) group.push_back(x);
    };
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (size_t i = 0; i < group.size(); ++i) {
      const Value* member = group[i];
      const Node* maker = member->producer();
      bool isMade = layers_.contains(maker);
      for (size_t operand = 0; maker != nullptr && operand < maker->operands().size(); ++operand) {
        if (!handsOnFactors(*maker, operand)) continue;
        join(maker->operand(operand));
        isMade = true;
      }
      isClosed &= isMade && channelsOf(member) == channelsOf(start) && channelsOf(member) > 1;
      for (const Use& use : member->uses()) {
        if (handsOnFactors(*use.node, use.index)) {
          join(use.node->result());
        } else {
          isClosed &= layers_.contains(use.node) || use.node->is(mnn_op::Shape);
        }
      }
    }
    if (isClosed) {
      scale(group, kRoomInChains);
    } else if (group.size() == 1 && channelsOf(start) > 1) {
      scaleBeforeFunction(start);
    }
  }

  ChannelFactors factors;

 private:
  size_t channelsOf(const Value* x) const {
    const auto found = activations_.find(x);
    return found != activations_.end() && found->second.ranges.isUsable() ? found->second.ranges.channels() : 0;
  }

  bool handsOnFactors(const Node& node, size_t operand) const {
    if (node.results().size() != 1 || channelsOf(node.operand(operand)) <= 1 || channelsOf(node.result()) <= 1)
      return false;
    if (combinesAlike(node, {"ADD", "SUB"})) return true;
    const Ints& from = activations_.at(node.operand(operand)).dims;
    const Ints& to = activations_.at(node.result()).dims;
    // A gate of one number for each channel.
    if (node.is(mnn_op::BinaryOp) && node.attributes.has("opType") && functionOf(node) == "MUL") {
      const Value* other = node.operand(1 - operand);
      return from == to && activations_.contains(other) && product(activations_.at(other).dims) < product(to);
    }
    const bool keepsChannels = isOneOf(node, {&mnn_op::ReLU, &mnn_op::Pooling, &mnn_op::Interp}) ||
                               (node.op->isMnn() && rowOf(*node.op).work == RuntimeOp::Reshapes);
    return operand == 0 && keepsChannels && from[0] == to[0] && from[1] == to[1];
  }

  // No factor passes through an activation's table. So the function stays in floats, behind an op that undoes them.
  void scaleBeforeFunction(Value* x) {
    const Use use = x->uses().front();
    const TabulatedFunction* function = x->hasOneUse() ? tabulatedFunctionOf(*use.node) : nullptr;
    if (function == nullptr || !layers_.contains(x->producer()) || x->layout != Layout::NC4HW4 ||
        x->producer()->attributes.flag("common.relu6")) {
      return;
    }
    ChannelRanges& ranges = activations_.at(x).ranges;
    ranges.clamp(function->lowest, function->highest);
    Floats fills = ranges.fills();
    std::ranges::sort(fills);
    if (fills[fills.size() / 2] > kLargestFillAtEnds) return;
    scale(std::array<const Value*, 1>{x}, kRoomAtEnds);
    Floats downs = factors.at(x);
    for (float& factor : downs) factor = 1 / factor;
    const int64_t channels = std::ssize(downs);
    build_.insertBefore(*use.node);
    build_.origins = x->producer()->origins;
    Value* restored = applyAlike(mnn_op::Scale, {x},
                                 {{"channels", channels},
                                  {"scaleData", floatConstant({channels}, downs)},
                                  {"biasData", recipe::filled({channels}, 0)}},
                                 build_);
    restored->layout = x->layout;
    if (!build_.graph().stored) restored->name = x->name;
    use.node->setOperand(0, restored);
  }

  void scale(std::span<const Value* const> group, float room) {
    Floats fills(channelsOf(group.front()));
    std::vector<const WeightedLayer*> readers;
    for (const Value* member : group) {
      std::ranges::transform(fills, activations_.at(member).ranges.fills(), fills.begin(),
                             [](float a, float b) { return std::max(a, b); });
      for (const Use& use : member->uses()) {
        if (layers_.contains(use.node)) readers.push_back(layers_.at(use.node));
      }
    }
    // A dense reader's small columns would get few codes in turn, so there the two share the difference.
    const bool isFree = std::ranges::all_of(readers, &WeightedLayer::isDepthwise);
    Floats ups, downs;
    for (const float fill : fills) {
      const float most = 1 / std::clamp(fill * room, 1 / kLargestFactor, 1.0F);
      ups.push_back(isFree ? most : std::sqrt(most));
      downs.push_back(1 / ups.back());
    }
    if (std::ranges::max(ups) == 1) return;
    for (const WeightedLayer* reader : readers) scaleWeights(*reader, downs, reader->isDepthwise() ? 0 : 1);
    for (const Value* member : group) {
      activations_.at(member).ranges.scale(ups);
      factors[member] = ups;
      if (!layers_.contains(member->producer())) continue;
      scaleWeights(*layers_.at(member->producer()), ups, 0);
      Attributes& attributes = member->producer()->attributes;
      const ConstantPtr bias = attributes.constant("bias");
      attributes.set({"bias", recipe::binary(kernels::Binary::Mul, bias, floatConstant(bias->dims(), ups))});
    }
  }

  static void scaleWeights(const WeightedLayer& layer, const Floats& factors, size_t axis) {
    Ints dims(3, 1);
    dims[axis] = std::ssize(factors);
    const ConstantPtr rows = recipe::reshaped(layer.weights(), {layer.rows, layer.channels, layer.area});
    const ConstantPtr scaled = recipe::binary(kernels::Binary::Mul, rows, floatConstant(dims, factors));
    layer.node->attributes.set({"weight", recipe::reshaped(scaled, layer.weights()->dims())});
  }

  Activations& activations_;
  Builder& build_;
  std::unordered_map<const Node*, const WeightedLayer*> layers_;
  std::unordered_set<const Value*> seen_;
};

}  // namespace

ChannelFactors equalizeChannels(std::span<const WeightedLayer> layers, Activations& activations, Builder& build) {
  Equalizer equalizer(layers, activations, build);
  for (const Node& node : build.graph().main()) {
    if (node.results().size() == 1 && activations.contains(node.result())) equalizer.visit(node.result());
  }
  // They are no longer the source's tensors of those names, with which the check would compare them.
  for (const Node& node : build.graph().main()) {
    if (node.results().size() == 1 && equalizer.factors.contains(node.result()) && !build.graph().stored)
      node.result()->name.clear();
  }
  return std::move(equalizer.factors);
}

}  // namespace tomnn
