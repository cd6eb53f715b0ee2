#include "api/check/comparison.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "api/check/source_run.hpp"
#include "eval/tensors.hpp"
#include "ops/constants/recipes.hpp"

namespace tomnn::check {
namespace {

// A tentative anchor counts when its values agree this closely.
constexpr double kConvincingError = 1e-3;

Ints withoutOnes(Ints dims) {
  std::erase(dims, 1);
  return dims;
}

// A source's value that a tensor of the file stands for, perhaps with its channels moved to the front.
struct Match {
  const Value* value = nullptr;
  ConstantPtr expected;
  bool isTurned = false;
  Difference difference;

  ConstantPtr inFormOf(const ConstantPtr& actual) const {
    const bool isNarrowed = expected->element() == Element::I64 && actual->element() == Element::I32;
    const ConstantPtr elements =
        isNarrowed ? recipe::saturatedToInt32(expected) : recipe::cast(expected, actual->element());
    const ConstantPtr shaped = recipe::reshaped(elements, (isTurned ? channelsLast(actual) : actual)->dims());
    return computed(isTurned ? channelsFirst(shaped) : shaped, layoutOf(*actual));
  }
};

Match bestMatch(const ConstantPtr& actual, const Anchor& anchor, const Constants& values, const Graph& graph) {
  Match best;
  const auto offer = [&](const Match& match) {
    if (best.value == nullptr || match.difference.squares <= best.difference.squares) best = match;
  };
  for (size_t i = 0; i < values.size(); ++i) {
    const Value* candidate = anchor.candidates[i];
    const ConstantPtr& expected = values[i];
    if (!expected) continue;
    if (anchor.isOutput) {
      const ConstantPtr output = asOutput(actual, graph);
      return {candidate, expected, output != actual, differenceOfOutput(output, expected)};
    }
    const Ints dims = withoutOnes(expected->dims());
    const bool fitsAsItIs = withoutOnes(actual->dims()) == dims;
    if (fitsAsItIs) offer({candidate, expected, false, differenceOf(actual, expected)});
    if (fitsAsItIs && best.value == candidate && best.difference.error() <= kConvincingError) continue;
    const ConstantPtr turned = channelsLast(actual);
    if (withoutOnes(turned->dims()) == dims) {
      offer({candidate, expected, true, differenceOf(turned, expected)});
    } else if (!fitsAsItIs) {
      offer({candidate, expected, false, differenceOf(actual, expected)});
    }
  }
  return best;
}

// Hands each op's precision on to its readers, as far as the next shared tensor.
class PrecisionTrail {
 public:
  explicit PrecisionTrail(const NetProgram& file) : file_(file) {}

  Precision upTo(const Node& node) {
    const std::string_view type = file_.recordOf(node).member("type");
    if (type == "Shape" || type == "Size" || type == "Rank") return {};
    Precision precision = file_.precisionOf(node);
    if (type == "If" || type == "While") precision.add(std::exchange(ofBodies_, {}));
    for (const Value* operand : node.operands()) {
      if (const auto found = unshared_.find(operand); found != unshared_.end()) precision.add(found->second);
    }
    return precision;
  }

  void handOn(const Value& tensor, const Precision& precision) {
    if (precision == Precision()) {
      unshared_.erase(&tensor);
      return;
    }
    unshared_[&tensor] = precision;
    const auto leavesBody = [&](const Use& use) { return use.node->is(op::Return); };
    if (&tensor.region() != &file_.graph().main() && std::ranges::any_of(tensor.uses(), leavesBody))
      ofBodies_.add(precision);
  }

 private:
  const NetProgram& file_;
  std::unordered_map<const Value*, Precision> unshared_;
  Precision ofBodies_;
};

class Comparer {
 public:
  Comparer(const Pair& pair, const Constants& inputs, bool isByLayer, uint64_t jitter)
      : pair_(pair),
        isByLayer_(isByLayer),
        source_(pair.source, pair.anchors, inputs),
        trail_(pair.file),
        file_(pair.file, pair.source.graph(), inputs, found_,
              {.observer = [this](const Node& node, Constants& results) { compareResults(node, results); }}) {
    if (jitter == 0) return;
    jittered_.emplace(pair.file, pair.source.graph(), inputs, ofJittered_,
                      RunState{.jitter = jitter, .observer = [this](const Node& node, Constants& results) {
                                 measureNoise(node, results);
                               }});
  }

