#include "mnn/precision/rescale.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "kernels/quantize.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/precision/float32_marks.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"

namespace tomnn {
namespace {

// Other inputs go further than the samples did.
constexpr float kHighestPeak = kernels::kLargestHalf / 2;
constexpr float kAimedPeak = kernels::kLargestHalf / 8;
// Below this, most elements of a tensor are subnormal.
constexpr float kLowestPeak = 0x1p-11F;
// The factor and its inverse must be halves themselves.
constexpr int kLargestExponent = 14;
// A larger constant is a table, which is not copied.
constexpr int64_t kLargestCopiedConstant = 1 << 20;

bool isInRange(float peak) { return peak == 0 || (peak >= kLowestPeak && peak <= kHighestPeak); }

float peakOf(const Constant& constant) {
  Floats tile(static_cast<size_t>(std::min<int64_t>(constant.count(), 1 << 14)));
  float peak = 0;
  for (int64_t first = 0; first < constant.count(); first += std::ssize(tile)) {
    const int64_t count = std::min<int64_t>(std::ssize(tile), constant.count() - first);
    constant.read(first, count, tile.data());
    for (int64_t i = 0; i < count; ++i) peak = std::max(peak, std::abs(tile[i]));
  }
  return peak;
}

ConstantPtr times(const ConstantPtr& constant, float factor) {
  return recipe::binary(kernels::Binary::Mul, constant, floatConstant({}, Floats{factor}));
}

// Where a node keeps the factors of its operand, and the terms that it adds.
struct Weights {
  const char* factors;
  const char* terms;
};

std::optional<Weights> weightsOf(const Node& node) {
  if (node.is(mnn_op::Scale)) return Weights{"scaleData", "biasData"};
  if (node.op->table != "Convolution2D" || node.operands().size() > 1) return std::nullopt;
  return Weights{"weight", "bias"};
}

class Group {
 public:
  Group(Value* start, const Peaks& peaks) : peaks_(peaks) {
    add(start);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (size_t i = 0; i < members_.size(); ++i) {
      const Value* member = members_[i];
      if (member->producer() != nullptr) {
        for (const size_t tied : tiedOperands(*member->producer())) add(member->producer()->operand(tied));
      }
      for (const Use& use : member->uses()) {
        if (mayTie(use) && !(isInRange(peak(member)) && isInRange(peak(use.node->result())))) add(use.node->result());
      }
    }
  }

  const Values& members() const { return members_; }

  // Empty when the group needs no factor, or cannot take it.
  std::optional<Rescaling> plan() const {
    const Value* widest = std::ranges::max(members_, {}, [&](const Value* x) { return peak(x); });
    if (isInRange(peak(widest)) || widest->producer() == nullptr) return std::nullopt;
    const int exponent = std::ilogb((peak(widest) > 1 ? kAimedPeak : 1) / peak(widest));
    if (std::abs(exponent) > kLargestExponent) return std::nullopt;
    const float factor = std::ldexp(1.0F, exponent);
    const auto takesIt = [&](const Value* x) { return mayScale(*x, factor); };
    return std::ranges::all_of(members_, takesIt) ? std::optional(Rescaling{widest->producer(), factor}) : std::nullopt;
  }

  void apply(float factor, Rewriter& build) const {
    // Listed first, since the ties change with the operands.
    struct Member {
      Value* value;
      bool isScaledByProducer;
      std::vector<size_t> tiedOperands;
      std::vector<Use> tied = {}, cancelling = {}, others = {};
    };
    std::vector<Member> members;
    for (Value* x : members_) {
      Member& member = members.emplace_back(
          x, producerScales(*x), x->producer() != nullptr ? tiedOperands(*x->producer()) : std::vector<size_t>());
      for (const Use& use : x->uses())
        (isTied(use) ? member.tied : cancels(use) ? member.cancelling : member.others).push_back(use);
    }
    for (const Member& member : members) {
      Value* x = member.value;
      if (member.isScaledByProducer) {
        scaleProducer(*x->producer(), member.tiedOperands, factor, build);
        for (const Use& use : member.cancelling) cancelIn(*use.node, factor);
        // The name is the source's, for the value as it was.
        std::string name = std::exchange(x->name, {});
        if (!member.others.empty()) multipliedFor(member.others, x, 1 / factor, build)->name = std::move(name);
      } else if (!member.tied.empty()) {
        multipliedFor(member.tied, x, factor, build);
      }
    }
  }

 private:
  float peak(const Value* x) const {
    const auto found = peaks_.find(x);
    return found != peaks_.end() ? found->second : 0;
  }

  void add(Value* x) {
    if (!x->constant() && seen_.insert(x).second) members_.push_back(x);
  }

