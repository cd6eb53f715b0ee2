#include "eval/inputs/input_guess.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <optional>

#include "ops/expansions/ops.hpp"
#include "ops/expansions/recurrent.hpp"
#include "ops/match.hpp"
#include "ops/ops.hpp"
#include "support/checked.hpp"

namespace tomnn::check {
namespace {

struct Guess {
  int64_t batch;
  int64_t length;    // Of other open axes.
  int64_t channels;  // Of an image that has nothing but open axes.
  // The range of integers. One that is alone is the highest.
  int64_t lowest;
  int64_t highest;
  // Whether the second of three axes is the batch when the first is fixed, as in a recurrent state.
  bool hasInnerBatch;
};

constexpr std::array<Guess, kGuesses> kGuessTable{{
    {2, 32, 3, 0, 3, false},
    {1, 64, 3, 1, 2, true},
    {1, 224, 3, 0, 1, false},
    {1, 48, 1, 1, 1, false},
    {1, 512, 1, 0, 1, true},
    {1, 16000, 1, 0, 1, true},
    {3, 3, 3, 1, 2, false},
    {2, 2, 2, 0, 1, false},
    {1, 1, 1, 0, 0, false},
}};

// A second sample shows a batch size that was baked in, but doubles the time.
constexpr int64_t kLargestDoubledSample = 1 << 14;
constexpr int64_t kLongestBatch = 64;
constexpr int64_t kLargestGuessedSample = 1 << 21;

bool mentions(std::string name, std::string_view word) {
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return name.find(word) != std::string::npos;
}

// What the nodes that read an input tell of its values.
struct Usage {
  int64_t tableSize = 0;  // Of the smallest table that it indexes.
  std::optional<int64_t> comparedWith;
  int loops = 0;  // That take it as their count.
};

Usage usageOf(const Value* input) {
  constexpr size_t kMostFollowed = 256;
  Usage usage;
  std::vector<const Value*> copies{input};
  for (size_t i = 0; i < std::min(copies.size(), kMostFollowed); ++i) {
    for (const auto& [node, operand] : copies[i]->uses()) {
      if (isOneOf(*node, {&op::Gather, &op::GatherElements, &op::ScatterElements}) && operand == 1) {
        const Type& table = node->operand(0)->type;
        const Dim size = table.hasRank() ? table.dim(node->get(attr::axis)) : Dim::unknown();
        if (size.isStatic() && (usage.tableSize == 0 || size.value() < usage.tableSize)) usage.tableSize = size.value();
      } else if (node->is(op::Loop) && operand == 0) {
        ++usage.loops;
      } else if (node->is(op::Equal)) {
        const ConstantPtr other = node->operand(1 - operand)->constant();
        if (other && other->count() == 1 && !usage.comparedWith) usage.comparedWith = toInts(*other)[0];
      } else if (node->is(op::Concat) ||
                 (operand == 0 && isOneOf(*node, {&op::Cast, &op::Expand, &op::Gather, &op::Identity, &op::Reshape,
                                                  &op::Slice, &op::Squeeze, &op::Transpose, &op::Unsqueeze}))) {
        copies.push_back(node->result());
      }
    }
  }
  return usage;
}

// A size that a layer's weights ask of an operand.
struct Demand {
  const Value* operand;
  int64_t axis;
  int64_t size;
  int64_t rank;  // 0 for any.
};

std::vector<Demand> demandsIn(const Graph& graph) {
  constexpr size_t kFirstState = 4;
  std::vector<Demand> demands;
  for (const Node* node : allNodes(graph.main())) {
    if (node->operands().size() < 2 || !node->operand(1)->type.isStatic() || node->operand(1)->type.rank() < 2)
      continue;
    const Ints weights = node->operand(1)->type.staticDims();
    const int64_t rank = std::ssize(weights);
    if (node->is(op::MatMul)) demands.push_back({node->operand(0), -1, weights[rank - 2], 0});
    if (node->is(op::Conv)) demands.push_back({node->operand(0), 1, weights[1] * node->get(attr::group), rank});
    if (!isOneOf(*node, {&op::Rnn, &op::Gru, &op::Lstm})) continue;
    demands.push_back({node->operand(0), -1, weights.back(), 3});
    for (size_t state = kFirstState; state < kFirstState + node->results().size() - 1; ++state)
      demands.push_back({node->operand(state), -1, node->get(attr::hidden), 3});
  }
  return demands;
}

InputPlan planOf(const Graph& source, size_t index, const Ints& shape, size_t guess) {
  using Kind = InputPlan::Kind;
  const Value* argument = source.main().arguments()[index];
  const std::string& name = source.inputs[index].name;
  const Element element = argument->type.element;
  const auto plan = [&](Kind kind, int64_t low, int64_t high) {
    return InputPlan{name, shape, element, kind, low, high};
  };
  const Usage usage = usageOf(argument);
  const Guess& usual = kGuessTable[guess];
  if (mentions(name, "mask") && product(shape) > 1) return plan(Kind::Mask, 0, 1);
  if (isFloat(element) && usage.tableSize == 0) return plan(Kind::Reals, -1, 1);
  if (product(shape) == 1 && usage.tableSize == 0) {
    // Nested loops multiply their counts.
    constexpr int kMostLoops = 6;
    const int64_t count = usage.loops > kMostLoops ? 1 : usual.highest;
    const int64_t value = element == Element::Bool ? 1 : usage.comparedWith.value_or(count);
    return plan(Kind::Constant, value, value);
  }
  if (element == Element::Bool) return plan(Kind::Integers, 0, 1);
  // The first guesses take all that a table or a type allows.
  if (usage.tableSize > 0 && guess < 2) return plan(Kind::Integers, 0, usage.tableSize - 1);
  if (element == Element::I8 && guess == 0) return plan(Kind::Integers, INT8_MIN, INT8_MAX);
  if (element == Element::U8 && guess == 0) return plan(Kind::Integers, 0, UINT8_MAX);
  return plan(Kind::Integers, usual.lowest, usual.highest);
}

class ShapeGuesser {
 public:
  ShapeGuesser(const KnownInputs& known, size_t guess)
      : source_(known.source), known_(known), number_(guess), guess_(kGuessTable[guess]), demands_(demandsIn(source_)) {
    const Constants& given = known.given;
    for (size_t i = 0; i < given.size(); ++i) {
      const std::vector<std::string>& names = source_.inputs[i].dimNames;
      for (size_t axis = 0; given[i] && axis < std::min(names.size(), given[i]->dims().size()); ++axis)
        namedSizes_[names[axis]] = given[i]->dims()[axis];
      const Type& type = source_.main().arguments()[i]->type;
      if (given[i] && type.hasRank() && type.rank() > 0 && !type.dim(0).isStatic()) guess_.batch = given[i]->dims()[0];
    }
    const bool isFree = std::ranges::count(given, nullptr) == std::ssize(given);
    for (size_t i = 0; isFree && i < given.size(); ++i) {
      if (product(dimsOf(i)) > guess_.batch * kLargestDoubledSample) guess_.batch = 1;
      if (product(dimsOf(i)) > kLargestGuessedSample) guess_.length = std::min<int64_t>(guess_.length, 256);
    }
  }