  Comparison run() {
    const auto total = static_cast<int64_t>(pair_.source.steps().size() + pair_.file.steps().size());
    while (file_.step()) {
      if (jittered_) jittered_->step();
      forJittered_.clear();
      if (hasLostItsWay_) return std::move(found_);
      if (pair_.progress) pair_.progress(static_cast<int64_t>(source_.stepsDone() + file_.stepsDone()), total);
    }
    found_.actual = file_.outputs();
    // An obstacle says nothing about the file if the source does not take these inputs either.
    found_.expected = source_.outputs();
    return std::move(found_);
  }

 private:
  // What the run without jitter had for a tensor, and what it went on with.
  struct Visit {
    ConstantPtr computed;
    ConstantPtr replacement;
  };

  void compareResults(const Node& node, Constants& results) {
    const Precision precision = trail_.upTo(node);
    for (size_t i = 0; i < node.results().size(); ++i) {
      const Value& tensor = *node.result(i);
      const bool isShared = !hasLostItsWay_ && results[i] && compareTensor(tensor, results[i], precision);
      trail_.handOn(tensor, isShared ? Precision() : precision);
    }
  }

  bool compareTensor(const Value& tensor, ConstantPtr& actual, const Precision& precision) {
    const auto anchored = pair_.anchors.all().find(&tensor);
    if (anchored == pair_.anchors.all().end()) return false;
    const Anchor& anchor = anchored->second;
    const size_t time = timesRun_[&tensor]++;
    const Constants values = source_.claim(anchor.candidates, time);
    if (std::ranges::count(values, nullptr) == std::ssize(values)) return false;
    // An int8 kernel rounds such a tensor as it reads it.
    const ConstantPtr asRead =
        anchor.isOutput ? actual : pair_.file.gridsOf(*tensor.producer()).rounded(tensor, actual);
    const Match match = bestMatch(asRead, anchor, values, pair_.source.graph());
    if (anchor.isTentative && match.difference.error() > kConvincingError) return false;

    const auto [place, isNew] = places_.try_emplace(&tensor, found_.tensors.size());
    if (isNew) {
      found_.tensors.push_back({&tensor, match.value, actual->count(), match.difference, precision});
    } else {
      found_.tensors[place->second].count += actual->count();
      found_.tensors[place->second].difference.add(match.difference);
    }
    if (!isByLayer_) return true;
    hasLostItsWay_ = actual->count() != match.expected->count();
    if (!hasLostItsWay_ && match.difference.largest > 0) actual = match.inFormOf(actual);
    if (jittered_) forJittered_[{&tensor, time}] = {asRead, actual};
    return true;
  }

  void measureNoise(const Node& node, Constants& results) {
    for (size_t i = 0; i < node.results().size(); ++i) {
      const Value* tensor = node.result(i);
      if (!results[i] || !places_.contains(tensor)) continue;
      const auto visit = forJittered_.find({tensor, timesRunJittered_[tensor]++});
      if (visit == forJittered_.end()) continue;
      double& noise = found_.tensors[places_[tensor]].noise;
      noise = std::max(noise, differenceOf(results[i], visit->second.computed).largest);
      results[i] = visit->second.replacement;
    }
  }

  const Pair& pair_;
  bool isByLayer_;
  Comparison found_;
  // In `found_.tensors`, by the file's value.
  std::unordered_map<const Value*, size_t> places_;
  // A tensor had another size than the source's, so the file cannot go on from that.
  bool hasLostItsWay_ = false;
  SourceRun source_;
  PrecisionTrail trail_;
  FileRun file_;
  std::unordered_map<const Value*, size_t> timesRun_;
  FileRemarks ofJittered_;
  std::optional<FileRun> jittered_;
  std::unordered_map<const Value*, size_t> timesRunJittered_;
  std::map<std::pair<const Value*, size_t>, Visit> forJittered_;
};

}  // namespace

Comparison compareFreely(const Pair& pair, const Constants& inputs) { return Comparer(pair, inputs, false, 0).run(); }

Comparison compareByLayer(const Pair& pair, const Constants& inputs, uint64_t jitter) {
  return Comparer(pair, inputs, true, jitter).run();
}

Constants runAlone(const NetProgram& file, const Graph& source, const Constants& inputs, const Progress& progress,
                   FileRemarks& remarks) {
  FileRun alone(file, source, inputs, remarks);
  while (alone.step()) {
    if (progress) progress(static_cast<int64_t>(alone.stepsDone()), std::ssize(file.steps()));
  }
  return alone.outputs();
}

Difference differenceOfOutput(const ConstantPtr& actual, const ConstantPtr& expected) {
  const bool areEmpty = actual->count() == 0 && expected->count() == 0;
  return areEmpty || actual->dims() == expected->dims() ? differenceOf(actual, expected) : Difference();
}

}  // namespace tomnn::check
