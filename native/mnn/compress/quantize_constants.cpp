// gather(table, i)  ->  decode(gather(codes, i), gather(scales, i));  any other large constant  ->  decode(codes,
// scales) The runtime decodes the second kind once, when it sizes the model.
#include "mnn/compress/quantize_constants.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "mnn/compress/decoded_rows.hpp"
#include "mnn/file/write/compressor.hpp"
#include "mnn/ops/ops.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"

namespace tomnn {
namespace {

constexpr int64_t kSmallestTable = 1 << 13;
// A row has two numbers besides its codes.
constexpr int64_t kShortestTableRow = 16;
// A table with a smaller share of the weights keeps 8 bits.
constexpr double kLightShare = 1.0 / 16;

// As opposed to a mask, a grid of positions or a list of ids, which must stay exact.
bool looksLikeWeights(const Constant& constant) {
  constexpr int64_t kProbe = 2048;
  constexpr size_t kFewestValues = 512;
  constexpr float kLargest = 4096;
  Floats seen(3 * kProbe);
  for (int64_t part = 0; part < 3; ++part)
    constant.read(part * (constant.count() - kProbe) / 2, kProbe, seen.data() + part * kProbe);
  if (!std::ranges::all_of(seen, [](float x) { return std::abs(x) < kLargest; })) return false;
  std::erase_if(seen, [](float x) { return 2 * x == std::floor(2 * x); });
  return std::set(seen.begin(), seen.end()).size() >= kFewestValues;
}

bool looksUpRows(const Use& use) {
  const Node& node = *use.node;
  return node.is(op::Gather) && use.index == 0 && node.get(attr::axis) == 0 && node.operand(0)->type.rank() == 2 &&
         node.operand(1)->type.hasRank();
}

bool takesComputedFloats(const Use& use) {
  return isOneOf(*use.node, {&op::Gather, &op::MatMul, &op::Add, &op::Sub, &op::Mul, &op::Concat, &op::Slice,
                             &op::Expand, &mnn_op::LSTM, &mnn_op::RNN, &mnn_op::RNNSequenceGRU});
}

bool multipliesBy(const Node& node, const ConstantPtr& table) {
  const ConstantPtr weights = node.is(op::Conv) && node.get(attr::group) == 1 ? node.operand(1)->constant() : nullptr;
  return weights && weights->dims() == Ints{table->dims()[0], table->dims()[1], 1, 1} &&
         sameConstant(*recipe::reshaped(weights, table->dims()), *table);
}

Value* lookedUp(const Node& lookup, const CodedPtr& table, bool isTied, Builder& build) {
  Value* indexes = lookup.operand(1);
  Value* list = build.reshapeKeeping(indexes, {-1});
  if (!lookup.get(attr::nonNegative) && !isNonNegative(indexes))
    list = build.binary(op::FloorMod, build.cast(list, Element::I64), table->dims()[0]);
  return build.reshape(decodedRows(table, isTied, list, build), {build.shapeOf(indexes), table->dims()[1]});
}

void replace(const Table& table, const CodedPtr& coded, Rewriter& rewriter) {
  for (Node* conv : table.tied) {
    rewriter.at(*conv);
    rewriter.setOperand(*conv, 1, rewriter.constant(coded->reshaped(conv->operand(1)->constant()->dims())));
  }
  Node& constant = *table.value->producer();
  for (Node* lookup : table.lookups) {
    rewriter.at(*lookup);
    rewriter.replace(*lookup, lookedUp(*lookup, coded, !table.tied.empty(), rewriter));
  }
  if (constant.parent() == nullptr) return;
  rewriter.at(constant);
  Value* all = decodedRows(coded, !table.tied.empty(), nullptr, rewriter);
  rewriter.replace(constant, rewriter.reshape(all, {rewriter.ints(table.value->constant()->dims())}));
}

}  // namespace

CodedPtr Table::coded(int64_t bits, int64_t block, const Options& options) const {
  const ConstantPtr weights = value->constant();
  const int64_t length = weights->dims().back();
  if (length * bits % 8 != 0) bits = 8;
  // No later layer makes up for a table's errors, so its rows are split even when no blocks were asked for.
  for (const int64_t size : {128, 64, 32}) {
    if (block < 0 && bits < 8 && tied.empty() && length % size == 0) block = size;
  }
  Quantization how = quantizationOf({bits, options.weightQuantAsymmetric, block}, length, 1, options);
  // Only a convolution's kernels want more.
  if (tied.empty()) how.bits = static_cast<int>(bits);
  // Every runtime reads a constant of halves, though only new ones read such scales in a convolution.
  how.halfScales |= tied.empty() && bits < 8;
  return std::make_shared<CodedWeights>(recipe::reshaped(weights, {weights->count() / length, length}), how, name);
}

LayerSetting* settingOf(const Table& table, LayerSettings& settings) {
  const auto names = [&](const LayerSetting& setting) {
    const auto isNamed = [&](const Node* lookup) {
      return std::ranges::find_first_of(lookup->origins, setting.sources) != lookup->origins.end();
    };
    return !setting.hasScales && (setting.name == table.name || std::ranges::any_of(table.lookups, isNamed));
  };
  const auto found = std::ranges::find_if(settings, names);
  return found != settings.end() ? &*found : nullptr;
}

std::vector<Table> tablesOf(const Graph& graph) {
  const std::vector<Node*> nodes = allNodes(graph.main());
  std::vector<Table> tables;
  double all = 0;
  for (const Node* node : nodes) {
    const ConstantPtr constant = node->is(op::Constant) ? node->result()->constant() : nullptr;
    if (!constant || !isFloat(constant->element())) continue;
    all += static_cast<double>(constant->count());
    const Encoding* encoding = constant->encoding();
    const std::span<const Use> uses = node->result()->uses();
    if (constant->count() < kSmallestTable || constant->dims().size() < 2 ||
        constant->dims().back() < kShortestTableRow || (encoding != nullptr && encoding->scales) || uses.empty() ||
        !std::ranges::all_of(uses, takesComputedFloats) || !looksLikeWeights(*constant)) {
      continue;
    }
    Table& table = tables.emplace_back(node->result(), node->result()->name);
    for (const Use& use : uses) {
      if (looksUpRows(use)) table.lookups.push_back(use.node);
    }
    const Node& reader = *uses.front().node;
    if (table.name.empty() && !reader.origins.empty()) table.name = graph.sources[reader.origins.front()].name;
    for (Node* other : nodes) {
      if (!table.lookups.empty() && multipliesBy(*other, constant)) table.tied.push_back(other);
    }
  }
  for (Table& table : tables) table.share = static_cast<double>(table.value->constant()->count()) / all;
  return tables;
}

void quantizeConstants(LayerSettings& settings, Rewriter& rewriter) {
  const Options& options = rewriter.options();
  if (options.fp16 || (!asksForCodes(options) && settings.empty()) || options.forTraining ||
      rewriter.graph().main().arguments().empty()) {
    return;
  }
  // A budget has given a setting to each table that it could measure.
  const bool takesBits = options.weightQuantBits > 0 && options.maxError == 0;
  const int64_t asked = !asksForCodes(options) ? 0 : takesBits ? options.weightQuantBits : 8;
  for (const Table& table : tablesOf(rewriter.graph())) {
    LayerSetting* setting = settingOf(table, settings);
    const WeightChoices own = setting != nullptr ? setting->choices : WeightChoices();
    if (setting != nullptr) setting->isOfTable = true;
    const bool isLight = table.lookups.empty() || table.share < kLightShare;
    const int64_t bits = own.bits.value_or(asked > 0 && isLight ? 8 : asked);
    if (bits == kHalfBits) {
      rewriter.at(*table.value->producer());
      rewriter.replace(*table.value->producer(), rewriter.constant(recipe::roundedToHalf(table.value->constant())));
    } else if (bits >= 2 && bits <= 8) {
      replace(table, table.coded(bits, own.block.value_or(options.weightQuantBlock), options), rewriter);
    }
  }
}

}  // namespace tomnn
