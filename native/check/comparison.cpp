#include "check/comparison.hpp"

#include <algorithm>
#include <new>

#include "check/tensors.hpp"
#include "kernels/quantize.hpp"
#include "ops/recipes/recipes.hpp"

namespace tomnn::check {
namespace {

// A tentative anchor counts when its values agree this closely.
constexpr double kConvincingError = 1e-3;

bool isChannelsLast(const Graph& source) {
  return std::ranges::count(source.main().arguments(), Layout::NHWC, &Value::layout) > 0;
}

// A packed tensor has its channels first, whatever the source has.
bool isTurned(Layout layout, const Constant& tensor, const Graph& source) {
  return layout == Layout::NC4HW4 && tensor.dims().size() == 4 && isChannelsLast(source);
}

// Null for an input that the source lacks, which is a fault if it is read.
Constants argumentsOf(const Graph& file, const Graph& source, const Constants& inputs) {
  Constants arguments;
  for (const Value* argument : file.main().arguments()) {
    const auto place = std::ranges::find(source.inputs, argument->name, &Port::name) - source.inputs.begin();
    ConstantPtr tensor = place < std::ssize(inputs) ? inputs[place] : nullptr;
    if (tensor && isTurned(argument->layout, *tensor, source) && layoutOf(*tensor) == Layout::NHWC)
      tensor = channelsFirst(tensor);
    arguments.push_back(tensor ? computed(recipe::cast(tensor, argument->type.element), argument->layout) : nullptr);
  }
  return arguments;
}

ConstantPtr asOutput(const ConstantPtr& tensor, const Graph& source) {
  const Layout layout = layoutOf(*tensor);
  return isTurned(layout, *tensor, source) ? computed(channelsLast(tensor), layout) : tensor;
}

// Empty when all went well. What is wrong with the user's storage is no verdict on the model, and is thrown on.
std::optional<Diagnostic> troubleIn(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const SourceFailure&) {
    throw;
  } catch (const Failure& failure) {
    if (failure.diagnostics.front().code == Code::ReadFailed) throw;
    return failure.diagnostics.front();
  } catch (const std::bad_alloc&) {
    return Diagnostic{.code = Code::OutOfMemory, .message = "there is not enough memory to evaluate it"};
  }
}

// As in ELU, such a result is large where it is not selected, and the runtime ignores an infinity there.
bool onlyFeedsASelection(const Node& node, const NetProgram& file) {
  constexpr int kLongestWay = 3;
  const Value* value = node.result();
  for (int i = 0; i < kLongestWay && value->hasOneUse() && !value->uses()[0].node->results().empty(); ++i) {
    const auto [reader, operand] = value->uses()[0];
    const std::string_view type = file.recordOf(*reader).member("type");
    if (type != "BinaryOp" && type != "UnaryOp" && type != "ConvertTensor") return type == "Select" && operand > 0;
    value = reader->result();
  }
  return false;
}

class FileRun {
 public:
  FileRun(const NetProgram& file, const Graph& source, const Constants& inputs, FileRemarks& remarks, uint64_t jitter)
      : file_(file),
        source_(source),
        remarks_(remarks),
        state_{.jitter = jitter},
        run(file, argumentsOf(file.graph(), source, inputs), state_) {}

  // Null at the end, and at an obstacle.
  const Node* step() {
    if (run.isDone() || remarks_.obstacle) return nullptr;
    const Node* node = &run.next();
    if (!attempt(node, [&] { run.step(); })) return nullptr;
    remarks_.drewRandomNumbers = state_.drewRandomNumbers;
    if (state_.peak > kernels::kLargestHalf && !onlyFeedsASelection(*node, file_)) {
      if (remarks_.overflowing.empty()) remarks_.firstOverflow = state_.peak;
      remarks_.overflowing.push_back(node);
    }
    state_.peak = 0;
    return node;
  }

  Constants outputs() {
    Constants results;
    if (!remarks_.obstacle) attempt(nullptr, [&] { results = run.results(); });
    for (ConstantPtr& result : results) result = asOutput(result, source_);
    return results;
  }

 private:
  bool attempt(const Node* node, const std::function<void()>& work) {
    const std::optional<Diagnostic> trouble = troubleIn(work);
    if (trouble) remarks_.obstacle = {node, *trouble};
    return !trouble;
  }

  const NetProgram& file_;
  const Graph& source_;
  FileRemarks& remarks_;
  RunState state_;

 public:
  Run run;
};

// Runs the source only as far as it is asked, and holds a value only while a tensor of the file may stand for it.
class SourceRun {
 public:
  SourceRun(const Pair& pair, const Constants& inputs)
      : run_(pair.source, inputs, state_), claims_(pair.source.graph().valueIdLimit()), held_(claims_.size()) {
    for (const Anchor& anchor : pair.anchors) {
      for (const Value* candidate : anchor.candidates) ++claims_[candidate->id()];
    }
    hold(pair.source.graph().main().arguments());
  }

