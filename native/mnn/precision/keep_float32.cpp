// Keeps in float32, on an ARM CPU at low precision, the ops that the graph alone shows to be unsafe in fp16:
// - arithmetic from inputs and integers to a decision, such as an index, a rounding or an angle;
// - sums of squares, sums of integer codes, and what a large constant scales up, until it is scaled down again;
// - constants too small for fp16, and the division or logarithm that they guard;
// - kernels that are wrong in fp16, and a loop's stacked results.
// An ordinary network has none of these, and its file gets no mark.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "kernels/quantize.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/precision/float32_marks.hpp"
#include "mnn/precision/pools.hpp"
#include "mnn/precision/shield_constants.hpp"
#include "mnn/precision/shield_reductions.hpp"
#include "mnn/target/target.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

// What an input or a layer's result is taken to reach.
constexpr float kOrdinary = 16;
constexpr float kLargestSafe = kernels::kLargestHalf / 2;
constexpr float kBeyondHalves = 1e9F;
// fp16 holds less than this with an error of a percent or more.
constexpr float kSmallestSafe = 0x1p-19F;
// Larger constants are weights, which are not read.
constexpr int64_t kLargestReadConstant = 4096;
// A large value that nothing scales down within this many ops was not as large as it seemed.
constexpr int kLongestChain = 24;

struct Facts {
  // An estimate of the largest magnitude.
  float largest = kOrdinary;
  // Of a constant, or of what one bounds: the smallest magnitude but 0.
  float smallest = 1;
  int chain = 0;
  // No layer with weights is behind it, so it is the same on every backend.
  bool isExact = true;
  bool holdsCounts = false;

  // These three follow from its readers.
  bool decides = false;
  bool isSummed = false;
  bool isLogit = false;
  bool divides = false;

  bool isLarge() const { return largest > kLargestSafe; }
  bool isTiny() const { return smallest < kSmallestSafe; }
};

void measure(std::span<const float> numbers, Facts& facts) {
  facts.largest = 0;
  for (const float number : numbers) {
    if (!std::isfinite(number) || number == 0) continue;
    facts.largest = std::max(facts.largest, std::abs(number));
  }
  // Among ordinary numbers, a tiny one is as good as 0.
  if (facts.largest > 0) facts.smallest = facts.largest;
}

// Whether a rounded operand could change the result by any amount.
bool decidesOn(const Node& node, size_t operand) {
  if (node.is(op::Return) || !node.regions().empty() || node.is(mnn_op::Shape)) return false;
  if (isOneOf(node, {&mnn_op::GridSample, &mnn_op::ROIAlign, &mnn_op::ROIPooling})) return operand == 1;
  return !isFloat(node.results().back()->type.element) || node.is(mnn_op::Unique) || node.is(mnn_op::Range) ||
         isAmong(functionOf(node), {"FLOOR", "CEIL", "ROUND", "MOD", "SIN", "COS", "TAN"});
}

class UnsafeOps {
 public:
  UnsafeOps(const Graph& graph, std::span<Node* const> nodes) : facts_(graph.valueIdLimit()) {
    for (const Node* node : nodes | std::views::reverse) lookAtReader(*node);
    for (Node* node : nodes) {
      if (node->results().empty()) continue;
      if (visit(*node)) found.push_back(node);
      if (node->is(mnn_op::While)) keepStacked(*node);
    }
  }

  std::vector<Node*> found;

 private:
  Facts& of(const Value* x) { return facts_[x->id()]; }

  void lookAtReader(const Node& node) {
    const std::string_view name = functionOf(node);
    const Facts after = node.results().empty() ? Facts() : of(node.result());
    const bool passes =
        onlyCopies(node) || isAmong(name, {"ADD", "SUB", "MUL", "MAXIMUM", "MINIMUM", "Select", "ReLU6"});
    for (size_t i = 0; i < node.operands().size(); ++i) {
      Facts& x = of(node.operand(i));
      x.decides |= decidesOn(node, i) || (after.decides && isFloat(node.operand(i)->type.element) && !hasWeights(node));
      x.isSummed |= isAmong(name, {"SUM", "MEAN", "Pooling", "SQRT", "RSQRT", "LOG"}) || (passes && after.isSummed);
      x.isLogit |= isOneOf(node, {&mnn_op::Softmax, &mnn_op::Attention}) || (passes && after.isLogit);
      x.divides |= isAmong(name, {"LOG", "RSQRT", "RECIPROCAL", "POW"}) || (name == "REALDIV" && i == 1) ||
                   ((passes || name == "SQRT") && after.divides);
    }
  }