  Dims declaredDims(size_t index) const {
    if (known_.given[index]) return toDims(known_.given[index]->dims());
    Type type = source_.main().arguments()[index]->type;
    if (const Graph* file = known_.file) {
      const auto twin = std::ranges::find(file->inputs, source_.inputs[index].name, &Port::name);
      const Type stored = twin == file->inputs.end()
                              ? Type{.shape = Dims()}
                              : file->main().arguments()[twin - file->inputs.begin()]->type.withElement(type.element);
      // A file has no way to say that a rank is unknown.
      if (!stored.dims().empty() && compatible(type, stored)) type = intersect(type, stored);
    }
    Dims dims = type.hasRank() ? type.dims() : dimsForUnknownRank();
    for (const Demand& demand : demands_) {
      const Type& operand = demand.operand->type;
      if (operand.hasRank() && !operand.dim(demand.axis).isStatic())
        std::ranges::replace(dims, operand.dim(demand.axis), Dim(demand.size));
    }
    return dims;
  }

  Ints dimsOf(size_t index) const {
    const Dims declared = declaredDims(index);
    const auto isOpen = [](const Dim& dim) { return !dim.isStatic(); };
    const bool isImage = declared.size() == 4 && std::all_of(declared.begin() + 1, declared.end(), isOpen);
    const size_t channelAxis = source_.main().arguments()[index]->layout == Layout::NHWC ? 3 : 1;
    std::vector<std::string> names = source_.inputs[index].dimNames;
    names.resize(declared.size());
    Ints dims;
    for (size_t axis = 0; axis < declared.size(); ++axis) {
      const std::string& name = names[axis];
      const auto known = name.empty() || name == "?" ? namedSizes_.end() : namedSizes_.find(name);
      const bool isInnerBatch = guess_.hasInnerBatch && declared.size() == 3 && axis == 1 && !isOpen(declared[0]);
      if (!isOpen(declared[axis])) {
        dims.push_back(declared[axis].value());
      } else if (known != namedSizes_.end()) {
        dims.push_back(known->second);
      } else if (isImage && axis == channelAxis) {
        dims.push_back(guess_.channels);
      } else if (axis == 0 || isBatch(name) || isInnerBatch) {
        // The only axis of a signal is its length.
        dims.push_back(declared.size() == 1 && guess_.length > kLongestBatch ? guess_.length : guess_.batch);
      } else {
        dims.push_back(lengthNamed(name));
      }
    }
    return dims;
  }