  size_t stepsDone() const { return run_.stepsDone(); }

  ConstantPtr claim(const Value* value) {
    attempt([&] {
      while (!held_[value->id()]) hold(run_.step().results());
    });
    return --claims_[value->id()] > 0 ? held_[value->id()] : std::move(held_[value->id()]);
  }

  Constants outputs() {
    Constants results;
    attempt([&] { results = run_.results(); });
    return results;
  }

 private:
  static void attempt(const std::function<void()>& work) {
    if (const std::optional<Diagnostic> trouble = troubleIn(work)) throw SourceFailure({*trouble});
  }

  void hold(const Values& values) {
    for (const Value* value : values) {
      if (claims_[value->id()] > 0) held_[value->id()] = run_.valueOf(value);
    }
  }

  RunState state_;
  Run run_;
  std::vector<int> claims_;
  Constants held_;
};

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
    const ConstantPtr elements = recipe::cast(expected, actual->element());
    const ConstantPtr shaped = recipe::reshaped(elements, (isTurned ? channelsLast(actual) : actual)->dims());
    return computed(isTurned ? channelsFirst(shaped) : shaped, layoutOf(*actual));
  }
};

Match bestMatch(const ConstantPtr& actual, const Anchor& anchor, const Graph& graph, SourceRun& source) {
  Match best;
  const auto offer = [&](const Match& match) {
    if (best.value == nullptr || match.difference.squares <= best.difference.squares) best = match;
  };
  for (const Value* candidate : anchor.candidates) {
    const ConstantPtr expected = source.claim(candidate);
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

Comparison compare(const Pair& pair, const Constants& inputs, bool isByLayer, uint64_t jitter) {
  const Graph& graph = pair.source.graph();
  Comparison found;
  SourceRun source(pair, inputs);
  FileRun file(pair.file, graph, inputs, found, 0);
  FileRemarks ofJittered;
  std::optional<FileRun> jittered;
  if (jitter != 0) jittered.emplace(pair.file, graph, inputs, ofJittered, jitter);
  const auto total = static_cast<int64_t>(pair.source.steps().size() + pair.file.steps().size());

  while (const Node* node = file.step()) {
    const bool hasNoise = jittered && jittered->step() != nullptr;
    for (const Value* tensor : node->results()) {
      const Anchor& anchor = pair.anchors[tensor->id()];
      ConstantPtr& actual = file.run.valueOf(tensor);
      if (anchor.candidates.empty() || !actual) continue;
      // An int8 kernel rounds such a tensor as it reads it.
      const ConstantPtr asRead = anchor.isOutput ? actual : pair.file.grids().rounded(*tensor, actual);
      const Match match = bestMatch(asRead, anchor, graph, source);
      if (anchor.isTentative && match.difference.error() > kConvincingError) continue;
      const ConstantPtr moved = hasNoise ? jittered->run.valueOf(tensor) : nullptr;
      found.tensors.push_back(
          {tensor, match.value, actual->count(), match.difference, moved ? differenceOf(moved, asRead).largest : 0});
      if (!isByLayer) continue;
      if (actual->count() != match.expected->count()) return found;
      if (match.difference.largest > 0) actual = match.inFormOf(actual);
      if (hasNoise) jittered->run.valueOf(tensor) = actual;
    }
    if (pair.progress) pair.progress(static_cast<int64_t>(source.stepsDone() + file.run.stepsDone()), total);
  }
  found.actual = file.outputs();
  // An obstacle says nothing about the file if the source does not take these inputs either.
  found.expected = source.outputs();
  return found;
}

}  // namespace

Comparison compareFreely(const Pair& pair, const Constants& inputs) { return compare(pair, inputs, false, 0); }

Comparison compareByLayer(const Pair& pair, const Constants& inputs, uint64_t jitter) {
  return compare(pair, inputs, true, jitter);
}

Constants runAlone(const NetProgram& file, const Graph& source, const Constants& inputs, const Progress& progress,
                   FileRemarks& remarks) {
  FileRun alone(file, source, inputs, remarks, 0);
  while (alone.step() != nullptr) {
    if (progress) progress(static_cast<int64_t>(alone.run.stepsDone()), std::ssize(file.steps()));
  }
  return alone.outputs();
}

Difference differenceOfOutput(const ConstantPtr& actual, const ConstantPtr& expected) {
  const bool areEmpty = actual->count() == 0 && expected->count() == 0;
  return areEmpty || actual->dims() == expected->dims() ? differenceOf(actual, expected) : Difference();
}

}  // namespace tomnn::check