  // The runtime stacks them outside its fp16 backend, and takes their halves for floats.
  void keepStacked(const Node& loop) {
    const Values& results = loop.regions()[0]->results();
    for (size_t i = loop.operands().size() - 1; i < results.size(); ++i) {
      if (results[i]->producer() != nullptr) found.push_back(results[i]->producer());
    }
  }

  // Whether the node is unsafe.
  bool visit(const Node& node) {
    Facts& result = of(node.result());
    if (const ConstantPtr known = node.result()->constant()) {
      if (known->count() <= kLargestReadConstant) measure(toFloats(*known), result);
      // A mask needs only to be far below the other logits.
      if (result.isLogit && result.isLarge()) result.largest = kOrdinary;
      return false;
    }
    bool readsLarge = false;
    for (const Value* operand : node.operands()) {
      if (!isFloat(operand->type.element) && !node.is(mnn_op::Cast) && isFloat(node.result()->type.element)) continue;
      const Facts& x = of(operand);
      result.isExact &= x.isExact;
      result.holdsCounts |= x.holdsCounts;
      result.chain = std::max(result.chain, x.isLarge() ? x.chain + (onlyCopies(node) ? 0 : 1) : 0);
      readsLarge |= x.isLarge();
    }
    result.isExact = !isFloat(node.result()->type.element) || (result.isExact && !hasWeights(node));
    if (node.is(mnn_op::Cast))
      result.holdsCounts = isFloat(node.result()->type.element) && mayCountFar(node.operand(0));
    result.holdsCounts &= result.isExact;
    result.largest = result.chain > kLongestChain ? kOrdinary : largestOf(node);
    const bool readsTiny = followTiny(node, result);

    const auto isOutput = [](const Use& use) { return use.node->is(op::Return); };
    const bool mustBeExact = result.decides || (!node.operands().empty() && decidesOn(node, 0)) ||
                             (result.holdsCounts && std::ranges::any_of(node.result()->uses(), isOutput));
    // Only such a layer's own large result is worth its time in float32.
    if (isProduct(node) && !result.isExact) return result.isLarge();
    return (result.isExact && mustBeExact) || readsLarge || result.isLarge() || readsTiny || isWrongInHalves(node);
  }

  static bool hasWeights(const Node& node) {
    const auto isWeight = [](const Value* x) { return x->constant() && x->constant()->count() > kLargestReadConstant; };
    if (node.is(mnn_op::MatMul)) return std::ranges::any_of(node.operands(), isWeight);
    // An outer product, as of positions and frequencies.
    const auto isOne = [&](const char* field) { return node.attributes.integer(field) == 1; };
    if (node.is(mnn_op::Convolution) && isOne("common.inputCount") && isOne("common.kernelX") &&
        isOne("common.kernelY"))
      return false;
    return isProduct(node) || isOneOf(node, {&mnn_op::LSTM, &mnn_op::RNN, &mnn_op::RNNSequenceGRU}) ||
           (node.is(mnn_op::GatherV2) && isWeight(node.operand(0))) || !node.regions().empty();
  }

  // fp16 counts exactly to 2,048.
  bool mayCountFar(const Value* integers) { return of(integers).largest > 255 || of(integers).largest == kOrdinary; }

  static bool isWrongInHalves(const Node& node) { return node.is(mnn_op::GridSample) || sumsTooManyTerms(node); }

  // Whether a number too small for fp16 matters to the node.
  bool followTiny(const Node& node, Facts& result) {
    const std::string_view name = functionOf(node);
    float smallest = 1;
    for (const Value* operand : node.operands()) smallest = std::min(smallest, of(operand).smallest);
    if (node.is(mnn_op::ReLU6) && node.attributes.real("minValue") > 0) smallest = node.attributes.real("minValue");
    if (smallest >= kSmallestSafe) return false;
    const bool bounds = onlyCopies(node) || isAmong(name, {"ADD", "MAXIMUM", "ReLU6", "SQRT", "Select"});
    if (bounds && result.divides) result.smallest = smallest;
    if (isAmong(name, {"RSQRT", "RECIPROCAL"})) {
      result.largest = kBeyondHalves;
      result.chain = kLongestChain;
    }
    return result.isTiny() || isAmong(name, {"MUL", "REALDIV", "LOG", "RSQRT", "RECIPROCAL", "POW"});
  }

