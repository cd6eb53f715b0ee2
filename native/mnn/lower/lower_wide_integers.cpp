// (a * b + c) mod m  ->  the same from the remainders of a, b and c;  float(a * b)  ->  float(a) * float(b)
// The runtime's integers have 32 bits. Sums and products that pass them keep their low bits, which is enough for a mask
// or a narrowing cast. A remainder or a float is computed another way, and what else needs the high bits is refused.
#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "ops/match.hpp"
#include "passes/analysis/integer_sizes.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

using Magnitudes = std::vector<Magnitude>;

constexpr int kDeepestTerm = 64;

// Thrown for a term that cannot be computed in 32 bits.
struct TooWide {};

bool isPowerOfTwo(int64_t number) { return std::has_single_bit(static_cast<uint64_t>(number)); }

class Remainders {
 public:
  Remainders(Builder& build, const Magnitudes& magnitudes, int64_t modulus)
      : build_(build), magnitudes_(magnitudes), modulus_(modulus), takesLowBits_(isPowerOfTwo(modulus)) {}

  // From 0 to just below the modulus.
  Value* of(Value* x, int depth = kDeepestTerm) {
    if (const auto known = found_.find(x); known != found_.end()) return known->second;
    return found_[x] = compute(x, depth);
  }

 private:
  Value* reduced(Value* x) { return build_.binary(op::FloorMod, x, modulus_); }
  Value* sum(Value* a, Value* b) { return reduced(build_.add(build_.sub(a, modulus_), b)); }

  // By doubling, where the product of two remainders would not fit.
  Value* product(Value* a, Value* b) {
    if (a->constant()) std::swap(a, b);
    const Ints known = intsOf(b).value_or(Ints{modulus_ - 1});
    const int64_t largest = known.empty() ? 0 : std::ranges::max(known);
    if (static_cast<double>(largest) * static_cast<double>(modulus_ - 1) <= kLargestInt32)
      return reduced(build_.mul(a, b));
    Value* result = nullptr;
    for (int bit = std::bit_width(static_cast<uint64_t>(largest)); bit-- > 0;) {
      Value* isSet = build_.notEqual(build_.binary(op::BitAnd, b, int64_t{1} << bit), 0);
      Value* term = build_.select(isSet, a, 0);
      result = result == nullptr ? term : sum(sum(result, result), term);
    }
    return result;
  }

  Value* compute(Value* x, int depth) {
    const Node* node = x->producer();
    const Magnitude& magnitude = magnitudes_[x->id()];
    if (node == nullptr || x->constant() || magnitude.most <= kLargestInt32) return reduced(x);
    if (depth == 0) throw TooWide();
    Value* first = node->operand(0);
    const bool isArithmetic = isOneOf(*node, {&op::Add, &op::Sub, &op::Mul});
    if (isArithmetic || (takesLowBits_ && isOneOf(*node, {&op::BitXor, &op::BitOr}))) {
      Value* a = of(first, depth - 1);
      Value* b = of(node->operand(1), depth - 1);
      if (takesLowBits_) return reduced(build_.binary(*node->op, a, b));
      return node->is(op::Mul) ? product(a, b) : node->is(op::Add) ? sum(a, b) : reduced(build_.sub(a, b));
    }
    if (isOneOf(*node, {&op::Reshape, &op::Squeeze, &op::Unsqueeze, &op::Transpose, &op::Slice, &op::Gather})) {
      Values operands = node->operands();
      operands[0] = of(first, depth - 1);
      return build_.apply(*node->op, operands, node->attributes);
    }
    if (node->is(op::ReduceSum) && fitsSumOf(*node))
      return reduced(build_.apply(op::ReduceSum, {of(first, depth - 1)}, node->attributes));
    if (magnitude.everyday > kLargestInt32 && !takesLowBits_) throw TooWide();
    return reduced(x);
  }

  bool fitsSumOf(const Node& reduction) const {
    const Type& terms = reduction.operand(0)->type;
    auto largest = static_cast<double>(modulus_);
    for (const int64_t axis : reduction.get(attr::axes)) {
      if (!terms.hasRank() || !terms.dim(axis).isStatic()) return false;
      largest *= static_cast<double>(terms.dim(axis).value());
    }
    return largest <= kLargestInt32;
  }

  Builder& build_;
  const Magnitudes& magnitudes_;
  int64_t modulus_;
  bool takesLowBits_;
  std::unordered_map<const Value*, Value*> found_;
};