  // The operands that give the result their factor, when all of them have it.
  std::vector<size_t> tiedOperands(const Node& node) const {
    if (node.results().size() != 1 || !isFloat(node.result()->type.element) || !node.regions().empty()) return {};
    const std::string_view name = functionOf(node);
    const bool multiplies = name == "MUL" || (node.is(mnn_op::MatMul) && node.operands().size() == 2);
    if (multiplies) {
      const auto weight = [&](size_t i) { return node.operand(i)->constant() ? -1 : peak(node.operand(i)); };
      return {weight(0) >= weight(1) ? size_t{0} : size_t{1}};
    }
    const bool isEven =
        onlyCopies(node) || name == "ADD" || name == "SUB" || name == "MAXIMUM" || name == "MINIMUM" || name == "SUM" ||
        name == "MEAN" || name == "ABS" || name == "NEG" ||
        isOneOf(node, {&mnn_op::ReLU, &mnn_op::PReLU, &mnn_op::Pooling, &mnn_op::Select, &mnn_op::CumSum});
    std::vector<size_t> tied;
    for (size_t i = 0; i < node.operands().size(); ++i) {
      const Value* operand = node.operand(i);
      if (!isFloat(operand->type.element) || !(isEven || (i == 0 && (name == "REALDIV" || node.is(mnn_op::Interp)))))
        continue;
      if (operand->constant() && operand->constant()->count() > kLargestCopiedConstant) return {};
      tied.push_back(i);
    }
    return tied;
  }

  bool mayTie(const Use& use) const { return std::ranges::count(tiedOperands(*use.node), use.index) > 0; }
  bool isTied(const Use& use) const { return mayTie(use) && seen_.contains(use.node->result()); }

  static bool cancels(const Use& use) {
    return isOneOf(*use.node, {&mnn_op::LayerNorm, &mnn_op::Shape}) || weightsOf(*use.node);
  }

  bool producerScales(const Value& x) const {
    const Node* producer = x.producer();
    if (producer == nullptr) return false;
    return weightsOf(*producer) ? !producer->attributes.flag("common.relu6") : !tiedOperands(*producer).empty();
  }

  static bool weightsTake(const Node& node, float factor) {
    constexpr float kLowestWeight = 0x1p-8F;
    const std::optional<Weights> weights = weightsOf(node);
    if (!weights) return true;
    const float largest = peakOf(*node.attributes.constant(weights->factors)) * factor;
    return factor < 1 ? largest >= kLowestWeight : largest <= kHighestPeak;
  }

  bool mayScale(const Value& x, float factor) const {
    if (x.codes) return false;
    if (!producerScales(x)) return isInRange(peak(&x));
    const Node& producer = *x.producer();
    if (!weightsTake(producer, factor) ||
        std::ranges::any_of(producer.operands(), [](const Value* y) { return y->codes.has_value(); }))
      return false;
    return std::ranges::all_of(x.uses(), [&](const Use& use) {
      return isTied(use) || (cancels(use) ? weightsTake(*use.node, 1 / factor) : isInRange(peak(&x)));
    });
  }

  static void scaleField(Node& node, const char* field, float factor) {
    node.attributes.set({field, times(node.attributes.constant(field), factor)});
  }

  static void scaleProducer(Node& node, std::span<const size_t> tied, float factor, Rewriter& build) {
    if (const std::optional<Weights> weights = weightsOf(node)) {
      scaleField(node, weights->factors, factor);
      scaleField(node, weights->terms, factor);
    }
    build.at(node);
    for (const size_t i : tied) {
      const Value* old = node.operand(i);
      if (!old->constant()) continue;
      Value* scaled = build.constant(times(old->constant(), factor));
      scaled->layout = old->layout;
      build.setOperand(node, i, scaled);
    }
  }

  static void cancelIn(Node& reader, float factor) {
    if (reader.is(mnn_op::LayerNorm))
      reader.attributes.set({"epsilon", reader.attributes.real("epsilon") * factor * factor});
    if (const std::optional<Weights> weights = weightsOf(reader)) scaleField(reader, weights->factors, 1 / factor);
  }

  static Value* multipliedFor(std::span<const Use> readers, Value* x, float factor, Rewriter& build) {
    build.at(x->producer() != nullptr ? *x->producer()->next() : x->region().front());
    if (x->producer() != nullptr) build.origins = x->producer()->origins;
    const Values operands{x, build.scalar(Element::F32, factor)};
    Value* product =
        build.createTyped(mnn_op::BinaryOp, operands, {{"opType", "MUL"}, {"T", "DT_FLOAT"}}, {x->type}).result();
    product->layout = x->layout;
    for (const Use& use : readers) use.node->setOperand(use.index, product);
    return product;
  }

  const Peaks& peaks_;
  Values members_;
  std::unordered_set<const Value*> seen_;
};

}  // namespace

std::vector<Rescaling> rescale(Rewriter& rewriter, const Peaks& peaks) {
  std::vector<Rescaling> done;
  std::unordered_set<const Value*> seen;
  for (const Node* node : std::vector(rewriter.nodes())) {
    if (node->parent() == nullptr || node->results().size() != 1 || node->is(op::Constant)) continue;
    const auto peak = peaks.find(node->result());
    if (peak == peaks.end() || isInRange(peak->second) || seen.contains(node->result())) continue;
    const Group group(node->result(), peaks);
    seen.insert(group.members().begin(), group.members().end());
    if (const std::optional<Rescaling> plan = group.plan()) {
      group.apply(plan->factor, rewriter);
      done.push_back(*plan);
    }
  }
  return done;
}

}  // namespace tomnn
