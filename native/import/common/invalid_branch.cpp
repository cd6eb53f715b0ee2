#include "import/common/invalid_branch.hpp"

#include <algorithm>
#include <utility>

#include "ops/require.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

constexpr Key<std::string> kReason{"reason"};
// (condition). It has no result, so it must be gone before any pass runs.
const OpDef kRequirement{.name = "Requirement", .minOperands = 1, .maxOperands = 1, .attributes = takes<kReason>};

bool isInvalid(const Diagnostic& blocker) { return blocker.code == Code::InvalidGraph; }

// The conditions are handed outwards, since the runtime crashes when it fails inside a body.
class Guard {
 public:
  explicit Guard(Graph& graph) : build_(graph, Builder::Folding::None) {}

  void guardOutputs() {
    Value* holds = collect(build_.graph().main());
    if (holds == nullptr) return;
    Node& end = build_.graph().main().terminator();
    build_.insertBefore(end);
    for (size_t i = 0; i < end.operands().size(); ++i) {
      Value* output = end.operand(i);
      // An input that is an output under its own name has to stay one tensor.
      if (output->producer() == nullptr && output->name == build_.graph().outputs.at(i).name) continue;
      end.setOperand(i, build_.apply(op::Require, {holds, output}));
    }
  }

 private:
  // Whether all that the region requires holds. Null when it requires nothing.
  Value* collect(const Region& region) {
    Value* all = nullptr;
    for (Node& node : region) {
      Value* holds = node.is(kRequirement) ? take(node)
                     : node.is(op::If)     ? collectFromBranches(node)
                     : node.is(op::Loop)   ? collectFromLoop(node)
                                           : nullptr;
      if (holds == nullptr) continue;
      build_.insertBefore(region.terminator());
      all = all != nullptr ? build_.binary(op::And, all, holds) : holds;
    }
    return all;
  }

  Value* take(Node& requirement) {
    build_.origins = requirement.origins;
    build_.remark(Severity::Warning, Code::TiedToSizes,
                  cat("A branch cannot run on tensors of these sizes, so it is left out, and MNN fails on inputs that "
                      "would take it: ",
                      requirement.get(kReason), "."),
                  "If that branch is needed, convert with an inputShape that suits it.");
    Value* condition = requirement.operand(0);
    requirement.erase();
    return condition;
  }

  Value* collectFromBranches(Node& node) {
    Values holds;
    for (const Region* branch : node.regions()) holds.push_back(collect(*branch));
    if (holds[0] == nullptr && holds[1] == nullptr) return nullptr;
    for (size_t i = 0; i < holds.size(); ++i) {
      build_.insertBefore(node.regions()[i]->terminator());
      build_.anchor().addOperand(holds[i] != nullptr ? holds[i] : build_.scalar(Element::Bool, 1));
    }
    return node.addResult({Element::Bool, Dims{}});
  }

  // The loop carries one more value, and ends at the first iteration that should have failed.
  Value* collectFromLoop(Node& loop) {
    Region& body = *loop.regions()[0];
    Value* holds = collect(body);
    if (holds == nullptr) return nullptr;
    const size_t carried = loop.operands().size() - 2;
    build_.insertBefore(loop);
    loop.addOperand(build_.scalar(Element::Bool, 1));
    body.addArgument({Element::Bool, Dims{}});
    build_.insertBefore(body.terminator());
    Values results = body.results();
    results[0] = build_.binary(op::And, results[0], holds);
    results.insert(results.begin() + 1 + static_cast<ptrdiff_t>(carried), holds);
    body.terminator().setOperands(results);
    return loop.insertResult(carried, {Element::Bool, Dims{}});
  }

  Builder build_;
};

}  // namespace

void throwIfInvalid(std::vector<Diagnostic>& blockers, size_t first) {
  const auto start = blockers.begin() + static_cast<ptrdiff_t>(first);
  if (std::none_of(start, blockers.end(), isInvalid)) return;
  std::vector<Diagnostic> own(start, blockers.end());
  blockers.resize(first);
  throw InvalidBranch{std::move(own)};
}

Values hoistBranch(Region& branch) {
  for (Node& node : branch) node.moveBefore(*branch.owner());
  return branch.results();
}

void requireWay(Builder& build, Value* condition, bool way, const InvalidBranch& other) {
  const Diagnostic& cause = *std::ranges::find_if(other.blockers, isInvalid);
  const std::string place = cause.op.empty()     ? ""
                            : cause.node.empty() ? cat("at ", cause.op, ", ")
                                                 : cat("at '", cause.node, "' (", cause.op, "), ");
  Value* holds = build.reshape(way ? condition : build.unary(op::Not, condition), {});
  build.createTyped(kRequirement, {holds}, {{kReason, place + cause.message}}, {});
}

Values buildValidBranches(Builder& build, Value* condition, const std::function<Values()>& ifTrue,
                          const std::function<Values()>& ifFalse) {
  const bool isDecided = condition->constant() != nullptr;
  Region* first = nullptr;
  Values results;
  const auto buildFirst = [&] {
    Values own = ifTrue();
    first = build.anchor().parent();
    return own;
  };
  const auto buildSecond = [&] {
    try {
      return ifFalse();
    } catch (const InvalidBranch&) {
      if (first != nullptr) results = hoistBranch(*first);
      throw;
    }
  };
  try {
    return build.branch(condition, buildFirst, buildSecond);
  } catch (InvalidBranch& invalid) {
    if (isDecided) throw Failure(std::move(invalid.blockers));
    try {
      if (first == nullptr) results = ifFalse();
    } catch (const InvalidBranch& second) {
      invalid.blockers.insert(invalid.blockers.end(), second.blockers.begin(), second.blockers.end());
      throw Failure(std::move(invalid.blockers));
    }
    requireWay(build, condition, first != nullptr, invalid);
    return results;
  }
}

void guardOutputs(Graph& graph) { Guard(graph).guardOutputs(); }

}  // namespace tomnn
