// If, Loop, Scan and SequenceMap.
#include <algorithm>

#include "import/common/invalid_branch.hpp"
#include "import/onnx/graph_importer.hpp"
#include "import/onnx/table.hpp"
#include "import/onnx/tensors.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/interpreter.hpp"

namespace tomnn::onnx {
namespace {

using compose::TensorList;
using compose::toScalar;

Items part(const Items& items, size_t from, size_t to) {
  require(from <= to && to <= items.size(), "the op or its body has too few inputs or outputs");
  return {items.begin() + static_cast<ptrdiff_t>(from), items.begin() + static_cast<ptrdiff_t>(to)};
}

Items operator+(Items front, const Items& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Values importIf(OnnxNode& node, Builder& build) {
  NodeState& state = node.state();
  state.graph("then_branch");
  state.graph("else_branch");
  if (node.isConstant(0))
    return state.give(state.inlineGraph(node.intInput(0) != 0 ? "then_branch" : "else_branch", {}));
  Crossing crossing;
  const auto branch = [&](std::string_view name) {
    return [&, name] {
      return crossing.flatten(build, state.importer.attemptBranch([&] { return state.inlineGraph(name, {}); }));
    };
  };
  const Values results =
      buildValidBranches(build, toScalar(build, node.input(0)), branch("then_branch"), branch("else_branch"));
  return state.give(crossing.restore(results));
}

struct Iteration {
  Value* goOn;  // Null is true.
  Items items;  // Those carried on, and then those to stack.
};

using Body = std::function<Iteration(Value* iteration, const Items& carried)>;

// A node may build two loops, and the calls of a function may give it items of other kinds.
Site siteOf(OnnxNode& node, const Builder& build, const Items& carried) {
  Site site = currentSite(build, &node.state().proto);
  for (const Item& item : carried)
    site.second += cat(" ", nameOf(item.type), item.sequence ? "[]" : "", item.isPresent != nullptr ? "?" : "");
  return site;
}

// Builder::loop, for items.
Items loopOver(OnnxNode& node, Builder& build, Value* tripCount, Value* condition, const Items& initial,
               const Body& body) {
  GraphImporter& importer = node.state().importer;
  const Site site = siteOf(node, build, initial);
  Crossing crossing = importer.crossings.recall(build, site).value_or(Crossing());
  const Values start = crossing.flatten(build, initial);
  Items stacked;
  const auto flatBody = [&](Value* iteration, const Values& carried) {
    const Iteration next = body(iteration, crossing.restore(carried));
    Values results = crossing.flatten(build, part(next.items, 0, initial.size()));
    results.insert(results.begin(), next.goOn);
    stacked = part(next.items, initial.size(), next.items.size());
    for (const Item& item : stacked) results.push_back(item.asTensor());
    return results;
  };
  // A body that widens the type of a sequence's tensors was built on too narrow a one.
  crossing.takeWidened();
  Values results = importer.loops.loop(build, site, tripCount, condition, start, flatBody);
  while (crossing.takeWidened()) {
    results.front()->producer()->erase();
    results = importer.loops.loop(build, site, tripCount, condition, start, flatBody);
  }
  importer.crossings.keep(site, crossing);
  for (size_t i = 0; i < stacked.size(); ++i) stacked[i] = {results[crossing.valueCount() + i], stacked[i].type};
  return crossing.restore(results) + stacked;
}

// Empty when the body's condition turns out to be known only at run time. What was built is then left unused.
std::optional<Items> unroll(Builder& build, int64_t tripCount, Items carried, const Body& body) {
  std::vector<Values> rows;
  Items stacked;
  for (int64_t iteration = 0; iteration < tripCount; ++iteration) {
    const Iteration next = body(build.scalar(Element::I64, iteration), carried);
    carried = part(next.items, 0, carried.size());
    stacked = part(next.items, carried.size(), next.items.size());
    rows.resize(stacked.size());
    for (size_t i = 0; i < stacked.size(); ++i) rows[i].push_back(build.unsqueeze(stacked[i].asTensor(), {0}));
    const std::optional<Ints> goOn = compose::knownInts(next.goOn);
    if (!goOn) return std::nullopt;
    if (goOn->front() == 0) break;
  }
  for (size_t i = 0; i < stacked.size(); ++i) stacked[i] = {build.concat(rows[i], 0), stacked[i].type};
  return carried + stacked;
}

// Exporters write short loops for what is really arithmetic on shapes and lists. Spelt out, a sequence stays a list of
// values, and a carried value may change its rank.
bool isWorthUnrolling(OnnxNode& node, const Items& initial) {
  constexpr int64_t kMostUnrolledIterations = 32;
  const bool starts = !node.hasInput(1) || (node.isConstant(1) && node.intInput(1) != 0);
  return starts && node.isConstant(0) && node.intInput(0) > 0 && node.intInput(0) <= kMostUnrolledIterations &&
         std::ranges::any_of(initial, [](const Item& item) { return item.sequence != nullptr; });
}

bool neverRuns(OnnxNode& node) {
  const auto isAtMostZero = [&](size_t i) { return node.hasInput(i) && node.isConstant(i) && node.intInput(i) <= 0; };
  return isAtMostZero(0) || isAtMostZero(1);
}

Items emptyStacks(Builder& build, const GraphProto& body, size_t carried) {
  Items stacks;
  for (size_t i = 1 + carried; i < body.outputs.size(); ++i) {
    const TypeProto& declared = body.outputs[i].type;
    stacks.push_back({build.constant(stacked({}, declaredType(declared))), dataTypeNumbered(declared.dataType)});
  }
  return stacks;
}

Values importLoop(OnnxNode& node, Builder& build) {
  NodeState& state = node.state();
  const std::vector<ValueInfo>& declared = state.graph("body").inputs;
  require(declared.size() >= 2, "the body lacks its counter or its condition");
  // Some bodies declare these two as vectors of one element.
  const auto argument = [&](size_t index, Value* scalar) {
    const std::optional<Ints>& sizes = declared[index].type.sizes;
    return Item::of(sizes && sizes->size() == 1 ? build.unsqueeze(scalar, {0}) : scalar);
  };
  const bool hasLimit = node.hasInput(0) && !(node.isConstant(0) && node.intInput(0) >= kEnd);
  const auto body = [&](Value* iteration, const Items& carried) -> Iteration {
    const Items counters{argument(0, iteration), argument(1, build.scalar(Element::Bool, 1))};
    const Items results = state.inlineGraph("body", counters + carried);
    return {toScalar(build, part(results, 0, 1)[0].asTensor()), part(results, 1, results.size())};
  };
  Value* tripCount = hasLimit ? toScalar(build, node.input(0)) : nullptr;
  Value* condition = node.hasInput(1) ? toScalar(build, node.input(1)) : nullptr;
  const Items initial = part(state.inputs, std::min<size_t>(2, node.inputCount()), node.inputCount());
  const Site site = siteOf(node, build, initial);
  if (isWorthUnrolling(node, initial) && !state.importer.rolledLoops.contains(site)) {
    if (const std::optional<Items> results = unroll(build, node.intInput(0), initial, body))
      return state.give(*results);
    state.importer.rolledLoops.insert(site);
  }
  if (!neverRuns(node)) return state.give(loopOver(node, build, tripCount, condition, initial, body));
  // The body still tells the sizes of what it would stack, unless it does not fit its inputs.
  const auto validBody = [&](Value* iteration, const Items& carried) {
    Value* goOn = nullptr;
    Items items = state.importer.attemptBranch([&] {
      Iteration next = body(iteration, carried);
      goOn = next.goOn;
      return next.items;
    });
    return Iteration{goOn, std::move(items)};
  };
  try {
    return state.give(loopOver(node, build, tripCount, condition, initial, validBody));
  } catch (const InvalidBranch&) {
    return state.give(initial + emptyStacks(build, state.graph("body"), initial.size()));
  }
}

// What a list attribute of Scan says of each of `count` tensors.
Ints scanList(OnnxNode& node, std::string_view name, size_t count) {
  const Ints list = node.ints(name, Ints(count, 0));
  require(list.size() == count, name, " needs ", count, " entries");
  return list;
}

size_t countScanned(OnnxNode& node, size_t available) {
  const int64_t count = node.integer("num_scan_inputs");
  require(count >= 1 && count <= static_cast<int64_t>(available), "num_scan_inputs cannot be ", count);
  return static_cast<size_t>(count);
}

// Runs the body over the first `length` slices of the inputs that follow the states.
Items scan(OnnxNode& node, Builder& build, const Items& inputs, Value* length, const Ints& axes,
           const Ints& directions) {
  const size_t states = inputs.size() - axes.size();
  return loopOver(node, build, length, nullptr, part(inputs, 0, states),
                  [&](Value* iteration, Items arguments) -> Iteration {
                    for (size_t i = 0; i < axes.size(); ++i) {
                      Value* position = directions[i] != 0 ? build.sub(build.sub(length, 1), iteration) : iteration;
                      arguments.push_back(
                          {build.gather(inputs[states + i].asTensor(), position, axes[i]), inputs[states + i].type});
                    }
                    return {nullptr, node.state().inlineGraph("body", arguments)};
                  });
}

// In opset 8 every tensor has a batch axis in front, and each item of the batch may have a length of its own.
Values importBatchedScan(OnnxNode& node, Builder& build) {
  const Items inputs = part(node.state().inputs, 1, node.inputCount());
  const size_t scanned = countScanned(node, inputs.size());
  const Ints directions = scanList(node, "directions", scanned);
  Value* longest = build.dim(inputs.back().asTensor(), 1);
  const auto scanOne = [&](Value* item, const Items& /*carried*/) -> Iteration {
    Items slices;
    for (const Item& input : inputs) slices.push_back({build.gather(input.asTensor(), item, 0), input.type});
    Value* length = node.hasInput(0) ? build.gather(node.input(0), item, 0) : longest;
    Items results = scan(node, build, slices, length, Ints(scanned, 0), directions);
    for (size_t i = inputs.size() - scanned; i < results.size() && node.hasInput(0); ++i) {
      results[i].tensor = padAxis(build, results[i].tensor, 0, 0, build.sub(longest, length), 0);
    }
    return {nullptr, results};
  };
  return node.state().give(loopOver(node, build, build.dim(inputs.back().asTensor(), 0), nullptr, {}, scanOne));
}

Values importScan(OnnxNode& node, Builder& build) {
  if (node.opset() < 9) return importBatchedScan(node, build);
  const size_t scanned = countScanned(node, node.inputCount());
  const size_t states = node.inputCount() - scanned;
  const Ints axes = scanList(node, "scan_input_axes", scanned);
  Value* length = build.dim(node.input(states), axes[0]);
  Items results =
      scan(node, build, node.state().inputs, length, axes, scanList(node, "scan_input_directions", scanned));
  const Ints outputAxes = scanList(node, "scan_output_axes", results.size() - states);
  const Ints outputDirections = scanList(node, "scan_output_directions", outputAxes.size());
  for (size_t i = 0; i < outputAxes.size(); ++i) {
    Value*& stack = results[states + i].tensor;
    if (outputDirections[i] != 0) stack = build.reverse(stack, 0);
    if (outputAxes[i] != 0) stack = build.moveAxis(stack, 0, outputAxes[i]);
  }
  return node.state().give(results);
}

Values importSequenceMap(OnnxNode& node, Builder& build) {
  NodeState& state = node.state();
  Items lists;
  for (const ValueInfo& output : state.graph("body").outputs) {
    const DataType type = dataTypeNumbered(output.type.dataType);
    lists.push_back(Item::of(TensorList(elementOf(type), {}), type));
  }
  const auto append = [&](Value* position, Items results) -> Iteration {
    Items arguments = state.inputs;
    for (Item& input : arguments) {
      if (input.sequence != nullptr) input = {input.sequence->at(build, position), input.type};
    }
    const Items mapped = state.inlineGraph("body", arguments);
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = Item::of(results[i].sequence->inserted(build, mapped[i].asTensor(), nullptr), results[i].type);
    }
    return {nullptr, results};
  };
  const TensorList& first = state.input(0).asSequence();
  if (first.items() == nullptr) return state.give(loopOver(node, build, first.length(build), nullptr, lists, append));
  for (size_t i = 0; i < first.items()->size(); ++i) lists = append(build.scalar(Element::I64, i), lists).items;
  return state.give(lists);
}

}  // namespace

OpRows controlFlowOps() {
  return {
      {"If", importIf},
      {"Loop", importLoop},
      {"Scan", importScan, Since{8}},
      {"SequenceMap", importSequenceMap, Since{17}},
  };
}

}  // namespace tomnn::onnx
