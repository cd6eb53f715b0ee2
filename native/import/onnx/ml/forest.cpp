#include "import/onnx/ml/forest.hpp"

#include <algorithm>

#include "ops/builders/arithmetic.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"

namespace tomnn::onnx {

Forest::Forest(size_t nodes, int64_t targets) : targets_(targets) {
  require(targets > 0, "the trees have no target");
  while (next_.size() < nodes) addNode();
}

int64_t Forest::addNode() {
  const int64_t node = std::ssize(next_);
  features_.push_back(0);
  thresholds_.push_back(0);
  next_.push_back({node, node, node, node});
  return node;
}

void Forest::checkNode(int64_t node) const {
  require(node >= 0 && node < std::ssize(next_), "the trees have no node ", node);
}

void Forest::setTest(int64_t node, Test test, int64_t feature, float threshold, int64_t ifTrue, int64_t ifFalse,
                     bool nanIsTrue) {
  // For each test, a bit for each of the four cases in which it holds.
  constexpr std::array<unsigned, 6> kHolds{0b0011, 0b0001, 0b0110, 0b0100, 0b0010, 0b1101};
  for (const int64_t index : {node, ifTrue, ifFalse}) checkNode(index);
  require(feature >= 0 && ifTrue != node && ifFalse != node, "a tree's node is not sound");
  features_[node] = feature;
  thresholds_[node] = threshold;
  const unsigned holds = kHolds.at(static_cast<size_t>(test)) | (nanIsTrue ? 0b1000U : 0U);
  for (size_t way = 0; way < 4; ++way) next_[node][way] = (holds >> way & 1U) != 0 ? ifTrue : ifFalse;
}

void Forest::addWeight(int64_t node, int64_t target, float weight) {
  checkNode(node);
  require(target >= 0 && target < targets_, "the trees have no target ", target);
  weights_.push_back({node, target, weight});
}

// Takes off one level of nodes that nothing leads to after another.
int64_t Forest::depth() const {
  Ints parents(next_.size());
  const auto forChildren = [&](int64_t node, const auto& visit) {
    for (const int64_t child : next_[node]) {
      if (child != node) visit(child);
    }
  };
  for (int64_t node = 0; node < std::ssize(next_); ++node) forChildren(node, [&](int64_t child) { ++parents[child]; });
  Ints level;
  for (int64_t node = 0; node < std::ssize(next_); ++node) {
    if (parents[node] == 0) level.push_back(node);
  }
  int64_t levels = 0;
  for (; !level.empty(); ++levels) {
    for (const int64_t node : std::exchange(level, {})) {
      forChildren(node, [&](int64_t child) {
        if (--parents[child] == 0) level.push_back(child);
      });
    }
  }
  require(std::ranges::count(parents, 0) == std::ssize(parents), "a tree has a cycle");
  return levels - 1;
}

Value* Forest::apply(Builder& build, Value* x, const Ints& roots, Aggregate aggregate) const {
  constexpr int64_t kUnrolledLevels = 64;
  constexpr int64_t kLargestTable = 1 << 24;
  const int64_t nodes = std::ssize(next_);
  if (nodes > kLargestTable / std::max<int64_t>(targets_, 4))
    fail(Code::LimitExceeded,
         cat("the trees have more than ", kLargestTable, " nodes times targets, counting at least 4 targets"));
  require(!roots.empty(), "there is no tree");
  for (const int64_t root : roots) checkNode(root);
  require(!x->type.dim(1).isStatic() || std::ranges::max(features_) < x->type.dim(1).value(),
          "a tree tests a feature that ", describe(x->type), " lacks");
  Ints next;
  for (const auto& ways : next_) next.insert(next.end(), ways.begin(), ways.end());
  const Values tables{build.ints(features_), build.floats({nodes}, thresholds_), build.ints(next)};
  const auto descend = [&](Value* /*level*/, const Values& at) {
    Value* feature = build.apply(op::GatherElements, {x, build.gather(tables[0], at[0], 0)},
                                 {{attr::axis, 1}, {attr::nonNegative, true}});
    Value* threshold = build.gather(tables[1], at[0], 0);
    const Values tests{build.greaterOrEqual(feature, threshold), build.greater(feature, threshold),
                       compose::isNan(build, feature)};
    Value* way = build.cast(tests[0], Element::I64);
    way = build.select(tests[2], 3, build.add(way, build.cast(tests[1], Element::I64)));
    return Values{build.gather(tables[2], build.add(build.mul(at[0], 4), way), 0)};
  };
  Value* first = build.ints(roots);
  first = build.expand(first, {build.dim(x, 0), 1});
  Value* leaves = repeatSteps(build, build.scalar(Element::I64, depth()), kUnrolledLevels, {first}, descend)[0];

  const bool sums = aggregate == Aggregate::Average || aggregate == Aggregate::Sum;
  const float none = sums ? 0 : aggregate == Aggregate::Min ? kLargestFloat : -kLargestFloat;
  Floats table(static_cast<size_t>(nodes * targets_), none);
  for (const auto& [node, target, value] : weights_) {
    float& entry = table[node * targets_ + target];
    entry = sums ? entry + value : aggregate == Aggregate::Min ? std::min(entry, value) : std::max(entry, value);
  }
  Value* votes = build.gather(build.floats({nodes, targets_}, table), leaves, 0);
  if (sums) return build.reduce(aggregate == Aggregate::Sum ? op::ReduceSum : op::ReduceMean, votes, {1}, false);
  Value* best = build.reduce(aggregate == Aggregate::Min ? op::ReduceMin : op::ReduceMax, votes, {1}, false);
  return build.select(build.notEqual(best, none), best, 0);
}

}  // namespace tomnn::onnx
