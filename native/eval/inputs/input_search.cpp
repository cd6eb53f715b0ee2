#include "eval/inputs/input_search.hpp"

#include <algorithm>
#include <vector>

#include "eval/inputs/size_fitting.hpp"
#include "eval/inputs/trial.hpp"
#include "eval/trouble.hpp"

namespace tomnn::check {

std::optional<Diagnostic> searchInputs(const Program& source, const KnownInputs& known, int64_t seed,
                                       const std::function<void(const InputPlans&)>& attempt) {
  std::optional<Diagnostic> firstTrouble;
  std::vector<InputPlans> refused;
  // Whether the search is over.
  const auto offer = [&](size_t guess, Shapes (*shapesOf)(const Program&, const KnownInputs&, size_t, int64_t)) {
    try {
      const InputPlans plans = guessValues(known.source, shapesOf(source, known, guess, seed), guess);
      const auto isNew = [&](const InputPlans& other) { return drawsOtherInputs(known.given, plans, other); };
      if (!std::ranges::all_of(refused, isNew)) return false;
      refused.push_back(plans);
      attempt(plans);
      firstTrouble.reset();
      return true;
    } catch (const Failure& failure) {
      const Diagnostic& trouble = failure.diagnostics.front();
      if (trouble.code == Code::ReadFailed) throw;
      if (!firstTrouble) firstTrouble = trouble;
      return !isFault(trouble);
    }
  };
  const auto usualShapes = [](const Program&, const KnownInputs& inputs, size_t guess, int64_t) {
    return guessShapes(inputs, guess);
  };
  // Tiny sizes fit by broadcasting, and prove little. As many tokens as a sound has samples would exhaust the memory.
  const auto isTokens = [](const Value* input) { return !isFloat(input->type.element) && !input->type.isStatic(); };
  const size_t fitsBefore =
      std::ranges::any_of(known.source.main().arguments(), isTokens) ? kSoundGuess : kFirstTinyGuess;
  for (size_t guess = 0; guess < kGuesses; ++guess) {
    // The second guess has a batch of 1.
    if (guess == fitsBefore && offer(1, fittedShapes)) break;
    if (offer(guess, usualShapes)) break;
  }
  return firstTrouble;
}

std::optional<InputPlans> workingPlans(const Program& source, const Constants& given, int64_t seed) {
  const Graph& graph = source.graph();
  const KnownInputs known{graph, given};
  const auto isPlain = [](const Value* input) { return isFloat(input->type.element) && input->type.isStatic(); };
  if (std::ranges::all_of(graph.main().arguments(), isPlain)) return guessValues(graph, guessShapes(known, 0), 0);

  std::optional<InputPlans> found;
  searchInputs(source, known, seed, [&](const InputPlans& plans) {
    int64_t workLeft = kWorkOfTrials / 4;
    const Trial trial = trySource(source, drawInputs(known.given, plans, graph, seed), workLeft);
    if (trial.trouble) throw Failure({*trial.trouble});
    found = trial.givesNans ? withPositiveReals(plans) : plans;
  });
  return found;
}

}  // namespace tomnn::check
