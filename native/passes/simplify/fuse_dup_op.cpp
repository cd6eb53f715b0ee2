// a = f(x); b = f(x)  ->  a = f(x)
// A node is replaced by an earlier twin in the same or an enclosing region. Constants are twins when their bytes are
// equal, so that equal weights are stored once.
#include <algorithm>
#include <array>
#include <cstddef>
#include <unordered_map>

#include "passes/rewriter.hpp"
#include "support/hash.hpp"

namespace tomnn {
namespace {

// Twins with other elements but the same samples are rare; this bounds what a model can make us compare.
constexpr size_t kMostComparisons = 8;

// A stored constant is told apart by its first elements, which a host has likely read with its header. So it is read in
// full only when it likely has a twin.
uint64_t keyOf(const Constant& constant) {
  Hash hash = Hash(nameOf(constant.element())).add(constant.dims());
  const Constant& stored = constant.encoding() != nullptr ? *constant.encoding()->codes : constant;
  if (stored.resident() != nullptr || stored.cost() > 0) return hash.add(constant.identity()).value();
  if (constant.encoding() != nullptr && constant.encoding()->scales) hash.add(constant.encoding()->scales->identity());
  std::array<std::byte, 512> sample{};
  const int64_t count = std::min<int64_t>(stored.count(), 64);
  stored.read(0, count, sample.data());
  return hash.add(sample).value();
}

Values orderedOperands(const Node& node) {
  Values operands = node.operands();
  if (node.op->has(kCommutative)) std::ranges::sort(operands, {}, &Value::id);
  return operands;
}

uint64_t keyOf(const Node& node) {
  if (node.is(op::Constant)) return keyOf(*node.result()->constant());
  Hash hash = Hash(node.op->name).add(node.attributes.hash());
  for (const Value* operand : orderedOperands(node)) hash.add(operand->id());
  return hash.value();
}

bool areTwins(const Node& a, const Node& b) {
  if (a.op != b.op || a.results().size() != b.results().size()) return false;
  for (size_t i = 0; i < a.results().size(); ++i) {
    const Value& first = *a.result(i);
    const Value& second = *b.result(i);
    if (first.layout != second.layout || first.codes != second.codes || first.staysFloat32 != second.staysFloat32 ||
        !compatible(first.type, second.type))
      return false;
  }
  if (a.is(op::Constant)) return sameConstant(*a.result()->constant(), *b.result()->constant());
  return a.attributes == b.attributes && orderedOperands(a) == orderedOperands(b);
}

class Fuser {
 public:
  explicit Fuser(Rewriter& rewriter) : rewriter_(rewriter) {}

  int64_t fuse(const Region& region) {
    int64_t fused = 0;
    std::vector<uint64_t> added;
    for (Node& node : region) {
      for (const Region* body : node.regions()) fused += fuse(*body);
      if (!node.regions().empty() || node.isPinned || node.op->has(kRandom) || node.op->has(kHasEffects)) continue;
      const uint64_t key = keyOf(node);
      std::vector<Node*>& earlier = seen_[key];
      const auto twin = std::ranges::find_if(
          earlier, [&](const Node* other) { return other->parent() != nullptr && areTwins(*other, node); });
      if (twin != earlier.end()) {
        rewriter_.at(node);
        rewriter_.replace(node, (*twin)->results());
        ++fused;
      } else if (earlier.size() < kMostComparisons) {
        earlier.push_back(&node);
        added.push_back(key);
      }
    }
    for (const uint64_t key : added) seen_[key].pop_back();
    return fused;
  }

 private:
  Rewriter& rewriter_;
  std::unordered_map<uint64_t, std::vector<Node*>> seen_;
};

}  // namespace

int64_t fuseDupOp(Rewriter& rewriter) { return Fuser(rewriter).fuse(rewriter.graph().main()); }

}  // namespace tomnn
