#include "mnn/compress/int8_plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "mnn/ops/ops.hpp"
#include "mnn/target/gpu_images.hpp"
#include "mnn/target/int8_kernels.hpp"
#include "ops/match.hpp"
#include "ops/ops.hpp"
#include "support/checked.hpp"

namespace tomnn {
namespace {

// Every GPU has these, GELU in its approximate form. One that left the op to the CPU would have it look floats up in
// the table.
constexpr auto kTabulated = std::to_array<TabulatedFunction>({
    {"HARDSWISH", &op::HardSwish, -3, HUGE_VALF},
    {"SILU", &op::Silu, -9, HUGE_VALF},
    {"GELU_STANDARD", &op::Gelu, -4, HUGE_VALF},
    {"SIGMOID", &op::Sigmoid, -7, 7},
    {"TANH", &op::Tanh, -3.5F, 3.5F},
});

bool isLayer(const Node& node) { return isOneOf(node, {&mnn_op::Convolution, &mnn_op::ConvolutionDepthwise}); }

int64_t integerOf(const Node& node, const char* field) {
  return node.attributes.has(field) ? node.attributes.integer(field) : 0;
}

bool isAverage(const Node& pool) { return pool.attributes.has("type") && pool.attributes.text("type") == "AVEPOOL"; }

bool takesMaximum(const Use& use) { return use.node->is(mnn_op::Pooling) && !isAverage(*use.node); }

// A max pool costs its operand a bit, and a layer on an image's few channels gains little. So the chain starts later.
bool isPooledStem(const WeightedLayer& layer) {
  return layer.readsImage() && std::ranges::any_of(layer.node->result()->uses(), takesMaximum);
}

// The int8 kernels count no padding, and place a window wrongly that is as wide as its image.
bool poolsCodes(const Node& pool, const Ints& image) {
  if (integerOf(pool, "isGlobal") != 0 || image.size() != 4 || integerOf(pool, "kernelY") >= image[2] ||
      integerOf(pool, "kernelX") >= image[3]) {
    return false;
  }
  const bool isPadded = integerOf(pool, "padX") != 0 || integerOf(pool, "padY") != 0 || pool.attributes.has("pads") ||
                        (pool.attributes.has("padType") && pool.attributes.text("padType") == "SAME") ||
                        integerOf(pool, "ceilModel") != 0;
  return !isAverage(pool) || !isPadded;
}

// Its result has its operands' grid.
bool handsOnCodes(const Node& node) { return !isLayer(node) && !isOneOf(node, {&mnn_op::BinaryOp, &mnn_op::UnaryOp}); }

bool hasKernel(const Node& node, const Activations& activations) {
  constexpr int64_t kNearest = 1;
  const bool isPacked = node.operand(0)->layout == Layout::NC4HW4;
  // A sum's own ReLU becomes an op too.
  if (isPacked && (node.is(mnn_op::ReLU) || node.attributes.has("activationType")) &&
      !reluGivesRightCodes(activations.at(node.operand(0)).dims.at(1))) {
    return false;
  }
  if (node.is(mnn_op::Pooling)) return isPacked && poolsCodes(node, activations.at(node.operand(0)).dims);
  // ARM's bilinear kernel is wrong at some sizes.
  if (node.is(mnn_op::Interp)) return isPacked && integerOf(node, "resizeType") == kNearest;
  if (node.is(mnn_op::ReLU)) return isPacked && !node.attributes.has("slope");
  return (isPacked && combinesAlike(node, {"ADD", "SUB", "MUL"})) || tabulatedFunctionOf(node) != nullptr ||
         isOneOf(node, {&mnn_op::Concat, &mnn_op::ConvertTensor, &mnn_op::Reshape, &mnn_op::Squeeze, &mnn_op::Unsqueeze,
                        &mnn_op::Permute, &mnn_op::StridedSlice});
}

}  // namespace

const TabulatedFunction* tabulatedFunctionOf(const Node& node) {
  if (!node.is(mnn_op::UnaryOp) || !node.attributes.has("opType")) return nullptr;
  const auto found = std::ranges::find(kTabulated, node.attributes.text("opType"), &TabulatedFunction::name);
  return found != kTabulated.end() ? &*found : nullptr;
}

std::span<Value* const> codedOperandsOf(const Node& node) {
  const std::span<Value* const> all = node.operands();
  return isOneOf(node, {&mnn_op::Concat, &mnn_op::BinaryOp}) ? all : all.first(std::min<size_t>(all.size(), 1));
}

Int8Plan::Int8Plan(Graph& graph, std::span<const WeightedLayer> layers, const Activations& activations,
                   const Target& target) {
  const auto isMeasured = [&](const Value* x) {
    return activations.contains(x) && activations.at(x).ranges.isUsable() && !x->codes;
  };
  Int8Ops offered;
  for (const WeightedLayer& layer : layers) {
    const bool isRight = !layer.node->is(mnn_op::Convolution) ||
                         convolutionGivesRightCodes(layer.node->attributes.integer("common.outputCount"));
    if (isRight && (layers.size() == 1 || !isPooledStem(layer))) offered.insert(layer.node);
  }
  for (const Node& node : graph.main()) {
    if (node.operands().empty() || node.results().size() != 1 || !isMeasured(node.result()) ||
        !std::ranges::all_of(codedOperandsOf(node), isMeasured)) {
      continue;
    }
    if (!(isLayer(node) ? offered.contains(&node) : hasKernel(node, activations))) continue;
    // Left to the CPU by a GPU, the other ops still compute in floats.
    const bool mustFitImages = isLayer(node) || node.is(mnn_op::UnaryOp);
    if (mustFitImages && mayOutgrowImages(node, target)) {
      if (isLayer(node)) remarkOnOutgrownImages(node, graph);
      continue;
    }
    candidates_.push_back(&node);
  }
  findGrids(without({}), activations);
}

Int8Ops Int8Plan::without(const Int8Ops& excluded) const {
  Int8Ops ops;
  const auto isCoded = [&](const Value* x) { return ops.contains(x->producer()); };
  for (const Node* node : candidates_) {
    if (!excluded.contains(node) && (isLayer(*node) || std::ranges::any_of(codedOperandsOf(*node), isCoded)))
      ops.insert(node);
  }
  for (const Node* node : candidates_ | std::views::reverse) {
    // At the end of a chain, one conversion to floats then serves for two.
    const bool joinsChains = node->is(mnn_op::BinaryOp) && std::ranges::all_of(node->operands(), isCoded);
    const auto readsCodes = [&](const Use& use) { return ops.contains(use.node); };
    // A depthwise layer does too little for each element to be worth two conversions.
    const bool standsAlone =
        isLayer(*node) && (node->is(mnn_op::Convolution) || isCoded(node->operand(0)) || ops.size() == 1);
    if (!standsAlone && !joinsChains && std::ranges::none_of(node->result()->uses(), readsCodes)) ops.erase(node);
  }
  return ops;
}

void Int8Plan::findGrids(const Int8Ops& ops, const Activations& activations) {
  std::erase_if(candidates_, [&](const Node* node) { return !ops.contains(node); });
  const auto gather = [&](const Value* start) {
    if (!places_.try_emplace(start, grids_.size()).second) return;
    Grid grid{.values = {start}};
    for (size_t i = 0; i < grid.values.size(); ++i) {
      std::vector<const Node*> neighbours{grid.values[i]->producer()};
      for (const Use& use : grid.values[i]->uses()) neighbours.push_back(use.node);
      for (const Node* node : neighbours) {
        if (!ops.contains(node) || std::ranges::count(grid.ops, node) > 0) continue;
        grid.ops.push_back(node);
        if (!handsOnCodes(*node)) continue;
        Values tied(codedOperandsOf(*node).begin(), codedOperandsOf(*node).end());
        tied.push_back(node->result());
        for (const Value* value : tied) {
          if (places_.try_emplace(value, grids_.size()).second) grid.values.push_back(value);
        }
      }
    }
    grids_.push_back(std::move(grid));
  };
  for (const Node* node : candidates_) {
    std::ranges::for_each(codedOperandsOf(*node), gather);
    gather(node->result());
  }
  for (Grid& grid : grids_) {
    std::vector<ChannelRanges::Mass> masses;
    float lowest = 0, highest = 0, lowestCode = -128;
    bool endsAtSix = true;
    for (const Value* value : grid.values) {
      const Node* maker = value->producer();
      if (!ops.contains(maker) || !handsOnCodes(*maker)) {
        activations.at(value).ranges.appendTo(masses);
        endsAtSix &= maker != nullptr && maker->attributes.flag("common.relu6");
      }
      for (const Use& use : value->uses()) {
        const TabulatedFunction* function = tabulatedFunctionOf(*use.node);
        // A table has no entry for -128.
        if (function != nullptr) lowestCode = std::max(lowestCode, -127.0F);
        // On x86 a max pool takes every negative code for larger than the others.
        if (ops.contains(use.node) && takesMaximum(use)) lowestCode = 0;
        if (ops.contains(use.node) && handsOnCodes(*use.node) && !use.node->is(mnn_op::ReLU)) continue;
        const bool cutsNegatives = use.node->is(mnn_op::ReLU) && !use.node->attributes.has("slope");
        lowest = std::min(lowest, function != nullptr ? function->lowest : cutsNegatives ? 0 : -HUGE_VALF);
        highest = std::max(highest, function != nullptr ? function->highest : HUGE_VALF);
      }
    }
    grid.codes = gridFor(masses, lowest, endsAtSix ? std::min(highest, 6.0F) : highest, lowestCode);
  }
}

}  // namespace tomnn