  // A product of integer codes, as opposed to the real numbers that they stand for.
  bool sumsCodes(const Node& product) {
    constexpr float kCodes = 127;
    // A long sum is made of parts of its codes, which are small.
    const bool isWholeNumber = of(product.operand(0)).isExact && of(product.result()).decides;
    if (of(product.operand(0)).largest < kCodes && !isWholeNumber) return false;
    const auto* stored = std::get_if<ConstantPtr>(product.attributes.find("weight"));
    const ConstantPtr weights = stored != nullptr ? *stored : product.operands().back()->constant();
    if (!weights) return product.operands().size() > 1 && of(product.operand(1)).largest >= kCodes;
    const Encoding* encoding = weights->encoding();
    if (encoding != nullptr && encoding->scales) return toFloats(*encoding->scales)[0] >= 1;
    Facts facts;
    if (weights->count() <= kLargestReadConstant) measure(toFloats(*weights), facts);
    return facts.largest >= kCodes / 2;
  }

  float largestOfArithmetic(const Node& node) {
    const std::string_view name = functionOf(node);
    const Value* a = node.operand(0);
    const Value* b = node.operand(1);
    const float either = std::max(of(a).largest, of(b).largest);
    if (name == "MUL") return a->constant() || b->constant() ? of(a).largest * of(b).largest : largestOfProduct(a, b);
    if (name == "REALDIV") return b->constant() ? of(a).largest / of(b).smallest : kOrdinary;
    if (name == "POW") return numberOf(b).value_or(0) >= 2 && of(node.result()).isSummed ? kBeyondHalves : kOrdinary;
    // This splits off the low bits of a float.
    const Node* inner = b->producedBy(mnn_op::BinaryOp);
    if (name == "SUB" && inner != nullptr && functionOf(*inner) == "SUB" && inner->operand(0) == a)
      return of(inner->operand(1)).largest;
    if (name == "MINIMUM" || name == "MAXIMUM")
      return a->constant() ? of(b).largest : b->constant() ? of(a).largest : either;
    return name == "ADD" || name == "SUB" ? either : isFloat(node.result()->type.element) ? kOrdinary : 1;
  }

  // A large value is multiplied by a variable to scale it down.
  float largestOfProduct(const Value* a, const Value* b) {
    const float either = std::max(of(a).largest, of(b).largest);
    return either > kLargestSafe ? kOrdinary : either;
  }

  float largestOf(const Node& node) {
    const std::string_view name = functionOf(node);
    if (node.operands().empty()) return kOrdinary;
    const float first = of(node.operand(0)).largest;
    if (node.is(mnn_op::BinaryOp)) return largestOfArithmetic(node);
    if (isProduct(node)) return sumsCodes(node) ? kBeyondHalves : kOrdinary;
    if (name == "SQUARE") return of(node.result()).isSummed ? kBeyondHalves : first;
    if (name == "Cast") return sizeOf(node.operand(0)->type.element) == 1 ? 255 : first;
    if (name == "ReLU6") {
      const float bound = std::max(-node.attributes.real("minValue"), node.attributes.real("maxValue"));
      // A quantiser's codes fill their range.
      return bound <= kernels::kLargestHalf + 32 ? bound : first;
    }
    if (name == "Select") return std::max(of(node.operand(1)).largest, of(node.operand(2)).largest);
    if (name == "Concat")
      return std::ranges::max(node.operands() | std::views::transform([&](const Value* x) { return of(x).largest; }));
    const bool handsOn = onlyCopies(node) || node.is(mnn_op::Reduction) ||
                         isAmong(name, {"ABS", "NEG", "ROUND", "FLOOR", "CEIL", "ReLU", "Pooling"});
    return handsOn ? first : kOrdinary;
  }

  std::vector<Facts> facts_;  // By Value::id.
};

}  // namespace

int64_t keepFloat32(Rewriter& rewriter) {
  if (!targetOf(rewriter.options()).has(feature::kFloat32Tensors) || rewriter.options().forTraining) return 0;
  const UnsafeOps unsafe(rewriter.graph(), rewriter.nodes());
  const Values kept = Float32Marks(rewriter.graph()).valuesToKeep(unsafe.found);
  for (Value* value : kept) value->staysFloat32 = true;
  const int64_t copies = shieldReductions(rewriter);
  return std::ssize(kept) + copies + shieldConstants(rewriter);
}

}  // namespace tomnn