 private:
  // The first guesses take the input to be the first layer's.
  Dims dimsForUnknownRank() const {
    constexpr std::array<int64_t, 4> kUsualRanks{2, 3, 4, 1};
    const int64_t usual = kUsualRanks[number_ % kUsualRanks.size()];
    if (demands_.empty() || number_ >= kUsualRanks.size()) return unknownDims(usual);
    const Demand& first = demands_.front();
    Dims dims = unknownDims(first.rank > 0 ? first.rank : usual);
    dims[checkedAxis(first.axis, std::ssize(dims))] = first.size;
    return dims;
  }

  // Such as "total_length", "past_length + length" or "past_length + 1".
  int64_t lengthNamed(std::string name) const {
    if (mentions(name, "total")) return 2 * guess_.length;
    std::erase(name, ' ');
    return guess_.length * std::ranges::count(name, '+') + (name.ends_with("+1") ? 1 : guess_.length);
  }

  bool isBatch(const std::string& name) const {
    const auto startsWithIt = [&](const Port& port) { return !port.dimNames.empty() && port.dimNames[0] == name; };
    return mentions(name, "batch") ||
           (!name.empty() && name != "?" && std::ranges::any_of(source_.inputs, startsWithIt));
  }

  const Graph& source_;
  const KnownInputs& known_;
  size_t number_;
  Guess guess_;
  std::vector<Demand> demands_;
  std::map<std::string, int64_t> namedSizes_;
};

}  // namespace

std::vector<Dims> requiredDims(const KnownInputs& known, size_t guess) {
  const ShapeGuesser guesser(known, guess);
  std::vector<Dims> dims;
  for (size_t i = 0; i < known.given.size(); ++i) dims.push_back(guesser.declaredDims(i));
  return dims;
}

Shapes guessShapes(const KnownInputs& known, size_t guess) {
  const ShapeGuesser guesser(known, guess);
  Shapes shapes;
  for (size_t i = 0; i < known.given.size(); ++i) shapes.push_back(guesser.dimsOf(i));
  return shapes;
}

InputPlans guessValues(const Graph& source, const Shapes& shapes, size_t guess) {
  InputPlans plans;
  for (size_t i = 0; i < shapes.size(); ++i) plans.push_back(planOf(source, i, shapes[i], guess));
  return plans;
}

}  // namespace tomnn::check
