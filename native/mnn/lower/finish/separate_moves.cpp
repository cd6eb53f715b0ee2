// move(move(x))  ->  move(1 * move(x)), where the runtime would merge the two wrongly
// The runtime composes data movements into one copy, and errs in three cases. It loses the padding of a Padding that
// another movement reads. It takes any transposition to or from a packed tensor whose three sizes are its batch,
// channels and area for the one between NCHW and NHWC. And between two packed tensors it copies whole blocks of
// channels, even when a reshape has mixed the channels with another axis, or zeros are to follow them. A computation
// keeps the movements apart.
#include <algorithm>
#include <optional>

#include "mnn/lower/finish/channel_pads.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

constexpr int kLongestChain = 12;

bool onlyReshapes(const Node& node) { return rowOf(*node.op).work == RuntimeOp::Reshapes; }
bool moves(const Node& node) { return rowOf(*node.op).work == RuntimeOp::Moves; }

// A factor of one of the packed tensor's axes.
struct Factor {
  Dim size;
  int64_t axis;
  Dim stride;
};

// The packed tensor's factors, as they lie along the axes of a value further down or up the chain.
using Arrangement = std::vector<std::vector<Factor>>;

std::vector<Factor> flattened(const Arrangement& axes) {
  std::vector<Factor> factors;
  for (const std::vector<Factor>& axis : axes) factors.insert(factors.end(), axis.begin(), axis.end());
  return factors;
}

Arrangement arrangementOf(const Dims& dims) {
  Arrangement axes;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    axes.emplace_back();
    // A batch of 1 is followed too, since apps resize it.
    if (axis == 0 || dims[axis] != 1)
      axes.back().push_back({dims[axis], static_cast<int64_t>(axis), product(std::span(dims).subspan(axis + 1))});
  }
  return axes;
}

// Empty when the new axes do not fall between factors, or divide them evenly.
std::optional<Arrangement> regrouped(const Arrangement& axes, const Type& type) {
  if (!type.hasRank()) return std::nullopt;
  std::vector<Factor> factors = flattened(axes);
  Arrangement result;
  size_t next = 0;
  for (Dim left : type.dims()) {
    result.emplace_back();
    while (next < factors.size() && (left != 1 || factors[next].size == 1)) {
      Factor& factor = factors[next];
      if (const std::optional<Dim> rest = left.exactQuotient(factor.size)) {
        result.back().push_back(factors[next++]);
        left = *rest;
      } else if (const std::optional<Dim> inner = factor.size.exactQuotient(left)) {
        result.back().push_back({std::exchange(left, 1), factor.axis, factor.stride * *inner});
        factor.size = *inner;
      } else {
        return std::nullopt;
      }
    }
  }
  return next == factors.size() ? std::optional(result) : std::nullopt;
}

bool mayBeMistaken(const Arrangement& axes, const Dims& packed) {
  std::vector<Factor> runs;
  for (const Factor& factor : flattened(axes)) {
    const bool continues = !runs.empty() &&
                           std::min<int64_t>(runs.back().axis, 2) == std::min<int64_t>(factor.axis, 2) &&
                           runs.back().stride == factor.stride * factor.size;
    if (!continues) runs.push_back({1, factor.axis, 1});
    runs.back().size = runs.back().size * factor.size;
    runs.back().stride = factor.stride;
  }
  const auto runsOf = [&](int64_t axis) {
    return std::ranges::count_if(runs, [&](const Factor& run) { return std::min<int64_t>(run.axis, 2) == axis; });
  };
  // In NCHW or NHWC order, which is what the runtime takes it for.
  if (runsOf(0) <= 1 && runsOf(1) <= 1 && runsOf(2) <= 1) return runsOf(0) == 1 && runs.front().axis != 0;
  // An open size may turn out to equal any other.
  if (runsOf(1) <= 1 && !toNumbers(packed)) return true;
  // Split axes give other sizes, unless neighbours merge into the same ones.
  std::vector<Factor> merged;
  for (const Factor& run : runs) {
    if (run.size == 1) continue;
    if (merged.empty() || merged.back().stride != run.stride * run.size) merged.push_back({1, run.axis, 1});
    merged.back().size = merged.back().size * run.size;
    merged.back().stride = run.stride;
  }
  return merged.size() <= 3 && std::ranges::any_of(merged, [&](const Factor& run) {
           return run.size == packed[1] || (!run.size.isStatic() && merged.size() < 3);
         });
}

Arrangement permuted(const Arrangement& axes, const Ints& order, bool backwards) {
  Arrangement result(axes.size());
  for (size_t i = 0; i < order.size(); ++i) result[backwards ? order[i] : i] = axes[backwards ? i : order[i]];
  return result;
}

std::vector<const Node*> neighboursOf(const Value* value, bool backwards) {
  if (backwards)
    return value->producer() != nullptr ? std::vector<const Node*>{value->producer()} : std::vector<const Node*>{};
  std::vector<const Node*> readers;
  for (const Use& use : value->uses()) {
    if (use.index == 0 || use.node->is(mnn_op::Concat)) readers.push_back(use.node);
  }
  return readers;
}