class Lowering {
 public:
  explicit Lowering(Rewriter& rewriter)
      : rewriter_(rewriter), nodes_(rewriter.nodes()), magnitudes_(findMagnitudes(rewriter.graph(), nodes_)) {}

  int64_t run() {
    std::vector<Diagnostic> blockers;
    int64_t lowered = 0;
    for (Node* node : nodes_) {
      if (node->parent() == nullptr || node->operands().empty()) continue;
      rewriter_.at(*node);
      try {
        Value* replacement = replacementOf(*node);
        if (replacement == nullptr) continue;
        const Magnitude magnitude = magnitudes_[node->result()->id()];
        magnitudes_.resize(rewriter_.graph().valueIdLimit());
        magnitudes_[replacement->id()] = magnitude;
        lowered += rewriter_.replace(*node, replacement) ? 1 : 0;
      } catch (const TooWide&) {
        blockers.push_back(blockerAt(*node));
      }
    }
    if (!blockers.empty()) throw Failure(std::move(blockers));
    return lowered;
  }

 private:
  // A constant that is too large is for CheckRuntimeLimits to judge.
  bool isWide(const Value* x) const {
    return !isFloat(x->type.element) && !x->constant() && magnitudes_[x->id()].everyday > kLargestInt32;
  }

  Diagnostic blockerAt(const Node& node) const {
    const auto wide = std::ranges::find_if(node.operands(), [&](const Value* x) { return isWide(x); });
    const Node* cause = node.is(op::Return) ? (*wide)->producer() : &node;
    std::vector<Diagnostic> found{
        {.code = Code::ValueOutOfRange,
         .message = "this integer arithmetic passes the runtime's 32 bits for ordinary inputs",
         .hint = "Compute this part outside the model, and cut it off with --inputs or --outputs. If the values do "
                 "fit, compute them as int32 in the model."}};
    rewriter_.graph().locate(found, cause->origins);
    return found[0];
  }

  Value* asFloats(Value* x, int depth = 8) {
    if (!isWide(x)) return rewriter_.cast(x, Element::F32);
    const Node* node = x->producer();
    if (depth == 0 || x->type.element == Element::U32 || !isOneOf(*node, {&op::Add, &op::Sub, &op::Mul}))
      throw TooWide();
    Value* first = asFloats(node->operand(0), depth - 1);
    return rewriter_.binary(*node->op, first, asFloats(node->operand(1), depth - 1));
  }

  Value* remainderOf(const Node& node) {
    Value* x = node.operand(0);
    const Magnitude& magnitude = magnitudes_[x->id()];
    const Ints moduli = intsOf(node.operand(1)).value_or(Ints{});
    const int64_t modulus = moduli.size() == 1 && sameShape(x->type, node.result()->type) ? moduli[0] : 0;
    const bool isFloored = node.is(op::FloorMod) || !isSigned(x->type.element) || isNonNegative(x);
    if (magnitude.most <= kLargestInt32 || x->constant()) return nullptr;
    const bool isUsable = isFloored && modulus > 0 && modulus <= kEnd;
    // Past its own width the source wraps too.
    const bool mayWrap = x->type.element != Element::I64 || (isWide(x) && magnitude.most >= 0x1p60);
    if (isUsable && (!mayWrap || isPowerOfTwo(modulus))) return Remainders(rewriter_, magnitudes_, modulus).of(x);
    if (isWide(x)) throw TooWide();
    return nullptr;
  }

  Value* replacementOf(const Node& node) {
    Value* x = node.operand(0);
    const bool endsGraph = node.is(op::Return) && node.parent()->owner() == nullptr;
    if (endsGraph && std::ranges::any_of(node.operands(), [&](const Value* result) { return isWide(result); }))
      throw TooWide();
    if (isOneOf(node, {&op::Mod, &op::FloorMod}) && !isFloat(x->type.element)) return remainderOf(node);
    if (!isWide(x)) return nullptr;
    if (isOneOf(node, {&op::Div, &op::ShiftRight})) throw TooWide();
    return node.is(op::Cast) && isFloat(node.result()->type.element) ? asFloats(x) : nullptr;
  }

  Rewriter& rewriter_;
  const std::vector<Node*> nodes_;
  Magnitudes magnitudes_;
};

}  // namespace

int64_t lowerWideIntegers(Rewriter& rewriter) { return Lowering(rewriter).run(); }

}  // namespace tomnn
