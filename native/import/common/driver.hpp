// What all importers do around their nodes. A node that is refused does not end the import: it is listed as a blocker,
// and guesses stand in for its results, so that the nodes after it can be checked too.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ops/builder.hpp"
#include "options.generated.hpp"

namespace tomnn {

// The size of a source node, or of a body's own parts. A large one counts as many ordinary nodes.
struct Bulk {
  // Operands, results and attributes.
  uint64_t parts = 0;
  // Of names, texts and the numbers that are decoded at once.
  uint64_t bytes = 0;

  int64_t extraNodes() const { return static_cast<int64_t>(parts / 8 + bytes / 1024); }
};

// How many nodes are built between two reports of progress.
inline constexpr int64_t kProgressStep = 1024;

class Driver {
 public:
  enum class Outcome : uint8_t { Sound, Guessed, Refused };

  // While it lives, a function or a body is being built. Fails when they nest too deeply.
  class Descent {
   public:
    explicit Descent(Driver& driver);
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;
    ~Descent();

   private:
    Driver& driver_;
    std::vector<uint32_t> origins_;
  };

  // `mostWork` bounds the nodes of functions and bodies, counted each time that they are built.
  Driver(Graph& graph, const Options& options, int64_t mostWork = 0)
      : options(options), build(graph, Builder::Folding::Small), mostWork_(mostWork) {}

  const Options& options;
  Builder build;

  // Returns its index, for Builder::origins.
  uint32_t addSource(SourceNode node);
  // Builds one source node. The caller makes stand-ins for the results of one that is refused.
  Outcome attempt(uint32_t source, const std::function<void()>& buildNode);
  // The node in hand reads a guess, so what goes wrong in it may be no fault of its own.
  void noteGuess() { ++guesses_; }
  // The same for an input or an output of the model. Returns whether it passed.
  bool attemptPort(std::string_view name, const std::function<void()>& check);
  // Throws InvalidBranch, and lists none of the branch's blockers, if a node in it does not fit its inputs.
  auto attemptBranch(const auto& buildBranch) {
    const size_t firstBlocker = blockers_.size();
    const int64_t guessesBefore = guesses_;
    auto results = buildBranch();
    leaveBranch(firstBlocker, guessesBefore);
    return results;
  }

  // Repeats are left out.
  void block(Diagnostic diagnostic);
  std::vector<Diagnostic>& blockers() { return blockers_; }

  // Fails past `mostWork`.
  void countWork(int64_t nodes);
  int depth() const { return depth_; }
  // A limit on the whole model was reached, so that each further node would fail too.
  bool isExhausted() const;

 private:
  void leaveBranch(size_t firstBlocker, int64_t guessesBefore);

  std::vector<Diagnostic> blockers_;
  std::set<std::string> reported_;
  int64_t guesses_ = 0;
  int64_t mostWork_;
  int64_t work_ = 0;
  int depth_ = 0;
  bool isPastALimit_ = false;
};

// Source tensors by name. A null value is one that the model cannot be cut at.
using NamedValues = std::vector<std::pair<std::string, const Value*>>;

// Tells the blockers that the model converts as far as those of these tensors that are computed.
void suggestCut(std::vector<Diagnostic>& blockers, const NamedValues& frontier);

}  // namespace tomnn
