#include "eval/inputs/size_fitting.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "eval/inputs/trial.hpp"
#include "support/checked.hpp"
#include "support/text.hpp"

namespace tomnn::check {
namespace {

constexpr int kMostTrials = 200;
constexpr int64_t kLargestInput = 1 << 22;
// Shorter than the guess's, so that more trials can be afforded.
constexpr int64_t kLongestStart = 8;

struct Axis {
  size_t input;
  size_t axis;
  bool operator==(const Axis&) const = default;
};
// Open axes that change together.
using Group = std::vector<Axis>;

// "past" for "past.11.key".
std::string familyOf(const std::string& input) { return input.substr(0, input.find_first_of("0123456789")); }

// Those of one name, those of one family of inputs, and each alone. The lone ones of a large family are
// left out: they would use up the trials.
std::vector<Group> groupsOf(const Graph& source, const std::vector<Dims>& required) {
  constexpr size_t kLargestSplitFamily = 2;
  std::map<std::string, Group> named;
  std::map<std::string, Group> families;
  for (size_t input = 0; input < required.size(); ++input) {
    const Port& port = source.inputs[input];
    for (size_t axis = 0; axis < required[input].size(); ++axis) {
      if (required[input][axis].isStatic()) continue;
      const std::string name = axis < port.dimNames.size() ? port.dimNames[axis] : "";
      if (!name.empty() && name != "?") named[name].push_back({input, axis});
      families[cat(familyOf(port.name), "/", required[input].size(), "/", axis)].push_back({input, axis});
    }
  }
  std::vector<Group> groups;
  const auto add = [&](const Group& group) {
    if (std::ranges::count(groups, group) == 0) groups.push_back(group);
  };
  for (const auto& [name, group] : named) {
    if (group.size() > 1) add(group);
  }
  for (const auto& [name, family] : families) {
    add(family);
    for (size_t i = 0; family.size() <= kLargestSplitFamily && i < family.size(); ++i) add({family[i]});
  }
  return groups;
}

class SizeFitter {
 public:
  SizeFitter(const Program& source, const KnownInputs& known, size_t guess, int64_t seed)
      : source_(source),
        known_(known),
        guess_(guess),
        seed_(seed),
        groups_(groupsOf(known.source, requiredDims(known, guess))),
        shapes_(guessShapes(known, guess)) {}

  Shapes run() {
    if (groups_.empty()) return shapes_;
    Shapes usual = shapes_;
    shortenSequences();
    best_ = attempt(shapes_);
    while (best_.trouble) {
      if (!improve()) return usual;
    }
    return shapes_;
  }

 private:
  void shortenSequences() {
    const auto isSequence = [](const Value* input) { return !isFloat(input->type.element); };
    if (std::ranges::none_of(known_.source.main().arguments(), isSequence)) return;
    for (const Group& group : groups_) {
      for (const auto [input, axis] : group) shapes_[input][axis] = std::min(shapes_[input][axis], kLongestStart);
    }
  }

  Trial attempt(const Shapes& shapes) {
    --trialsLeft_;
    const InputPlans plans = guessValues(known_.source, shapes, guess_);
    return trySource(source_, drawInputs(known_.given, plans, known_.source, seed_), workLeft_);
  }

  // The likeliest first: the sum of two lengths, a size that the failing node met, another length, and 1.
  Ints candidateSizes() const {
    Ints lengths;
    const auto add = [](Ints& list, int64_t size) {
      if (size > 0 && size <= kLargestInput && std::ranges::count(list, size) == 0) list.push_back(size);
    };
    for (const Group& group : groups_) add(lengths, shapes_[group[0].input][group[0].axis]);
    for (size_t input = 0; input < shapes_.size(); ++input) {
      const Type& declared = known_.source.main().arguments()[input]->type;
      for (size_t axis = 0; axis < shapes_[input].size(); ++axis) {
        const bool isGiven = known_.given[input] && (!declared.hasRank() || !declared.dims()[axis].isStatic());
        const bool countsTokens = axis == 1 && !isFloat(declared.element);
        if (isGiven || countsTokens) add(lengths, shapes_[input][axis]);
      }
    }
    std::ranges::sort(lengths, std::greater());
    Ints sizes;
    for (size_t i = 0; i < lengths.size(); ++i) {
      for (size_t j = i; j < lengths.size(); ++j) add(sizes, lengths[i] + lengths[j]);
    }
    for (const int64_t size : best_.sizesInTrouble) add(sizes, size);
    for (const int64_t length : lengths) {
      add(sizes, length);
      // What is left of a given total.
      for (const int64_t part : lengths) add(sizes, length - part);
    }
    add(sizes, 1);
    return sizes;
  }

  bool improve() {
    for (const int64_t size : candidateSizes()) {
      for (const Group& group : groups_) {
        if (trialsLeft_ <= 0 || workLeft_ <= 0) return false;
        Shapes shapes = shapes_;
        for (const auto [input, axis] : group) shapes[input][axis] = size;
        const auto isTooLarge = [&](const Axis& place) { return product(shapes[place.input]) > kLargestInput; };
        if (shapes == shapes_ || std::ranges::any_of(group, isTooLarge)) continue;
        Trial trial = attempt(shapes);
        if (trial.nodesRun <= best_.nodesRun) continue;
        best_ = std::move(trial);
        shapes_ = std::move(shapes);
        return true;
      }
    }
    return false;
  }

  const Program& source_;
  const KnownInputs& known_;
  size_t guess_;
  int64_t seed_;
  std::vector<Group> groups_;
  Shapes shapes_;
  Trial best_;
  int trialsLeft_ = kMostTrials;
  int64_t workLeft_ = kWorkOfTrials;
};

}  // namespace

Shapes fittedShapes(const Program& source, const KnownInputs& known, size_t guess, int64_t seed) {
  return SizeFitter(source, known, guess, seed).run();
}

}  // namespace tomnn::check
