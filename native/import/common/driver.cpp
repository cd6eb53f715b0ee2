#include "import/common/driver.hpp"

#include "import/common/invalid_branch.hpp"
#include "ops/folding_budget.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

// These hold whatever the node's inputs are, so they are no artefact of a guess.
bool isCertain(Code code) {
  return code == Code::UnsupportedOp || code == Code::UnsupportedAttribute || code == Code::MissingExternalData ||
         code == Code::UnsafePath || code == Code::DamagedFile || code == Code::ReadFailed;
}

std::string identityOf(const Diagnostic& blocker) { return cat(blocker.node, "\n", blocker.op, "\n", blocker.message); }

}  // namespace

Driver::Descent::Descent(Driver& driver) : driver_(driver), origins_(driver.build.origins) {
  if (driver.depth_ >= limits::kNesting) {
    driver.isPastALimit_ = true;
    fail(Code::LimitExceeded,
         cat("functions and bodies nest deeper than ", limits::kNesting, " levels, or call themselves"));
  }
  ++driver.depth_;
}

Driver::Descent::~Descent() {
  --driver_.depth_;
  driver_.build.origins = std::move(origins_);
}

uint32_t Driver::addSource(SourceNode node) {
  build.graph().sources.push_back(std::move(node));
  return static_cast<uint32_t>(build.graph().sources.size() - 1);
}

Driver::Outcome Driver::attempt(uint32_t source, const std::function<void()>& buildNode) {
  build.origins = {source};
  const int64_t guessesBefore = guesses_;
  try {
    buildNode();
    return guesses_ == guessesBefore ? Outcome::Sound : Outcome::Guessed;
  } catch (Failure& failure) {
    build.origins = {source};
    build.graph().locate(failure.diagnostics, build.origins);
    // At the deepest level, the graph's own limit on nesting is reached before that of Descent.
    isPastALimit_ |= depth_ >= limits::kNesting && failure.diagnostics.front().code == Code::LimitExceeded;
    if (isExhausted()) throw;
    for (Diagnostic& diagnostic : failure.diagnostics) {
      if (guesses_ == guessesBefore || isCertain(diagnostic.code)) block(std::move(diagnostic));
    }
    noteGuess();
    return Outcome::Refused;
  }
}

bool Driver::attemptPort(std::string_view name, const std::function<void()>& check) {
  try {
    check();
    return true;
  } catch (Failure& failure) {
    failure.diagnostics.front().node = name;
    block(std::move(failure.diagnostics.front()));
    return false;
  }
}

void Driver::leaveBranch(size_t firstBlocker, int64_t guessesBefore) {
  try {
    throwIfInvalid(blockers_, firstBlocker);
  } catch (const InvalidBranch& invalid) {
    for (const Diagnostic& blocker : invalid.blockers) reported_.erase(identityOf(blocker));
    guesses_ = guessesBefore;
    throw;
  }
}

void Driver::block(Diagnostic diagnostic) {
  if (diagnostic.code == Code::MissingExternalData || diagnostic.code == Code::UnsafePath) {
    diagnostic.node = diagnostic.op = {};  // One message for the file, not one for each tensor in it.
  }
  if (reported_.insert(identityOf(diagnostic)).second) blockers_.push_back(std::move(diagnostic));
}

void Driver::countWork(int64_t nodes) {
  work_ += nodes;
  isPastALimit_ = work_ > mostWork_;
  if (isPastALimit_) fail(Code::LimitExceeded, cat("functions and bodies expand to more than ", mostWork_, " nodes"));
}

bool Driver::isExhausted() const {
  const auto nodes = static_cast<int64_t>(build.graph().nodeIdLimit());
  return isPastALimit_ || nodes >= limits::kNodes || FoldingBudget::isSpent();
}

void suggestCut(std::vector<Diagnostic>& blockers, const NamedValues& frontier) {
  constexpr size_t kLongestUsefulCut = 32;
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const auto& [name, value] : frontier) {
    const bool isComputed = value != nullptr && value->producer() != nullptr && value->constant() == nullptr;
    if (isComputed && seen.insert(name).second) names.push_back(name);
  }
  if (names.empty() || names.size() > kLongestUsefulCut) return;
  const std::string advice = cat("To convert what comes before it, pass --outputs ", join(names, ","));
  for (Diagnostic& blocker : blockers) {
    if (!blocker.op.empty()) blocker.hint = blocker.hint.empty() ? advice : cat(blocker.hint, " ", advice);
  }
}

}  // namespace tomnn