// Whether movements alone lead from this one to a packed tensor.
bool movesOnToPacked(const Node& node, bool backwards, int steps) {
  if (!moves(node) && !onlyReshapes(node)) return false;
  const Value* next = backwards ? node.operand(0) : node.result();
  return steps == 0 || next->layout == Layout::NC4HW4 ||
         std::ranges::any_of(neighboursOf(next, backwards),
                             [&](const Node* further) { return movesOnToPacked(*further, backwards, steps - 1); });
}

bool mixesChannelsIn(const Arrangement& axes) {
  return std::ranges::any_of(axes, [](const std::vector<Factor>& axis) {
    const auto channels = std::ranges::count(axis, 1, &Factor::axis);
    return channels > 0 &&
           channels < std::ranges::count_if(axis, [](const Factor& factor) { return factor.size != 1; });
  });
}

// Follows reshapes and transposes away from a conversion: down its readers, or up its producers.
bool leadsToMistake(const Value* value, const std::optional<Arrangement>& axes, const Dims& packed, bool backwards,
                    int steps) {
  return std::ranges::any_of(neighboursOf(value, backwards), [&](const Node* node) {
    const bool transposes = node->is(mnn_op::Permute);
    if (!transposes && !onlyReshapes(*node))
      return (!axes || mixesChannelsIn(*axes)) && movesOnToPacked(*node, backwards, steps);
    if (steps == 0 || (transposes && !axes)) return true;
    const Value* next = backwards ? node->operand(0) : node->result();
    const std::optional<Arrangement> moved = !axes        ? axes
                                             : transposes ? permuted(*axes, node->attributes.ints("dims"), backwards)
                                                          : regrouped(*axes, next->type);
    return (transposes && moved && mayBeMistaken(*moved, packed)) ||
           leadsToMistake(next, moved, packed, backwards, steps - 1);
  });
}

bool isMovedAgain(const Value* value, int steps) {
  return std::ranges::any_of(value->uses(), [&](const Use& use) {
    return moves(*use.node) || (onlyReshapes(*use.node) && (steps == 0 || isMovedAgain(use.node->result(), steps - 1)));
  });
}

// Whether reshapes lead from the value to a packed tensor in which the padding may follow a part of a block.
bool packsPaddedChannels(const Node& padding, const Value* value, int steps) {
  return std::ranges::any_of(neighboursOf(value, false), [&](const Node* reader) {
    if (!onlyReshapes(*reader)) return false;
    const Type& packed = reader->result()->type;
    if (reader->result()->layout != Layout::NC4HW4)
      return steps == 0 || packsPaddedChannels(padding, reader->result(), steps - 1);
    const Type& padded = padding.result()->type;
    const bool keepsChannels = padded.hasRank() && padded.rank() >= 2 && padding.operand(0)->type.hasRank() &&
                               reader->operand(0)->layout == Layout::NCHW && padded.dim(0) == packed.dim(0) &&
                               padded.dim(1) == packed.dim(1);
    return !keepsChannels || padsIntoLastBlock(padding);
  });
}

bool losesPadding(const Node& padding) {
  return isMovedAgain(padding.result(), kLongestChain) ||
         (movesOnToPacked(padding, true, kLongestChain) &&
          packsPaddedChannels(padding, padding.result(), kLongestChain));
}

Value* computedCopy(Value* x, Rewriter& build) {
  const bool ofFloats = isFloat(x->type.element);
  const char* exact = targetOf(build.options()).suffers(fault::kIntegersThroughFloats) ? "BITWISE_OR" : "ADD";
  const Attributes attributes{{"opType", ofFloats ? "MUL" : exact}, {"T", ofFloats ? "DT_FLOAT" : "DT_INT32"}};
  Value* copy =
      build.createTyped(mnn_op::BinaryOp, {x, build.scalar(x->type.element, ofFloats ? 1 : 0)}, attributes, {x->type})
          .result();
  copy->layout = x->layout;
  return copy;
}

bool separate(Node& node, Rewriter& rewriter) {
  const bool packs = node.is(mnn_op::ConvertTensor) && node.result()->layout == Layout::NC4HW4;
  const bool unpacks = node.is(mnn_op::ConvertTensor) && node.operand(0)->layout == Layout::NC4HW4;
  if (!packs && !unpacks && !node.is(mnn_op::Padding)) return false;
  Value* far = packs ? node.operand(0) : node.result();
  if (packs || unpacks) {
    if (far->layout != Layout::NCHW || !far->type.hasRank()) return false;
    if (!leadsToMistake(far, arrangementOf(far->type.dims()), far->type.dims(), packs, kLongestChain)) return false;
  } else if (!losesPadding(node)) {
    return false;
  }
  rewriter.at(packs ? node : *node.next());
  rewriter.origins = node.origins;
  const std::vector<Use> readers =
      packs ? std::vector<Use>{{&node, 0}} : std::vector(far->uses().begin(), far->uses().end());
  Value* copy = computedCopy(far, rewriter);
  for (const Use& use : readers) use.node->setOperand(use.index, copy);
  return true;
}

}  // namespace

int64_t separateMoves(Rewriter& rewriter) {
  return std::ranges::count_if(std::vector(rewriter.nodes()), [&](Node* node) { return separate(*node, rewriter); });
}

}  // namespace tomnn
